package tools

import (
	"fmt"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/status"
)

func TestDiskUsage(t *testing.T) {
	reads(t, webHost(t).Ask("disk_usage"), status.OK, "3 file systems",
		"/data xfs 3.9 MiB 3.7 MiB 0 B 100% 10% - no space left",
		"/var/spool ext4 3.9 MiB 0 B 3.9 MiB 0% 100% /dev/sda2 no inodes left",
		"/ ext4 3.8 GiB 1.5 GiB 2.1 GiB 43% 10%", "!/mnt/bound", "!/net", "!/proc")
}

func TestDiskUsageFindsDeletedFiles(t *testing.T) {
	const held = "2.9 MiB 200 nginx nginx.service 1 /data/export.tmp"
	reads(t, webHost(t).Ask("disk_usage", "section", "deleted"), status.OK, held)
	reads(t, webHost(t).Ask("disk_usage", "path", "/data"), status.OK, "1 file system", "/data holds 1000 B", "/data/kept/small", held)
	reads(t, webHost(t).Ask("disk_usage", "path", "/etc"), status.OK, "!export.tmp")
	reads(t, webHost(t).Ask("disk_usage", "path", "/etc/passwd"), status.Failed, "give a directory")
}

func TestDiskUsageFindsWhatFillsADirectory(t *testing.T) {
	var tree strings.Builder
	tree.WriteString("-- /srv/a/b/c/big | size=9000000 --\n-- /srv/other/ | dev=2 --\n-- /srv/other/x | size=99000000 dev=2 --\n-- /srv/locked/ | denied --\n")
	for i := range 200 {
		fmt.Fprintf(&tree, "-- /srv/queue/%d | size=0 --\n-- /srv/logs/%d | size=%d --\n", i, i, i)
	}
	got := webHost(t, tree.String()).Ask("disk_usage", "path", "/srv")
	reads(t, got, status.Partial, "holds at least 8.6 MiB", "/srv/a/b/c 19.4 KiB 201 /srv/logs", "crowded", "201 /srv/queue",
		"/srv/a/b/c/big", "/srv/logs/199", "/srv/logs/191", "not seen", "1 directory, such as /srv/locked", "!/srv/other/x", "!/srv/logs/190")
	if contents := enginetest.Data[diskView](t, got).Contents; len(contents.Directories) != 2 {
		t.Errorf("directories that only lead to another are listed: %v", contents.Directories)
	}
}

func TestDiskUsageWithAHungMount(t *testing.T) {
	rig := webHost(t, "-- /proc/self/mountinfo --\n20 1 8:1 / / rw - ext4 /dev/sda1 rw\n30 20 0:40 / /nfs rw - nfs4 filer:/x rw\n-- $ stat /nfs | hang --")
	for range 50 {
		reads(t, rig.Ask("disk_usage"), status.Partial, "/nfs nfs4 ? ? ? ? ? filer:/x does not answer", "/ ext4 3.8 GiB", "not seen the fill of /nfs")
	}
}

func TestDiskDevicesAndIO(t *testing.T) {
	const devices = `
-- /sys/class/block/sda/size --
4194304
-- /sys/class/block/sda1 -> ../../devices/block/sda/sda1 --
-- /sys/devices/block/sda/sda1/size --
2097152
-- /sys/devices/block/sda/sda1/dev --
8:1
-- /sys/class/block/loop0/size --
0
-- /sys/class/block/md0/size --
2048
-- /sys/class/block/md0/md/level --
raid1
-- /sys/class/block/md0/slaves/sda1 -> ../../sda1 --
-- /sys/class/block/dm-0/size --
2048
-- /sys/class/block/dm-0/dm/name --
vg-pool
-- /sys/class/block/dm-0/dm/uuid --
LVM-abc
-- /sys/class/block/dm-0/slaves/md0 -> ../../md0 --
-- /proc/mdstat --
md0 : active raid1 sdb1[1](F) sda1[0]
      1024 blocks super 1.2 [2/1] [U_]
-- $ dmsetup --
vg-pool: 0 2048 thin-pool 1 10/100 16/16 - out_of_data_space discard_passdown queue_if_no_space - 1024
-- /proc/diskstats --
 253 0 dm-0 100 0 0 0 100 0 0 0 0 0 0
-- /proc/diskstats --
 253 0 dm-0 110 0 2048 100 130 0 4096 300 1 950 2500`
	reads(t, webHost(t, devices).Ask("disk_usage", "section", "devices"), status.OK, "4 block devices", "sda - - disk 2 GiB", "sda1 - sda part 1 GiB /",
		"md0 - sda1 raid1 1 MiB - degraded, 1 of 2 members, failed: sdb1", "vg-pool dm-0 md0 lvm", "data 100.0% full, metadata 10.0%, out of data space")
	reads(t, webHost(t, devices).Ask("disk_usage", "section", "io"), status.OK, "over 1s", "vg-pool 95% 1 MiB/s 2 MiB/s 40 10 2.5")
}

func TestDiskUsageNamesTheMountsThatItSkips(t *testing.T) {
	reads(t, webHost(t).Ask("disk_usage", "path", "/"), status.OK, "skipped other file systems: /var/spool, /data")
	reads(t, webHost(t).Ask("disk_usage", "path", "/data"), status.OK, "!skipped")
}

func TestDiskUsageHidesDeniedNamesButNotTheirSpace(t *testing.T) {
	rig := enginetest.New(t, All(), hosttest.New(webArchive), "paths.deny = ['/var/spool', '/data/export.tmp']")
	reads(t, rig.Ask("disk_usage"), status.OK, "[hidden] ext4", "!spool")
	reads(t, rig.Ask("disk_usage", "path", "/"), status.Partial, "other file systems: [hidden], /data", "!spool")
	reads(t, rig.Ask("disk_usage", "section", "deleted"), status.Partial, "some deleted files that are still open", "!export.tmp")

	const broken = "-- /proc/self/mountinfo --\n30 20 0:40 / /srv/acme rw - nfs4 filer:/x rw\n-- $ stat | exit=1 --\nstat: /srv/acme: Stale file handle"
	reads(t, enginetest.New(t, All(), hosttest.New(broken), "paths.deny = ['/srv']").Ask("disk_usage"), status.Partial, "the fill of [hidden]", "!acme")
}

func TestDiskDevicesThatCannotBeSeen(t *testing.T) {
	reads(t, webHost(t, "-- /proc/mdstat | denied --").Ask("disk_usage", "section", "devices"), status.Partial, "/sys may be absent", "the state of RAID arrays")
}
