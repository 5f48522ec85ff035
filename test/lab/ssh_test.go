//go:build lab

package lab_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/test/lab"
)

// smallFile is the arguments of a file_read that any account may make.
var smallFile = lab.Args{"path": "/etc/hosts"}

func readOutside(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// writeOutside writes a private file on this machine, for as long as the test runs.
func writeOutside(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func runOutside(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	if out := lab.Finish(t, cmd); out.Exit != 0 {
		t.Fatalf("%s: %+v", cmd, out)
	}
}

// withSSHConfig is the same host, reached by these settings where they differ from the lab's.
func withSSHConfig(t *testing.T, h *lab.Host, settings string) *lab.Host {
	t.Helper()
	other := *h
	other.SSHConfig = writeOutside(t, settings+"\nMatch all\nInclude "+h.SSHConfig+"\n")
	return &other
}

// wantReached checks that the answer came from inside this very host.
func wantReached(t *testing.T, h *lab.Host, way lab.Way, flags ...string) {
	t.Helper()
	r := h.Call(t, way, "file_read", append(flags, "--path", "/etc/hosts")...)
	if r.Status != status.OK || !strings.Contains(string(r.Data), "localhost "+h.Name) {
		t.Errorf("the host was not reached: %s", r)
	}
}

func wantRefusal(t *testing.T, r lab.Result, code status.Code, words ...string) {
	t.Helper()
	if r.Status != code {
		t.Errorf("want %s, got %s", code, r)
	}
	for _, word := range words {
		if !strings.Contains(r.Error, word) {
			t.Errorf("the error should hold %q: %s", word, r)
		}
	}
}

func TestSSHConfiguration(t *testing.T) {
	t.Parallel()
	h := lab.Bare(t, lab.BaseImage)
	identity := fmt.Sprintf("User diag\nIdentityFile %s\nUserKnownHostsFile %s\n", h.Key, h.KnownHosts)

	t.Run("Include with Match final all", func(t *testing.T) {
		included := writeOutside(t, "Match final all\n"+identity)
		wantReached(t, withSSHConfig(t, h, "Include "+included+"\nHost orders\nHostName "+h.Addr), lab.SSHDiag, "--host", "orders")
	})
	t.Run("ProxyJump", func(t *testing.T) {
		// Only the host itself can reach this port.
		h.Run(t, "/usr/sbin/sshd -o ListenAddress=127.0.0.1:2222 -o PidFile=none")
		config := fmt.Sprintf("Host inner\nHostName 127.0.0.1\nPort 2222\nHostKeyAlias %s\nProxyJump %s\n%s", h.Addr, h.Name, identity)
		wantReached(t, withSSHConfig(t, h, config), lab.SSHDiag, "--host", "inner")
	})
	t.Run("settings for a person's session", func(t *testing.T) {
		wantReached(t, withSSHConfig(t, h, "RequestTTY force\nRemoteCommand exec zsh\nLogLevel DEBUG"), lab.SSHDiag)
	})

	otherKey := filepath.Join(t.TempDir(), "key")
	runOutside(t, exec.Command("ssh-keygen", "-qt", "ed25519", "-N", "", "-f", otherKey))
	for name, known := range map[string]string{"unknown": "", "changed": h.Addr + " " + readOutside(t, otherKey+".pub")} {
		t.Run(name+" host key", func(t *testing.T) {
			// Even a configuration that would accept it.
			file := writeOutside(t, known)
			lax := withSSHConfig(t, h, "StrictHostKeyChecking no\nUserKnownHostsFile "+file)
			wantRefusal(t, lax.Call(t, lab.SSHDiag, "file_read", "--path", "/etc/hosts"), status.Denied, "host key", "ssh ", h.Name)
			if readOutside(t, file) != known {
				t.Error("known_hosts was written")
			}
		})
	}
}

func TestMCPReachesOnlyTheNamedHost(t *testing.T) {
	t.Parallel()
	h := lab.Bare(t, lab.BaseImage)
	s := h.MCP(t, lab.SSHDiag)
	s.Call(t, "file_read", lab.Args{"path": "/etc/hosts", "host": h.Alias(lab.Diag)})
	// ssh could reach each of these.
	for _, name := range []string{h.Alias(lab.Root), "root@" + h.Alias(lab.Diag), h.Addr} {
		if reply, err := s.Try(t.Context(), "file_read", lab.Args{"path": "/etc/hosts", "host": name}); err != nil || !reply.IsError {
			t.Errorf("%s should be refused, got %q, %v", name, reply.Text, err)
		}
	}
	if log := h.Run(t, "journalctl -t sshd"); !strings.Contains(log, "for diag") || strings.Contains(log, "for root") {
		t.Errorf("only diag should have logged in:\n%s", log)
	}
}

func TestSSHEncryptedKey(t *testing.T) {
	t.Parallel()
	h := lab.Bare(t, lab.BaseImage)
	key := writeOutside(t, readOutside(t, h.Key))
	runOutside(t, exec.Command("ssh-keygen", "-qp", "-a", "1", "-N", "open sesame", "-f", key))
	config := fmt.Sprintf("HostName %s\nUser diag\nIdentityFile %s\nIdentitiesOnly yes\nUserKnownHostsFile %s\n", h.Addr, key, h.KnownHosts)
	h.SSHConfig = writeOutside(t, config)

	t.Run("without an agent", func(t *testing.T) {
		reply, err := h.MCP(t, lab.SSHDiag).Try(t.Context(), "file_read", smallFile)
		if err != nil || !reply.IsError || !strings.Contains(reply.Text, "ssh-add") {
			t.Errorf("want to be told to load the key, got %q, %v", reply.Text, err)
		}
	})
	t.Run("with an agent", func(t *testing.T) {
		socket := h.Scratch + "/agent"
		agent := exec.CommandContext(t.Context(), "ssh-agent", "-D", "-a", socket)
		if err := agent.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = agent.Wait() })
		lab.Eventually(t, func() error {
			add := exec.Command("ssh-add", h.Key)
			add.Env = []string{"SSH_AUTH_SOCK=" + socket}
			return add.Run()
		})
		cmd := h.Auscult(lab.SSHDiag, "file-read", "--json", "--path", "/etc/hosts")
		cmd.Env = append(cmd.Env, "SSH_AUTH_SOCK="+socket)
		lab.Data[struct{}](t, lab.Finish(t, cmd).Result(t))
	})
}

