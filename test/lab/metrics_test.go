//go:build lab

package lab_test

import (
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/test/lab"
)

type metricFacts struct {
	Recorders []string
	Series    []struct {
		Name string
		Peak float64
	}
	Peaks []struct {
		Time     time.Time
		Programs []struct {
			Program string
			Memory  int64
		}
	}
	Metrics []struct{ Metric string }
}

// wantPeak compares a series' peak with the number that a script prints.
func (m metricFacts) wantPeak(t *testing.T, h *lab.Host, series, script string, tolerance float64) {
	t.Helper()
	want, err := strconv.ParseFloat(h.Run(t, script), 64)
	for _, s := range m.Series {
		if s.Name == series && err == nil && math.Abs(s.Peak-want) <= tolerance {
			return
		}
	}
	t.Errorf("%s: want the peak %v (%v), got %+v", series, want, err, m.Series)
}

func TestMetricHistoryFromSysstat(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	h.Run(t, "systemctl stop 'sysstat*'; rm -f /var/log/sysstat/*")
	lab.Each(t, lab.DiagWays, func(t *testing.T, way lab.Way) {
		if r := h.Call(t, way, "metric_history"); r.Status != status.Unavailable || !strings.Contains(r.Error, "systemctl enable --now sysstat") {
			t.Errorf("with no archive: got %s", r)
		}
	})
	h.Run(t, "/usr/lib/sysstat/sadc -S DISK 1 4 /var/log/sysstat/sa01")
	highest := func(flags, expression string) string {
		return "LC_ALL=C sar -f /var/log/sysstat/sa01 " + flags + ` | awk 'NR > 3 && /^[0-9]/ && (` + expression + `) > top { top = ` + expression + ` } END { printf "%f", top }'`
	}
	lab.Each(t, lab.Ways, func(t *testing.T, way lab.Way) {
		m := lab.Data[metricFacts](t, h.Call(t, way, "metric_history"))
		m.wantPeak(t, h, "load", highest("-q", "$4"), 0.001)
		m.wantPeak(t, h, "cpu", highest("-u", "$3 + $4 + $5"), 0.05)
		m.wantPeak(t, h, "disk_write", highest("-b", "$7 * 512"), 1)
		m.wantPeak(t, h, "memory", highest("-r", "100 - 100 * $3 / "+h.Run(t, "awk '/^MemTotal/ { print $2 }' /proc/meminfo")), 1)
	})
}

func TestMetricHistoryFromPCP(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.FullImage)
	h.Write(t, "/tmp/pmlogger.conf", `log mandatory on 1 second { kernel.all.load kernel.all.cpu kernel.all.pswitch mem.physmem mem.util.available swap.used
		disk.all network.all proc.psinfo.utime proc.psinfo.stime proc.psinfo.rss proc.psinfo.environ }
		`, 0o644)
	h.Write(t, "/tmp/hog.py", `import time
held = [b"x" * (200 << 20)]
open("/tmp/held", "w")
while len(held) < 300:
    held.append(b"x" * (1 << 20))
    until = time.time() + 0.2
    while time.time() < until: pass
`, 0o644)
	// The recording is moved three days back and compressed, as the nightly job would have left it.
	h.Run(t, `systemctl stop 'sysstat*'; rm -f /var/log/sysstat/*; PATH=$PATH:/usr/lib/pcp/bin; systemctl start pmcd; pmcd_wait -t 60
		cp /usr/bin/python3 /tmp/hog
		systemd-run --unit hog --setenv PLAIN=plain-value /tmp/hog /tmp/hog.py --password=s3cr3t
		until test -e /tmp/held; do sleep 0.1; done
		cd /tmp; pmlogger -h local: -c pmlogger.conf -s 6 now; systemctl stop hog
		dir=/var/log/pcp/pmlogger/$(hostname); mkdir -p $dir; old=$dir/$(date -d '3 days ago' +%Y%m%d)
		echo 'global { time -> -72:00:00 }' >shift; pmlogrewrite -c shift now $old
		xz $old.0 $old.meta; touch -d '3 days ago' $old.*`)
	lab.Each(t, lab.Ways, func(t *testing.T, way lab.Way) {
		r := h.Call(t, way, "metric_history", "--since", "7d")
		m := lab.Data[metricFacts](t, r)
		m.wantPeak(t, h, "load", `pmlogsummary -M -p 4 /tmp/now kernel.all.load | awk '/"1 minute"/ { print $(NF-1) }'`, 0.01)
		if len(m.Series) != 10 || strings.Contains(r.String(), "s3cr3t") {
			t.Errorf("got %s", r)
		}
		r = h.Call(t, way, "metric_history", "--since", "7d", "--metric", "memory")
		if m = lab.Data[metricFacts](t, r); len(m.Peaks) == 0 || len(m.Peaks[0].Programs) == 0 {
			t.Fatalf("got %s", r)
		}
		if top := m.Peaks[0].Programs[0]; top.Program != "hog" || top.Memory < 200<<20 || time.Since(m.Peaks[0].Time) < 71*time.Hour {
			t.Errorf("got %s", r)
		}
	})
	r := h.Call(t, lab.SSHDiag, "metric_history", "--since", "7d", "--metric", "pcp.kernel.all.pswitch")
	lab.Data[metricFacts](t, r).wantPeak(t, h, "kernel.all.pswitch", `pmlogsummary -M /tmp/now kernel.all.pswitch | awk '{ print $3 }'`, 1)
	r = h.Call(t, lab.SSHDiag, "metric_history", "--since", "7d", "--metric", "pcp.proc.psinfo.utime")
	if m := lab.Data[metricFacts](t, r); !strings.Contains(m.Series[0].Name, "hog") || strings.Contains(r.String(), "s3cr3t") {
		t.Errorf("got %s", r)
	}
	r = h.Call(t, lab.LocalDiag, "metric_history", "--since", "7d", "--metric", "pcp.proc.psinfo")
	if len(lab.Data[metricFacts](t, r).Metrics) != 3 {
		t.Errorf("want the three that are numbers, got %s", r)
	}
	if r = h.Call(t, lab.LocalRoot, "metric_history", "--since", "7d", "--metric", "pcp.proc.psinfo.environ"); r.Status != status.NotFound {
		t.Errorf("got %s", r)
	}
	if r = h.Call(t, lab.LocalRoot, "metric_history"); r.Status != status.Unavailable || !strings.Contains(r.Error, "last written") {
		t.Errorf("in the last day: got %s", r)
	}
}
