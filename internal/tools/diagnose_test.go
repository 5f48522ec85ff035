package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/diagnose"
	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

// These fixtures are written in the formats that the kernel documents. The lab's virtual machine stages
// the kill, the throttling and the shortage for real.

const fullData = "-- statfs /data --\n4096 1000 0 0 1000 900\n-- /data/dump | size=4000000 --\n"

// oneService is a host with cgroup v2 that runs api.service.
func oneService(properties string) string {
	return `
-- $ systemctl list-units --
UNIT        LOAD   ACTIVE SUB     DESCRIPTION
api.service loaded active running API
-- $ systemctl show --
Id=multi-user.target
-- $ systemctl show api.service --
Id=api.service
LoadState=loaded
ActiveState=active
SubState=running
ControlGroup=/system.slice/api.service
StateChangeTimestamp=` + time.Now().UTC().Add(-10*time.Minute).Format("Mon 2006-01-02 15:04:05 MST") + "\n" + properties + "\n"
}

func TestDiagnoseResources(t *testing.T) {
	const group = "/sys/fs/cgroup/system.slice/api.service/"
	memory := func(dir string, used, cache, kills int) string {
		return fmt.Sprintf("-- %[1]smemory.current --\n%[2]d\n-- %[1]smemory.max --\n%[3]d\n-- %[1]smemory.stat --\nactive_file %[4]d\n-- %[1]smemory.events --\noom_kill %[5]d\n",
			dir, used<<10, 1000<<10, cache<<10, kills)
	}
	quota := func(throttled int) string {
		return "-- " + group + "cpu.max --\n20000 100000\n" +
			rising(group+"cpu.stat", func(n int) string { return fmt.Sprintf("nr_periods %d\nnr_throttled %d", 1000+n*10, 900+n*throttled) })
	}
	stalls := func(availableKB int) string {
		return fmt.Sprintf("-- /proc/meminfo --\nMemTotal: 4000000 kB\nMemFree: 1 kB\nMemAvailable: %d kB\n", availableKB) +
			"-- /proc/pressure/cpu --\nsome avg10=0.00 avg60=0.00 avg300=0.00 total=0\n" +
			"-- /proc/pressure/memory --\nsome avg10=60.00 avg60=40.00 avg300=9.00 total=1\nfull avg10=41.00 avg60=30.00 avg300=9.00 total=1\n"
	}
	kill := kernelSaid("oom-kill:constraint=CONSTRAINT_NONE,nodemask=(null),global_oom,task_memcg=/system.slice/db.service,task=mysqld,pid=9,uid=0",
		"Out of memory: Killed process 9 (mysqld) total-vm:9kB, anon-rss:8kB")
	for _, c := range []machineCase{
		{name: "a worker killed at the limit", archive: oneService("") + memory(group, 300, 0, 2), id: "memory.oom_kill", words: []string{"api.service lost 2 processes"}},
		{name: "near the limit", archive: oneService("") + memory(group, 950, 0, 0), id: "memory.near_limit", words: []string{"95%"}},
		{name: "a limit full of page cache", archive: oneService("") + memory(group, 990, 800, 0)},
		{name: "throttled now", archive: oneService("") + quota(9), id: "cpu.throttled", words: []string{"quota of 20%", "90%"}},
		{name: "throttled long ago", archive: oneService("") + quota(0)},
		{name: "thrashing", archive: stalls(600_000), id: "memory.pressure", words: []string{"critical", "41%"}},
		{name: "stalls with memory to spare", archive: stalls(3_000_000)},
		{name: "a kill folds into the shortage", archive: stalls(50_000) + kill, id: "memory.pressure", words: []string{"the kernel killed db.service"}},
		{name: "a kill after which all is well", archive: kill, id: "memory.oom_kill", words: []string{"the host ran out of memory"}},
		{name: "a container at its limit", archive: memory("/sys/fs/cgroup/", 960, 0, 0), id: "memory.pressure", words: []string{"this container"}},
		{name: "a resolver that is gone, before anyone complains", archive: "-- /etc/resolv.conf --\nnameserver 127.0.0.53\n", id: "dns.broken", words: []string{"nothing listens on 127.0.0.53"}},
		{name: "made read-only by the kernel", archive: "-- /proc/self/mountinfo --\n20 1 8:1 / / rw - ext4 /dev/sda1 ro,errors=remount-ro\n", id: "mount.read_only", words: []string{"after an error"}},
	} {
		t.Run(c.name, c.run)
	}
}

func findingIDs(t *testing.T, r enginetest.Result) (ids []string) {
	t.Helper()
	for _, n := range enginetest.Data[Diagnosis](t, r).Findings {
		ids = append(ids, n.ID)
	}
	return ids
}

func TestDiagnoseOutlastsAStuckProgram(t *testing.T) {
	t.Parallel()
	machine := hosttest.New(calmMachine(), fullData, "-- $ systemctl | hang --\n")
	r := enginetest.New(t, All(), machine, "[limits]\ntimeout = \"3s\"").Ask("diagnose")
	d := enginetest.Data[Diagnosis](t, r)
	if !slices.Equal(findingIDs(t, r), []string{"disk.full"}) || !slices.Contains(d.Skipped, "unit.failed") ||
		d.Checks+len(d.Skipped) != len(diagnose.Rules()) || !strings.Contains(r.Text, "no answer in time") {
		t.Errorf("want the full disk, and the checks of units named as not run:\n%s", r.Text)
	}
}

