package collect

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
)

// Sockets lists the sockets of our own network namespace, without owners. Protocols are tcp, udp and unix;
// the first two if none is named.
func Sockets(ctx context.Context, h host.Host, protocols ...string) ([]linux.Socket, error) {
	const dir = "/proc/net/"
	files, err := Read(ctx, h, socketTables(dir, protocols)...)
	if err != nil {
		return nil, err
	}
	return socketsIn(files, dir, protocols)
}

// Listeners is Sockets for those that listen, which a host may be able to list much sooner.
func Listeners(ctx context.Context, h host.Host, protocols ...string) ([]linux.Socket, error) {
	if len(protocols) == 0 {
		if tcp, ok := h.Listeners(); ok {
			udp, err := Listeners(ctx, h, "udp")
			return append(tcp, udp...), err
		}
	}
	sockets, err := Sockets(ctx, h, protocols...)
	return slices.DeleteFunc(sockets, func(s linux.Socket) bool { return s.State != linux.Listen }), err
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

func socketsIn(files Files, dir string, protocols []string) ([]linux.Socket, error) {
	var sockets []linux.Socket
	for _, path := range socketTables(dir, protocols) {
		protocol, six := strings.CutSuffix(path[len(dir):], "6")
		if six && !unseen(files[path].Err) && len(files[path].Data) == 0 {
			continue // IPv6 is switched off
		}
		table, err := Parse(files, path, func(data []byte) ([]linux.Socket, bool) {
			if protocol == "unix" {
				return linux.ParseUnixSockets(data), true
			}
			return linux.ParseInetSockets(protocol, data), true
		})
		if err != nil {
			return nil, err
		}
		if sockets == nil {
			sockets = table
		} else {
			sockets = append(sockets, table...)
		}
	}
	return sockets, nil
}

// SocketsOf lists the sockets of the network namespace that each process is in. A process that has exited has no entry.
func SocketsOf(ctx context.Context, h host.Host, pids []int, protocols ...string) (map[int][]linux.Socket, error) {
	var paths []string
	for _, pid := range pids {
		paths = append(paths, socketTables(linux.ProcPath(pid, "net/"), protocols)...)
	}
	files, err := Read(ctx, h, paths...)
	if err != nil {
		return nil, err
	}
	sockets := map[int][]linux.Socket{}
	for _, pid := range pids {
		if list, err := socketsIn(files, linux.ProcPath(pid, "net/"), protocols); err == nil {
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
