package linux

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func first[T any](value T, _ bool) T { return value }

func accepted[T any](_ T, ok bool) bool { return ok }

func TestParsers(t *testing.T) {
	const v2Limit, container = "max\n", "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	units := func(cgroup string) [2]string {
		system, user := ParseCgroups([]byte(cgroup)).Units()
		return [2]string{system, user}
	}
	paths := func(mounts []Mount) (paths []string) {
		for _, m := range mounts {
			paths = append(paths, m.Path)
		}
		return paths
	}
	for name, c := range map[string]struct{ got, want any }{
		"stat with a hostile name": {
			first(ParseProcessStat([]byte("42 (a b) c) S 7 42 40 0 -1 4194560 1 0 2 0 30 12 0 0 20 -5 3 0 999 4096 25 0\n"))),
			ProcessStat{PID: 42, Name: "a b) c", State: 'S', Parent: 7, Session: 40, Ticks: 42, Nice: -5, Threads: 3, StartTick: 999, Virtual: 4096, ResidentPages: 25},
		},
		"stat cut short": {accepted(ParseProcessStat([]byte("42 (a) S 7 "))), false},
		"status": {
			first(ParseProcessStatus([]byte("Name:\tUid: 5 5\nTgid:\t9\nUid:\t1\t2\t3\t4\nGid:\t5\t6\t7\t8\nNSpid:\t9\t1\nVmRSS:\t  10 kB\nVmSwap:\t2 kB\n"))),
			ProcessStatus{UID: 2, Leader: 9, InnerPID: 1, Resident: 10240, Swap: 2048},
		},
		"limits": {
			ParseLimits([]byte("Max open files            1024                 524288               files\nMax core file size        0                    unlimited            bytes\n")),
			Limits{OpenFiles: {1024, 524288}, "core file size": {0, Unlimited}},
		},
		"a unit under cgroup v1":   {units("4:memory:/\n1:name=systemd:/system.slice/a.service/sub\n0::/\n"), [2]string{"a.service"}},
		"a user's unit":            {units("0::/user.slice/user-1.slice/user@1.service/app.slice/b.service\n"), [2]string{"user@1.service", "b.service"}},
		"a unit named as a kernel": {units("0::/system.slice/_cpu.service\n"), [2]string{"cpu.service"}},
		"a Docker container":       {ParseCgroups([]byte("5:pids:/docker/" + container)).Container(), container},
		"a Podman container":       {ParseCgroups([]byte("0::/machine.slice/libpod-" + container + ".scope/container")).Container(), container},
		"Podman's monitor":         {ParseCgroups([]byte("0::/machine.slice/libpod-conmon-" + container + ".scope")).Container(), ""},
		"a cgroup out of our view": {CgroupAt("/../../x").Files(), []string(nil)},
		"the groups above": {
			Cgroups{Unified: "/a/b", Memory: "/a", CPU: "/"}.Lineage(), []Cgroups{{Unified: "/a/b"}, {Unified: "/a", Memory: "/a"}, {Unified: "/"}},
		},
		"cgroup v1": {
			ParseCgroupUsage(map[string][]byte{
				"memory.usage_in_bytes": []byte("5\n"), "memory.limit_in_bytes": []byte("9223372036854771712\n"),
				"memory.oom_control": []byte("oom_kill_disable 0\noom_kill 2\n"), "cpu.cfs_quota_us": []byte("20000\n"),
				"cpu.cfs_period_us": []byte("100000\n"), "cpu.stat": []byte("throttled_time 3000\n"),
			}),
			CgroupUsage{Memory: &CgroupMemory{Used: 5, Limit: Unlimited, High: Unlimited, OOMKills: 2}, CPU: &CgroupCPU{Quota: 20, Throttled: 3000}},
		},
		"cgroup v2": {
			ParseCgroupUsage(map[string][]byte{"pids.current": []byte("3\n"), "pids.max": []byte(v2Limit), "pids.events": []byte("max 4\n"), "cpu.max": []byte("max 100000\n")}),
			CgroupUsage{CPU: &CgroupCPU{Quota: Unlimited}, Tasks: &CgroupTasks{3, Unlimited, 4}},
		},
		"pressure without a full line": {first(ParsePressure([]byte("some avg10=1.50 avg60=NaN avg300=0.25 total=1\n"))), Pressure{Some: Stall{1.5, 0, 0.25}}},
		"os-release with escapes":      {ParseOSRelease([]byte("NAME=x\r\nPRETTY_NAME=\"A \\\"B\\\" 1\"\r\n")), `A "B" 1`},
		"two names for one uid":        {ParseAccounts([]byte("+::::::\nroot:x:0:0::/:\ntoor:x:0:0::/:\n")).Name(0), "root"},
		"a large device number":        {DeviceNumber(0x1001032c), "259:65580"},
		"anonymous memory":             {accepted(Deleted("/memfd:x (deleted)")), false},
		"mounts that can fill": {
			paths(Storage(ParseMountinfo([]byte("1 0 8:1 /a /bound rw - ext4 - rw\n2 0 8:1 / / rw - ext4  rw\n3 0 0:3 / /x rw - autofs a rw\n" +
				"4 0 0:4 / /x rw - nfs s:/ rw\n5 0 7:0 / /snap/a ro - squashfs l ro\n6 0 0:6 / /my\\040disk rw - xfs d rw\n")))),
			[]string{"/", "/x", "/my disk"},
		},
		"IPv4 inside IPv6": {
			ParseInetSockets("udp", LittleEndian, []byte("0: 0000000000000000FFFF00000100007F:0035 00000000000000000000000000000000:0000 07 00000001:0000000A 0:0 0 101 0 55\n")),
			[]Socket{{
				Protocol: "udp", State: Listen, Local: netip.MustParseAddrPort("127.0.0.1:53"), Remote: netip.MustParseAddrPort("[::]:0"),
				Received: 10, Unsent: 1, UID: 101, Inode: 55,
			}},
		},
		"a unix socket": {
			ParseUnixSockets([]byte("Num RefCount Protocol Flags Type St Inode Path\n0: 2 0 00010000 0001 01 77 /run/a b\n")),
			[]Socket{{Protocol: "unix", State: Listen, Path: "/run/a b", Inode: 77}},
		},
		"a description of several lines": {
			ParseUnitList([]byte("  UNIT      LOAD   ACTIVE SUB     DESCRIPTION\n  a.service loaded active running /bin/sh -c x\n\ntime.sleep(1) a b c\n  b.service loaded failed failed  B\n")),
			[]UnitSummary{{"a.service", "loaded", "active", "running", "/bin/sh"}, {"b.service", "loaded", "failed", "failed", "B"}},
		},
		"a command of several lines": {
			ParseProperties([]byte("ExecStart={ path=/bin/sh ; argv[]=sh -c a ; b\n\nId=c ; ignore_errors=yes ; pid=5 ; code=killed ; status=9/KILL }\nId=a.service\n"))[0].Settings(),
			UnitSettings{Name: "a.service", Commands: []UnitCommand{{"ExecStart", "/bin/sh", "sh -c a ; b\n\nId=c", true, Exit{Killed, 9}}}},
		},
		"quoted names":       {Properties{"A": {`a.service "b\\x2dc.mount" d`}}.List("A"), []string{"a.service", `b\x2dc.mount`, "d"}},
		"a span":             {Properties{"A": {"1w 2d 1min 1.5s"}}.Span("A"), 9*24*time.Hour + 61500*time.Millisecond},
		"a time never set":   {Properties{"A": {"n/a"}}.Time("A", time.UTC), time.Time{}},
		"an unfamiliar zone": {Properties{"A": {"Sat 2027-01-02 13:00:00 IST"}}.Time("A", time.FixedZone("", 19800)), time.Date(2027, 1, 2, 7, 30, 0, 0, time.UTC)},
		"mdstat": {
			ParseMdstat([]byte("Personalities : [raid1]\nmd1 : active (auto-read-only) raid5 sdc[3] sdb[1](F) sda[0]\n      10 blocks level 5, 64k chunk [3/2] [U_U]\n" +
				"      [==>...]  recovery = 12.6% (1/10) finish=1min\n      bitmap: 0/1 pages [0KB], 65536KB chunk\n\nmd2 : inactive sdd[0](S)\n      \tresync=DELAYED\nunused devices: <none>\n")),
			[]RAID{
				{Name: "md1", Level: "raid5", Active: true, Members: []string{"sdc", "sda"}, Faulty: []string{"sdb"}, Wanted: 3, Working: 2, Progress: "recovery 12.6%"},
				{Name: "md2", Members: []string{"sdd"}, Progress: "resync delayed"},
			},
		},
		"locks": {
			ParseLocks([]byte("1: FLOCK  ADVISORY  WRITE 8 fe:01:77 0 EOF\n1:  -> FLOCK  ADVISORY  READ 9 fe:01:77 0 EOF\n2: POSIX  *NOINODE* WRITE 3 <none>:0 0 EOF\n")),
			[]Lock{{1, false, "flock", "write", 8, "254:1", 77}, {1, true, "flock", "read", 9, "254:1", 77}},
		},
		"maps": {
			ParseDeletedMaps([]byte("00400000-00401000 r--p 0 08:01 5   /a b (deleted)\n00401000-00402000 r-xp 0 08:01 5   /a b (deleted)\n" +
				"7f0-7f1 rw-s 0 00:01 6 /SYSV0001 (deleted)\n7f1-7f2 r-xp 0 08:01 7 /lib/c.so\n")),
			[]Mapping{{"/a b", true, "400000-401000"}},
		},
		"dmsetup": {
			ParseMapperStatus([]byte("a: 0 8 linear \nb: 0 8 snapshot 2/8 1\nc: 0 8 raid raid1 2 AD 8/8 idle 0 0 -\nd: 0 8 snapshot Invalid\ne: 0 8 multipath 2 0 0 0 1 1 A 0 2 0 8:16 A 0 8:32 F 1\n")),
			map[string]string{"b": "snapshot, 25.0% full", "c": "raid1, 1 of 2 members failed, 100.0% in sync", "d": "snapshot: invalid", "e": "1 of 2 paths failed"},
		},
	} {
		if diff := cmp.Diff(c.want, c.got, cmpopts.EquateComparable(netip.AddrPort{})); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

// FuzzFacts gives every parser the same hostile bytes. None may panic, or return more records than it was given lines.
func FuzzFacts(f *testing.F) {
	for _, seed := range []string{
		"42 (a b) c) S 7 42 40 0 -1 4194560 1 0 2 0 30 12 0 0 20 -5 3 0 999 4096 25 0\n",
		"0: 0100007F:0035 00000000:0000 0A 0:0 0:0 0 101 0 55\n",
		"UNIT DESCRIPTION\na.service loaded active running x\n",
		"ExecStart={ path=/a ; argv[]=a\n ; ignore_errors=no ; code=exited ; status=1 }\nId=a\nWants=\"a\\\nStateChangeTimestamp=Sat 2027-01-02 13:00:00 CET\n",
		"md0 : active raid1 a[0](F)\n 1 [2/1] recovery = 1%\n",
		"a: 0 8 thin-pool 1 1/2 1/2 - rw\n",
		"Max open files            1 2\nUid: 1 1\n0::/a.service\ncpu 1\nbtime 1\nsome a=1 b=1 c=1\n1 0 8:1 / / rw - ext4 - rw\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		ParseProcessStat(data)
		ParseProcessStatus(data)
		ParseProcessIO(data)
		ParseStat(data)
		ParseLoadavg(data)
		ParseUptime(data)
		ParseMeminfo(data)
		ParsePressure(data)
		ParseOSRelease(data)
		ParseCPUInfo(data)
		ParseChronyTracking(data)
		ParseAccounts(data).Find(string(data))
		ParseCgroupUsage(map[string][]byte{"memory.current": data, "cpu.max": data, "cpu.stat": data, "pids.current": data})
		cgroups := ParseCgroups(data)
		cgroups.Units()
		cgroups.Lineage()
		cgroups.Container()
		for _, file := range cgroups.Files() {
			if !strings.HasPrefix(file, "/sys/fs/cgroup/") || strings.Contains(file, "/../") {
				t.Errorf("a cgroup leads to %q", file)
			}
		}
		for _, p := range ParseProperties(data) {
			p.Unit(time.UTC)
			p.Settings()
		}
		records := max(len(ParseInetSockets("tcp", BigEndian, data)), len(ParseUnixSockets(data)), len(ParseUnitList(data)), len(ParseUnitFiles(data)),
			len(ParseLimits(data)), len(ParseMdstat(data)), len(ParseMapperStatus(data)), len(ParseDiskstats(data)), len(ParsePCINames(data)),
			len(ParseLocks(data)), len(ParseDeletedMaps(data)), len(Storage(ParseMountinfo(data))))
		if lines := strings.Count(string(data), "\n") + 1; records > lines {
			t.Errorf("%d records from %d lines", records, lines)
		}
	})
}
