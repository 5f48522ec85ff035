//go:build lab

package lab_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/test/lab"
)

// factsStage leaves the host with something for each tool to find.
const factsStage = `
mkdir -p /mnt/small /mnt/crowded
mount -t tmpfs -o size=8m tmpfs /mnt/small
mount -t tmpfs -o nr_inodes=100 tmpfs /mnt/crowded
touch $(seq -f /mnt/crowded/%g 99)
head -c 1000000 /dev/zero >/mnt/small/kept
systemd-run -q --unit holder -p MemoryMax=64M -p LimitNOFILE=77 \
	sh -c 'exec 3>/mnt/small/gone; head -c 3000000 /dev/zero >&3; rm /mnt/small/gone; exec flock -F /mnt/small/kept sleep 1d'
mkdir -p /srv/tree/sub && cd /srv/tree
install -m 4750 -o diag -g www-data /bin/true setuid && install -d -m 1776 sticky && mkfifo fifo && ln -s nowhere link
touch -d '2020-02-02 02:02' .hidden 'two words' && truncate -s 5G sub/sparse
loginctl enable-linger diag
systemd-run -q --unit broken sh -c 'echo cannot go on; exit 3'
systemd-run -q --unit talker python3 -c '
import socket, time
held = [socket.create_connection(("127.0.0.1", 80)), socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)]
held[1].bind(("::1", 5353))
held[0].send(b"GET")
time.sleep(9999)'
`

// Each tool's figures are set against the classic command's on the same host.
func TestFactsAgreeWithClassicCommands(t *testing.T) {
	h := lab.Up(t, lab.BaseImage)
	h.Run(t, factsStage)
	h.Await(t, "systemctl is-failed broken && ss -Hlun | grep :5353 && grep FLOCK /proc/locks | grep -w $(systemctl show -P MainPID holder)")
	for _, check := range []struct {
		name string
		run  func(*testing.T, *lab.Host, lab.Way)
	}{
		{"free", factsFree}, {"ps", factsPS}, {"df", factsDF}, {"du", factsDU}, {"ss", factsSS}, {"systemctl", factsSystemctl},
		{"lslocks", factsHolder}, {"find", factsFind}, {"lscpu", factsHardware},
	} {
		t.Run(check.name, func(t *testing.T) {
			lab.Each(t, lab.RootWays, func(t *testing.T, way lab.Way) { check.run(t, h, way) })
		})
	}
	t.Run("unprivileged", func(t *testing.T) {
		lab.Each(t, lab.DiagWays, func(t *testing.T, way lab.Way) { factsUnprivileged(t, h, way) })
	})
	t.Run("user units", func(t *testing.T) {
		h.Await(t, "test -S /run/user/1000/systemd/private")
		h.RunAs(t, lab.Diag, "XDG_RUNTIME_DIR=/run/user/1000 systemd-run -q --user --unit mine sleep 1d")
		lab.Each(t, []lab.Way{lab.LocalRoot, lab.SSHDiag}, func(t *testing.T, way lab.Way) {
			got := factsRows(t, h.Call(t, way, "service_list", "--user", "diag", "--state", "running"), func(u struct{ Unit string }) string { return u.Unit })
			factsSame(t, got, h.RunAs(t, lab.Diag, "XDG_RUNTIME_DIR=/run/user/1000 systemctl --user --plain --no-legend -t service --state running | cut -d' ' -f1"))
		})
	})
	t.Run("top", func(t *testing.T) {
		h.Run(t, "systemd-run -q --unit spinner sh -c 'while :; do :; done'")
		lab.Each(t, lab.RootWays, func(t *testing.T, way lab.Way) {
			lab.Eventually(t, func() error { // on a busy machine, the spinner can miss a whole window
				if top := lab.Rows[factsProcess](t, h.Call(t, way, "process_list"))[0]; top.Unit != "spinner.service" || top.CPU <= 0 || top.CPU > 100 {
					return fmt.Errorf("the busiest is %+v", top)
				}
				return nil
			})
		})
	})
}

