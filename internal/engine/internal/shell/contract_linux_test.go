package shell

import (
	"os"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/engine/internal/link"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/ssh"
)

// here runs the loop under this machine's /bin/sh, in a session of its own as sshd would.
// In the lab, CONTRACT_SSH names a real sshd on the same host.
func here(t *testing.T) *Host {
	t.Helper()
	client := ssh.Client{Name: "here", Login: ssh.Login{Destination: os.Getenv("CONTRACT_SSH")}, ConnectTimeout: 30 * time.Second}
	h := New(Dialer{Dialer: link.Dialer{Client: client}, Spare: true})
	t.Cleanup(func() { _ = h.Close() })
	return h
}

// The lab runs this again under bash and BusyBox, and over a real sshd.
func TestContract(t *testing.T) { hosttest.Contract(t, here(t)) }
