//go:build lab

package lab_test

import (
	"bufio"
	"context"
	"io"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/test/lab"
)

// wantUsableOverSSH reads a file and /proc, and runs a program.
func wantUsableOverSSH(t *testing.T, h *lab.Host) {
	t.Helper()
	s := h.MCP(t, lab.SSHDiag)
	for _, c := range []struct {
		tool string
		args lab.Args
		want string
	}{
		{"file_read", lab.Args{"path": "/etc/hosts"}, "localhost " + h.Name},
		{"process_list", lab.Args{"sort": "memory", "match": "nginx"}, "www-data"},
		{"disk_usage", nil, "overlay"},
		{"service_list", nil, "cron"},
	} {
		if text := s.Call(t, c.tool, c.args); !strings.Contains(text, c.want) || strings.Contains(text, "Welcome") {
			t.Errorf("%s should hold %q and no greeting: %s", c.tool, c.want, text)
		}
	}
}

func TestSSHShells(t *testing.T) {
	t.Parallel()
	h := lab.Bare(t, lab.BaseImage)
	h.Run(t, `cd /home/diag; mkdir -p .config/fish
		for file in .bashrc .zshenv .tcshrc .config/fish/config.fish; do
			echo 'echo Welcome; printf "Welcome, with no newline"; sh -c "echo Welcome >&2"' >$file
		done
		chown -R diag .`)
	for _, shell := range []string{"fish", "tcsh", "zsh", "bash"} {
		t.Run(shell+" login", func(t *testing.T) {
			h.Run(t, "chsh -s /usr/bin/"+shell+" diag")
			if out := lab.Finish(t, exec.Command("ssh", "-F", h.SSHConfig, h.Name, "true")); !strings.Contains(out.Stdout, "Welcome") {
				t.Fatalf("the greeting is not staged: %+v", out)
			}
			wantUsableOverSSH(t, h)
		})
	}
	for _, shell := range []string{"bash", "busybox"} {
		t.Run(shell+" as sh", func(t *testing.T) {
			h.Run(t, "ln -sf "+shell+" /bin/sh")
			wantUsableOverSSH(t, h)
		})
	}
}

func TestSudo(t *testing.T) {
	t.Parallel()
	h := lab.Bare(t, lab.BaseImage)
	const password, private = "correct horse $(battery)", "/var/log/private.log"
	h.Write(t, private, "for root alone\n", 0o600)
	h.Write(t, "/etc/sudoers.d/diag", "diag ALL=(ALL) ALL\n", 0o440)
	h.Run(t, "echo 'diag:"+password+"' | chpasswd")
	needsPassword := lab.Way{SSH: true, User: lab.Diag, Sudo: true}

	t.Run("not asked for", func(t *testing.T) {
		wantRefusal(t, h.Call(t, lab.Way{SSH: true, User: lab.Ops}, "file_read", "--path", private), status.Denied)
	})
	t.Run("no password needed", func(t *testing.T) {
		if r := h.Call(t, lab.SSHSudo, "file_read", "--path", private); !strings.Contains(string(r.Data), "for root alone") {
			t.Error(r)
		}
		records := auditRecords(t, h, lab.SSHSudo)
		if last := records[len(records)-1]; !last.Sudo {
			t.Errorf("the record does not say sudo: %+v", last)
		}
	})
	t.Run("no terminal to ask at", func(t *testing.T) {
		wantRefusal(t, h.Call(t, needsPassword, "file_read", "--path", "/etc/hosts"), status.Denied, "sudo", "password")
	})
	t.Run("at a terminal", func(t *testing.T) {
		screen, err := typePassword(t, h.Auscult(needsPassword, "file-read", "--path", private), password)
		if err != nil || !strings.Contains(screen, "for root alone") {
			t.Errorf("%v: %s", err, screen)
		}
		if strings.Contains(screen+auditCommand(t, h, needsPassword, "export")+h.Run(t, "journalctl"), "horse") {
			t.Error("the password was shown or recorded")
		}
	})
	t.Run("a wrong password", func(t *testing.T) {
		screen, err := typePassword(t, h.Auscult(needsPassword, "file-read", "--path", private), "wrong")
		if err == nil || !strings.Contains(screen, "denied") {
			t.Errorf("%v: %s", err, screen)
		}
	})
}

// typePassword runs a command on a terminal, answers one prompt, and returns all that the terminal showed.
func typePassword(t *testing.T, cmd *exec.Cmd, password string) (string, error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	terminal := exec.CommandContext(ctx, "script", "--quiet", "--return", "--command", strings.Join(cmd.Args, " "), "/dev/null")
	terminal.Env = cmd.Env
	keyboard, _ := terminal.StdinPipe()
	display, _ := terminal.StdoutPipe()
	if err := terminal.Start(); err != nil {
		t.Fatal(err)
	}
	var screen strings.Builder
	shown := bufio.NewReader(io.TeeReader(display, &screen))
	for {
		text, err := shown.ReadString(':')
		if err != nil || strings.Contains(text, "password") {
			break
		}
	}
	time.Sleep(300 * time.Millisecond) // echo goes off just after the prompt
	_, _ = io.WriteString(keyboard, password+"\n")
	_, _ = io.Copy(io.Discard, shown)
	return screen.String(), terminal.Wait()
}
