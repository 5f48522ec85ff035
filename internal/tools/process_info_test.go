package tools

import (
	"context"
	"testing"

	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/status"
)

const busyNginx = `
-- /proc/200/exe -> /usr/sbin/nginx --
-- /var/lib/dpkg/status --
-- $ grep --regexp=/usr/sbin/nginx --
/var/lib/dpkg/info/nginx-core.list␀/usr/sbin/nginx
-- /proc/200/wchan --
locks_lock_inode_wait
-- /proc/200/maps --
00400000-00401000 r-xp 00000000 08:01 5 /usr/lib/libssl.so.3 (deleted)
00500000-00501000 r--p 00000000 08:01 6 /srv/payroll/2027.db (deleted)
-- /proc/200/map_files/400000-401000 -> /usr/lib/libssl.so.3 (deleted) --
-- /proc/200/map_files/500000-501000 -> /srv/payroll/2027.db (deleted) --
-- /proc/locks --
1: FLOCK  ADVISORY  WRITE 300 08:01:9999 0 EOF
1: -> FLOCK  ADVISORY  WRITE 200 08:01:9999 0 EOF
-- /sys/fs/cgroup/system.slice/pids.current --
90
-- /sys/fs/cgroup/system.slice/pids.max --
100`

func TestProcessInfo(t *testing.T) {
	rig := enginetest.New(t, All(), hosttest.New(webArchive, busyNginx), "paths.deny = ['/srv/payroll']")
	reads(t, rig.Ask("process_info", "pid", "200"), status.OK, "nginx (pid 200) is sleeping in locks_lock_inode_wait",
		"/usr/sbin/nginx, from the package nginx-core", "www-data", "2023-11-14 22:13:25 UTC by unit nginx.service", "systemd (1, root)", "50s used so far",
		"3 of 4 (75%)", "(2 socket, 1 file)", "still mapped: /usr/lib/libssl.so.3, [hidden]", "!payroll",
		"100 MiB of 200 MiB", "in all of /system.slice: 90 of 100", "waits flock write 300", "/data/export.tmp (deleted)")
	reads(t, rig.Ask("process_info", "pid", "300"), status.OK, "report --password", "!hunter2secret", "user unit report.service of user@1000.service")
	reads(t, rig.Ask("process_info", "pid", "999"), status.NotFound, "no process 999")
	reads(t, webHost(t, "-- /proc/201/status --\nTgid:\t200").Ask("process_info", "pid", "201"), status.NotFound, "thread", "its process is 200")
}

func TestProcessInfoNamesWhatStartedIt(t *testing.T) {
	for parent, want := range map[string]string{"cron": "by a cron job", "sshd": "by an SSH login, session-4.scope", "bash": "by a login, session-4.scope"} {
		// The two are each other's parent, as reused pids can make them seem.
		family := "-- /proc/7/stat --\n7 (" + parent + ") S 8 7 7 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 6 1 2\n" +
			"-- /proc/8/stat --\n8 (job) S 7 7 7 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 6 1 2\n-- /proc/8/cgroup --\n0::/user.slice/session-4.scope"
		reads(t, webHost(t, family).Ask("process_info", "pid", "8"), status.OK, want, "parents "+parent+" (7) children")
	}
}

func TestAFailedCallKeepsItsGaps(t *testing.T) {
	const hidden = "-- /proc/1/stat | denied --\n-- /proc/self/mountinfo --\n21 20 0:5 / /proc rw - proc proc rw,gid=27,hidepid=2"
	reads(t, webHost(t, hidden).Ask("process_info", "pid", "999"), status.NotFound, "no process 999", "not seen other users' processes", "gid=27")
}

func TestProcessInfoSaysThatLocksAreUnseen(t *testing.T) {
	reads(t, webHost(t, "-- /proc/locks | denied --").Ask("process_info", "pid", "200"), status.Partial, "its locks")
}

// sameInodes gives every file one inode number, as small file systems do to their first files.
type sameInodes struct{ *hosttest.Fake }

func (s sameInodes) Stat(ctx context.Context, links host.LinkMode, paths ...string) ([]host.Info, error) {
	infos, err := s.Fake.Stat(ctx, links, paths...)
	for i := range infos {
		infos[i].Inode = 2
	}
	return infos, err
}

func TestALockIsNamedByItsDeviceToo(t *testing.T) {
	rig := enginetest.New(t, All(), sameInodes{hosttest.New(webArchive, `
-- /run/lock/job | dev=20 --
-- /tmp/scratch | dev=21 --
-- /proc/300/fd/8 -> /run/lock/job --
-- /proc/300/fd/9 -> /tmp/scratch --
-- /proc/locks --
1: FLOCK  ADVISORY  WRITE 300 00:14:2 0 EOF`)})
	reads(t, rig.Ask("process_info", "pid", "300"), status.OK, "holds flock write /run/lock/job")
}
