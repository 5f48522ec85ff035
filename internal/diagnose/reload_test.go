package diagnose

import (
	"testing"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

func known[V any](v V) Fact[V] { return func() (V, bool) { return v, true } }

func forAll[K comparable, V any](v V) Lookup[K, V] { return func(K) (V, bool) { return v, true } }

func TestAServerThatWasNotReloaded(t *testing.T) {
	now := time.Now()
	ago := func(days int) time.Time { return now.AddDate(0, 0, -days) }
	nginx := func(pid, parent, days int) *linux.Process {
		return &linux.Process{ProcessStat: linux.ProcessStat{PID: pid, Parent: parent, Name: "nginx"}, Started: ago(days)}
	}
	for _, c := range []struct {
		name            string
		issued, written int
		newest          *linux.Process
		want            Severity
	}{
		{"renewed", 2, 2, nginx(11, 10, 5), Warning},
		{"renewed and reloaded", 2, 2, nginx(11, 10, 1), ""},
		{"touched", 30, 2, nginx(11, 10, 5), Info},
		{"untouched", 30, 30, nginx(11, 10, 5), ""},
		{"renewed, beside a newer one in a container", 2, 2, nginx(50, 49, 1), Warning},
	} {
		service := linux.Unit{UnitSummary: linux.UnitSummary{Name: "nginx.service", Active: "active", Sub: "running"}, MainPID: 10}
		f := &Facts{
			Now: now, UnitList: known([]linux.UnitSummary{service.UnitSummary}), Unit: forAll[string](service), List: forAll[string]([]host.Info{}),
			Activity: known(Activity{Processes: []*linux.Process{nginx(10, 1, 9), c.newest}}),
			Stat:     forAll[string](host.Info{Modified: ago(c.written)}),
			Probe:    forAll[host.Probe](host.Probed{Certificates: []linux.Certificate{{NotBefore: ago(c.issued)}}}),
		}
		f.Configuration = known(host.Configuration{Mentions: []linux.Mention{{Kind: linux.CertificateMention, File: "/etc/nginx/nginx.conf", Path: "/srv/a.crt"}}})
		var got Severity
		for _, n := range each((*Facts).loadings, unreloaded)(f) {
			got += n.Severity
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
