package tools

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/tool"
)

// Lay implements tool.Layout.
func (m *pastMetrics) Lay(p tool.Printer) {
	if len(m.Series) == 0 {
		p.Headline("what PCP recorded")
		p.Fields(&m.Metrics)
		return
	}
	// Rows leave out what the headline has said: the year and the zone.
	layout := "Mon Jan 2 15:04"
	if m.Sampled < 60 {
		layout += ":05"
	}
	p.Headline(fmt.Sprintf("%s to %s, sampled every %s by %s", m.From.Format(time.DateTime), measure.Clock(m.To), m.Sampled, strings.Join(m.Recorders, " and ")))
	title := fmt.Sprintf("the highest sample in each %s, from %s", m.Step, m.Start.Format(layout))
	if m.Instances > len(m.Series) {
		title += fmt.Sprintf("; the highest %d of %d instances", len(m.Series), m.Instances)
	}
	p.Section(tool.Plain, "series", title, "")
	for _, s := range m.Series {
		if s.Peak == 0 && s.Usual == 0 {
			p.Line(s.Name, "0 throughout")
			continue
		}
		p.Line(shorten(s.Name, 60), fmt.Sprintf("%s  usually %s, peak %s at %s", s.chart(p), measure.Quantity(s.Usual, s.Unit), measure.Quantity(s.Peak, s.Unit), s.PeakAt.Format(layout)))
	}
	for _, peak := range m.Peaks {
		peak.lay(p, layout)
	}
	var boots []string
	for _, boot := range m.Boots {
		boots = append(boots, boot.Format(layout))
	}
	if len(boots) > 0 {
		p.Section(tool.Plain, "boots", few(boots), "")
	}
}

// chart gives sizes in the one unit that suits the peak.
func (s pastSeries) chart(p tool.Printer) string {
	scale, unit := 1.0, s.Unit
	if per, isSize := strings.CutPrefix(s.Unit, measure.ByteUnit); isSize {
		for _, prefix := range []string{"KiB", "MiB", "GiB"} {
			if s.Peak >= 10*1024*scale {
				scale, unit = 1024*scale, prefix+per
			}
		}
	}
	values := make([]float64, len(s.Values))
	for i, value := range s.Values {
		if values[i] = math.NaN(); value != nil {
			values[i] = *value / scale
		}
	}
	return p.Chart(values, unit)
}

func (peak pastPeak) lay(p tool.Printer, layout string) {
	title := fmt.Sprintf("%s %s at %s", peak.Series, measure.Quantity(peak.Value, usualUnit(peak.Series)), peak.Time.Format(layout))
	if peak.To.After(peak.From) {
		title += fmt.Sprintf(", high for %s from %s", measure.Span(peak.To.Sub(peak.From).Round(time.Second)), peak.From.Format(layout))
	}
	p.Section(tool.Caution, "peak", title, "")
	var raised, usual []string
	for _, v := range peak.Beside {
		unit := usualUnit(v.Series)
		// Twice nothing is still nothing.
		noise := map[string]float64{"": 1, measure.PercentUnit: 5, measure.ByteUnit: 64 << 20, measure.RateUnit: 1 << 20}[unit]
		if v.Value >= 1.5*v.Usual && v.Value-v.Usual >= noise {
			raised = append(raised, fmt.Sprintf("%s %s (usually %s)", v.Series, measure.Quantity(v.Value, unit), measure.Quantity(v.Usual, unit)))
		} else if v.Value > 0 {
			usual = append(usual, v.Series+" "+measure.Quantity(v.Value, unit))
		}
	}
	lineIf(p, "also high", strings.Join(raised, ", "))
	lineIf(p, "otherwise", strings.Join(usual, ", "))
	p.Fields(&peak.Programs)
}
