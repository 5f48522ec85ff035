package tools

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/tool"
)

var socketList = tool.Define(tool.Spec{
	Name:      "socket_list",
	Summary:   "List sockets with their process, unit and container, in every network namespace.",
	Details:   "By default, only TCP and UDP listeners. A listener's recv_q is connections not yet accepted.",
	Risk:      tool.State,
	Rows:      50,
	FleetRows: 500,
	Examples:  []string{"", "--port 5432  # who listens there, and who is connected", "--state close-wait", "--protocol unix"},
}, listSockets)

type socketQuery struct {
	State    string `json:"state" enum:"listen,established,close-wait,time-wait,syn-sent,all" help:"Only these."`
	Port     int    `json:"port" min:"1" max:"65535" help:"Local or remote, in any state; adds the package."`
	Protocol string `json:"protocol" enum:"tcp,udp,unix" help:"Only this."`
	tool.Page
}

type socketTable struct {
	// States counts the sockets on the port, or all, in every state unless only listeners were asked for.
	States []stateCount `json:"states" fleet:"-"`
	// Published are the containers that the port is forwarded to or from, which takes no socket on the host.
	Published []publishedRow `json:"published,omitempty"`
	tool.Table[socketRow]
}

type socketRow struct {
	Protocol string `json:"protocol" fleet:"key"`
	State    string `json:"state" fleet:"key"`
	Local    string `json:"local" fleet:"key"`
	Remote   string `json:"remote,omitempty" fleet:"key"`
	Received int64  `json:"recv_q,omitempty" fleet:"varies"`
	Unsent   int64  `json:"send_q,omitempty" fleet:"varies"`
	// Network is set outside the host's own namespace.
	Network   string `json:"network,omitempty" fleet:"-"`
	PID       int    `json:"pid,omitempty" fleet:"-"`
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
		own      []linux.Socket
		networks map[int][]linux.Socket
		owners   = socketOwners{onePort: q.Port != 0}
		query    = collect.SocketQuery{Protocols: strings.Fields(q.Protocol), Listeners: q.State == linux.Listen || q.State == "" && q.Port == 0}
	)
	err = collect.Together(func() (err error) {
		own, err = query.Own(ctx, h)
		return err
	}, func() error {
		pids, err := collect.OtherNetworks(ctx, h)
		if err != nil {
			return err
		}
		return collect.Together(func() (err error) {
			networks, err = query.Of(ctx, h, pids...)
			return err
		}, func() error {
			if len(pids) > 0 && !owners.onePort {
				owners.findEngines(ctx, h)
			}
			return nil
		})
	}, func() (err error) {
		owners.early, err = collect.FindDescriptors(ctx, h, socketHolders, host.DescriptorSearch{Early: true})
		return err
	}, func() (err error) {
		if owners.onePort {
			owners.programs, err = collect.Programs(ctx, h)
		}
		return err
	}, func() (err error) {
		if owners.onePort {
			t.Published, err = owners.published(ctx, h, q.Port)
		}
		return err
	})
	if err != nil {
		return t, err
	}
	networks[0] = own
	sockets := onPort(networks, uint16(q.Port))
	t.States = countStates(sockets, func(s placedSocket) string { return s.State })
	if q.State != "" && q.State != "all" {
		sockets = inState(sockets, q.State)
	}
	slices.SortFunc(sockets, compareSockets)
	page, err := tool.Paginate(sockets, q.Page)
	if err != nil {
		return t, err
	}
	t.Table, err = owners.rows(ctx, h, page)
	return t, err
}

func inState(sockets []placedSocket, state string) []placedSocket {
	return slices.DeleteFunc(sockets, func(s placedSocket) bool { return s.State != state })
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

func bareSocketRow(h host.Host, s *linux.Socket) socketRow {
	return socketRow{
		Protocol: s.Protocol, State: s.State, Local: cmp.Or(endpoint(s.Local), h.UnlessDenied(s.Path)), Remote: endpoint(s.Remote),
		Received: s.Received, Unsent: s.Unsent, PID: s.PID,
	}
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
	layTable(p, "published", "ports that a container engine forwards", t.Published)
}
