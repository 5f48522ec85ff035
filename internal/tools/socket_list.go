package tools

import (
	"cmp"
	"context"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/tool"
)

var socketList = tool.Define(tool.Spec{
	Name:     "socket_list",
	Summary:  "List sockets with their process, unit and container, in every network namespace.",
	Details:  "By default, TCP and UDP listeners. A listener's recv_q is connections not yet accepted.",
	Risk:     tool.State,
	Rows:     50,
	Examples: []string{"", "--port 5432  # who listens there, and who is connected", "--state close-wait", "--protocol unix"},
}, listSockets)

type socketQuery struct {
	State    string `json:"state" enum:"listen,established,close-wait,time-wait,syn-sent,all" help:"Only these."`
	Port     int    `json:"port" min:"1" max:"65535" help:"Local or remote, in any state; adds the package."`
	Protocol string `json:"protocol" enum:"tcp,udp,unix" help:"Only this."`
	tool.Page
}

type socketTable struct {
	// States counts the sockets on the port, or all, whatever state was asked for.
	States []stateCount `json:"states"`
	tool.Table[socketRow]
}

type socketRow struct {
	Protocol string `json:"protocol"`
	State    string `json:"state"`
	Local    string `json:"local"`
	Remote   string `json:"remote,omitempty"`
	Received int64  `json:"recv_q,omitempty"`
	Unsent   int64  `json:"send_q,omitempty"`
	// Network is set outside the host's own namespace.
	Network   string `json:"network,omitempty"`
	PID       int    `json:"pid,omitempty"`
	Process   string `json:"process,omitempty"`
	User      string `json:"user,omitempty"`
	Unit      string `json:"unit,omitempty"`
	Container string `json:"container,omitempty"`
	Package   string `json:"package,omitempty"`
}

// placedSocket is a socket with the first process of its network namespace, which is 0 for ours.
type placedSocket struct {
	*linux.Socket
	network int
}

func listSockets(ctx context.Context, h host.Host, q socketQuery) (t socketTable, err error) {
	var (
		own         []linux.Socket
		networks    map[int][]linux.Socket
		descriptors []linux.Descriptor
		users       linux.Accounts
		protocols   = strings.Fields(q.Protocol)
	)
	err = collect.Together(func() (err error) {
		own, err = collect.Sockets(ctx, h, protocols...)
		return err
	}, func() error {
		pids, err := collect.OtherNetworks(ctx, h)
		if err == nil {
			networks, err = collect.SocketsOf(ctx, h, pids, protocols...)
		}
		return err
	}, func() (err error) {
		descriptors, err = collect.Descriptors(ctx, h, "the processes behind other users' sockets, and containers' sockets")
		return err
	}, func() (err error) {
		users, _, err = collect.Accounts(ctx, h)
		return err
	})
	if err != nil {
		return t, err
	}
	networks[0] = own
	sockets := onPort(networks, uint16(q.Port))
	t.States = countStates(sockets, func(s placedSocket) string { return s.State })
	if state := cmp.Or(q.State, linux.Listen); state != "all" && (q.State != "" || q.Port == 0) {
		sockets = slices.DeleteFunc(sockets, func(s placedSocket) bool { return s.State != state })
	}
	slices.SortFunc(sockets, compareSockets)
	page, err := tool.Paginate(sockets, q.Page)
	if err != nil {
		return t, err
	}

	shown := make([]linux.Socket, len(page.Rows))
	for i, s := range page.Rows {
		shown[i], page.Rows[i].Socket = *s.Socket, &shown[i]
	}
	linux.OwnSockets(shown, descriptors)
	var pids []int
	for _, s := range page.Rows {
		pids = append(pids, s.PID, s.network)
	}
	var (
		processes map[int]*linux.Process
		packages  map[int]string
	)
	err = collect.Together(func() (err error) {
		processes, err = collect.Identify(ctx, h, pids...)
		return err
	}, func() (err error) {
		if q.Port != 0 {
			packages, err = packagesOf(ctx, h, shown)
		}
		return err
	})
	t.Table = tool.MapRows(page, func(s placedSocket) socketRow {
		row := s.row(processes, users)
		if row.Container == "" { // a container's program is not the host's file of that name
			row.Package = packages[s.PID]
		}
		return row
	})
	return t, err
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

// onPort keeps the sockets with a port at either end, or all for 0.
func onPort(networks map[int][]linux.Socket, port uint16) []placedSocket {
	var kept []placedSocket
	for network, sockets := range networks {
		for i := range sockets {
			if s := &sockets[i]; port == 0 || s.Local.Port() == port || s.Remote.Port() == port {
				kept = append(kept, placedSocket{s, network})
			}
		}
	}
	return kept
}

// compareSockets puts listeners first, the host's own before those of containers, by port.
func compareSockets(a, b placedSocket) int {
	if listens := a.State == linux.Listen; listens != (b.State == linux.Listen) && listens {
		return -1
	} else if listens != (b.State == linux.Listen) {
		return 1
	}
	if c := cmp.Or(a.network-b.network, cmp.Compare(a.Local.Port(), b.Local.Port())); c != 0 {
		return c
	}
	return cmp.Or(strings.Compare(a.Protocol, b.Protocol), a.Local.Compare(b.Local), a.Remote.Compare(b.Remote),
		strings.Compare(a.Path, b.Path), cmp.Compare(a.Inode, b.Inode))
}

func bareSocketRow(s *linux.Socket) socketRow {
	return socketRow{
		Protocol: s.Protocol, State: s.State, Local: cmp.Or(endpoint(s.Local), s.Path), Remote: endpoint(s.Remote),
		Received: s.Received, Unsent: s.Unsent, PID: s.PID,
	}
}

func (s placedSocket) row(processes map[int]*linux.Process, users linux.Accounts) socketRow {
	row := bareSocketRow(s.Socket)
	if s.Inode != 0 && s.Protocol != "unix" {
		row.User = users.Name(s.UID)
	}
	if p := processes[s.PID]; p != nil {
		row.Process, row.User, row.Unit, row.Container = p.Name, p.User, p.Unit(), shortContainerID(p)
	}
	if s.network != 0 {
		row.Network = "of pid " + strconv.Itoa(s.network)
		if p := processes[s.network]; p != nil && shortContainerID(p) != "" {
			row.Network = "container"
			row.Container = cmp.Or(row.Container, shortContainerID(p))
		}
	}
	return row
}

func endpoint(a netip.AddrPort) string {
	if a.Port() == 0 {
		return ""
	}
	return a.String()
}

// Lay implements tool.Layout.
func (t *socketTable) Lay(p tool.Printer) {
	p.Headline(wordStates(t.States, "socket", "sockets"))
	if p.Fields(&t.Rows); t.Total == 0 && len(t.States) > 0 {
		p.Line("rows", "none match")
	}
}
