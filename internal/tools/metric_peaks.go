package tools

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
)

type pastPeak struct {
	Series string    `json:"series"`
	Value  float64   `json:"value"`
	Time   time.Time `json:"time"`
	// From and To bound the time that it stayed above halfway from its usual value.
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// Beside holds the other series at that time.
	Beside   []pastValue   `json:"beside"`
	Programs []pastProgram `json:"programs,omitempty"`
}

type pastValue struct {
	Series string  `json:"series"`
	Value  float64 `json:"value"`
	Usual  float64 `json:"usual"`
}

type pastProgram struct {
	Program   string          `json:"program"`
	Processes int             `json:"processes"`
	PID       int             `json:"first_pid"`
	CPU       measure.Percent `json:"cpu,omitempty"`
	Memory    measure.Bytes   `json:"memory,omitempty"`
	Disk      measure.Rate    `json:"disk,omitempty"`
}

// explainPeaks sets the peaks of one series against the others, and against what each program used then.
func explainPeaks(ctx context.Context, h host.Host, archives collect.Archives, m linux.Metrics, lead string, zone *time.Location) []pastPeak {
	const mostPeaks = 3
	found, spacing := linux.Peaks(m[lead], mostPeaks), linux.Spacing(m[lead])
	peaks, jobs := make([]pastPeak, len(found)), make([]func() error, len(found))
	for i, top := range found {
		peaks[i] = pastPeak{Series: lead, Value: hundredths(top.Value), Time: top.Time.In(zone), From: top.From.In(zone), To: top.To.In(zone)}
		jobs[i] = func() error {
			if lead == linux.NetInSeries || lead == linux.NetOutSeries { // the kernel counts no traffic by process
				return nil
			}
			programs, err := archives.ProgramsAt(ctx, h, top.Time, spacing)
			if peaks[i].Programs = leadingPrograms(programs, lead); len(peaks[i].Programs) == 0 {
				h.Missed("the processes behind a peak", cmp.Or(err, errors.New("they were not recorded; PCP does so once pcp-zeroconf is installed")))
			}
			return nil
		}
	}
	for _, name := range metricName("").series() {
		if name == lead || len(m[name]) == 0 {
			continue
		}
		usual := hundredths(linux.Median(m[name]))
		for i := range peaks {
			if p, ok := linux.Nearest(m[name], peaks[i].Time, max(spacing, 10*time.Minute)); ok {
				peaks[i].Beside = append(peaks[i].Beside, pastValue{name, hundredths(p.Value), usual})
			}
		}
	}
	_ = collect.Together(jobs...)
	return peaks
}

// leadingPrograms are those that used most of what a series measures. Load counts waiting for a disk as well as running.
func leadingPrograms(programs []linux.PastProgram, series string) (rows []pastProgram) {
	take := func(most int, use func(linux.PastProgram) float64) {
		slices.SortStableFunc(programs, func(a, b linux.PastProgram) int { return cmp.Compare(use(b), use(a)) })
		for _, p := range programs[:min(most, len(programs))] {
			if use(p) > use(programs[0])/50 && !slices.ContainsFunc(rows, func(row pastProgram) bool { return row.Program == p.Name }) {
				rows = append(rows, pastProgram{p.Name, len(p.PIDs), p.PIDs[0], measure.Share(p.CPU, 100), measure.Bytes(p.Memory), measure.Rate(p.Disk)})
			}
		}
	}
	cpu, disk := func(p linux.PastProgram) float64 { return p.CPU }, func(p linux.PastProgram) float64 { return p.Disk }
	switch series {
	case linux.MemorySeries, linux.SwapSeries:
		take(5, func(p linux.PastProgram) float64 { return p.Memory })
	case linux.DiskReadSeries, linux.DiskWriteSeries:
		take(5, disk)
	case linux.LoadSeries:
		take(4, cpu)
		take(2, disk)
	default:
		take(5, cpu)
	}
	return rows
}
