package tools

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/tool"
)

var containerList = tool.Define(tool.Spec{
	Name:      "container_list",
	Summary:   "List Docker and Podman containers, troubled first.",
	Risk:      tool.State,
	Rows:      40,
	FleetRows: 1000,
	Examples:  []string{"--state troubled  # unhealthy, restarting or ended badly", "--match postgres"},
}, listContainers)

type containerListQuery struct {
	State string      `json:"state" enum:"running,stopped,troubled" help:"Only these."`
	Match tool.Search `json:"match" help:"In name or image."`
	tool.Page
}

type containerTable struct {
	tool.Table[containerRow]
	States  []stateCount `json:"states" fleet:"-"`
	Engines []string     `json:"engines"`
}

type containerRow struct {
	Name     string `json:"name" fleet:"key"`
	State    string `json:"state"`
	Health   string `json:"health,omitempty"`
	ExitCode *int   `json:"exit,omitempty"`
	OOM      bool   `json:"oom,omitempty"`
	Restarts int    `json:"restarts,omitempty" fleet:"varies"`
	// For is how long it has been up, or down.
	For    measure.Seconds       `json:"for,omitempty"`
	Image  string                `json:"image"`
	ID     string                `json:"id" fleet:"-"`
	Engine string                `json:"engine,omitempty"`
	Ports  []linux.PublishedPort `json:"ports,omitempty"`
}

func listContainers(ctx context.Context, h host.Host, q containerListQuery) (result containerTable, err error) {
	self, err := h.Self(ctx)
	if err != nil {
		return result, err
	}
	all, engines, err := collect.Containers(ctx, h)
	if err != nil {
		return result, err
	}
	if err := engines.Unanswered(h); err != nil {
		return result, err
	}
	engines.Missed(h)
	for _, r := range engines.Open {
		result.Engines = append(result.Engines, r.Name())
	}
	all = slices.DeleteFunc(all, func(c collect.Container) bool {
		inState := map[string]bool{"": true, "running": c.Live(), "stopped": !c.Live(), "troubled": c.Troubled() || c.State == "created"}[q.State]
		return !inState || !q.Match.In(c.Name) && !q.Match.In(c.Image)
	})
	// A listing gives one that could not start as merely created.
	if q.State == "troubled" {
		collect.InspectContainers(ctx, h, all)
		all = slices.DeleteFunc(all, func(c collect.Container) bool { return !c.Troubled() })
	}
	result.States = countStates(all, func(c collect.Container) string {
		if c.Health == "unhealthy" {
			return c.Health
		}
		return c.State
	})
	page, err := tool.Paginate(all, q.Page)
	collect.InspectContainers(ctx, h, page.Rows)
	collect.SortContainers(page.Rows)
	result.Table = tool.MapRows(page, func(c collect.Container) containerRow { return newContainerRow(c, self.Now()) })
	return result, err
}

func newContainerRow(c collect.Container, now time.Time) containerRow {
	row := containerRow{
		Name: c.Name, State: c.State, Health: c.Health, Restarts: c.Restarts, Image: c.Image, ID: c.ShortID(), Engine: c.Runtime.Name(), Ports: c.Ports,
	}
	if c.Ending() != "" {
		row.ExitCode, row.OOM = &c.ExitCode, c.OOMKilled
	}
	if since := c.Since(); !since.IsZero() {
		row.For = measure.Span(max(now.Sub(since).Round(time.Second), time.Second))
	}
	return row
}

// Lay implements tool.Layout. It leaves out a column that the headline gives, and the digests of images.
func (t *containerTable) Lay(p tool.Printer) {
	p.Headline(wordStates(t.States, "container", "containers") + " in " + strings.Join(t.Engines, ", "))
	rows := slices.Clone(t.Rows)
	for i := range rows {
		const mostPorts, digest = 6, len("@sha256:") + 12
		row := &rows[i]
		if len(t.Engines) == 1 {
			row.Engine = ""
		}
		if at := strings.Index(row.Image, "sha256:"); at >= 0 {
			row.Image = shorten(row.Image, at+digest-1)
		}
		if len(row.Ports) > mostPorts {
			row.Ports = row.Ports[:mostPorts]
			defer p.Section(tool.Plain, "note", row.Name+" publishes "+measure.Count(len(t.Rows[i].Ports), "port", "ports"), "")
		}
	}
	p.Fields(&rows)
}
