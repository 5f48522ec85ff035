package collect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
)

// Container is a container, and the engine to ask about it.
type Container struct {
	linux.Container
	Runtime host.Runtime
}

// Containers lists the containers of every engine, troubled ones first, then live ones, each by name.
// It takes two round trips, and one on a host with no engine.
func Containers(ctx context.Context, h host.Host) ([]Container, Engines, error) {
	engines, err := FindEngines(ctx, h)
	if err != nil {
		return nil, engines, err
	}
	return engines.List(ctx, h), engines, nil
}

// List is Containers for engines already found.
func (e *Engines) List(ctx context.Context, h host.Host) []Container {
	all := e.ask(func(r host.Runtime) ([]linux.Container, error) { return h.Containers(ctx, r) })
	SortContainers(all)
	return all
}

// SortContainers gives the order of Containers, which inspecting can change.
func SortContainers(all []Container) {
	rank := func(c *Container) int {
		return slices.Index([]bool{c.Troubled(), c.Live(), true}, true)
	}
	slices.SortStableFunc(all, func(a, b Container) int { return cmp.Or(rank(&a)-rank(&b), strings.Compare(a.Name, b.Name)) })
}

// ask puts one question to all engines at once. One that fails moves to Closed.
func (e *Engines) ask(question func(host.Runtime) ([]linux.Container, error)) (all []Container) {
	found, errs := make([][]linux.Container, len(e.Open)), make([]error, len(e.Open))
	jobs := make([]func() error, len(e.Open))
	for i, r := range e.Open {
		jobs[i] = func() error {
			found[i], errs[i] = question(r)
			return nil
		}
	}
	_ = Together(jobs...)
	asked := e.Open
	e.Open = nil
	for i, r := range asked {
		if errs[i] != nil {
			e.Closed = append(e.Closed, ClosedEngine{r.Name(), errs[i]})
			continue
		}
		e.Open = append(e.Open, r)
		for _, c := range found[i] {
			all = append(all, Container{c, r})
		}
	}
	return all
}

// ContainerNames gives the names of containers by their full ids, such as linux.Cgroups.Container gives.
// One that cannot be named is left out without a gap, since its id still tells it. No ids cost nothing.
func ContainerNames(ctx context.Context, h host.Host, ids ...string) map[string]string {
	names := map[string]string{}
	if !slices.ContainsFunc(ids, func(id string) bool { return id != "" }) {
		return names
	}
	all, _, _ := Containers(ctx, h)
	for i := range all {
		names[all[i].ID] = all[i].Name
	}
	return names
}

// InspectContainers fills in listed containers, in one round trip. One that has gone meanwhile stays as it was.
func InspectContainers(ctx context.Context, h host.Host, containers []Container) {
	var engines Engines
	ids, place := map[host.Runtime][]host.ContainerName{}, map[string]*Container{}
	for i := range containers {
		c := &containers[i]
		if c.Inspected {
			continue
		}
		if ids[c.Runtime] == nil {
			engines.Open = append(engines.Open, c.Runtime)
		}
		ids[c.Runtime], place[c.Runtime.Name()+c.ID] = append(ids[c.Runtime], host.ContainerName(c.ID)), c
	}
	for _, c := range engines.ask(func(r host.Runtime) ([]linux.Container, error) { return h.Inspect(ctx, r, ids[r]...) }) {
		if listed := place[c.Runtime.Name()+c.ID]; listed != nil {
			*listed = c
		}
	}
	for _, closed := range engines.Closed {
		h.Missed("restarts and ports of the containers of "+closed.Name, closed.Why)
	}
}

// FindContainer inspects the one container with a name, or whose id starts with it, in two round trips.
func FindContainer(ctx context.Context, h host.Host, name host.ContainerName) (Container, error) {
	engines, err := FindEngines(ctx, h)
	if err != nil {
		return Container{}, err
	}
	found := engines.ask(func(r host.Runtime) ([]linux.Container, error) { return h.Inspect(ctx, r, name) })
	if named := slices.DeleteFunc(slices.Clone(found), func(c Container) bool { return c.Name != string(name) }); len(named) > 0 {
		found = named
	}
	var names []string
	switch len(found) {
	case 1:
		return found[0], nil
	case 0:
		if err := engines.Unanswered(h); err != nil {
			return Container{}, err
		}
		for _, c := range engines.List(ctx, h) {
			names = append(names, c.Name)
		}
		hints := []string{status.Closest(string(name), names)}
		for _, closed := range engines.Closed {
			hints = append(hints, fmt.Sprintf("; %s was not seen: %v", closed.Name, closed.Why))
		}
		return Container{}, status.Errorf(status.NotFound, "no container %q on %s%s", name, h.Name(), strings.Join(hints, ""))
	}
	for _, c := range found {
		names = append(names, c.ShortID()+" in "+c.Runtime.Name())
	}
	return Container{}, fmt.Errorf("%d containers answer to %q; give an id: %s", len(found), name, strings.Join(names, ", "))
}

// ContainerUsage reads the use and limits of an inspected container that lives. Its cgroup is read beside the file
// that names it, in the places where the engines put it, so only an unusual one costs a second round trip.
func ContainerUsage(ctx context.Context, h host.Host, c Container) (linux.CgroupUsage, error) {
	guesses := []linux.Cgroups{linux.CgroupAt(c.Cgroup), linux.CgroupAt("/system.slice/docker-" + c.ID + ".scope"), linux.CgroupAt("/docker/" + c.ID)}
	var usage []linux.CgroupUsage
	var files Files
	name := linux.ProcPath(c.PID, "cgroup")
	err := Together(
		func() (err error) { usage, err = CgroupUsage(ctx, h, guesses...); return err },
		func() (err error) { files, err = Read(ctx, h, name); return err },
	)
	known := func(u linux.CgroupUsage) bool { return u.Memory != nil || u.Tasks != nil }
	// Behind a proxy the engine may be on another machine, where the pid means something else.
	if groups := linux.ParseCgroups(files[name].Data); err == nil && !slices.ContainsFunc(usage, known) && groups.Container() == c.ID {
		usage, err = CgroupUsage(ctx, h, groups)
	}
	if i := slices.IndexFunc(usage, known); i >= 0 {
		return usage[i], err
	}
	return linux.CgroupUsage{}, cmp.Or(err, status.Errorf(status.Unavailable, "it has no cgroup of its own in view, as when rootless on cgroup v1"))
}
