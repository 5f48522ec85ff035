// Package chart turns tools' results into the shapes that the report and the console draw. What was not
// measured gets no shape, so that it cannot look like zero.
package chart

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/tool"
)

// Series is one bar chart, in words and as an SVG path in a box of Steps by 100.
type Series struct {
	Name, Usual, Peak, PeakAt, From, To string
	Steps                               int
	Path                                string
}

// History draws a result of metric_history.
func History(r tool.Result) (all []Series) {
	const layout = "Jan 2 15:04"
	h := tool.View[struct {
		Start  time.Time
		Step   float64
		Series []struct {
			Name, Unit  string
			Usual, Peak float64
			PeakAt      time.Time `json:"peak_at"`
			Values      []*float64
		}
	}](r)
	for _, s := range h.Series {
		top := math.Max(s.Peak, math.SmallestNonzeroFloat64)
		if s.Unit == measure.PercentUnit {
			top = math.Max(top, 100)
		}
		end := h.Start.Add(time.Duration(h.Step * float64(len(s.Values)) * float64(time.Second)))
		all = append(all, Series{
			Name: s.Name, Usual: measure.Quantity(s.Usual, s.Unit), Peak: measure.Quantity(s.Peak, s.Unit), PeakAt: s.PeakAt.Format(layout),
			From: h.Start.Format(layout), To: end.Format(layout), Steps: max(len(s.Values), 1), Path: bars(s.Values, top),
		})
	}
	return all
}

// bars draws each step up to its highest sample. A step with no sample stays empty, unlike one at zero.
func bars(values []*float64, top float64) string {
	var path strings.Builder
	for i, value := range values {
		if value != nil {
			fmt.Fprintf(&path, "M%d.05 100h.9v-%.1fh-.9z", i, math.Max(*value/top*100, 1.5))
		}
	}
	return path.String()
}

// Rate is a log's lines and errors over time, as two SVG paths in a box of Steps by 100.
type Rate struct {
	From, Step    string
	Steps, Peak   int
	Lines, Errors string
}

// LogRate draws a result of log_summary. It is nil if that covers too short a time.
func LogRate(r tool.Result) *Rate {
	s := tool.View[struct {
		Histogram []struct {
			Start         time.Time
			Lines, Errors float64
		}
		Step measure.Seconds `json:"bucket_seconds"`
	}](r)
	if len(s.Histogram) < 2 {
		return nil
	}
	lines, errors, top := make([]*float64, len(s.Histogram)), make([]*float64, len(s.Histogram)), 1.0
	for i, b := range s.Histogram {
		if lines[i], top = &b.Lines, max(top, b.Lines); b.Errors > 0 {
			errors[i] = &b.Errors
		}
	}
	return &Rate{s.Histogram[0].Start.Format("Jan 2 15:04:05"), s.Step.String(), len(lines), int(top), bars(lines, top), bars(errors, top)}
}

// Gauge is how full something is.
type Gauge struct {
	Name string
	Full measure.Percent
	// Of is the whole, in words.
	Of string
}

// Disks draws the first file systems of a result of disk_usage.
func Disks(r tool.Result) (gauges []Gauge) {
	const shown = 8
	disks := tool.View[tool.Table[struct {
		Mount string
		Size  *measure.Bytes
		Full  *measure.Percent
	}]](r).Rows
	for _, d := range disks[:min(len(disks), shown)] {
		if d.Full != nil && d.Size != nil {
			gauges = append(gauges, Gauge{d.Mount, *d.Full, d.Size.String()})
		}
	}
	return gauges
}

// System draws a result of system_info. It has the CPU's use only if that has the section "activity".
func System(r tool.Result) (gauges []Gauge) {
	s := tool.View[struct {
		CPUs     int
		Activity *struct {
			CPU struct{ User, System measure.Percent }
		}
		Memory struct {
			Total, Used measure.Bytes
			SwapTotal   measure.Bytes `json:"swap_total"`
			SwapUsed    measure.Bytes `json:"swap_used"`
		}
	}](r)
	if a := s.Activity; a != nil {
		gauges = append(gauges, Gauge{"CPU", a.CPU.User + a.CPU.System, measure.Count(s.CPUs, "CPU", "CPUs")})
	}
	if m := s.Memory; m.Total > 0 {
		gauges = append(gauges, Gauge{"Memory", measure.Share(m.Used, m.Total), m.Total.String()})
	}
	if m := s.Memory; m.SwapTotal > 0 {
		gauges = append(gauges, Gauge{"Swap", measure.Share(m.SwapUsed, m.SwapTotal), m.SwapTotal.String()})
	}
	return gauges
}