func TestDiagnoseReportsADeniedDiskWithoutItsName(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, All(), hosttest.New(calmMachine(), fullData), "paths.deny = ['/data']").Ask("diagnose")
	reads(t, r, status.Partial, "[hidden] is full", "!/data", "!disk_usage", "!disk-usage")

	machine := strings.Replace(calmMachine(), "-- statfs / --", `22 20 8:33 / /srv/data rw - ext4 /dev/sdc1 rw
23 21 8:49 / /data/pay ro - ext4 /dev/sdd1 ro
24 21 0:40 / /data/c/merged rw - overlay overlay rw
-- /etc/fstab --
/dev/sdb1 /data ext4 defaults
/dev/sdd1 /data/pay ext4 defaults
-- statfs /srv/data --
4096 1000 0 0 1000 900
-- /srv/data/ --
-- statfs /data/c/merged --
4096 1000 0 0 1000 900
-- statfs / --`, 1)
	ask := func(settings string) enginetest.Result {
		return enginetest.New(t, All(), hosttest.New(machine, fullData), settings+"paths.deny = ['/data']").Ask("diagnose")
	}
	for _, want := range []string{"2 critical, 1 warning", "/srv/data is full", "[hidden] is full", "[hidden]#2 is mounted read-only", "! /data", "!pay", "!not mounted"} {
		reads(t, ask(""), status.Partial, want)
	}
	reads(t, ask("silence = ['disk.full:/data']\n"), status.Partial, "1 silenced", "![hidden] is full")
}

// A program that is out of reach must not read as missing.
func TestDiagnoseKeepsOffMountsThatHangOrWouldMount(t *testing.T) {
	t.Parallel()
	machine := strings.Replace(calmMachine(), "-- statfs / --", "22 20 0:9 / /lazy rw - autofs auto rw\n23 20 0:10 / /nfs rw - nfs4 nas:/ rw\n-- statfs / --", 1)
	for dir, want := range map[string][]string{
		"/data": {"its program /data/api does not exist"},
		"/lazy": {"!does not exist", "/lazy is an automount"},
		"/nfs":  {"!does not exist", "the mount /nfs does not answer"},
	} {
		t.Run(dir[1:], func(t *testing.T) {
			t.Parallel()
			unit := oneService("Result=exit-code\nExecMainCode=1\nExecMainStatus=203\nExecStart={ path=" + dir + "/api ; argv[]=" + dir + "/api ; }")
			unit = strings.NewReplacer("active running", "failed failed ", "=active", "=failed", "=running", "=failed").Replace(unit)
			reads(t, enginetest.New(t, All(), hosttest.New(machine, unit, "-- $ stat /nfs | hang --\n")).Ask("diagnose"), status.Partial, want...)
		})
	}
}

func TestDiagnoseSettings(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string]string{
		"":                                "local: no fault found",
		"[thresholds]\ndisk_percent = 40": "2 warnings",
		"silence = [\"disk.full:/data\"]\n[thresholds]\ndisk_percent = 40": "1 warning, 1 silenced",
		"silence = [\"disk.ful\"]": `silence names no finding "disk.ful"; closest`,
	} {
		if r := enginetest.New(t, All(), hosttest.New(calmMachine(), "-- /data/ --\n"), settings).Ask("diagnose"); !strings.Contains(r.Text, want) {
			t.Errorf("with %q, want %q:\n%s", settings, want, r.Text)
		}
	}
}

func TestProbesGiveOnlyTypedFacts(t *testing.T) {
	type query struct {
		Path tool.Path `json:"path" help:"File."`
	}
	type answer struct {
		PID int `json:"pid"`
	}
	probe := tool.Define(tool.Spec{Name: "probe", Summary: "Probe.", Risk: tool.State}, func(ctx context.Context, h host.Host, q query) (answer, error) {
		probed, err := h.Probe(ctx, host.Probe{Kind: host.ProbePID, Path: string(q.Path)})
		return answer{probed.PID}, err
	})
	rig := enginetest.New(t, []*tool.Tool{probe}, hosttest.New(`
-- /run/app.pid | mode=600 --
4242
-- /root/pin --
4242
-- /run/pin.pid -> /root/pin --
-- /srv/denied/app.pid --
4242
-- /run/denied.pid -> /srv/denied/app.pid --
-- /proc/sys/kernel/pid_max --
4242
-- /run/pipe.pid | fifo --
`), "[paths]\ndeny = [\"/srv/denied\"]")
	if got := enginetest.Data[answer](t, rig.Ask("probe", "path", "/run/app.pid")).PID; got != 4242 {
		t.Errorf("the pid is %d", got)
	}
	for path, want := range map[string]status.Code{
		"/root/pin": status.Denied, "/run/pin.pid": status.Denied, "/srv/denied/app.pid": status.Denied, "/run/denied.pid": status.Denied,
		"/proc/sys/kernel/pid_max": status.Denied, "/run/pipe.pid": status.Failed,
	} {
		if r := rig.Ask("probe", "path", path); r.Status != want {
			t.Errorf("%s: want %s, got %s", path, want, r.Text)
		}
	}
}
