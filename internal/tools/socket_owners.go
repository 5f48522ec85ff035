package tools

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/tool"
)

const socketHolders = "the processes behind other users' sockets, and containers' sockets"

// socketOwners joins sockets to what holds them.
type socketOwners struct {
	// For one port, containers are listed from the start, and packages are wanted.
	onePort    bool
	early      []linux.Descriptor
	programs   map[int]string
	engines    *collect.Engines
	users      linux.Accounts
	containers []collect.Container
	processes  map[int]*linux.Process
	packages   map[string]string
}

type publishedRow struct {
	Protocol  string `json:"protocol"`
	Address   string `json:"address,omitempty"`
	Port      int    `json:"port"`
	Container string `json:"container"`
	Inside    int    `json:"to_port"`
}

func (o *socketOwners) published(ctx context.Context, h host.Host, port int) (rows []publishedRow, err error) {
	all, engines, err := collect.Containers(ctx, h)
	engines.MissedRunning(h)
	o.containers = slices.DeleteFunc(all, func(c collect.Container) bool { return !c.Live() })
	collect.InspectContainers(ctx, h, o.containers)
	for _, c := range o.containers {
		for _, p := range c.Ports {
			if p.Port == port || p.Inside == port {
				rows = append(rows, publishedRow{p.Protocol, p.Address, p.Port, c.Name, p.Inside})
			}
		}
	}
	return rows, err
}

// rows looks up only the owners of the sockets shown.
func (o *socketOwners) rows(ctx context.Context, h host.Host, page tool.Table[placedSocket]) (tool.Table[socketRow], error) {
	shown := make([]linux.Socket, len(page.Rows))
	for i, s := range page.Rows {
		shown[i], page.Rows[i].Socket = *s.Socket, &shown[i]
	}
	if err := collect.OwnSockets(ctx, h, socketHolders, shown, o.early); err != nil {
		return tool.Table[socketRow]{}, err
	}
	var pids []int
	var programs []string
	for _, s := range page.Rows {
		pids, programs = append(pids, s.PID, s.network), append(programs, o.programs[s.PID])
	}
	named := o.onePort || slices.ContainsFunc(page.Rows, func(s placedSocket) bool { return s.network != 0 })
	err := collect.Together(func() (err error) {
		o.processes, o.users, err = collect.IdentifyWithUsers(ctx, h, pids...)
		return err
	}, func() error {
		if o.onePort {
			o.packages = collect.Owners(ctx, h, programs...)
		} else if named {
			o.listContainers(ctx, h)
		}
		return nil
	})
	// A container that shares the host's network shows only now.
	if !named && slices.ContainsFunc(pids, func(pid int) bool { return o.containerOf(pid) != "" }) {
		o.listContainers(ctx, h)
	}
	return tool.MapRows(page, func(s placedSocket) socketRow { return o.row(h, s) }), err
}

// findEngines reports no failure, since a container's id still tells it.
func (o *socketOwners) findEngines(ctx context.Context, h host.Host) {
	engines, _ := collect.FindEngines(ctx, h)
	o.engines = &engines
}

func (o *socketOwners) listContainers(ctx context.Context, h host.Host) {
	if o.engines == nil {
		o.findEngines(ctx, h)
	}
	o.containers = o.engines.List(ctx, h)
}

func (o *socketOwners) row(h host.Host, s placedSocket) socketRow {
	row := bareSocketRow(h, s.Socket)
	if s.Inode != 0 && s.Protocol != "unix" {
		row.User = o.users.Name(s.UID)
	}
	if p := o.processes[s.PID]; p != nil {
		row.Process, row.User, row.Container = p.Name, p.User, o.containerOf(s.PID)
		// A container's program is not the host's file of that name, and its unit only repeats its id.
		if row.Container == "" {
			row.Unit, row.Package = p.Unit(), o.packages[o.programs[s.PID]]
		}
	}
	if around := o.containerOf(s.network); around != "" {
		row.Network, row.Container = "container", cmp.Or(row.Container, around)
	} else if s.network != 0 {
		row.Network = "of pid " + strconv.Itoa(s.network)
	}
	return row
}

// containerOf gives a name if an engine told it, else the short id.
func (o *socketOwners) containerOf(pid int) string {
	p := o.processes[pid]
	if p == nil {
		return ""
	}
	id := p.Cgroups.Container()
	if i := slices.IndexFunc(o.containers, func(c collect.Container) bool { return c.ID == id }); i >= 0 {
		return o.containers[i].Name
	}
	return shortContainerID(p)
}