// factsSame compares lines, whatever their order and spacing.
func factsSame(t *testing.T, got []string, classic string) {
	t.Helper()
	var want []string
	for line := range strings.Lines(classic) {
		want = append(want, strings.Join(strings.Fields(line), " "))
	}
	slices.Sort(got)
	if slices.Sort(want); len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// factsRows words each row of a list.
func factsRows[R any](t *testing.T, r lab.Result, word func(R) string) (lines []string) {
	t.Helper()
	for _, row := range lab.Rows[R](t, r) {
		if line := word(row); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func factsFree(t *testing.T, h *lab.Host, way lab.Way) {
	lab.Eventually(t, func() error { // memory is the whole machine's, and moves
		got := lab.Data[struct {
			Hostname, Kernel, Container string
			CPUs                        int
			Memory                      struct{ Total, Used, Available float64 }
		}](t, h.Call(t, way, "system_info"))
		var total, used, available float64
		if _, err := fmt.Sscan(h.Run(t, `free -b | awk '/^Mem/ {print $2, $3, $7}'`), &total, &used, &available); err != nil {
			return err
		}
		factsSame(t, []string{got.Hostname, got.Kernel, strconv.Itoa(got.CPUs), got.Container},
			h.Run(t, "uname -n; uname -r; getconf _NPROCESSORS_ONLN; systemd-detect-virt -c"))
		if m := got.Memory; m.Total != total || math.Abs(m.Used-used) > 32<<20 || math.Abs(m.Available-available) > 32<<20 {
			return fmt.Errorf("got %+v; free says %v, %v used, %v available", m, total, used, available)
		}
		return nil
	})
}

type factsProcess struct {
	PID, Memory, FDs    int
	CPU                 float64
	User, Unit, Command string
}

func factsPS(t *testing.T, h *lab.Host, way lab.Way) {
	got := factsRows(t, h.Call(t, way, "process_list", "--sort", "fds", "--unit", "nginx"), func(p factsProcess) string {
		return fmt.Sprintf("%d %s %s %s %d", p.PID, p.User, p.Unit, p.Command, p.FDs)
	})
	factsSame(t, got, h.Run(t, `for p in $(pgrep nginx); do echo $(ps -o pid=,user=,unit=,args= $p) $(ls /proc/$p/fd | wc -l); done`))

	talker := lab.Rows[factsProcess](t, h.Call(t, way, "process_list", "--sort", "memory", "--unit", "talker"))[0]
	if rss, _ := strconv.Atoi(h.Run(t, "ps -o rss= "+strconv.Itoa(talker.PID))); talker.Memory != rss<<10 {
		t.Errorf("memory is %d; ps says %d KiB", talker.Memory, rss)
	}
	for _, p := range lab.Rows[factsProcess](t, h.Call(t, way, "process_list", "--sort", "memory", "--limit", "200")) {
		if strings.Contains(p.Command, "auscult") || p.Command == "/bin/sh" {
			t.Errorf("our own process is listed: %+v", p)
		}
	}
}

func factsDF(t *testing.T, h *lab.Host, way lab.Way) {
	got := factsRows(t, h.Call(t, way, "disk_usage"), func(f struct {
		Mount, Type                         string
		Size, Used, Available, Full, Inodes int64
		InodesFull                          int `json:"inodes_full"`
	}) string {
		if !strings.HasPrefix(f.Mount, "/mnt/") {
			return "" // the others change as we look
		}
		return fmt.Sprintf("%s %s %d %d %d %d%% %d %d%%", f.Mount, f.Type, f.Size, f.Used, f.Available, f.Full, f.Inodes, f.InodesFull)
	})
	factsSame(t, got, h.Run(t, "df -B1 --output=target,fstype,size,used,avail,pcent,itotal,ipcent /mnt/* | sed 1d"))
}

func factsDU(t *testing.T, h *lab.Host, way lab.Way) {
	type entry struct {
		Used, Entries int
		Path, Unit    string
	}
	type answer struct {
		Contents struct {
			Used               int
			Directories, Files []entry
		}
		Deleted struct{ Files []entry }
	}
	contents := lab.Data[answer](t, h.Call(t, way, "disk_usage", "--path", "/usr/lib")).Contents
	dir, file := contents.Directories[0], contents.Files[0]
	factsSame(t, []string{fmt.Sprint(contents.Used, " /usr/lib"), fmt.Sprint(dir.Used, " ", dir.Path), fmt.Sprint(dir.Entries, " ", dir.Path), file.Path},
		h.Run(t, "du -sxB1 /usr/lib; du -sxB1 "+dir.Path+"; du -sx --inodes "+dir.Path+`; find /usr/lib -type f -printf '%b %p\n' | sort -n | tail -1 | cut -d' ' -f2`))

	deleted := lab.Data[answer](t, h.Call(t, way, "disk_usage", "--path", "/mnt/small")).Deleted.Files
	if len(deleted) != 1 || deleted[0].Path != "/mnt/small/gone" || deleted[0].Unit != "holder.service" || deleted[0].Used < 3000000 {
		t.Errorf("deleted files: %+v", deleted)
	}
}

type factsSocket struct {
	Protocol, State, Local, Remote, Process, Unit, Network, Container, Package string
	PID                                                                        int
}

func factsSS(t *testing.T, h *lab.Host, way lab.Way) {
	got := factsRows(t, h.Call(t, way, "socket_list"), func(s factsSocket) string {
		return fmt.Sprintf("%s %s %s %d", s.Protocol, s.Local, s.Process, s.PID)
	})
	// ss names the lowest pid last.
	factsSame(t, got, h.Run(t, `ss -Htulnp | sed -E 's/^(\S+) +\S+ +\S+ +\S+ +(\S+) .*"(.*)",pid=([0-9]+),fd=[0-9]+\)\) *$/\1 \2 \3 \4/'`))
	onPort := h.Call(t, way, "socket_list", "--port", "80")
	got = factsRows(t, onPort, func(s factsSocket) string { return s.Local + " " + cmp.Or(s.Remote, "*") })
	factsSame(t, got, h.Run(t, `ss -Htan '( sport = :80 or dport = :80 )' | awk '{print $4, $1 == "LISTEN" ? "*" : $5}'`))
	factsSame(t, []string{lab.Rows[factsSocket](t, onPort)[0].Package}, h.Run(t, "dpkg -S /usr/sbin/nginx | cut -d: -f1"))
	got = factsRows(t, h.Call(t, way, "socket_list", "--protocol", "unix", "--limit", "200"), func(s factsSocket) string {
		if !strings.HasPrefix(s.Local, "/run/systemd/") {
			return ""
		}
		return s.Local
	})
	factsSame(t, got, h.Run(t, `ss -Hxa | awk '($1 == "u_dgr" || $2 == "LISTEN") && $5 ~ "^/run/systemd/" {print $5}'`))
}

func factsSystemctl(t *testing.T, h *lab.Host, way lab.Way) {
	type unit struct{ Unit, Load, Active, Sub string }
	got := factsRows(t, h.Call(t, way, "service_list"), func(u unit) string {
		if strings.HasPrefix(u.Unit, "user") || strings.HasPrefix(u.Unit, "sysstat-") {
			return "" // they come and go with logins and the hour
		}
		return strings.Join([]string{u.Unit, u.Load, u.Active, u.Sub}, " ")
	})
	if len(got) == 0 || !strings.HasPrefix(got[0], "broken.service") {
		t.Errorf("the failed unit is not first: %v", got)
	}
	factsSame(t, got, h.Run(t, `systemctl list-units -t service,timer --plain --no-legend | awk '$2 == "loaded" && !/^(user|sysstat-)/ {print $1, $2, $3, $4}'`))

	type unitStatus struct {
		Result     string
		MainPID    int `json:"main_pid"`
		ExitStatus int `json:"exit_status"`
		Usage      struct {
			Memory, Tasks struct{ Used, Limit int }
			Files         struct{ Used, Limit int } `json:"open_files"`
		}
		Log []struct{ Message string }
	}
	s := lab.Data[unitStatus](t, h.Call(t, way, "service_status", "--unit", "holder"))
	factsSame(t, strings.Fields(fmt.Sprintf("MainPID=%d MemoryMax=%d TasksCurrent=%d TasksMax=%d LimitNOFILESoft=%d",
		s.MainPID, s.Usage.Memory.Limit, s.Usage.Tasks.Used, s.Usage.Tasks.Limit, s.Usage.Files.Limit)),
		h.Run(t, "systemctl show -p MainPID,MemoryMax,TasksCurrent,TasksMax,LimitNOFILESoft holder"))
	if s = lab.Data[unitStatus](t, h.Call(t, way, "service_status", "--unit", "broken")); s.Result != "exit-code" || s.ExitStatus != 3 || len(s.Log) == 0 {
		t.Errorf("the broken unit: %+v", s)
	}
	if r := h.Call(t, way, "service_status", "--unit", "ngnix"); r.Status != status.NotFound || !strings.Contains(r.Error, "nginx.service") {
		t.Errorf("a mistyped unit: %s", r)
	}
}

func factsUnprivileged(t *testing.T, h *lab.Host, way lab.Way) {
	for call, gap := range map[string]string{
		"system_info": "", "process_list --sort memory": "", "service_list": "", "disk_usage": "",
		"process_list --sort io":        "I/O of other users' processes",
		"process_list --sort fds":       "descriptors of other users' processes",
		"process_info --pid 1":          "its open files",
		"file_list --path /root":        "the entries of /root",
		"socket_list":                   "other users' sockets",
		"service_status --unit broken":  "systemd-journal",
		"disk_usage --section deleted":  "deleted files",
		"disk_usage --path /var/spool/": "/var/spool/cron/crontabs",
	} {
		words := strings.Fields(call)
		r := h.Call(t, way, words[0], words[1:]...)
		if want := map[bool]status.Code{true: status.OK, false: status.Partial}[gap == ""]; r.Status != want || !strings.Contains(fmt.Sprint(r.Gaps), gap) {
			t.Errorf("%s: want %s with the gap %q, got %s", call, want, gap, r)
		}
	}
}
