package tools

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host/hosttest"
)

// busyWeek has sysstat's samples for a week, with a burst of writes at its hundredth hour, and PCP's for the burst alone.
func busyWeek() (fake *hosttest.Fake, burst time.Time) {
	start := time.Now().UTC().Add(-7 * 24 * time.Hour).Truncate(time.Hour).Add(time.Hour)
	burst = start.Add(100 * time.Hour)
	var archive strings.Builder
	archive.WriteString("-- /proc/sys/kernel/hostname --\nweb1.example\n")
	for day := range 7 {
		from := start.Add(time.Duration(day) * 24 * time.Hour)
		fmt.Fprintf(&archive, "-- /var/log/sa/sa1%d | age=%s --\n-- $ sadf sa1%[1]d --\n", day, max(0, time.Since(from.Add(24*time.Hour))))
		for _, activity := range [][3]string{
			{"CPU;%iowait;%steal;%idle", "-1;1;0;88", "-1;70;0;10"}, {"tps;bread/s;bwrtn/s", "1;100;200", "1;100;400000"},
			{"kbmemfree;kbavail;kbmemused;%memused", "1;600;300;30", ""}, {"kbswpfree;kbswpused", "0;0", ""},
			{"runq-sz;ldavg-1", "1;0.5", "1;9"}, {"IFACE;rxkB/s;txkB/s", "eth0;123;456", ""},
		} {
			fmt.Fprintf(&archive, "# hostname;interval;timestamp;%s\n", activity[0])
			for at := from; at.Before(from.Add(24 * time.Hour)); at = at.Add(10 * time.Minute) {
				values := activity[1]
				if at.Sub(burst).Abs() <= 10*time.Minute && activity[2] != "" {
					values = activity[2]
				}
				fmt.Fprintf(&archive, "web1;600;%d;%s\n", at.Unix(), values)
			}
		}
	}
	name := burst.Add(-time.Minute).Format("20060102.15.04")
	fmt.Fprintf(&archive, "-- /var/log/pcp/pmlogger/web1/%s.meta.xz | age=%s --\n-- /var/log/pcp/pmlogger/db1/%[1]s.meta --\n", name, time.Since(burst)-time.Minute)
	before, at := burst.Add(-time.Minute).Format(time.ANSIC), burst.Format(time.ANSIC)
	fmt.Fprintf(&archive, `-- $ pmdumplog db1 kernel.all.load | exit=1 --
another host's
-- $ pmdumplog web1 kernel.all.load --
%[2]s
    60.2.0 (kernel.all.load): inst [1 or "1 minute"] value 14
-- $ pmdumplog web1 proc.psinfo.utime --
%[1]s
    3.32.4 (proc.io.write_bytes):
        inst [7 or "000007 /usr/bin/pg_dump --password=s3cr3t"] value 0
        inst [1 or "000001 /sbin/init"] value 5

%[2]s
    3.32.4 (proc.io.write_bytes):
        inst [7 or "000007 /usr/bin/pg_dump --password=s3cr3t"] value 6291456000
        inst [1 or "000001 /sbin/init"] value 9
`, before, at)
	return hosttest.New(archive.String()), burst
}

func TestOneCallExplainsAWeeksLoad(t *testing.T) {
	fake, burst := busyWeek()
	r := enginetest.New(t, All(), fake).Ask("metric_history", "since", "7d")
	wantText(t, r, "by PCP and sysstat|load 14 at "+burst.Format("Mon Jan 2 15:04")+", high for 20m|iowait 70% (usually 1%)|pg_dump|100 MiB/s", "s3cr3t init seen")
	if got := enginetest.Data[pastMetrics](t, r); len(got.Peaks) != 1 || len(got.Series) != 10 || len(got.Series[0].Values) > 49 || len(r.Text) > 4096 {
		t.Errorf("got %d bytes:\n%s", len(r.Text), r.Text)
	}
	wantText(t, enginetest.New(t, All(), fake, "profile = 'restricted'").Ask("metric_history", "since", "7d"), "load 14|restricted profile", "pg_dump")
	wantText(t, enginetest.New(t, All(), fake).Ask("metric_history", "since", "30d", "metric", "disk"), "disk_write 195 MiB/s at|not seen  the time before", "")
}

func TestMetricHistorySaysWhatItLacks(t *testing.T) {
	for _, c := range []struct{ host, metric, want string }{
		{"", "load", "no archive|systemctl enable --now sysstat"},
		{"", "pcp", "install pcp-zeroconf"},
		{"", "lode", "must be load, cpu"},
		{"", "pcp.a b", "must be load, cpu"},
		{"-- /var/log/sysstat/sa01 | age=100h --", "load", "last written"},
		{"-- /var/log/sysstat/sa01 --", "load", "sadf is not installed; install sysstat"},
		{"-- /var/log/sysstat/sa01.xz --", "load", "compressed"},
		{"-- /var/log/sysstat/sa01 --\n-- $ sadf | exit=3 --\nInvalid system activity file", "load", "Invalid system activity file"},
	} {
		wantText(t, enginetest.New(t, All(), hosttest.New(c.host)).Ask("metric_history", "metric", c.metric), c.want, "")
	}
}

func TestArchivesThatCannotBeListedAreNotAbsent(t *testing.T) {
	for _, dir := range []string{"/var/log/pcp/", "/var/log/pcp/pmlogger/", "/var/log/pcp/pmlogger/web1/"} {
		rig := enginetest.New(t, All(), hosttest.New("-- /proc/sys/kernel/hostname --\nweb1\n-- "+dir+" | denied --\n"))
		for _, metric := range []string{"load", "pcp", "pcp.kernel.all.load"} {
			wantText(t, rig.Ask("metric_history", "metric", metric), "denied|/var/log/pcp/pmlogger/", "install")
		}
	}
}

// Ubuntu 20.04's PCP records each link, but not their sum.
func TestMetricHistorySumsLinksWherePCPDoesNot(t *testing.T) {
	at := time.Now().UTC().Add(-10 * time.Minute).Truncate(time.Second)
	archive := fmt.Sprintf(`-- /proc/sys/kernel/hostname --
web1
-- /var/log/pcp/pmlogger/web1/%s.meta --
-- $ pmdumplog kernel.all.load --
%[2]s  60.0.20 (kernel.all.cpu.user): value 0
              60.0.23 (kernel.all.cpu.idle): value 0
%[3]s  60.0.20 (kernel.all.cpu.user): value 10
              60.0.23 (kernel.all.cpu.idle): value 90
-- $ pmdumplog network.interface.in.bytes --
%[2]s  60.3.0 (network.interface.in.bytes):
                inst [0 or "lo"] value 0
                inst [1 or "eth0"] value 0
                inst [2 or "eth1"] value 0
%[3]s  60.3.0 (network.interface.in.bytes):
                inst [0 or "lo"] value 99999999
                inst [1 or "eth0"] value 61440
                inst [2 or "eth1"] value 122880
`, at.Format("20060102.15.04"), at.Format(time.ANSIC), at.Add(time.Minute).Format(time.ANSIC))
	wantText(t, enginetest.New(t, All(), hosttest.New(archive)).Ask("metric_history", "metric", "network"), "net_in|peak 3 KiB/s", "")
}
