package audit

import (
	"bufio"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/redact"
)

func forwardingLog(t *testing.T) (l *Log, dir string) {
	t.Helper()
	dir = t.TempDir()
	l = openLog(t, dir)
	l.forwarder.socket = filepath.Join(dir, "log")
	l.Configure(Settings{Forward: true})
	return l, dir
}

func listen(t *testing.T, path string) *net.UnixConn {
	t.Helper()
	_ = os.Remove(path)
	daemon, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: path})
	must(t, err)
	t.Cleanup(func() { _ = daemon.Close() })
	return daemon
}

func TestForwardingOutlivesTheDaemon(t *testing.T) {
	l, dir := forwardingLog(t)
	if receipt := mustAppend(t, l, typicalAttempt()); !strings.Contains(receipt.Warning, "not forwarded: neither journald") {
		t.Errorf("with no daemon: %+v", receipt)
	}
	for range 2 {
		daemon := listen(t, l.forwarder.socket)
		if receipt := mustAppend(t, l, typicalAttempt()); receipt.Warning != "" {
			t.Fatal(receipt.Warning)
		}
		var export strings.Builder
		must(t, mustRead(t, dir).Export(t.Context(), &export))
		buf := make([]byte, 2*maxRecord)
		n, err := daemon.Read(buf)
		must(t, err)
		if _, line, found := strings.Cut(string(buf[:n]), "]: "+redact.AuditMark); !found || !strings.HasSuffix(export.String(), "\n"+line+"\n") {
			t.Errorf("forwarded %s", buf[:n])
		}
		must(t, daemon.Close())
	}
}

func TestStuckDaemonStopsNoCall(t *testing.T) {
	l, dir := forwardingLog(t)
	l.forwarder.patience = 50 * time.Millisecond
	listen(t, l.forwarder.socket)
	for _, n := range []int{2000, 1} {
		if receipt := mustAppend(t, l, aged(n, 0, "")...); !strings.Contains(receipt.Warning, "takes no messages") {
			t.Errorf("got %+v", receipt)
		}
	}
	if n := len(verified(t, dir)); n != 2001 {
		t.Errorf("%d records", n)
	}
}

func TestTheLongestRecordFitsRsyslogOnAStream(t *testing.T) {
	const rsyslogKeeps = 8096
	s := &Syslog{socket: filepath.Join(t.TempDir(), "log")}
	daemon, err := net.Listen("unix", s.socket)
	must(t, err)
	defer daemon.Close()
	must(t, s.send([]byte(strings.Repeat("a", maxRecord))))
	must(t, s.Close())
	conn, err := daemon.Accept()
	must(t, err)
	defer conn.Close()
	if message, err := bufio.NewReader(conn).ReadString('\n'); err != nil || len(message) < maxRecord || len(message) > rsyslogKeeps {
		t.Errorf("%d bytes, %v", len(message), err)
	}
}
