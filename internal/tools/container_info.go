package tools

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/tool"
)

var containerInfo = tool.Define(tool.Spec{
	Name:     "container_info",
	Summary:  "A container's state, exit, health checks, limits, ports, mounts and last lines.",
	Risk:     tool.State,
	Examples: []string{"--container web"},
}, describeContainer)

type containerQuery struct {
	Container host.ContainerName `json:"container" required:"true" help:"Name or id."`
}

type containerView struct {
	containerRow
	Troubled bool `json:"troubled"`
	// Ending words the exit, and Error is the engine's own reason for it.
	Ending        string                   `json:"ending,omitempty"`
	Error         string                   `json:"error,omitempty"`
	PID           int                      `json:"pid,omitempty" fleet:"-"`
	Created       time.Time                `json:"created,omitzero"`
	Started       time.Time                `json:"started,omitzero"`
	Finished      time.Time                `json:"finished,omitzero"`
	RestartPolicy string                   `json:"restart_policy"`
	Command       string                   `json:"command,omitempty"`
	User          string                   `json:"user,omitempty"`
	Privileged    bool                     `json:"privileged,omitempty"`
	Usage         usageView                `json:"usage"`
	Networks      []linux.ContainerNetwork `json:"networks,omitempty"`
	Mounts        []linux.ContainerMount   `json:"mounts,omitempty"`
	// Variables are the names in its environment.
	Variables     []string            `json:"variables,omitempty"`
	Labels        map[string]string   `json:"labels,omitempty"`
	HealthCommand string              `json:"health_command,omitempty"`
	FailingStreak int                 `json:"failing_streak,omitempty"`
	Checks        []linux.HealthCheck `json:"health_checks,omitempty"`
	Log           []containerLine     `json:"log,omitempty"`
}

type containerLine struct {
	Time time.Time `json:"time"`
	Text string    `json:"text"`
}

func describeContainer(ctx context.Context, h host.Host, q containerQuery) (containerView, error) {
	const lastLines, lastChecks, width = 10, 3, 300
	self, err := h.Self(ctx)
	if err != nil {
		return containerView{}, err
	}
	c, err := collect.FindContainer(ctx, h, q.Container)
	if err != nil {
		return containerView{}, err
	}
	h.Missed("its command, labels and checks' output", c.Withheld)
	v := containerView{
		containerRow: newContainerRow(c, self.Now()), Troubled: c.Troubled(), Ending: c.Ending(), Error: c.Error, PID: c.PID,
		Created: c.Created.In(self.Zone), Started: c.Started.In(self.Zone), Finished: c.Finished.In(self.Zone),
		RestartPolicy: c.RestartPolicy, Command: shorten(strings.Join(c.Command, " "), 2*width), User: c.User, Privileged: c.Privileged,
		Usage: containerLimits(c), Networks: c.Networks, Mounts: c.Mounts, Variables: c.Variables, Labels: c.Labels,
		HealthCommand: shorten(strings.Join(c.HealthCommand, " "), width), FailingStreak: c.FailingStreak,
	}
	for _, check := range c.Checks[max(0, len(c.Checks)-lastChecks):] {
		v.Checks = append(v.Checks, linux.HealthCheck{Time: check.Time.In(self.Zone), ExitCode: check.ExitCode, Output: shorten(check.Output, width)})
	}
	err = collect.Together(func() error {
		for _, line := range collect.LastLines(ctx, h, c, lastLines) {
			v.Log = append(v.Log, containerLine{line.Time.In(self.Zone), shorten(line.Text, width)})
		}
		return nil
	}, func() error {
		if !c.Live() {
			return nil
		}
		usage, err := collect.ContainerUsage(ctx, h, c)
		if h.Missed("its use of memory and CPU", err); err == nil {
			v.Usage = newUsageView(usage)
		}
		return nil
	})
	return v, err
}

// containerLimits are those that it is set to get.
func containerLimits(c collect.Container) (v usageView) {
	if c.MemoryLimit > 0 {
		v.Memory = &memoryLimit{Limit: new(measure.Bytes(c.MemoryLimit))}
	}
	if c.CPULimit > 0 {
		v.CPU = &cpuLimit{Quota: measure.Percent(c.CPULimit)}
	}
	if c.TaskLimit > 0 {
		v.Tasks = &countLimit{Limit: &c.TaskLimit}
	}
	return v
}

// Lay implements tool.Layout.
func (v *containerView) Lay(p tool.Printer) {
	state := v.State
	if v.For > 0 {
		state += " for " + v.For.String()
	}
	p.Headline(v.Name + ": " + phrase(", ", state, v.Health))
	lineIf(p, "last run", phrase(": ", v.Ending, v.Error))
	p.Line("container", phrase(", ", v.ID+" in "+v.Engine, labelled("pid", nonZero(v.PID)), labelled("user", v.User), map[bool]string{true: "privileged"}[v.Privileged]))
	p.Line("image", v.Image)
	lineIf(p, "command", v.Command)
	p.Line("times", phrase(", ", labelled("created", clockOf(v.Created)), labelled("started", clockOf(v.Started)), labelled("last ended", clockOf(v.Finished))))
	p.Line("restarts", fmt.Sprintf("%d (policy %s)", v.Restarts, v.RestartPolicy))
	v.Usage.lay(p)
	lineIf(p, "ports", few(worded(v.Ports)))
	lineIf(p, "networks", few(worded(v.Networks)))
	lineIf(p, "variables", few(v.Variables))
	// Those of an image's makers say nothing about this container.
	var labels []string
	for _, name := range slices.Sorted(maps.Keys(v.Labels)) {
		if !strings.HasPrefix(name, "org.opencontainers.") && !strings.HasPrefix(name, "org.label-schema.") {
			labels = append(labels, shorten(name+"="+v.Labels[name], 100))
		}
	}
	lineIf(p, "labels", few(labels))
	layTable(p, "mounts", "", v.Mounts)
	layTable(p, "health", phrase("; ", v.HealthCommand, labelled("failures in a row:", nonZero(v.FailingStreak))), v.Checks)
	layTable(p, "log", "the last lines, oldest first", v.Log)
}

func worded[T fmt.Stringer](things []T) []string {
	words := make([]string, len(things))
	for i, thing := range things {
		words[i] = thing.String()
	}
	return words
}
