package tools

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
)

func TestSocketList(t *testing.T) {
	rig := webHost(t)
	// systemd holds the listener too, having opened it for the service.
	reads(t, rig.Ask("socket_list"), status.OK, "1 socket", "tcp listen 0.0.0.0:80 3 200 nginx www-data nginx.service", "!192.0.2.7")
	reads(t, rig.Ask("socket_list", "state", "close-wait"), status.OK, "3 sockets", "192.0.2.1:80 192.0.2.7:50000 1 200 nginx", "!0.0.0.0")
	reads(t, rig.Ask("socket_list", "port", "5432"), status.OK, "1 socket", "time-wait 192.0.2.1:50001 192.0.2.9:5432", "!root")
	reads(t, rig.Ask("socket_list", "port", "81"), status.OK, "no sockets")
}

func TestSocketListLooksIntoContainers(t *testing.T) {
	container := `
-- /proc/self/ns/net -> net:[1] --
-- /proc/200/ns/net -> net:[1] --
-- /proc/300/ns/net -> net:[2] --
-- /proc/300/cgroup --
0::/system.slice/docker-` + strings.Repeat("ab", 32) + `.scope
-- /proc/300/fd/3 -> socket:[700] --
-- /proc/300/net/udp --
-- /proc/300/net/tcp --
-- /proc/300/net/tcp6 --
   0: 00000000000000000000000001000000:18EB 00000000000000000000000000000000:0000 0A 00000000:00000000 00:00000000 00000000 999 0 700 1`
	reads(t, webHost(t, container).Ask("socket_list"), status.OK, "0.0.0.0:80", "[::1]:6379 - container 300", "abababababab")
}

// tcpLines are sockets on 127.0.0.1, each with its port as its inode.
func tcpLines(state string, from, to int) string {
	var lines strings.Builder
	for port := from; port <= to; port++ {
		fmt.Fprintf(&lines, "%-149s\n", fmt.Sprintf("0: 0100007F:%04X 00000000:0000 %s 00000000:00000000 00:00000000 00000000 0 0 %[1]d 1", port, state))
	}
	return lines.String()
}

func TestSocketListFindsEveryListenerInALongTable(t *testing.T) {
	for _, listeners := range []int{1, 217, 218, 219, 500} { // the start of the table ends in line 219
		table := "-- /proc/net/tcp --\n" + tcpLines("0A", 1001, 1000+listeners) + tcpLines("01", 2001, 2500)
		if got := enginetest.Data[socketTable](t, webHost(t, table).Ask("socket_list")).States; len(got) != 1 || got[0].Count != listeners {
			t.Errorf("%d listeners: got %v", listeners, got)
		}
	}
	// UDP's are in no order.
	table := "-- /proc/net/udp --\n" + tcpLines("01", 2001, 2500) + tcpLines("07", 53, 53)
	reads(t, webHost(t, table).Ask("socket_list"), status.OK, "udp listen 127.0.0.1:53")
}

func TestSocketListFindsAnOwnerAmongManyDescriptors(t *testing.T) {
	late := "-- /proc/net/tcp --\n" + tcpLines("0A", 1001, 1002) + "-- /proc/300/fd/4000 -> socket:[1001] --\n-- /proc/200/fd/7 -> socket:[1002] --"
	reads(t, webHost(t, late).Ask("socket_list"), status.OK, "127.0.0.1:1001 300", "127.0.0.1:1002 200 nginx")
}

func TestSocketListOfABigEndianHost(t *testing.T) {
	fake := hosttest.New(webArchive, `
-- /proc/net/tcp --
   0: C0000201:0050 00000000:0000 0A 00000000:00000000 00:00000000 00000000 0 0 1 1
-- /proc/net/tcp6 --
   0: 20010DB8000000000000000000000001:0051 00000000000000000000000000000000:0000 0A 00000000:00000000 00:00000000 00000000 0 0 2 1`)
	fake.Account.Order = linux.BigEndian
	reads(t, enginetest.New(t, All(), fake).Ask("socket_list"), status.OK, "192.0.2.1:80", "[2001:db8::1]:81")
}

func TestSocketListHidesDeniedPaths(t *testing.T) {
	const table = `
-- /proc/net/unix --
0: 00000002 00000000 00010000 0001 01 71 /srv/payroll/db.sock
0: 00000002 00000000 00010000 0001 01 72 /run/app.sock`
	rig := enginetest.New(t, All(), hosttest.New(webArchive, table), "paths.deny = ['/srv/payroll']")
	reads(t, rig.Ask("socket_list", "protocol", "unix"), status.OK, "/run/app.sock", "[hidden]", "!payroll")
}

func TestAPortIsNotFreeWhileAnEngineIsSilent(t *testing.T) {
	const docker = "-- /run/systemd/system/ --\n-- /var/run/docker.sock | socket --\n-- $ GET /containers/json | status=500 --\n"
	reads(t, webHost(t, docker+dockerRuns).Ask("socket_list", "port", "81"), status.Partial, "containers of docker")
	reads(t, webHost(t, docker).Ask("socket_list", "port", "81"), status.OK, "no sockets")
}

// hugeTables has more connections than can be read.
type hugeTables struct{ *hosttest.Fake }

func (h hugeTables) Read(ctx context.Context, paths ...string) ([]host.File, error) {
	files, err := h.Fake.Read(ctx, paths...)
	for i, f := range files {
		if f.Path == "/proc/net/tcp" {
			files[i].Err = host.ErrTooLarge
		}
	}
	return files, err
}

func TestSocketListPastItsLimit(t *testing.T) {
	rig := enginetest.New(t, All(), hugeTables{hosttest.New(webArchive)})
	reads(t, rig.Ask("socket_list", "state", "all"), status.Failed, "limit of 64 MiB", "listeners")
	reads(t, rig.Ask("socket_list"), status.OK, "0.0.0.0:80")
}
