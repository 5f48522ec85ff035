package tools

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

var metricHistory = tool.Define(tool.Spec{
	Name:    "metric_history",
	Summary: "Past load from sysstat or PCP: series, peaks and the processes behind them.",
	Details: "Covers 24h by default.",
	Risk:    tool.State,
	Examples: []string{
		"--since 7d  # why was the load high?",
		"--metric memory --since 03:00 --until 05:00",
		"--metric pcp  # what else PCP recorded",
		"--metric pcp.disk.dev.avactive",
	},
}, showMetricHistory)

type metricQuery struct {
	Metric metricName `json:"metric" help:"load, cpu, memory, disk, network; pcp lists more."`
	tool.Window
}

// metricName is a family of the usual series, or "pcp" and then a part of PCP's name space.
type metricName string

// UnmarshalText implements the grammar.
func (m *metricName) UnmarshalText(text []byte) error {
	*m = metricName(text)
	if _, isPCP := m.pcp(); m.series() == nil && (!isPCP || new(tool.Name).UnmarshalText(text) != nil) {
		return errors.New(`must be load, cpu, memory, disk, network, pcp, or a PCP metric after "pcp.", such as pcp.kernel.all.pswitch`)
	}
	return nil
}

func (m metricName) pcp() (name string, isPCP bool) {
	name, isPCP = strings.CutPrefix(string(m)+".", "pcp.")
	return strings.TrimSuffix(name, "."), isPCP
}

// series are those to show. The first has the peaks, unless the second is of its kind and went higher.
func (m metricName) series() []string {
	switch m {
	case "", "load":
		return slices.Concat([]string{linux.LoadSeries}, metricName("cpu").series(), metricName("memory").series(), metricName("disk").series(), metricName("network").series())
	case "cpu":
		return []string{linux.CPUSeries, linux.IOWaitSeries, linux.StealSeries}
	case "memory":
		return []string{linux.MemorySeries, linux.SwapSeries}
	case "disk":
		return []string{linux.DiskWriteSeries, linux.DiskReadSeries}
	case "network":
		return []string{linux.NetInSeries, linux.NetOutSeries}
	}
	return nil
}

type pastMetrics struct {
	// From and To are the first and last samples in the window. Values start at Start.
	From      time.Time       `json:"from,omitzero"`
	To        time.Time       `json:"to,omitzero"`
	Start     time.Time       `json:"start,omitzero"`
	Step      measure.Seconds `json:"step,omitempty"`
	Sampled   measure.Seconds `json:"sampled_every,omitempty"`
	Recorders []string        `json:"recorders,omitempty"`
	Series    []pastSeries    `json:"series,omitempty"`
	// Instances counts those of a PCP metric, of which Series holds the highest.
	Instances int         `json:"instances,omitempty"`
	Peaks     []pastPeak  `json:"peaks,omitempty"`
	Boots     []time.Time `json:"boots,omitempty"`
	Metrics   []pcpRow    `json:"metrics,omitempty"`
}

type pastSeries struct {
	Name string `json:"name"`
	Unit string `json:"unit,omitempty"`
	// Usual is the median.
	Usual  float64   `json:"usual"`
	Peak   float64   `json:"peak"`
	PeakAt time.Time `json:"peak_at"`
	// Values holds the highest sample of each step, and null for a step with none.
	Values []*float64 `json:"values"`
}

func showMetricHistory(ctx context.Context, h host.Host, q metricQuery) (result pastMetrics, err error) {
	self, err := h.Self(ctx)
	if err != nil {
		return result, err
	}
	var w logs.Window
	if w.Since, w.Until, err = q.At(self.Now()); err != nil {
		return result, err
	}
	if w.Until.IsZero() {
		w.Until = self.Now().Add(time.Second)
	}
	if w.Since.IsZero() {
		w.Since = w.Until.Add(-24 * time.Hour)
	}
	archives, err := collect.FindArchives(ctx, h, w)
	if err != nil {
		return result, err
	}
	if name, isPCP := q.Metric.pcp(); isPCP {
		return showPCPMetric(ctx, h, archives, name, self.Zone)
	}
	past := archives.Read(ctx, h)
	names := slices.DeleteFunc(q.Metric.series(), func(name string) bool {
		if len(past.Metrics[name]) == 0 && len(past.Metrics) > 0 {
			h.Missed(name, errors.New("the archives do not record it"))
		}
		return len(past.Metrics[name]) == 0
	})
	if len(names) == 0 {
		return result, cmp.Or(past.Unread, noSamples(h, archives.Newest.In(self.Zone)))
	}
	if q.Metric == "disk" || q.Metric == "network" {
		byPeak(names, past.Metrics)
	}
	result = newPastMetrics(past, names, usualUnit, self.Zone)
	slack, unsampled := max(30*time.Minute, w.Until.Sub(w.Since)/100), errors.New("no samples were found")
	if result.From.Sub(w.Since) > slack {
		h.Missed("the time before "+measure.Clock(result.From), unsampled)
	}
	if slices.MinFunc([]time.Time{w.Until, self.Now()}, time.Time.Compare).Sub(result.To) > slack {
		h.Missed("the time after "+measure.Clock(result.To), unsampled)
	}
	result.Peaks = explainPeaks(ctx, h, archives, past.Metrics, names[0], self.Zone)
	return result, nil
}

