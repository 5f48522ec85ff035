package tools

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/host/hosttest"
)

// scene is a fake host, and calls that read it: each a tool, then names and values in turn.
type scene struct {
	archive func() string
	calls   []string
}

func scenes(t testing.TB) []scene {
	recorded, err := os.ReadFile("../demo/host.txtar")
	if err != nil {
		t.Fatal(err)
	}
	of := func(archives ...string) func() string { return func() string { return strings.Join(archives, "\n") } }
	units := strings.ReplaceAll(string(recorded), "-- /units/", "-- $ systemctl show ")
	return []scene{
		{of(webArchive), []string{
			"diagnose", "diagnose unit api", "diagnose port 80", "system_info", "system_info section activity", "process_list", "process_list sort fds",
			"service_list", "service_status unit nginx", "service_status unit db", "socket_list state all", "disk_usage", "disk_usage section deleted",
		}},
		{of(units), []string{"diagnose", "diagnose path /var/lib/orders", "timeline since 400d", "log_summary since 400d", "disk_usage section io"}},
		{of(webArchive, busyNginx), []string{"process_info pid 200", "process_info pid 300"}},
		{of(networkedHost), []string{"network_info", "network_info section routes", "network_info section counters", "network_info section firewall"}},
		{of(dpkgHost), []string{"package_list", "package_list state upgradable", "package_list path /bin/zsh"}},
		{of(searchedHost), []string{"log_search", "log_search path /var/log/app.log", "log_summary path /var/log/app.log", "file_read path /var/log/app.log"}},
		{of(dockerArchive, dockerRuns), []string{"container_list", "container_info container web", "log_search container web", "diagnose"}},
		{troubledMachine, []string{"diagnose", "timeline", "login_list", "metric_history", "system_info section hardware", "disk_usage section devices"}},
	}
}

func troubledMachine() string {
	at := func(minutes int) string {
		return time.Now().Add(-time.Duration(minutes) * time.Minute).Format(time.DateTime)
	}
	return calmMachine() + kernelSaid(
		"Out of memory: Killed process 700 (rsync) total-vm:100kB, anon-rss:50kB, file-rss:0kB",
		"EXT4-fs error (device sdb1): ext4_lookup:1 inode #2: comm rsync: deleted inode referenced",
		"I/O error, dev sdb, sector 8 op 0x0:(READ)", "rsync[700]: segfault at 0 ip 1 sp 2 error 4 in libc.so.6",
		`audit: type=1400 audit(1.2:3): apparmor="DENIED" operation="open" profile="rsync" name="/data/a" pid=700 comm="rsync"`,
	) + journalled("_UID=0", time.Minute, "sshd",
		"Failed password for invalid user oracle from 192.0.2.7 port 1 ssh2", "Accepted publickey for root from 192.0.2.8 port 4 ssh2",
	) + journalled("_PID=1", time.Minute, "systemd",
		"Started backup.service - Backup.", "backup.service: Main process exited, code=killed, status=9/KILL", "backup.service: Failed with result 'oom-kill'.",
	) + `
-- /proc/mdstat --
md0 : active raid1 sdb1[1](F) sda1[0]
      1000 blocks super 1.2 [2/1] [U_]
      [=>....]  recovery = 12.6% (1/8) finish=1.0min speed=1K/sec
-- /proc/diskstats --
8 0 sda 10 0 80 5 10 0 80 5 0 10 10 0 0 0 0
-- /proc/pressure/io --
some avg10=60.00 avg60=50.00 avg300=40.00 total=9
full avg10=50.00 avg60=40.00 avg300=30.00 total=9
-- /proc/cpuinfo --
processor : 0
model name : Some CPU
-- /etc/fstab --
/dev/sdc1 /backup ext4 defaults 0 2
-- /etc/resolv.conf --
nameserver 192.0.2.53
options timeout:1
-- /run/utmp --
-- /var/log/dpkg.log --
` + at(9) + ` upgrade rsync:amd64 3.1 3.2
` + at(8) + ` status installed rsync:amd64 3.2
-- /var/log/sa/sa02 --
-- $ sadf --
# hostname;interval;timestamp;runq-sz;ldavg-1
web1;600;1798887600;1;0.5
web1;600;1798888200;1;9
web1;600;1798888800;1;0.5
# hostname;interval;timestamp;kbmemfree;kbavail;kbmemused;%memused
web1;600;1798888200;1;600;300;30
`
}

// damage edits an archive, by four bytes an edit: two for the entry, one for the word, and one for what is done to it.
func damage(archive string, edits []byte, text string) string {
	hostile := []string{
		text, "", "0", "-1", "1", "65536", "4294967296", "999999999999", "9223372036854775807", "-9223372036854775808", "18446744073709551615",
		"NaN", "Inf", "1e308", "null", "\n", "\x00", "\x1b[2J\u202e\xff", "/", "../..", " (" + enginetest.Secret + ") ", strings.Repeat("long ", 1000),
	}
	words := regexp.MustCompile(`[\w.+-]+`)
	a := txtar.Parse([]byte(archive))
	for edit := range slices.Chunk(edits[:min(len(edits), 256)/4*4], 4) {
		f := &a.Files[(int(edit[0])<<8|int(edit[1]))%len(a.Files)]
		found := words.FindAllIndex(f.Data, -1)
		if len(found) == 0 {
			continue
		}
		word := found[(int(edit[0])<<8|int(edit[2]))%len(found)]
		before, after := f.Data[:word[0]], f.Data[word[1]:]
		switch n := int(edit[3]) % (len(hostile) + 3); n - len(hostile) {
		case 0:
			f.Data = before
		case 1:
			f.Data = slices.Concat(f.Data, after)
		case 2:
			f.Data = slices.Concat(before, f.Data[found[int(edit[3])%len(found)][0]:])
		default:
			f.Data = slices.Concat(before, []byte(hostile[n]), after)
		}
	}
	return string(txtar.Format(a))
}

// FuzzDamagedHost runs the tools, through the whole pipeline, on hosts whose files and programs say anything.
func FuzzDamagedHost(f *testing.F) {
	var calls []scene
	r := rand.NewChaCha8([32]byte{})
	for _, s := range scenes(f) {
		for _, call := range s.calls {
			edits := make([]byte, 48)
			_, _ = r.Read(edits)
			f.Add(uint8(len(calls)), edits, "a b")
			calls = append(calls, scene{s.archive, strings.Fields(call)})
		}
	}
	f.Fuzz(func(t *testing.T, n uint8, edits []byte, text string) {
		s := calls[int(n)%len(calls)]
		if strings.Contains(text, "-- ") { // the archive's own syntax
			return
		}
		machine := func() host.System { return hosttest.New(damage(s.archive(), edits, text)) }
		enginetest.Briefly(t, All(), machine, "", func(t *testing.T, rig *enginetest.Rig) {
			got := rig.Ask(s.calls[0], s.calls[1:]...)
			enginetest.Harmless(t, got.Text)
			if encoded, err := json.Marshal(got.Result); err != nil || strings.Contains(string(encoded), enginetest.Secret) || len(got.Text) > 8<<10 {
				t.Errorf("%v: %v: %d bytes:\n%s", s.calls, err, len(got.Text), got.Text)
			}
		})
	})
}
