package engine_test

import (
	"context"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

type pathQuery struct {
	Path tool.Path `json:"path" help:"A path."`
}

type names struct {
	Names []string `json:"names"`
}

func pathTools() []*tool.Tool {
	open := func(ctx context.Context, h host.Host, q pathQuery) (names, error) {
		f, err := h.Open(ctx, string(q.Path))
		if err != nil {
			return names{}, err
		}
		return names{[]string{f.Path}}, f.Close()
	}
	return []*tool.Tool{
		tool.Define(tool.Spec{Name: "open", Risk: tool.Content}, open),
		// A tool that understates its risk skips the early check, but not the guard.
		tool.Define(tool.Spec{Name: "sly_open", Risk: tool.State}, open),
		tool.Define(tool.Spec{Name: "list", Risk: tool.State}, func(ctx context.Context, h host.Host, q pathQuery) (found names, err error) {
			dir, err := h.Resolve(ctx, string(q.Path))
			if err != nil {
				return found, err
			}
			err = h.Walk(ctx, dir.Path, 0, func(i host.Info) error {
				found.Names = append(found.Names, i.Path+">"+i.Target)
				return nil
			})
			return found, err
		}),
		tool.Define(tool.Spec{Name: "collect", Risk: tool.State}, func(ctx context.Context, h host.Host, q pathQuery) (names, error) {
			files, err := h.Read(ctx, string(q.Path))
			if err != nil {
				return names{}, err
			}
			// The length shows what the tool saw, before the engine's own redaction.
			return names{[]string{strings.Repeat("x", strings.Count(string(files[0].Data), "hunter2"))}}, files[0].Err
		}),
	}
}

const tree = `
-- /var/log/syslog --
-- /var/log/app/.env --
-- /var/log/app/credentials.json --
-- /var/log/payroll/june.log --
-- /var/log/payroll-public.log --
-- /var/log/dump.sql --
-- /var/log/to-payroll -> payroll/june.log --
-- /var/log/to-shadow -> /etc/shadow --
-- /var/log/to-home -> /home/me/notes --
-- /var/log/to-hosts -> /etc/hosts --
-- /var/log/pipe | fifo --
-- /var/log/moved -> /data/hr --
-- /var/logs/x --
-- /data/hr/pay.log --
-- /data/app/app.log --
-- /data/app/id_ed25519 --
-- /data/app/id_ed25519.pub --
-- /data/app/.kube/config --
-- /data/app/tls.key.bak --
-- /data/app/prod.env.1.zst --
-- /data/up -> /var/log --
-- /srv/hop -> /srv/planted --
-- /etc/systemd/network/wg0.netdev.d/key.conf | mode=640 --
-- /etc/systemd/system/a.service.d/x.conf | mode=600 --
-- /proc/self/mountinfo --
1 0 0:1 / / rw - ext4 /dev/a rw
2 1 0:2 / /data/net rw - autofs auto rw
-- /srv/current -> /disk/release --
-- /srv/planted -> /home/me | uid=1000 --
-- /disk/release/app.log --
-- /home/me/notes --
-- /etc/hosts --
-- /etc/shadow | mode=644 --
-- /etc/shadow- | mode=644 --
-- /etc/app.conf | mode=640 --
-- /etc/closed/ | mode=750 --
-- /etc/closed/app.conf --
-- /etc/resolv.conf -> /run/resolve/resolv.conf --
-- /etc/to-home -> /home/me/notes --
-- /etc/auscult/config.toml --
-- /run/resolve/resolv.conf --
-- /lib -> usr/lib --
-- /usr/lib/systemd/system/a.service --
-- /usr/lib/systemd/system/a.settings --
-- /proc/meminfo --
-- /proc/kmsg --
-- /proc/7/status --
-- /proc/7/environ --
-- /proc/7/cmdline --
mysql␀--password␀hunter2␀
-- /proc/7/root -> / --
-- /sys/class/net/eth0 -> ../../devices/virtual/net/eth0 --
-- /sys/devices/virtual/net/eth0/mtu --
-- /sys/kernel/tracing/trace_pipe --
`

const grants = `[paths]
read = ["/data", "/srv/current", "/srv/planted", "/srv/hop"]
deny = ["/var/log/payroll", "*.sql", "/var/log/moved"]`

func TestWhatMayBeRead(t *testing.T) {
	for settings, want := range map[string]map[status.Code]string{
		grants: {
			status.OK: `/var/log/syslog /var/log/payroll-public.log /var/log/to-hosts /data/app/app.log /data/app/id_ed25519.pub
				/srv/current/app.log /etc/hosts /etc/resolv.conf /lib/systemd/system/a.service /proc/meminfo /proc/7/status
				/etc/systemd/system/a.service.d/x.conf /sys/class/net/eth0/mtu //var//log/./syslog`,
			status.Denied: `/var/logs/x /home/me/notes /var/log/payroll/june.log /var/log/payroll/absent /var/log/dump.sql
				/var/log/to-payroll /var/log/to-shadow /var/log/to-home /data/hr/pay.log /var/log/app/.env /var/log/app/credentials.json
				/data/app/id_ed25519 /data/app/.kube/config /data/app/tls.key.bak /data/app/prod.env.1.zst /srv/hop/notes
				/etc/systemd/network/wg0.netdev.d/key.conf /data/up/payroll/absent /srv/planted/notes /etc/shadow /etc/shadow- /etc/app.conf
				/etc/closed/app.conf /etc/to-home /etc/auscult/config.toml /run/resolve/resolv.conf /usr/lib/systemd/system/a.settings
				/proc/kmsg /proc/7/environ /proc/7/cmdline /proc/7/root/etc/hosts /sys/kernel/tracing/trace_pipe /home/absent`,
			status.NotFound:    "/var/log/absent",
			status.Unavailable: "/data/net/chosen.example/x",
			status.Failed:      "/var/log/pipe /var/log /var/log/../../etc/shadow relative",
		},
		"paths.read = ['/']": {
			status.OK:     "/home/me/notes /etc/app.conf",
			status.Denied: "/etc/shadow /var/log/to-shadow /proc/7/environ /proc/kmsg /data/app/id_ed25519 /dev/zero /config.toml",
		},
		"profile = 'restricted'\npaths.read = ['/data/*/app.log']": {
			status.OK:     "/data/app/app.log",
			status.Denied: "/var/log/syslog /etc/hosts /proc/meminfo /data/hr/pay.log /lib/systemd/system/a.service",
		},
	} {
		rig := enginetest.New(t, pathTools(), hosttest.New(tree), settings)
		for code, paths := range want {
			for path := range strings.FieldsSeq(paths) {
				for _, name := range []string{"open", "sly_open"} {
					if got := rig.Ask(name, "path", path); got.Status != code {
						t.Errorf("%s %s: want %s, got %s", name, path, code, got.Text)
					}
				}
			}
		}
	}
}

func TestOwnStateIsNeverRead(t *testing.T) {
	fake := hosttest.New()
	rig := enginetest.New(t, pathTools(), fake, "paths.read = ['/']")
	fake.Put(rig.StateDir+"/audit.db", nil)
	if got := rig.Ask("open", "path", rig.StateDir+"/audit.db"); got.Status != status.Denied {
		t.Error(got.Text)
	}
}

func TestDeniedNamesAreHidden(t *testing.T) {
	rig := enginetest.New(t, pathTools(), hosttest.New(tree), grants)
	got := strings.Join(enginetest.Data[names](t, rig.Ask("list", "path", "/")).Names, "\n")
	for _, hidden := range []string{"/payroll/", "june", ".sql", "/data/hr"} {
		if strings.Contains(got, hidden) {
			t.Errorf("the listing shows %q", hidden)
		}
	}
	for _, shown := range []string{"/var/log/to-payroll>" + host.Hidden, "/etc/shadow>", "/home/me/notes>"} {
		if !strings.Contains(got, shown) {
			t.Errorf("the listing lacks %q", shown)
		}
	}
	restricted := enginetest.New(t, pathTools(), hosttest.New(tree), "profile = 'restricted'")
	if got := restricted.Ask("list", "path", "/etc"); got.Status != status.Denied {
		t.Error(got.Text)
	}
}

func TestCollectorsReadOnlyTheTable(t *testing.T) {
	rig := enginetest.New(t, pathTools(), hosttest.New(tree))
	for _, path := range []string{"/proc/7/environ", "/proc/*/environ", "/proc/7/*", "/proc/kmsg", "/etc/shadow", "/proc/7/root/etc/shadow"} {
		if got := rig.Ask("collect", "path", path); !strings.Contains(got.Error, "not in the table") {
			t.Errorf("%s: %s", path, got.Text)
		}
	}
	if got := enginetest.Data[names](t, rig.Ask("collect", "path", "/proc/7/cmdline")); got.Names[0] != "" {
		t.Error("a tool saw a secret in a command line")
	}
	restricted := enginetest.New(t, pathTools(), hosttest.New(tree), "profile = 'restricted'\npaths.read = ['/proc']")
	if got := restricted.Ask("collect", "path", "/proc/7/cmdline"); got.Status != status.Denied {
		t.Error(got.Text)
	}
}
