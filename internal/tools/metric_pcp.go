package tools

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/status"
)

type pcpRow struct {
	Metric string `json:"metric"`
	// Below counts the metrics of a group.
	Below int    `json:"below,omitempty"`
	Unit  string `json:"unit,omitempty"`
}

// showPCPMetric draws one metric, or lists those below a name.
func showPCPMetric(ctx context.Context, h host.Host, archives collect.Archives, name string, zone *time.Location) (result pastMetrics, err error) {
	const mostInstances = 8
	all, err := archives.PCPMetrics(ctx, h)
	if err != nil {
		return result, err
	}
	groups := map[string][]linux.PCPMetric{}
	for _, m := range all {
		rest, below := strings.CutPrefix("."+m.Name, strings.TrimSuffix("."+name, ".")+".")
		switch {
		case !m.Numeric: // text can be a process's environment
		case m.Name == name:
			past := archives.ReadPCP(ctx, h, m)
			names := slices.Collect(maps.Keys(past.Metrics))
			if len(names) == 0 {
				return result, cmp.Or(past.Unread, noSamples(h, archives.Newest.In(zone)))
			}
			byPeak(names, past.Metrics)
			result = newPastMetrics(past, names[:min(len(names), mostInstances)], func(string) string { return pcpUnit(m) }, zone)
			result.Instances = len(names)
			return result, nil
		case below:
			next, _, _ := strings.Cut(rest, ".")
			group := phrase(".", "pcp", name, next)
			groups[group] = append(groups[group], m)
		}
	}
	if len(groups) == 0 {
		return result, status.Errorf(status.NotFound, "PCP recorded no numbers under %q on %s; the metric \"pcp\" lists what it did", name, h.Name())
	}
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		row := pcpRow{Metric: group, Below: len(groups[group])}
		if m := groups[group][0]; row.Below == 1 {
			row = pcpRow{Metric: "pcp." + m.Name, Unit: pcpUnit(m)}
		}
		result.Metrics = append(result.Metrics, row)
	}
	return result, nil
}

func pcpUnit(m linux.PCPMetric) string {
	unit := map[string]string{"none": "", "byte": measure.ByteUnit}
	name, known := unit[m.Units]
	if !known {
		name = m.Units
	}
	if m.Counter {
		return name + "/s"
	}
	return name
}
