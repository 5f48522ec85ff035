package tools

import (
	"fmt"
	"slices"
	"testing"

	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/status"
)

func TestProcessListSamplesCPUNow(t *testing.T) {
	reads(t, webHost(t).Ask("process_list"), status.OK, "4 processes", "50% user", "10% steal", "over 1s",
		"300 alice running 100% 1 MiB", "report.service report --password", "--all", "!hunter2secret",
		"200 www-data sleeping 0% 100 MiB", "[kthreadd]")
}

func TestProcessListCountsAReusedPIDFromItsStart(t *testing.T) {
	const reused = `
-- /proc/300/stat --
300 (old) S 1 300 300 0 -1 0 0 0 0 0 9000 0 0 0 20 0 1 0 600 1000 256
-- /proc/300/stat --
300 (new) R 1 300 300 0 -1 0 0 0 0 0 40 0 0 0 20 0 1 0 8640050 1000 256`
	reads(t, webHost(t, reused).Ask("process_list", "limit", "1"), status.OK, "300 alice running 40%", "1 of 4")
}

func TestProcessListSortsAndFilters(t *testing.T) {
	for _, c := range []struct{ args, want []string }{
		{[]string{"sort", "memory"}, []string{"200 www-data", "1 root", "300 alice", "!CPU"}},
		{[]string{"sort", "fds", "limit", "1"}, []string{"FDS FD_LIMIT", "100 MiB 3 4 "}},
		{[]string{"sort", "memory", "user", "www-data"}, []string{": 1 of ", "nginx: master process", "!alice"}},
		{[]string{"sort", "memory", "user", "1000"}, []string{"alice", "!nginx"}},
		{[]string{"sort", "memory", "unit", "user.slice"}, []string{"alice", "!nginx"}},
		{[]string{"sort", "memory", "match", "--ALL"}, []string{"alice", "!nginx"}},
		{[]string{"sort", "memory", "match", "hunter2"}, []string{"none match", "!alice"}},
	} {
		reads(t, webHost(t).Ask("process_list", c.args...), status.OK, c.want...)
	}
	reads(t, webHost(t).Ask("process_list", "sort", "memory", "user", "alise"), status.NotFound, "closest is alice")
}

func TestProcessListByIO(t *testing.T) {
	const io = `
-- /proc/1/io | denied --
-- /proc/200/io --
write_bytes: 0
-- /proc/200/io --
write_bytes: 2097152`
	reads(t, webHost(t, io).Ask("process_list", "sort", "io"), status.Partial, "200 www-data", "2 MiB/s", "not seen I/O of other users'")
}

func TestProcessListLeavesOutWhatExitedAndWhatIsOurs(t *testing.T) {
	fake := hosttest.New(webArchive, "-- /proc/500/stat --\n500 (gone) S 1 5 5 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 6 1 2\n-- /proc/500/stat --")
	fake.Account.Sessions = []int{300}
	reads(t, enginetest.New(t, All(), fake).Ask("process_list"), status.OK, "3 processes", "!gone", "!alice")
}

func TestProcessListShowsNoStartInTheFuture(t *testing.T) {
	const farAhead = "-- /proc/200/stat --\n200 (nginx) S 1 200 200 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 400000000000 1000 25600"
	rows := enginetest.Data[processTable](t, webHost(t, farAhead).Ask("process_list", "sort", "memory")).Rows
	if rows[0].Age != nil || rows[1].Age == nil || *rows[1].Age <= 0 {
		t.Errorf("ages %v and %v; want none, then a real one", rows[0].Age, rows[1].Age)
	}
}

func TestProcessListNamesHidepid(t *testing.T) {
	const hidden = "-- /proc/1/stat | denied --\n-- /proc/self/mountinfo --\n21 20 0:5 / /proc rw - proc proc rw,gid=27,hidepid=2"
	reads(t, webHost(t, hidden).Ask("process_list", "sort", "memory"), status.Partial, "other users' processes", "hidepid=2", "gid=27")
}

func TestRestrictedProfileShowsNoCommandLine(t *testing.T) {
	rig := enginetest.New(t, All(), hosttest.New(webArchive), "profile = 'restricted'")
	reads(t, rig.Ask("process_list", "sort", "memory"), status.Partial, "[nginx]", "not seen command lines", "!--all")
	reads(t, rig.Ask("process_list", "sort", "memory", "match", "--all"), status.Partial, "!alice")
	reads(t, rig.Ask("service_status", "unit", "nginx"), status.Partial, "running", "100 MiB of 200 MiB", "not seen", "!ExecStart", "!REGION")
	reads(t, rig.Ask("service_list"), status.OK, "/usr/bin/report", "!acme")
}

func TestProcessListLeavesOutOurOwnLogin(t *testing.T) {
	process := func(pid int, name string, parent, session int) string {
		return fmt.Sprintf("-- /proc/%d/stat --\n%[1]d (%s) S %d %d %[4]d 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 6 1 2\n", pid, name, parent, session)
	}
	shell := process(13, "sh", 12, 13)
	sshd := process(10, "sshd", 1, 10) + process(11, "sshd-session", 10, 11) + process(12, "sshd-session", 11, 11) + shell
	for name, c := range map[string]struct {
		archive string
		want    []int
	}{
		"OpenSSH":                           {sshd, []int{10}},
		"a connection shared with a person": {sshd + process(14, "bash", 12, 14), []int{10, 11, 12, 14}},
		"Dropbear":                          {process(10, "dropbear", 1, 10) + process(12, "dropbear", 10, 12) + shell, []int{10}},
		"Dropbear leading our session":      {process(10, "dropbear", 1, 10) + process(13, "dropbear", 10, 13) + process(14, "sh", 13, 13), []int{10}},
		"a daemon that lets in all":         {process(12, "tailscaled", 1, 12) + shell, []int{12}},
	} {
		fake := hosttest.New(webArchive, c.archive)
		fake.Account.Sessions = []int{13}
		var got []int
		for _, row := range enginetest.Data[processTable](t, enginetest.New(t, All(), fake).Ask("process_list", "sort", "memory")).Rows {
			if row.PID >= 10 && row.PID < 20 {
				got = append(got, row.PID)
			}
		}
		if slices.Sort(got); !slices.Equal(got, c.want) {
			t.Errorf("%s: shows %v, want %v", name, got, c.want)
		}
	}
}
