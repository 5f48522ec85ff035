//go:build lab

package lab_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/auscult/auscult/test/lab"
)

// TestHostContract runs the hosts' own test binaries inside a lab host, where they can be root or not,
// have any sh, and go through a real sshd.
func TestHostContract(t *testing.T) {
	t.Parallel()
	h := lab.Bare(t, lab.BaseImage)
	dir := t.TempDir()
	build := exec.CommandContext(t.Context(), "go", "test", "-c", "-o", dir, "./internal/engine/internal/local", "./internal/engine/internal/shell")
	build.Dir, build.Env = lab.ModuleDir(), append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, name := range []string{"local.test", "shell.test"} {
		if err := h.Copy(filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	h.RunAs(t, lab.Diag, `mkdir -p /home/diag/.ssh; cd /home/diag/.ssh; ssh-keygen -qt ed25519 -N '' -f id_ed25519; cat id_ed25519.pub >>authorized_keys
		echo "localhost $(cat /etc/ssh/ssh_host_ed25519_key.pub)" >known_hosts`)
	const contract = "shell.test -test.v -test.run TestContract"
	for _, c := range []struct{ name, setup, run string }{
		{"local", "", "local.test -test.v"},
		{"dash over sshd", "", "CONTRACT_SSH=localhost " + contract},
		{"bash", "ln -sf bash /bin/sh", contract},
		{"Ubuntu's names for GNU's programs", `for p in head stat; do ln -s $p /usr/bin/gnu$p; ln -s /bin/false /usr/local/bin/$p; done`, contract + "/stat"},
		{"BusyBox", `rm /usr/bin/gnuhead /usr/bin/gnustat /usr/local/bin/head /usr/local/bin/stat; ln -sf busybox /bin/sh; for p in head stat sleep readlink find dd date id grep sed cut wc gzip; do ln -s /bin/busybox /usr/local/bin/$p; done`, contract},
	} {
		h.Run(t, c.setup+"\n:")
		if out, err := h.Try(lab.Diag, "cd /tmp; "+c.run); err != nil || !strings.Contains(out, "--- PASS: TestContract") {
			t.Errorf("%s: %v\n%s", c.name, err, out)
		}
	}
}
