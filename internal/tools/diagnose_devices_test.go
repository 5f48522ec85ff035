package tools

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/diagnose"
	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host/hosttest"
)

// The faults in this file need hardware, or a kernel of their own. Their fixtures were not recorded:
// they are written in the formats that the kernel documents.

// calmMachine is a host with nothing wrong, which booted an hour ago.
func calmMachine() string {
	return fmt.Sprintf(`
-- /etc/passwd --
root:x:0:0::/root:/bin/sh
-- /proc/uptime --
3600.00 7000.00
-- /proc/loadavg --
0.10 0.10 0.10 1/80 900
-- /proc/stat --
cpu  1000 0 500 90000 10 0 0 5000 0 0
cpu0 1000 0 500 90000 10 0 0 5000 0 0
btime %d
-- /proc/meminfo --
MemTotal: 4194304 kB
MemFree: 3000000 kB
MemAvailable: 3500000 kB
-- /proc/self/mountinfo --
20 1 8:1 / / rw - ext4 /dev/sda1 rw
21 20 8:17 / /data rw - ext4 /dev/sdb1 rw
-- statfs / --
4096 1000000 600000 550000 100000 90000
-- statfs /data --
4096 1000000 600000 550000 100000 90000
-- /proc/1/stat --
1 (systemd) S 0 1 1 0 -1 4194560 0 0 0 0 9 9 0 0 20 0 1 0 1 1000 2560
-- /proc/700/stat --
700 (rsync) S 1 700 700 0 -1 4194560 0 0 0 0 9 9 0 0 20 0 1 0 500 1000 2560
-- /proc/700/status --
Uid:	0	0	0	0
-- /proc/700/cgroup --
0::/system.slice/backup.service
-- /proc/net/tcp --
-- /proc/net/udp --
-- /proc/net/snmp --
Tcp: RetransSegs
Tcp: 0
-- /proc/net/dev --
-- $ ip address --
2: eno1: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu 1500
    link/ether 02:00:00:00:00:01 brd ff:ff:ff:ff:ff:ff
    inet 192.0.2.10/24 scope global eno1
-- $ ip route --
default via 192.0.2.1 dev eno1
-- /var/log/ --
-- /run/log/journal/x/system.journal --
-- $ journalctl --
`, time.Now().Add(-time.Hour).Unix())
}

// rising gives a file a new content at each of many reads.
func rising(path string, content func(read int) string) (archive string) {
	for read := 1; read <= 12; read++ {
		archive += "-- " + path + " --\n" + content(read) + "\n"
	}
	return archive
}

// journalled is the answer to the queries that hold some words. Its lines are oldest first.
func journalled(query string, ago time.Duration, program string, lines ...string) string {
	archive := "-- $ journalctl " + query + " --\n"
	for _, line := range slices.Backward(lines) {
		archive += fmt.Sprintf("__REALTIME_TIMESTAMP=%d\nPRIORITY=4\nSYSLOG_IDENTIFIER=%s\nMESSAGE=%s\n", time.Now().Add(-ago).UnixMicro(), program, line)
		if program == "systemd" {
			archive += "_PID=1\n"
		}
		archive += "\n"
	}
	return archive
}

func kernelSaid(lines ...string) string {
	return journalled("_TRANSPORT=kernel", time.Minute, "kernel", lines...)
}

// machineCase wants one warning or worse, with an id and words; or, without an id, none.
type machineCase struct {
	name, archive, id string
	words             []string
	skew              time.Duration
}

func (c machineCase) run(t *testing.T) {
	t.Parallel()
	machine := hosttest.New(calmMachine(), c.archive)
	machine.Account.Skew = c.skew
	r := enginetest.New(t, All(), machine).Ask("diagnose")
	findings := slices.DeleteFunc(enginetest.Data[Diagnosis](t, r).Findings, func(n diagnose.Finding) bool { return n.Severity == diagnose.Info })
	if c.id == "" && len(findings) > 0 || c.id != "" && (len(findings) != 1 || findings[0].ID != c.id) {
		t.Fatalf("want %q alone:\n%s", c.id, r.Text)
	}
	for _, word := range c.words {
		if !strings.Contains(r.Text, word) {
			t.Errorf("no %q in:\n%s", word, r.Text)
		}
	}
}

