package host

import (
	"context"
	"errors"
	"net/netip"
	"strconv"
	"time"

	"github.com/auscult/auscult/internal/netprobe"
)

// Network sends probes to the targets that the operator lists.
type Network interface {
	// Reach takes the steps of a check until one fails. That is an answer, not an error.
	Reach(ctx context.Context, t netprobe.Target, c netprobe.Check) (netprobe.Report, error)
}

// ErrNoTurn says nothing about a probe's target.
var ErrNoTurn = errors.New("the connection to the host was too slow or busy for the probe to be sent; ask again")

// These programs send packets, so they are Unscreened: only the guard can run them. Each but the
// lookup is given an address that policy has judged, and resolves no name.

// Lookup resolves a name as the host's own programs do.
func Lookup(name string) Command { return command(Unscreened, "getent", "ahosts", name).sending() }

// Connect opens a TCP connection and closes it. Bash is the one program on most hosts that does just that.
func Connect(to netip.AddrPort) Command {
	const script = `start=$EPOCHREALTIME; : 3<>"/dev/tcp/$1/$2"; status=$?; echo $start $EPOCHREALTIME; exit $status`
	return command(Unscreened, "bash", "--norc", "--noprofile", "-c", script, "bash", to.Addr().String(), strconv.Itoa(int(to.Port()))).sending()
}

// Handshake shows a server's certificates, and whether the host trusts them for the target.
func Handshake(t netprobe.Target, to netip.AddrPort) Command {
	identity := []string{"-servername", t.Host, "-verify_hostname", t.Host}
	if _, isAddress := t.Address(); isAddress {
		identity = []string{"-verify_ip", t.Host}
	}
	return command(Unscreened, "openssl", append([]string{"s_client", "-showcerts", "-connect", to.String()}, identity...)...).sending()
}

// Fetch sends one GET, with no settings file, proxy or redirect, and discards the body.
func Fetch(t netprobe.Target, to netip.AddrPort, patience time.Duration) Command {
	seconds := func(d time.Duration) string { return strconv.FormatFloat(d.Seconds(), 'f', 3, 64) }
	return command(Unscreened, "curl", "-q", "--silent", "--show-error", "--globoff", "--path-as-is", "--noproxy", "*", "--proto", "=http,https",
		"--connect-to", "::"+to.String(), "--connect-timeout", seconds(patience), "--max-time", seconds(2*patience),
		"--user-agent", "auscult", "--output", "/dev/null", "--write-out", netprobe.CurlFormat, "--url", t.String()).sending()
}

// Ping sends three echoes. Its flags are those that BusyBox has too, as are Traceroute's.
func Ping(to netip.Addr) Command {
	return command(Unscreened, "ping", "-n", "-c", "3", "-i", "0.2", "-W", "1", to.String()).sending()
}

// Traceroute tries each of up to 20 hops once.
func Traceroute(to netip.Addr) Command {
	return command(Unscreened, "traceroute", "-n", "-q", "1", "-w", "1", "-m", "20", to.String()).sending()
}