func noSamples(h host.Host, newest time.Time) error {
	const start = "install sysstat and run `systemctl enable --now sysstat` (on Debian and Ubuntu, first set ENABLED=\"true\" in /etc/default/sysstat), " +
		"or install pcp-zeroconf, which also records processes"
	if newest.IsZero() {
		return status.Errorf(status.Unavailable, "no archive of sysstat or PCP on %s; to start one, %s", h.Name(), start)
	}
	return status.Errorf(status.Unavailable, "no samples of that time could be read on %s, whose archives were last written at %s; "+
		"widen the window (sysstat samples every 10 minutes, and its first sample gives no value)", h.Name(), measure.Clock(newest))
}

func byPeak(names []string, m linux.Metrics) {
	peaks := map[string]float64{}
	for _, name := range names {
		peaks[name] = linux.Highest(m[name]).Value
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(peaks[b], peaks[a]), strings.Compare(a, b)) })
}

func usualUnit(series string) string {
	switch series {
	case linux.LoadSeries:
		return ""
	case linux.CPUSeries, linux.IOWaitSeries, linux.StealSeries, linux.MemorySeries:
		return measure.PercentUnit
	case linux.SwapSeries:
		return measure.ByteUnit
	}
	return measure.RateUnit
}

// newPastMetrics reduces the named series, none of them empty, to the same few steps.
func newPastMetrics(past collect.Past, names []string, unit func(string) string, zone *time.Location) pastMetrics {
	result := pastMetrics{Recorders: past.Recorders, From: past.Metrics[names[0]][0].Time.In(zone)}
	for _, name := range names {
		points := past.Metrics[name]
		result.From = slices.MinFunc([]time.Time{result.From, points[0].Time.In(zone)}, time.Time.Compare)
		result.To = slices.MaxFunc([]time.Time{result.To, points[len(points)-1].Time.In(zone)}, time.Time.Compare)
	}
	spacing := linux.Spacing(past.Metrics[names[0]]).Round(time.Second)
	step := stepFor(result.To.Sub(result.From), spacing)
	_, offset := result.From.Zone()
	shift := time.Duration(offset) * time.Second // steps begin on the host's own hours and days
	result.Start, result.Step, result.Sampled = result.From.Add(shift).Truncate(step).Add(-shift), measure.Span(step), measure.Span(spacing)
	for _, name := range names {
		points := past.Metrics[name]
		top := linux.Highest(points)
		s := pastSeries{Name: name, Unit: unit(name), Usual: hundredths(linux.Median(points)), Peak: hundredths(top.Value), PeakAt: top.Time.In(zone)}
		for _, value := range linux.Reduce(points, result.Start, step, int(result.To.Sub(result.Start)/step)+1) {
			if s.Values = append(s.Values, nil); !math.IsNaN(value) {
				s.Values[len(s.Values)-1] = new(hundredths(value))
			}
		}
		result.Series = append(result.Series, s)
	}
	for _, boot := range past.Boots {
		result.Boots = append(result.Boots, boot.In(zone))
	}
	return result
}

func hundredths(value float64) float64 { return math.Round(value*100) / 100 }

// stepFor is the shortest round step that holds a sample and makes a series short enough to read.
func stepFor(span, spacing time.Duration) time.Duration {
	const mostSteps, day = 48, 24 * time.Hour
	least := max(span/mostSteps, spacing)
	for text := range strings.FieldsSeq("1s 2s 5s 10s 30s 1m 2m 5m 10m 15m 30m 1h 2h 4h 6h 12h") {
		if step, _ := time.ParseDuration(text); step >= least {
			return step
		}
	}
	return (least + day - 1).Truncate(day)
}