func TestSSHSilentListener(t *testing.T) {
	t.Parallel()
	h := lab.Bare(t, lab.BaseImage)
	// The kernel accepts connections for a listener that never does.
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	_, port, _ := net.SplitHostPort(silent.Addr().String())
	h.Configure(t, timeoutConfig("2s"))
	r := withSSHConfig(t, h, "HostName 127.0.0.1\nPort "+port).Call(t, lab.SSHDiag, "file_read", "--path", "/etc/hosts")
	wantRefusal(t, r, status.Timeout, "connect")
}

func TestSSHConnectionStopsForwarding(t *testing.T) {
	t.Parallel()
	h := lab.Bare(t, lab.BaseImage)
	h.Configure(t, timeoutConfig("4s"))
	relay := h.Relay(t, 0)
	s := relay.MCP(t, lab.SSHRoot)
	s.Call(t, "file_read", smallFile)
	time.Sleep(2 * time.Second) // spare streams connect, and must be caught too
	const loopRuns = "ps -e -o unit:60=,comm= | grep 'session-.* sh$'"
	h.Run(t, loopRuns)

	relay.Freeze()
	reply, err := s.Try(t.Context(), "file_read", smallFile)
	if err != nil || !reply.IsError || !strings.Contains(reply.Text, string(status.Timeout)) {
		t.Errorf("want a timeout, got %q, %v", reply.Text, err)
	}
	s.Call(t, "file_read", smallFile)

	t.Run("the host's end stops by itself", func(t *testing.T) {
		lab.Full(t)
		s.Close()
		// sshd never hears of it, but what we ran there misses our heartbeats.
		h.Await(t, "! "+loopRuns)
	})
}