func TestDiagnoseDevices(t *testing.T) {
	disk := func(requests, waitMS int) string {
		return rising("/proc/diskstats", func(n int) string {
			return fmt.Sprintf("8 16 sdb 0 0 0 0 %d 0 %d %d 30 %d %d", n*requests, n*200_000, n*waitMS, n*1100, n*waitMS)
		})
	}
	const pressure = "-- /proc/pressure/cpu --\nsome avg10=0.00 avg60=0.00 avg300=0.00 total=0\n" +
		"-- /proc/pressure/memory --\nsome avg10=0.00 avg60=0.00 avg300=0.00 total=0\n" +
		"-- /proc/pressure/io --\nsome avg10=%[1]d.00 avg60=%[1]d.00 avg300=9.00 total=1\nfull avg10=%[1]d.00 avg60=9.00 avg300=9.00 total=1\n"
	writer := rising("/proc/700/io", func(n int) string { return fmt.Sprintf("read_bytes: 0\nwrite_bytes: %d", n*100<<20) })
	steal := rising("/proc/stat", func(n int) string {
		return fmt.Sprintf("cpu  %d 0 0 %d 0 0 0 %d 0 0\ncpu0 0\nbtime 1700000000", n*40, n*20, n*40)
	})
	nic := func(errors int) string {
		return rising("/proc/net/dev", func(n int) string {
			return fmt.Sprintf("eno1: 9 %d %d 0 0 0 0 0 9 9 0 0 0 0 0 0", 100_000+n*1000, 5000+n*errors)
		})
	}
	const bond = "-- /proc/net/bonding/bond0 --\nBonding Mode: fault-tolerance (active-backup)\nMII Status: up\n\n" +
		"Slave Interface: eno1\nMII Status: up\nLink Failure Count: 3\n\nSlave Interface: eno2\nMII Status: %s\nLink Failure Count: 1\n"
	const conntrack = "-- /proc/sys/net/netfilter/nf_conntrack_max --\n65536\n-- /proc/sys/net/netfilter/nf_conntrack_count --\n%d\n"

	for _, c := range []machineCase{
		{name: "calm, with steal since boot"},
		{name: "saturated disk", archive: disk(200, 30_000) + fmt.Sprintf(pressure, 70) + writer, id: "disk.saturated", words: []string{"sdb", "150 ms", "backup.service"}},
		{name: "fast disk always busy", archive: disk(50_000, 5000) + fmt.Sprintf(pressure, 2)},
		{name: "the machine's disk from a container", archive: disk(200, 30_000) + fmt.Sprintf(pressure, 70) + "-- /run/systemd/container --\nlxc\n"},
		{name: "disk errors", id: "disk.errors", words: []string{"disk sdb", "2 errors", "/data", "sector 2048"}, archive: kernelSaid(
			"critical medium error, dev sdb, sector 2048 op 0x0:(READ) flags 0x0 phys_seg 1 prio class 2",
			"EXT4-fs error (device sdb1): __ext4_find_entry:1682: inode #2: comm ls: reading directory lblock 0")},
		{name: "harmless errors", archive: kernelSaid(
			"I/O error, dev fd0, sector 0 op 0x0:(READ) flags 0x0 phys_seg 1 prio class 2",
			"operation not supported error, dev sda, sector 8 op 0x9:(WRITE_ZEROES) flags 0x800 phys_seg 0 prio class 2",
			"XFS (sdc1): Ending clean mount")},
		{name: "degraded array", id: "raid.degraded", words: []string{"md0", "1 of 2", "sdc1 has failed"},
			archive: "-- /proc/mdstat --\nPersonalities : [raid1]\nmd0 : active raid1 sdc1[1](F) sdb1[0]\n      1046528 blocks super 1.2 [2/1] [U_]\n"},
		{name: "broken stripe", id: "raid.degraded", words: []string{"critical", "md0 is broken"},
			archive: "-- /proc/mdstat --\nmd0 : broken raid0 sdc1[1] sdb1[0]\n      2093056 blocks super 1.2 512k chunks\n"},
		{name: "btrfs gives up", id: "disk.errors", words: []string{"disk sdb1"},
			archive: kernelSaid("BTRFS: error (device sdb1 state A) in btrfs_commit_transaction:2494: errno=-5 IO failure")},
		{name: "ext4 stops writes and stays rw", id: "mount.read_only", words: []string{"critical", "after an error"},
			archive: "-- /proc/self/mountinfo --\n20 1 8:1 / / rw - ext4 /dev/sda1 rw,emergency_ro\n-- /etc/fstab --\n/dev/sda1 / ext4 defaults\n"},
		{name: "array being checked", archive: "-- /proc/mdstat --\nmd0 : active raid1 sdc1[1] sdb1[0]\n      1046528 blocks super 1.2 [2/2] [UU]\n" +
			"      [=>...................]  check =  8.1% (85000/1046528) finish=1.0min speed=20000K/sec\n"},
		{name: "steal", archive: steal, id: "cpu.steal", words: []string{"40%"}},
		{name: "link errors", archive: nic(50), id: "link.errors", words: []string{"eno1"}},
		{name: "old link errors", archive: nic(0)},
		{name: "degraded bond", archive: fmt.Sprintf(bond, "down"), id: "link.bond_degraded", words: []string{"bond0", "eno2 down"}},
		{name: "bond that once failed", archive: fmt.Sprintf(bond, "up")},
		{name: "conntrack full", archive: fmt.Sprintf(conntrack, 65530) + kernelSaid("nf_conntrack: nf_conntrack: table full, dropping packet"),
			id: "net.conntrack_full", words: []string{"65530 of 65536", "dropping packet"}},
		{name: "conntrack half full", archive: fmt.Sprintf(conntrack, 30000)},
	} {
		t.Run(c.name, c.run)
	}
}

