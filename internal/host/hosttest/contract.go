//go:build linux

package hosttest

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/auscult/auscult/internal/host"
)

// Contract checks a host.System that sees this machine's files, against what the os package says of them.
func Contract(t *testing.T, system host.System) {
	t.Helper()
	for name, check := range map[string]func(contract){
		"self": contract.self, "read": contract.read, "read many": contract.readMany, "globs": contract.globs,
		"proc": contract.proc, "stat": contract.stat, "resolve": contract.resolve, "walk": contract.walk,
		"open": contract.open, "open swapped": contract.openSwapped, "statfs": contract.statfs, "run": contract.run,
		"permissions": contract.permissions, "concurrent": contract.concurrent, "cancelled": contract.cancelled,
		"search": contract.search, "scan": contract.scan, "get": contract.get, "descriptors": contract.descriptors, "read start": contract.readStart,
	} {
		t.Run(name, func(t *testing.T) {
			dir, err := filepath.EvalSymlinks(t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			check(contract{t, system, dir})
		})
	}
}

type contract struct {
	*testing.T
	host.System
	dir string
}

// oddNames are names that a shell, an option parser or a line-based protocol would get wrong.
func oddNames() []string {
	return []string{
		"plain", "two words", "-rf", "line\nbreak", "ends\n", "caf\xe9", "naïve", "it's", `a"b`, `back\slash`, "$(touch pwned)", "`id`",
		"a;b|c&d", "q?[x]", "H", "a -> b", "a: b", "\x01\x81\x88", " lead", "%s%n",
	}
}

func (c contract) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c contract) write(name, content string) string {
	c.Helper()
	path := c.dir + "/" + name
	c.must(os.MkdirAll(filepath.Dir(path), 0o755))
	c.must(os.WriteFile(path, []byte(content), 0o644))
	return path
}

func (c contract) link(name, target string) string {
	c.Helper()
	c.must(os.Symlink(target, c.dir+"/"+name))
	return c.dir + "/" + name
}

func (c contract) fifo() string {
	c.must(syscall.Mkfifo(c.dir+"/fifo", 0o644))
	return c.dir + "/fifo"
}

func (c contract) fails(what string, err, want error) {
	c.Helper()
	if !errors.Is(err, want) {
		c.Errorf("%s: got error %v, want %v", what, err, want)
	}
}

func (c contract) sameNames(what string, got, want []string) {
	c.Helper()
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		c.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

func (c contract) self() {
	self, err := c.Self(c.Context())
	c.must(err)
	if self.UID != os.Geteuid() || self.PageSize != os.Getpagesize() || self.User == "" || self.Zone == nil {
		c.Errorf("got %+v", self)
	}
}
