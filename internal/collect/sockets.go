package collect

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
)

// Sockets lists the sockets of our own network namespace, without owners. Protocols are tcp, udp and unix;
// the first two if none is named.
func Sockets(ctx context.Context, h host.Host, protocols ...string) ([]linux.Socket, error) {
	return SocketQuery{Protocols: protocols}.Own(ctx, h)
}

// SocketQuery selects sockets.
type SocketQuery struct {
	Protocols []string // as for Sockets
	// Listeners keeps those that listen, which can be listed much sooner.
	Listeners bool
}

// Own lists those of our own network namespace.
func (q SocketQuery) Own(ctx context.Context, h host.Host) ([]linux.Socket, error) {
	const dir = "/proc/net/"
	var tcp []linux.Socket
	if q.Listeners && len(q.Protocols) == 0 {
		var told bool
		if tcp, told = h.Listeners(); told {
			q.Protocols = []string{"udp"}
		}
	}
	files, order, err := q.read(ctx, h, socketTables(dir, q.Protocols))
	if err != nil {
		return nil, err
	}
	sockets, err := q.in(files, dir, order)
	return append(sockets, tcp...), err
}

// read takes just the start of a table where that holds every listener. The kernel prints TCP's first.
func (q SocketQuery) read(ctx context.Context, h host.Host, paths []string) (Files, linux.ByteOrder, error) {
	self, err := h.Self(ctx)
	if err != nil || len(paths) == 0 {
		return nil, self.Order, err
	}
	var starts []host.File
	if q.Listeners {
		if starts, err = tableStarts(ctx, h, paths); err != nil {
			return nil, self.Order, err
		}
		paths = nil
	}
	for i, f := range starts {
		if len(f.Data) < host.StartBytes {
			continue
		}
		starts[i].Data = f.Data[:bytes.LastIndexByte(f.Data, '\n')+1]
		if !strings.HasPrefix(path.Base(f.Path), "tcp") || !slices.ContainsFunc(linux.ParseInetSockets("tcp", self.Order, starts[i].Data),
			func(s linux.Socket) bool { return s.State != linux.Listen && s.State != "syn-recv" }) {
			paths = append(paths, f.Path)
		}
	}
	files, err := Read(ctx, h, paths...)
	for _, f := range starts {
		if _, whole := files[f.Path]; !whole {
			files[f.Path] = f
		}
	}
	return files, self.Order, err
}

// tableStarts reads IPv4's tables beside IPv6's. For each of TCP's, the kernel takes milliseconds to walk
// its whole hash table, however few sockets there are.
func tableStarts(ctx context.Context, h host.Host, paths []string) ([]host.File, error) {
	isSix := func(name string) bool { return strings.HasSuffix(name, "6") }
	var four, six []host.File
	err := Together(func() (err error) {
		four, err = h.ReadStart(ctx, slices.DeleteFunc(slices.Clone(paths), isSix)...)
		return err
	}, func() (err error) {
		six, err = h.ReadStart(ctx, slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return !isSix(name) })...)
		return err
	})
	return append(four, six...), err
}

func socketTables(dir string, protocols []string) []string {
	if len(protocols) == 0 {
		protocols = []string{"tcp", "udp"}
	}
	var paths []string
	for _, protocol := range protocols {
		if paths = append(paths, dir+protocol); protocol != "unix" {
			paths = append(paths, dir+protocol+"6")
		}
	}
	return paths
}

func (q SocketQuery) in(files Files, dir string, order linux.ByteOrder) ([]linux.Socket, error) {
	var sockets []linux.Socket
	for _, name := range socketTables(dir, q.Protocols) {
		protocol, six := strings.CutSuffix(name[len(dir):], "6")
		if six && !unseen(files[name].Err) && len(files[name].Data) == 0 {
			continue // IPv6 is switched off
		}
		table, err := Parse(files, name, func(data []byte) ([]linux.Socket, bool) {
			if protocol == "unix" {
				return linux.ParseUnixSockets(data), true
			}
			return linux.ParseInetSockets(protocol, order, data), true
		})
		if errors.Is(err, host.ErrTooLarge) {
			return nil, fmt.Errorf("%s passes the limit of 64 MiB, some 400,000 sockets; ask only for TCP's listeners or another protocol, or count them with ss -s", name)
		} else if err != nil {
			return nil, err
		}
		if q.Listeners {
			table = slices.DeleteFunc(table, func(s linux.Socket) bool { return s.State != linux.Listen })
		}
		if sockets == nil {
			sockets = table
		} else {
			sockets = append(sockets, table...)
		}
	}
	return sockets, nil
}

// Of lists those of the network namespace that each process is in. A process that has exited has no entry.
func (q SocketQuery) Of(ctx context.Context, h host.Host, pids ...int) (map[int][]linux.Socket, error) {
	var paths []string
	for _, pid := range pids {
		paths = append(paths, socketTables(linux.ProcPath(pid, "net/"), q.Protocols)...)
	}
	files, order, err := q.read(ctx, h, paths)
	if err != nil {
		return nil, err
	}
	sockets := map[int][]linux.Socket{}
	for _, pid := range pids {
		if list, err := q.in(files, linux.ProcPath(pid, "net/"), order); err == nil {
			sockets[pid] = list
		} else if status.Of(err) != status.Unavailable {
			h.Missed("sockets in other network namespaces", err)
		}
	}
	return sockets, nil
}

// OtherNetworks gives the first process of each network namespace but ours: those of containers, mostly.
func OtherNetworks(ctx context.Context, h host.Host) ([]int, error) {
	const ours = "/proc/self/ns/net"
	links, err := h.Links(ctx, ours, "/proc/*/ns/net")
	first := map[string]int{}
	var own string
	for _, link := range links {
		if pid, _ := linux.SplitProcPath(link.Path); link.Path == ours {
			own = link.Target
		} else if link.Err == nil && (first[link.Target] == 0 || pid < first[link.Target]) {
			first[link.Target] = pid
		}
	}
	if own == "" {
		return nil, err
	}
	delete(first, own)
	return slices.Sorted(maps.Values(first)), err
}

// OwnSockets sets the PID of each socket. It starts from the early descriptors, and searches the
// others, in one more round trip, only for a socket that none of those holds.
func OwnSockets(ctx context.Context, h host.Host, what string, sockets []linux.Socket, early []linux.Descriptor) error {
	linux.OwnSockets(sockets, early)
	var search host.DescriptorSearch
	for _, s := range sockets {
		if s.PID == 0 && s.Inode != 0 {
			search.Sockets = append(search.Sockets, s.Inode)
		}
	}
	if len(search.Sockets) == 0 {
		return nil
	}
	late, err := FindDescriptors(ctx, h, what, search)
	late = append(late, early...)
	slices.SortFunc(late, func(a, b linux.Descriptor) int { return a.PID - b.PID })
	linux.OwnSockets(sockets, late)
	return err
}
