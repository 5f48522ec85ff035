package tools

import (
	"strings"
	"testing"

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
