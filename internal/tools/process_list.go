package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/tool"
)

var processList = tool.Define(tool.Spec{
	Name:     "process_list",
	Summary:  "List the processes that use the most CPU, memory, disk I/O or descriptors now.",
	Details:  "CPU and I/O are sampled; 100% is one core.",
	Risk:     tool.State,
	Rows:     15,
	Examples: []string{"", "--sort memory --limit 5", "--unit nginx  # every process of a unit", "--user postgres --sort io"},
}, listProcesses)

type processQuery struct {
	Sort  string      `json:"sort" enum:"cpu,memory,io,fds" default:"cpu" help:"Largest first."`
	Match tool.Search `json:"match" help:"Text in the name or command line."`
	User  tool.Name   `json:"user" help:"Name or uid."`
	Unit  tool.Unit   `json:"unit" help:"systemd unit or slice."`
	tool.Top
}

type processTable struct {
	// Window and CPU are set when the sort took a sample.
	Window measure.Seconds `json:"window,omitempty" fleet:"-"`
	CPU    *cpuShares      `json:"cpu,omitempty"`
	// States counts all the host's processes, whatever the filter.
	States []stateCount `json:"states"`
	tool.Table[processRow]
}

type stateCount struct {
	State string `json:"state"`
	Count int    `json:"count" fleet:"varies"`
}

type processRow struct {
	PID       int              `json:"pid" fleet:"-"`
	User      string           `json:"user" fleet:"key"`
	State     string           `json:"state" fleet:"-"`
	CPU       *measure.Percent `json:"cpu,omitempty"`
	Memory    measure.Bytes    `json:"memory"`
	Read      *measure.Rate    `json:"read,omitempty"`
	Write     *measure.Rate    `json:"write,omitempty"`
	FDs       *int             `json:"fds,omitempty" fleet:"varies"`
	FDLimit   *int64           `json:"fd_limit,omitempty"`
	Age       *measure.Seconds `json:"age"`
	Unit      string           `json:"unit,omitempty"`
	Container string           `json:"container,omitempty"`
	Name      string           `json:"name" text:"-"`
	Command   string           `json:"command" fleet:"key"`
}

func listProcesses(ctx context.Context, h host.Host, q processQuery) (t processTable, err error) {
	self, err := h.Self(ctx)
	if err != nil {
		return t, err
	}
	var (
		all     []*linux.Process
		fds     map[int]int
		account linux.Account
	)
	err = collect.Together(func() (err error) {
		all, err = t.measure(ctx, h, q.Sort)
		return err
	}, func() (err error) {
		if q.Sort == "fds" {
			fds, err = collect.DescriptorCounts(ctx, h)
		}
		return err
	}, func() (err error) {
		if q.User != "" {
			account, err = collect.User(ctx, h, string(q.User))
		}
		return err
	})
	if err != nil {
		return t, err
	}
	all = slices.DeleteFunc(all, func(p *linux.Process) bool { return p.OurLogin })
	t.States = countStates(all, func(p *linux.Process) string { return p.State.String() })
	if all, err = q.filter(ctx, h, all, account); err != nil {
		return t, err
	}
	sortProcesses(all, q.Sort, fds)

	shown := tool.First(all, q.Top)
	var limits map[int]linux.Limits
	err = collect.Together(func() error {
		return collect.Describe(ctx, h, shown.Rows)
	}, func() (err error) {
		if q.Sort == "fds" && len(shown.Rows) > 0 {
			limits, err = collect.Limits(ctx, h, collect.PIDs(shown.Rows)...)
		}
		return err
	})
	sortProcesses(shown.Rows, q.Sort, fds) // their memory is now exact
	now := self.Now()
	t.Table = tool.MapRows(shown, func(p *linux.Process) processRow {
		row := newProcessRow(p, now)
		if t.Window > 0 {
			row.CPU = new(measure.Percent(p.CPU))
		}
		if n, seen := fds[p.PID]; seen {
			row.FDs = &n
		}
		if limit, seen := limits[p.PID][linux.OpenFiles]; seen {
			row.FDLimit = &limit.Soft
		}
		return row
	})
	return t, err
}

// measure lists the processes, and takes a sample only if the sort needs one.
func (t *processTable) measure(ctx context.Context, h host.Host, sort string) ([]*linux.Process, error) {
	if sort != "cpu" && sort != "io" {
		return collect.Processes(ctx, h)
	}
	all, sample, err := collect.SampleProcesses(ctx, h, collect.Rates(sort == "io"))
	cpu, _ := sampledCPU(sample)
	t.Window, t.CPU = measure.Span(sample.Window), &cpu
	return all, err
}