func TestDiagnoseDenialsClockAndBoot(t *testing.T) {
	stamp := fmt.Sprintf("audit(%d.120:77): ", time.Now().Add(-time.Minute).Unix())
	avc := "-- /var/log/audit/audit.log | age=1m --\ntype=AVC msg=" + stamp + `avc:  denied  { name_connect } for  pid=812 comm="nginx" dest=9000 ` +
		"scontext=system_u:system_r:httpd_t:s0 tcontext=system_u:object_r:http_port_t:s0 tclass=tcp_socket permissive=%d\n"
	apparmor := func(verdict, profile string) string {
		return kernelSaid("audit: type=1400 " + stamp + `apparmor="` + verdict + `" operation="open" profile="` + profile +
			`" name="/data/db/ibdata1" pid=640 comm="mysqld" requested_mask="wr" denied_mask="wr" fsuid=104 ouid=104`)
	}
	const timesyncd = "-- /proc/300/stat --\n300 (systemd-timesyn) S 1 300 300 0 -1 4194560 0 0 0 0 9 9 0 0 20 0 1 0 200 1000 2560\n"
	before := func(last ...string) string {
		return journalled("--boot=-1 _PID=1", 2*time.Hour, "systemd", last[0]) + journalled("--boot=-1", 2*time.Hour, "kernel", last...)
	}
	const kernels = "-- /proc/sys/kernel/osrelease --\n6.1.0-9\n-- /boot/vmlinuz-6.1.0-9 | age=900h --\n-- /boot/vmlinuz-6.1.0-10 | age=90h --\n-- /lib/modules/6.1.0-10/ | age=%s --\n"

	for _, c := range []machineCase{
		{name: "SELinux", archive: fmt.Sprintf(avc, 0), id: "security.denied", words: []string{"SELinux denies nginx name_connect on port 9000", "httpd_t", "http_port_t"}},
		{name: "SELinux permissive", archive: fmt.Sprintf(avc, 1)},
		{name: "AppArmor", archive: apparmor("DENIED", "/usr/sbin/mysqld"), id: "security.denied", words: []string{"/data/db/ibdata1", "/usr/sbin/mysqld"}},
		{name: "AppArmor complaining", archive: apparmor("ALLOWED", "/usr/sbin/mysqld")},
		{name: "a snap", archive: apparmor("DENIED", "snap.lxd.daemon")},
		{name: "skew", skew: -7 * time.Minute, id: "clock.skew", words: []string{"7m behind", "no time daemon"}},
		{name: "the client's skew", skew: time.Minute, archive: timesyncd + "-- /run/systemd/timesync/synchronized --\n", words: []string{"the client that is wrong"}},
		{name: "not synchronised", archive: timesyncd, id: "clock.skew", words: []string{"systemd-timesyncd"}},
		{name: "crash", id: "boot.unexpected", words: []string{"soft lockup", "link is up"},
			archive: before("Started cron.service.", "watchdog: BUG: soft lockup - CPU#1 stuck for 26s!", "eno1: renamed", "eno1: link is up")},
		{name: "orderly reboot", archive: before("Reached target reboot.target - System Reboot.", "Syncing filesystems and block devices.")},
		{name: "new kernel", archive: fmt.Sprintf(kernels, "5m"), id: "software.reboot_due", words: []string{"6.1.0-10"}},
		{name: "older kernel chosen at boot", archive: fmt.Sprintf(kernels, "80h")},
	} {
		t.Run(c.name, c.run)
	}
}
