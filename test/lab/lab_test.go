//go:build lab

package lab_test

import (
	"bufio"
	"fmt"
	"os/exec"
	"testing"
	"time"

	"github.com/auscult/auscult/test/lab"
)

// The other tests are only as good as the lab's accounts and its count of round trips.
func TestLab(t *testing.T) {
	t.Parallel()
	h := lab.Bare(t, lab.BaseImage)

	for _, user := range []lab.User{lab.Root, lab.Diag, lab.Ops} {
		want := fmt.Sprintf("%s sudo=%t", user, user != lab.Diag)
		const script = `sudo -n true 2>/dev/null && s=true || s=false; printf '%s sudo=%s' $(id -un) $s`
		if got := h.RunAs(t, user, script); got != want {
			t.Errorf("inside: got %q, want %q", got, want)
		}
		if got := lab.Finish(t, exec.Command("ssh", "-F", h.SSHConfig, h.Alias(user), script)); got.Stdout != want {
			t.Errorf("over SSH: got %+v, want %q", got, want)
		}
	}

	relay := h.Relay(t, 100*time.Millisecond)
	cat := exec.CommandContext(t.Context(), "ssh", "-F", relay.SSHConfig, h.Name, "cat")
	in, _ := cat.StdinPipe()
	out, _ := cat.StdoutPipe()
	if err := cat.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cat.Wait() })
	replies := bufio.NewScanner(out)
	echo := func(lines int) {
		for range lines {
			fmt.Fprintln(in, "ping")
		}
		for range lines {
			if !replies.Scan() {
				t.Fatal("the connection ended")
			}
		}
	}
	echo(1)
	if got := relay.Trips(func() { echo(1); echo(5); echo(1) }); got != 3 {
		t.Errorf("counted %d round trips, want 3", got)
	}
}

func TestLabVirtualMachine(t *testing.T) {
	h := lab.Up(t, lab.VMImage)
	if got := h.RunAs(t, lab.Diag, "stat -fc %T /sys/fs/cgroup"); got != "cgroup2fs" {
		t.Errorf("want cgroup v2, got %s", got)
	}
	h.Run(t, "echo '<3>lab: from the kernel' >/dev/kmsg; journalctl --sync")
	lab.Each(t, lab.RootWays, func(t *testing.T, way lab.Way) {
		if r := h.Call(t, way, "log_search", "--match", "from the kernel"); len(lab.Rows[struct{}](t, r)) != 1 {
			t.Errorf("the kernel's log is not seen: %s", r)
		}
	})
}