// filter reads, for all processes, only the files that the filters need.
func (q processQuery) filter(ctx context.Context, h host.Host, all []*linux.Process, account linux.Account) ([]*linux.Process, error) {
	var details []collect.Detail
	if q.Match.Text != "" {
		details = append(details, collect.Command)
	}
	if q.User != "" {
		details = append(details, collect.Owner)
	}
	if q.Unit != "" {
		details = append(details, collect.Cgroup)
	}
	if len(details) == 0 {
		return all, nil
	}
	err := collect.Describe(ctx, h, all, details...)
	return slices.DeleteFunc(all, func(p *linux.Process) bool {
		return !q.Match.In(p.Name) && !q.Match.In(p.Command) ||
			q.User != "" && (p.Status == nil || p.Status.UID != account.ID) ||
			q.Unit != "" && !strings.Contains(p.Cgroups.Path()+"/", "/"+string(q.Unit)+"/")
	}), err
}

func sortProcesses(all []*linux.Process, by string, fds map[int]int) {
	weight := func(p *linux.Process) int64 {
		switch {
		case by == "cpu":
			return int64(p.CPU)
		case by == "fds":
			return int64(fds[p.PID])
		case by == "io" && p.IO == nil:
			return -1
		case by == "io":
			return p.IO.Read + p.IO.Written
		}
		return 0
	}
	slices.SortFunc(all, func(a, b *linux.Process) int {
		return cmp.Or(cmp.Compare(weight(b), weight(a)), cmp.Compare(b.Resident, a.Resident), a.PID-b.PID)
	})
}

func newProcessRow(p *linux.Process, now time.Time) processRow {
	const commandWidth = 120
	row := processRow{
		PID: p.PID, User: cmp.Or(p.User, "?"), State: p.State.String(), Memory: measure.Bytes(p.Resident),
		Unit: p.Unit(), Container: shortContainerID(p), Name: p.Name, Command: commandOf(p, commandWidth),
	}
	if row.Container != "" {
		row.Unit = "" // it only repeats the id, at length
	}
	if p.IO != nil {
		row.Read, row.Write = new(measure.Rate(p.IO.Read)), new(measure.Rate(p.IO.Written))
	}
	if !p.Started.IsZero() {
		row.Age = new(measure.Span(now.Sub(p.Started).Truncate(time.Second)))
	}
	return row
}

// commandOf is the start of a command line or, as in ps, the bracketed name of a process that shows none.
func commandOf(p *linux.Process, width int) string {
	return shorten(cmp.Or(p.Command, "["+p.Name+"]"), width)
}

// shorten cuts text that is already redacted.
func shorten(text string, width int) string {
	if len(text) <= width {
		return text
	}
	return strings.ToValidUTF8(text[:width], "") + "…"
}

func shortContainerID(p *linux.Process) string {
	id := p.Cgroups.Container()
	return id[:min(len(id), 12)]
}

// countStates counts things by state, most common first.
func countStates[T any](things []T, state func(T) string) []stateCount {
	counts := []stateCount{}
	for _, thing := range things {
		name := state(thing)
		i := slices.IndexFunc(counts, func(c stateCount) bool { return c.State == name })
		if i < 0 {
			i, counts = len(counts), append(counts, stateCount{State: name})
		}
		counts[i].Count++
	}
	slices.SortFunc(counts, func(a, b stateCount) int { return cmp.Or(b.Count-a.Count, strings.Compare(a.State, b.State)) })
	return counts
}

// wordStates gives "3 processes (2 sleeping, 1 running)".
func wordStates(counts []stateCount, one, many string) string {
	total, parts := 0, make([]string, len(counts))
	for i, c := range counts {
		total, parts[i] = total+c.Count, fmt.Sprintf("%d %s", c.Count, c.State)
	}
	if total == 0 {
		return "no " + many
	}
	return measure.Count(total, one, many) + " (" + strings.Join(parts, ", ") + ")"
}

// Lay implements tool.Layout.
func (t *processTable) Lay(p tool.Printer) {
	headline, all := wordStates(t.States, "process", "processes"), 0
	for _, s := range t.States {
		all += s.Count
	}
	if t.Total < all {
		headline = fmt.Sprintf("%d of %s", t.Total, headline)
	}
	p.Headline(headline)
	if t.CPU != nil {
		p.Line("cpu", t.CPU.words()+", over "+t.Window.String())
	}
	if p.Fields(&t.Rows); t.Total == 0 && len(t.States) > 0 {
		p.Line("rows", "none match")
	}
}
