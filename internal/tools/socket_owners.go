package tools

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/tool"
)

// socketOwners joins sockets to what holds them.
type socketOwners struct {
	descriptors []linux.Descriptor
	users       linux.Accounts
	containers  []collect.Container
	processes   map[int]*linux.Process
	packages    map[int]string
}

type publishedRow struct {
	Protocol  string `json:"protocol"`
	Address   string `json:"address,omitempty"`
	Port      int    `json:"port"`
	Container string `json:"container"`
	Inside    int    `json:"to_port"`
}

func (o *socketOwners) published(ctx context.Context, h host.Host, port int) (rows []publishedRow, err error) {
	all, _, err := collect.Containers(ctx, h)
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

// rows looks up only the owners of the sockets shown. For one port, containers are already known, and packages are wanted.
func (o *socketOwners) rows(ctx context.Context, h host.Host, page tool.Table[placedSocket], onePort bool) (tool.Table[socketRow], error) {
	shown := make([]linux.Socket, len(page.Rows))
	for i, s := range page.Rows {
		shown[i], page.Rows[i].Socket = *s.Socket, &shown[i]
	}
	linux.OwnSockets(shown, o.descriptors)
	var pids []int
	for _, s := range page.Rows {
		pids = append(pids, s.PID, s.network)
	}
	err := collect.Together(func() (err error) {
		o.processes, err = collect.Identify(ctx, h, pids...)
		return err
	}, func() (err error) {
		if onePort {
			o.packages, err = packagesOf(ctx, h, shown)
		} else if slices.ContainsFunc(page.Rows, func(s placedSocket) bool { return s.network != 0 }) {
			o.containers, _, err = collect.Containers(ctx, h)
		}
		return err
	})
	return tool.MapRows(page, o.row), err
}

func (o *socketOwners) row(s placedSocket) socketRow {
	row := bareSocketRow(s.Socket)
	if s.Inode != 0 && s.Protocol != "unix" {
		row.User = o.users.Name(s.UID)
	}
	if p := o.processes[s.PID]; p != nil {
		row.Process, row.User, row.Container = p.Name, p.User, o.containerOf(s.PID)
		// A container's program is not the host's file of that name, and its unit only repeats its id.
		if row.Container == "" {
			row.Unit, row.Package = p.Unit(), o.packages[s.PID]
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

// packagesOf names, by pid, the package of the program behind each socket.
func packagesOf(ctx context.Context, h host.Host, sockets []linux.Socket) (map[int]string, error) {
	var paths []string
	for _, s := range sockets {
		if exe := linux.ProcPath(s.PID, "exe"); s.PID != 0 && !slices.Contains(paths, exe) {
			paths = append(paths, exe)
		}
	}
	if len(paths) == 0 {
		return nil, nil
	}
	links, err := h.Links(ctx, paths...)
	programs := map[int]string{}
	for _, link := range links {
		pid, _ := linux.SplitProcPath(link.Path)
		programs[pid] = strings.TrimSuffix(link.Target, " (deleted)")
	}
	owners := collect.Owners(ctx, h, slices.Collect(maps.Values(programs))...)
	for pid, program := range programs {
		programs[pid] = owners[program]
	}
	return programs, err
}
