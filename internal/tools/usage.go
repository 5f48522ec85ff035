package tools

import (
	"context"
	"fmt"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/tool"
)

// usageView sets use against limits, for a unit or a process. A limit that is absent is not set;
// a use that is absent was not seen.
type usageView struct {
	Memory *memoryLimit `json:"memory,omitempty"`
	CPU    *cpuLimit    `json:"cpu,omitempty"`
	Tasks  *countLimit  `json:"tasks,omitempty"`
	Files  *countLimit  `json:"open_files,omitempty"`
	// Above are the cgroups around it that set a limit, which it shares with their other members.
	Above []groupUsage `json:"above,omitempty"`
}

type groupUsage struct {
	Cgroup string `json:"cgroup" fleet:"key"`
	usageView
}

type memoryLimit struct {
	Used     *measure.Bytes `json:"used,omitempty"`
	Cache    measure.Bytes  `json:"cache,omitempty"`
	Peak     measure.Bytes  `json:"peak,omitempty"`
	Limit    *measure.Bytes `json:"limit,omitempty" fleet:"same"`
	High     *measure.Bytes `json:"high,omitempty" fleet:"same"`
	OOMKills int64          `json:"oom_kills,omitempty" fleet:"varies"`
}

type cpuLimit struct {
	Quota measure.Percent `json:"quota" fleet:"same"`
	// Throttled is the share of periods, since the group began, in which the quota ran out.
	Throttled *measure.Percent `json:"throttled,omitempty"`
}

type countLimit struct {
	Used    *int64 `json:"used,omitempty" fleet:"varies"`
	Limit   *int64 `json:"limit,omitempty"`
	Refused int64  `json:"refused,omitempty" fleet:"varies"`
}

func limitOf[N ~int64](limit int64) *N {
	if limit == linux.Unlimited {
		return nil
	}
	return new(N(limit))
}

func newUsageView(u linux.CgroupUsage) (v usageView) {
	if m := u.Memory; m != nil {
		v.Memory = &memoryLimit{
			Used: new(measure.Bytes(m.Used)), Cache: measure.Bytes(m.Cache), Peak: measure.Bytes(m.Peak),
			Limit: limitOf[measure.Bytes](m.Limit), High: limitOf[measure.Bytes](m.High), OOMKills: m.OOMKills,
		}
	}
	if c := u.CPU; c != nil && c.Quota != linux.Unlimited {
		v.CPU = &cpuLimit{measure.Percent(c.Quota), new(measure.Share(c.ThrottledPeriods, c.Periods))}
	}
	if t := u.Tasks; t != nil {
		v.Tasks = &countLimit{&t.Used, limitOf[int64](t.Limit), t.Refused}
	}
	return v
}

func cgroupUsage(ctx context.Context, h host.Host, groups linux.Cgroups) (usageView, error) {
	lineage := groups.Lineage()
	usage, err := collect.CgroupUsage(ctx, h, lineage...)
	if len(usage) == 0 {
		return usageView{}, err
	}
	v := newUsageView(usage[0])
	for i := 1; i < len(usage); i++ {
		above := groupUsage{lineage[i].Path(), newUsageView(usage[i])}
		if above.Memory != nil && above.Memory.Limit == nil && above.Memory.High == nil {
			above.Memory = nil
		}
		if above.Tasks != nil && above.Tasks.Limit == nil {
			above.Tasks = nil
		}
		if above.Memory != nil || above.CPU != nil || above.Tasks != nil {
			v.Above = append(v.Above, above)
		}
	}
	return v, err
}

// unitUsage sets what a running unit uses against its limits. For any other, it is the limits that it would get.
func unitUsage(ctx context.Context, h host.Host, u linux.Unit) (usageView, error) {
	if u.ControlGroup == "" {
		return configuredLimits(u), nil
	}
	var (
		usage  usageView
		limits map[int]linux.Limits
		counts map[int]int
	)
	err := collect.Together(func() (err error) {
		usage, err = cgroupUsage(ctx, h, linux.CgroupAt(u.ControlGroup))
		return err
	}, func() (err error) {
		if u.MainPID > 0 {
			limits, err = collect.Limits(ctx, h, u.MainPID)
		}
		return err
	}, func() (err error) {
		if u.MainPID > 0 {
			counts, err = collect.DescriptorCounts(ctx, h, u.MainPID)
		}
		return err
	})
	usage.Files = openFiles(counts[u.MainPID], limits[u.MainPID])
	return usage, err
}

func configuredLimits(u linux.Unit) (v usageView) {
	if u.MemoryMax != linux.Unlimited {
		v.Memory = &memoryLimit{Limit: limitOf[measure.Bytes](u.MemoryMax)}
	}
	if u.CPUQuota != linux.Unlimited {
		v.CPU = &cpuLimit{Quota: measure.Percent(u.CPUQuota)}
	}
	if u.TasksMax != linux.Unlimited && u.Failed() {
		v.Tasks = &countLimit{Limit: &u.TasksMax}
	}
	if u.OpenFiles != linux.Unlimited && u.Failed() {
		v.Files = &countLimit{Limit: &u.OpenFiles}
	}
	return v
}

// openFiles takes a count of 0 as not seen.
func openFiles(count int, limits linux.Limits) *countLimit {
	limit, known := limits[linux.OpenFiles]
	if !known {
		return nil
	}
	files := &countLimit{Limit: limitOf[int64](limit.Soft)}
	if count > 0 {
		files.Used = new(int64(count))
	}
	return files
}

func against[N ~int64](used, limit *N) string {
	switch {
	case used != nil && limit != nil:
		return usedOf(*used, *limit)
	case used != nil:
		return fmt.Sprintf("%v, no limit", *used)
	case limit != nil:
		return fmt.Sprintf("limit %v", *limit)
	}
	return "no limit"
}

func (v usageView) lay(p tool.Printer) {
	v.lines(p.Line)
	for _, above := range v.Above {
		above.lines(func(label, text string) { p.Line(label, "in all of "+above.Cgroup+": "+text) })
	}
}

func (v usageView) lines(line func(label, text string)) {
	if m := v.Memory; m != nil {
		text := against(m.Used, m.Limit)
		if m.Cache > 0 {
			text += "; " + m.Cache.String() + " of it idle cache"
		}
		if m.Peak > 0 {
			text += "; peak " + m.Peak.String()
		}
		if m.High != nil {
			text += "; slowed above " + m.High.String()
		}
		if m.OOMKills > 0 {
			text += "; " + measure.Count(int(m.OOMKills), "OOM kill", "OOM kills")
		}
		line("memory", text)
	}
	if c := v.CPU; c != nil && c.Throttled != nil {
		line("cpu", fmt.Sprintf("quota %s of a core, used up in %s of periods", c.Quota, *c.Throttled))
	} else if c != nil {
		line("cpu", fmt.Sprintf("quota %s of a core", c.Quota))
	}
	if t := v.Tasks; t != nil {
		line("tasks", phrase("; ", against(t.Used, t.Limit), labelled("forks refused:", nonZero(int(t.Refused)))))
	}
	if f := v.Files; f != nil {
		line("open files", against(f.Used, f.Limit))
	}
}
