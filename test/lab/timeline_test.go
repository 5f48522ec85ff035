//go:build lab

package lab_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/test/lab"
)

// Changes are dated to the second, so each step waits for the next one. What the boot wrote is made older, or on
// a fast machine the edit would fold into its row.
const timelineStory = `
find /etc -xdev -mmin -1 -exec touch -hd '1 minute ago' {} +
mkdir -p /tmp/shop/DEBIAN
for version in 1.0 2.0; do
	printf 'Package: shop\nVersion: %s\nArchitecture: all\nMaintainer: test\nDescription: test\n' $version >/tmp/shop/DEBIAN/control
	dpkg-deb -b /tmp/shop /tmp/shop-$version.deb
done
dpkg -i /tmp/shop-1.0.deb
sleep 1.1
apt-get install -y /tmp/shop-2.0.deb
sleep 2.1
runuser -u ops -- sudo sh -c 'echo port=0 >/etc/shop.conf' mysql --password=hunter2hunter2
systemd-run -q --wait --unit shop sh -c 'for i in $(seq 40); do echo "ERROR cannot bind port $i"; done; sleep 0.2; exit 3' || true
date '+%F %T ERROR checkout is down' >/var/log/shop.log
logger -t sshd 'Accepted password for real from 192.0.2.1 port 1 ssh2'
runuser -u diag -- logger -t sshd 'Accepted password for forged from 192.0.2.1 port 1 ssh2'
journalctl --sync`

// timelineInOrder checks that each "kind text" starts an event, later than the one before.
func timelineInOrder(t *testing.T, r lab.Result, want ...string) {
	t.Helper()
	events := lab.Rows[linux.Event](t, r)
	if !slices.IsSortedFunc(events, func(a, b linux.Event) int { return a.Time.Compare(b.Time) }) {
		t.Errorf("out of order: %s", r)
	}
	for _, text := range want {
		i := slices.IndexFunc(events, func(e linux.Event) bool { return strings.HasPrefix(string(e.Kind)+" "+e.Text, text) })
		if i < 0 || events[i].Source == "" {
			t.Fatalf("no %q, with its source, after the events before it: %s", text, r)
		}
		events = events[i+1:]
	}
}

func TestTimeline(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	h.Run(t, timelineStory)
	args := []string{"--since", "10m", "--path", "/var/log/shop.log"}
	const upgrade = "package upgraded shop 1.0 to 2.0 (apt-get install -y /tmp/shop-2.0.deb)"

	lab.Each(t, append(slices.Clone(lab.RootWays), lab.SSHSudo), func(t *testing.T, way lab.Way) {
		r := h.Call(t, way, "timeline", args...)
		timelineInOrder(t, r, "boot boot; ", upgrade, "file changed /etc/shop.conf", "error sh: cannot bind port <*>", "failure shop.service failed: exit-code (status=3")
		timelineInOrder(t, r, "package installed shop 1.0", "sudo ops ran as root: /usr/bin/sh -c", "unit shop.service started")
		timelineInOrder(t, r, upgrade, "burst ")
		timelineInOrder(t, r, upgrade, "error checkout is down")
		timelineInOrder(t, r, "login real logged in")
		if text := r.String(); r.Status != status.OK || strings.Contains(text, "hunter2") || strings.Contains(text, "forged") {
			t.Errorf("want a whole answer, without the secret or the forged login: %s", r)
		}
		own := map[linux.EventKind]bool{}
		for _, e := range lab.Rows[linux.Event](t, r) {
			if own[e.Kind] = own[e.Kind] || e.Own; e.Own && (strings.Contains(e.Text, "shop") || strings.Contains(e.Text, "real")) {
				t.Errorf("%q is not Auscult's", e.Text)
			}
		}
		if own[linux.LoginEvent] != way.SSH || own[linux.SudoEvent] != way.Sudo {
			t.Errorf("marked as Auscult's own: %v in %s", own, r)
		}
	})
	lab.Each(t, lab.DiagWays, func(t *testing.T, way lab.Way) {
		r := h.Call(t, way, "timeline", args...)
		timelineInOrder(t, r, "boot boot", upgrade, "file changed /etc/shop.conf")
		if r.Status != status.Partial || !strings.Contains(r.String(), "systemd-journal") {
			t.Errorf("the hidden journal is not named: %s", r)
		}
	})

	t.Run("without journalctl", func(t *testing.T) {
		h.Run(t, "rm /usr/bin/journalctl")
		lab.Each(t, lab.RootWays, func(t *testing.T, way lab.Way) {
			r := h.Call(t, way, "timeline", args...)
			timelineInOrder(t, r, "boot boot", upgrade, "sudo ops ran as root", "error sh: cannot bind port <*>", "failure shop.service failed: exit-code (status=3")
			if text := r.String(); !strings.Contains(text, "/var/log/auth.log") || strings.Contains(text, "hunter2") {
				t.Errorf("want auth.log as a source, without the secret: %s", r)
			}
		})
	})
}

func TestTimelineOfAnOOMKill(t *testing.T) {
	h := lab.Up(t, lab.VMImage)
	h.Run(t, `systemd-run -q --wait --unit hog -p MemoryMax=20M -p MemorySwapMax=0 tail /dev/zero || true; journalctl --sync`)
	r := h.Call(t, lab.SSHRoot, "timeline", "--since", "1h")
	timelineInOrder(t, r, "boot boot", "oom the OOM killer killed process ")
	timelineInOrder(t, r, "unit hog.service started", "failure hog.service failed: oom-kill")
}
