package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/auscult/auscult/internal/config"
)

func saved(t *testing.T, text string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(file, []byte(text), 0o640); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestEditsTouchOnlyTheirOwnLines(t *testing.T) {
	const before = `# Ours.
hosts.dotted.sudo = true

[hosts.a]  # first
mode = "ssh"
read = [
  "/x",  # with it
]

[hosts.a.thresholds]
disk_percent = 95

# About b.
[hosts."b.example"]
mode = "ssh"    # for now
# Why.
sudo   =   true`
	const after = `# Ours.

# About b.
[hosts."b.example"]
mode = 'gate'
# Why.
sudo   =   true

[hosts."c.example"]
port = 2222
groups = ['web']
`
	for _, newline := range []string{"\n", "\r\n"} {
		file := saved(t, strings.ReplaceAll(before, "\n", newline))
		link := file + ".link"
		if err := os.Symlink(file, link); err != nil {
			t.Fatal(err)
		}
		for _, change := range []func(*config.Draft) error{
			func(d *config.Draft) error { return d.RemoveHost("a") },
			func(d *config.Draft) error { return d.RemoveHost("dotted") },
			func(d *config.Draft) error { return d.SetHost("b.example", config.Host{Mode: config.ModeGate}, "mode") },
			func(d *config.Draft) error {
				return d.AddHost("c.example", config.Host{Port: 2222, Groups: []string{"web"}})
			},
		} {
			if _, err := config.Edit(link, change); err != nil {
				t.Fatal(err)
			}
		}
		got, _ := os.ReadFile(file)
		if diff := cmp.Diff(strings.ReplaceAll(after, "\n", newline), string(got)); diff != "" {
			t.Error(diff)
		}
		if info, err := os.Stat(file); err != nil || info.Mode() != 0o640 {
			t.Error(info, err)
		}
	}
}

func TestARefusedEditChangesNothing(t *testing.T) {
	const text = "hosts = {a = {}}\n"
	file := saved(t, text)
	for want, change := range map[string]func(*config.Draft) error{
		"already":         func(d *config.Draft) error { return d.AddHost("a", config.Host{}) },
		"not a name":      func(d *config.Draft) error { return d.AddHost("x]\n[paths", config.Host{}) },
		"not a dest":      func(d *config.Draft) error { return d.AddHost("x", config.Host{SSH: "-oProxyCommand=id"}) },
		"would be wrong":  func(d *config.Draft) error { return d.AddHost("x", config.Host{}) },
		"edit it by hand": func(d *config.Draft) error { return d.RemoveHost("a") },
		"not in the":      func(d *config.Draft) error { return d.RemoveHost("x") },
	} {
		_, err := config.Edit(file, change)
		got, _ := os.ReadFile(file)
		if left, _ := filepath.Glob(file + "*"); err == nil || !strings.Contains(err.Error(), want) || string(got) != text || len(left) != 1 {
			t.Errorf("%s: %v; files %v hold %q", want, err, left, got)
		}
	}
}

func TestConcurrentEditsAllLand(t *testing.T) {
	file := filepath.Join(t.TempDir(), "new", "config.toml")
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			if _, err := config.Edit(file, func(d *config.Draft) error { return d.AddHost(fmt.Sprint("h", i), config.Host{}) }); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if c, err := config.Load(file); err != nil || len(c.Hosts) != 8 {
		t.Error(c, err)
	}
}

func TestAHostJoinsItsGroups(t *testing.T) {
	c, err := config.Parse("/c.toml", []byte(`
groups.a = {user = "a", sudo = true, read = ["/a"], profile = "developer", thresholds = {disk_percent = 1, cpu_percent = 2}}
groups.b = {user = "b", key = "k", read = ["/b"], profile = "restricted"}
hosts.h = {groups = ["a", "b"], sudo = false, read = ["/h"], thresholds.disk_percent = 3}`))
	if err != nil {
		t.Fatal(err)
	}
	h := c.Host("h")
	got := fmt.Sprintln(h.User, h.Key, *h.Sudo, h.Read, h.Profile, h.Mode, h.Thresholds.DiskPercent, h.Thresholds.CPUPercent)
	if want := "a /k false [/h /a /b] restricted ssh 3 2\n"; got != want {
		t.Errorf("got %s", got)
	}
}
