package web

import (
	"cmp"
	"slices"

	"github.com/auscult/auscult/internal/chart"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

func (c *Console) hostRoutes() []route {
	return []route{
		{"GET /hosts/{host}", member, c.hostPage},
		{"POST /hosts/{host}/findings", member, c.findings},
		{"POST /hosts/{host}/use", member, c.currentUse},
		{"POST /hosts/{host}/metrics", member, func(v *visit) error { return v.fragment("result", v.ask("metric_history", "since")) }},
		{"POST /hosts/{host}/patterns", member, c.patterns},
		{"POST /hosts/{host}/timeline", member, c.timeline},
	}
}

// target answers alike for a host that is not there and for one that is not the person's.
func (v *visit) target() (*policy.Target, error) {
	inventory := v.engine.Policy().Inventory()
	if i := slices.IndexFunc(inventory, func(t *policy.Target) bool { return t.Name == v.r.PathValue("host") }); i >= 0 {
		return inventory[i], nil
	}
	return nil, status.Errorf(status.NotFound, "your roles reach no host of that name")
}

func (c *Console) hostPage(v *visit) error {
	t, err := v.target()
	if err != nil {
		return err
	}
	return v.page("host", t.Name, struct {
		*policy.Target
		Since string
	}{t, cmp.Or(v.field("since"), "24h")})
}

// hostArgs are the page's host, and those of the form's fields that are named.
func (v *visit) hostArgs(fields ...string) []tool.Field {
	args := []tool.Field{{Name: tool.HostArg, Value: v.r.PathValue("host")}}
	for _, name := range fields {
		if value := v.field(name); value != "" {
			args = append(args, tool.Field{Name: name, Value: value})
		}
	}
	return args
}

func (v *visit) ask(name string, fields ...string) result {
	args := v.hostArgs(fields...)
	return v.console.resultOf(name, args, v.call(name, args...).Results[0])
}

func (c *Console) findings(v *visit) error {
	t, err := v.target()
	if err != nil {
		return err
	}
	o, args := v.outlook(), v.hostArgs()
	r := v.call("diagnose", args...).Results[0]
	if v.ctx.Err() == nil { // leaving the page says nothing about the host
		o.note(t.Name, r)
	}
	return v.fragment("host-findings", struct {
		sighting
		Result result
	}{sightingOf(r), c.resultOf("diagnose", args, r)})
}

func (c *Console) patterns(v *visit) error {
	return v.fragment("result", v.ask("log_summary", "since", "path", "level", "limit"))
}

// gauge is one bar of the page.
type gauge struct{ chart.Gauge }

// State colours a bar that is nearly full.
func (g gauge) State() state {
	switch {
	case g.Full >= 90:
		return critical
	case g.Full >= 80:
		return warning
	}
	return ""
}

// Width is its length, of 100.
func (g gauge) Width() float64 { return min(float64(g.Full), 100) }

func (c *Console) currentUse(v *visit) error {
	// One after the other, so that the CPU's sample does not hold our own work.
	system := v.call("system_info", append(v.hostArgs(), tool.Field{Name: "section", Value: "activity"})...).Results[0]
	disks := system
	if system.Status != status.Timeout && system.Status != status.Unavailable {
		disks = v.call("disk_usage", v.hostArgs()...).Results[0]
	}
	type vitals struct {
		OS, Kernel string
		Uptime     measure.Seconds
		Load       []float64
	}
	use := struct {
		vitals
		Host   string
		Gauges []gauge
		Others int
		Gaps   []tool.Gap
	}{vitals: tool.View[vitals](system), Host: v.r.PathValue("host"), Gaps: slices.Concat(gapsOf("CPU and memory", system), gapsOf("disks", disks))}
	const shown, nearlyEmpty = 4, 5
	fullest := slices.DeleteFunc(chart.Disks(disks), func(g chart.Gauge) bool { return g.Full < nearlyEmpty && g.Name != "/" })
	fullest = fullest[:min(len(fullest), shown)]
	if disks.Page != nil && disks.Page.Total != nil {
		use.Others = *disks.Page.Total - len(fullest)
	}
	for _, g := range slices.Concat(chart.System(system), fullest) {
		use.Gauges = append(use.Gauges, gauge{g})
	}
	return v.fragment("host-use", use)
}

// gapsOf counts a call that failed as one more thing that was not seen.
func gapsOf(what string, r tool.Result) []tool.Gap {
	if r.Status.Answered() {
		return r.Gaps
	}
	return []tool.Gap{{What: what, Why: r.Error}}
}

func (c *Console) timeline(v *visit) error {
	args := v.hostArgs("since", "limit", "cursor")
	r := v.call("timeline", args...).Results[0]
	page := struct {
		Events []linux.Event
		Result result
		Path   string
		Older  string
	}{Events: tool.View[tool.Table[linux.Event]](r).Rows, Result: c.resultOf("timeline", args, r), Path: v.r.URL.EscapedPath()}
	slices.Reverse(page.Events)
	if page.Result.More != nil {
		page.Older = link("", "since", v.field("since"), "limit", v.field("limit"), "cursor", string(r.Page.Cursor))[1:]
	}
	// The events stand in for the days' blocks. All else that the result says stays.
	page.Result.More, page.Result.Page = nil, nil
	page.Result.Parts = slices.DeleteFunc(page.Result.Parts, func(p part) bool { return p.Label == "on" })
	if len(page.Events) > 0 {
		page.Result.Headline = string(r.Status)
	}
	return v.fragment("host-timeline", page)
}
