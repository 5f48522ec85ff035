//go:build lab

package lab_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/auscult/auscult/internal/command"
	"github.com/auscult/auscult/test/lab"
)

const commandToolset = "tools.toolsets = ['command']\n"

var commandWays = []lab.Way{lab.LocalRoot, lab.SSHRoot, lab.GateRoot}

// typed runs lines side by side, since some take samples.
func typed(t *testing.T, session *lab.Session, lines ...string) map[string]lab.Reply {
	t.Helper()
	replies := map[string]lab.Reply{}
	var mu sync.Mutex
	var all sync.WaitGroup
	turns := make(chan struct{}, 6)
	for _, line := range lines {
		all.Go(func() {
			turns <- struct{}{}
			reply, err := session.Try(t.Context(), "run_command", lab.Args{"command": line, "limit": 500})
			if <-turns; err != nil {
				t.Errorf("%s: %v", line, err)
			}
			mu.Lock()
			defer mu.Unlock()
			replies[line] = reply
		})
	}
	if all.Wait(); t.Failed() {
		t.FailNow()
	}
	return replies
}

// wantPrinted holds that each line's answer has its text, and that none has any of the forbidden ones.
func wantPrinted(t *testing.T, session *lab.Session, wants map[string]string, forbidden ...string) {
	t.Helper()
	for line, reply := range typed(t, session, slices.Collect(maps.Keys(wants))...) {
		leaks := slices.ContainsFunc(forbidden, func(text string) bool { return strings.Contains(reply.Text, text) })
		if leaks || !strings.Contains(reply.Text, wants[line]) {
			t.Errorf("%s: want %q and none of %q in:\n%.700s", line, wants[line], forbidden, reply.Text)
		}
	}
}

// otherLines use the rest of the table.
const otherLines = `apt list --installed nginx*; apt-cache depends nginx; dpkg -S /etc/nginx/nginx.conf; getconf PAGESIZE; getfacl /etc/passwd; ipcs -l
nstat -az TcpRetransSegs; pstree -p; realpath /var/run; systemd-analyze blame; zcat /var/log/old.gz; ip addr show dev lo; ip rule; ip route show table all
ss -tn state established '( dport = :22 )'; ss -ltn sport = :22; ss -tn dst 127.0.0.1; ss -tn src [::1]:22; pgrep -u root,diag sshd; id 0; ss -tin; ps -C sshd -o pid=; ps axo pid,cmd,rss k -rss; ps -eLf; iostat -p ALL
lsof +D /var/log; findmnt -T /var/log; stat -c %a /etc/passwd; date -d yesterday -I; systemctl show -p MainPID ssh; journalctl --list-boots; journalctl -b -0 -t sshd
systemctl status 'ngin*'; systemctl list-unit-files 'ss*'; journalctl -u 'ss*' -n 3; lsof -c sshd; pidstat -C sshd; ps -eo exe,pid,unit:60; stat -c '%n: %s' /etc`

func TestEverydayCommandsAreServedAndChangeNothing(t *testing.T) {
	t.Parallel()
	list, err := os.ReadFile("testdata/everyday-commands.txt")
	if err != nil {
		t.Fatal(err)
	}
	everyday := slices.DeleteFunc(strings.Split(string(list), "\n"), func(line string) bool { return line == "" || line[0] == '#' })
	others := strings.Split(strings.ReplaceAll(otherLines, "\n", "; "), "; ")
	for _, program := range (command.Table{}).Programs() {
		used := slices.ContainsFunc(slices.Concat(everyday, others), func(line string) bool { return strings.HasPrefix(line+" ", program+" ") })
		if !used && program != "lsmod" { // which needs a kernel of its own
			t.Errorf("no line runs %s", program)
		}
	}
	h := lab.Up(t, lab.BaseImage)
	h.Configure(t, commandToolset)
	h.Run(t, `systemctl stop cron '*.timer'; echo old | gzip >/var/log/old.gz; rm -f /var/cache/apt/pkgcache.bin`)
	// The login that proved the boot leaves a user manager for ten seconds.
	h.Await(t, `! systemctl list-units --plain --no-legend '*1000*' | grep . && ! pgrep -u diag`)
	lab.Each(t, commandWays, func(t *testing.T, way lab.Way) {
		session := h.MCP(t, way)
		typed(t, session, "uptime") // logging in makes its own files
		if way.SSH {
			h.Await(t, `! systemctl list-jobs --no-legend | grep .`)
		}
		before := h.Run(t, hostState)
		var unserved []string
		for line, reply := range typed(t, session, slices.Concat(everyday, others)...) {
			if reply.IsError || strings.Contains(reply.Text, "part of the output") {
				unserved = append(unserved, line)
			}
		}
		slices.Sort(unserved)
		// This host has no kernel log; the virtual machine's test runs dmesg.
		want := []string{"crontab -l", "dmesg -T", "dmesg -T | tail -50", "hostnamectl", "ps aux | grep sshd", "timedatectl"}
		if t.Logf("%d of %d everyday lines are served", len(everyday)-len(unserved), len(everyday)); len(everyday) != 100 || !slices.Equal(unserved, want) {
			t.Errorf("not served: %q", unserved)
		}
		wantPrinted(t, session, map[string]string{"ss -ln sport = :22": "0.0.0.0:22", "ss -ln src 0.0.0.0": "0.0.0.0:22", "ss -4ln": "0.0.0.0:22"}, "u_str")
		// Busy calls open more logins, each with its units and processes.
		changes := slices.DeleteFunc(stateChanges(t, h, before), func(change string) bool {
			return way.SSH && (strings.Contains(change, " process ") || strings.Contains(change, "session-") || strings.Contains(change, "user"))
		})
		if len(changes) > 0 {
			t.Errorf("looking changed the host:\n%s", strings.Join(changes, "\n"))
		}
	})
}

func TestCommandsPrintWhatTheProgramsDo(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	h.Configure(t, commandToolset)
	h.Run(t, `cd /etc/systemd/system; ln -s /dev/null off.service
		for unit in 't@' 'a\x2db' stale; do
			printf '[Service]\nExecStart=/bin/sleep 1d\n' >"$unit.service"; mkdir "$unit.service.d"; echo '# more' >"$unit.service.d/a b.conf"
		done
		systemctl daemon-reload; systemctl start stale; echo '# new' >stale.service.d/new.conf
		for n in 1 2 3; do logger -t probe "Line $n"; done`)
	h.Await(t, "journalctl -t probe | grep 'Line 3'")
	lines := []string{
		"systemctl cat cron sshd", "systemctl cat t@.service", "systemctl cat t@x", `systemctl cat 'a\x2db'`, "systemctl cat off",
		"journalctl --no-hostname -t probe -o short-precise", "journalctl -t probe -o cat -g line -n 2", "journalctl -t probe -o cat -g line",
		"dpkg -S /bin/ls", "dpkg -S bin/dash", "dpkg -S '/bin/ba*'", "head -2 /etc/passwd /etc/group", "tail -n 2 /etc/passwd /etc/group", "cat -n /etc/shells /etc/group",
	}
	for _, line := range lines {
		r := h.Call(t, lab.LocalRoot, "run_command", "--command", line)
		var out struct{ Rows []struct{ Text string } }
		if err := json.Unmarshal(r.Data, &out); err != nil {
			t.Fatal(line, r, err)
		}
		var got strings.Builder
		for _, row := range out.Rows {
			got.WriteString(row.Text + "\n")
		}
		if want := h.Run(t, line); strings.TrimSpace(got.String()) != want {
			t.Errorf("%s: got\n%s\nwant\n%s", line, &got, want)
		}
	}
	lab.Each(t, lab.RootWays, func(t *testing.T, way lab.Way) {
		wantPrinted(t, h.MCP(t, way), map[string]string{
			"systemctl status sshd": " sshd[", "systemctl status 1": "whole names only",
			"systemctl cat cron absent": "no file defines it", "systemctl cat 'absent*'": "not_found", "systemctl cat stale": "daemon-reload",
			"journalctl -t probe -g absent": "exit status 1", "journalctl -k _TRANSPORT=syslog": "only one of the two",
		})
	})
}

func TestCommandsKeepSecretsAndDeniedNames(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	h.Configure(t, commandToolset+"paths.deny = ['/srv/app/payroll', '/srv/app/löhne 2', '*.sql', '/etc/systemd/system/leaky.service.d']")
	h.Write(t, "/etc/systemd/system/leaky.service", `[Service]
Environment=PLAIN=ZQenv
SetCredential=db:ZQcredential
ExecStartPre=/bin/sh -c 'openssl genpkey -algorithm ed25519; echo token=ZQlogged'
ExecStart=/bin/sh -c '. /srv/hold; sleep 1d; :' `+strings.Repeat("padding ", 70)+`--password "ZQone ZQtwo" postgres://u:ZQurl@db
`, 0o644)
	h.Run(t, `mkdir -p /srv/app/payroll '/srv/app/löhne 2' /etc/systemd/system/leaky.service.d; cd /srv/app
		echo '# ZQdropin' >/etc/systemd/system/leaky.service.d/a.conf
		touch open payroll/q1 'löhne 2/q1' dump.sql password=ZQname "$(printf 'two\nlines')" 'a "b" -> c'; chmod 700 payroll
		ln -s payroll/q1 link; ln -s /srv/app /srv/alias; ln -s payroll /srv/app/door; ln -s gone.sql dangling
		echo 'exec 3</srv/app/payroll/q1 4<"/srv/app/löhne 2/q1" 5</srv/app/open' >/srv/hold; systemctl start leaky`)
	h.Await(t, `journalctl -u leaky | grep ZQlogged; pgrep -x sleep`)
	pid := h.Run(t, "systemctl show --value -p MainPID leaky")
	lab.Each(t, commandWays, func(t *testing.T, way lab.Way) {
		session := h.MCP(t, way)
		wantPrinted(t, session, map[string]string{
			"ps aux": "--password [redacted]", "ps -ef": "--password [redacted]", "ps -eo cmd,pid": "--password [redacted]",
			"pgrep -a sh": "--password [redacted]", "ps -u e": "is not in /etc/passwd", "ps -C e": "exit status 1", "ps -ef x": "PID", "top -bn1": " sleep",
			"systemctl status 'leak*'": "whole names only", "systemctl status leaky": "token=[redacted]", "systemctl show leaky": "Environment=[redacted]", "systemctl cat leaky": "PLAIN=[redacted]",
			"journalctl -u leaky -o cat": "token=[redacted]", "journalctl -u leaky -g token=Z": "no output", "journalctl -u leaky -g token=": "token=",
			"ls /srv/app": "password=[redacted]", "find /srv/app -name 'password=Z*'": "no output", "ls /srv/app/password=*me": "nothing that may be shown",
		}, "ZQ", "MC4CAQAw") // as every such key starts
		wantPrinted(t, session, map[string]string{
			"systemctl cat leaky": "a file of the unit", "systemctl status leaky": "`-[hidden]",
			"ls -l /srv/app": "link -> [hidden]", "ls -l /srv/alias/": "link -> [hidden]", "ls /srv/alias /etc/ssh": `two\nlines`, "ls -d /srv/alias/*": `a "b" -> c`,
			"find /srv": "/srv/app/open", "find /srv/alias/ -ls": "link -> [hidden]", "find /srv -name q1": "no output",
			"du -a /srv": "/srv/app/open", "du -a /srv/alias/": "/srv/alias/open", "du -s /srv/app/*": "/srv/app/open",
			"lsof -p " + pid: "/srv/app/open", "ls -l /proc/" + pid + "/fd": "3 -> [hidden]", "lsof +D /srv/app": "/srv/app/open",
			"ls /srv/app/door": "denied", "stat /srv/app/link": "denied", "readlink /srv/app/dangling": "not_found", "ls /srv/app/door/none": "denied",
			"df /dev/null": "name a directory", "ip link show dev dummy": `no interface "dummy"`, "ls -l /srv/alias": "/srv/alias -> /srv/app",
		}, "payroll", "hne", "q1", ".sql", "a.conf")
	})
	lab.Each(t, lab.DiagWays, func(t *testing.T, way lab.Way) {
		wantPrinted(t, h.MCP(t, way), map[string]string{
			"du /srv/app": "needs root", "find /srv/app": "needs root", "ss -ltp": "needs root", "lsof -i": "needs root", "journalctl": "systemd-journal",
		}, "payroll")
	})
}

// The host's du is wrapped, so that the swap falls just after the path was judged.
func TestCommandsNoticeASwappedPath(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	h.Configure(t, commandToolset+"paths.deny = ['/srv/payroll']")
	h.Write(t, "/usr/local/bin/du", `#!/bin/sh
cd /srv/open; mv dir aside; ln -s /srv/payroll dir; /usr/bin/du "$@"; rm dir; mv aside dir
`, 0o755)
	h.Write(t, "/usr/local/bin/ls", "#!/bin/sh\ncase $* in */busy*) mktemp /srv/open/busy/XXXX >/dev/null; esac; exec /usr/bin/ls \"$@\"\n", 0o755)
	h.Run(t, `mkdir -p /srv/payroll /srv/open/dir /srv/open/busy; cd /srv/open; touch ../payroll/q1 dir/plain busy/plain
		ln -s dir link; ln -s link twice; ln -s gone dangling; chown -R ops: .`)
	lab.Each(t, commandWays, func(t *testing.T, way lab.Way) {
		session := h.MCP(t, way)
		for _, line := range []string{"du -a /srv/open/dir/", "du -a /srv/open/twice/", "du -a /srv/open/di*/"} {
			wantPrinted(t, session, map[string]string{line: "a path changed"}, "q1")
		}
		wantPrinted(t, session, map[string]string{
			"ls /srv/open/busy": "plain", "ls /srv/open/twice/": "plain", "ls -ld /srv/open/d*": "dangling -> gone",
		})
	})
}

func TestCommandsKeepOffAHungMount(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	h.Configure(t, commandToolset)
	h.Run(t, `mkdir /mnt/archive; systemd-run sh -c 'exec 3<>/dev/fuse
		mount -i -t fuse -o fd=3,rootmode=40000,user_id=0,group_id=0,allow_other archive /mnt/archive; exec sleep 1d'`)
	h.Await(t, "grep /mnt/archive /proc/self/mountinfo")
	const hung = "/mnt/archive: the mount does not answer"
	lab.Each(t, lab.RootWays, func(t *testing.T, way lab.Way) {
		wantPrinted(t, h.MCP(t, way), map[string]string{
			"df -h": hung, "du -x /": hung, "find /mnt": hung, "ls -l /mnt": hung, "stat /mnt/*": hung, "lsof -i": hung, "stat /mnt/archive": hung,
			"df /var": "overlay", "ls /etc/ssh": "sshd_config", "findmnt -t fuse": "/mnt/archive", "mount -t fuse": "/mnt/archive",
		})
	})
	if stuck, _ := h.Try(lab.Root, "pgrep -a '^(df|du|find|ls|lsof)$'"); stuck != "" {
		t.Errorf("left behind: %s", stuck)
	}
}

// Only a host with a kernel of its own has modules, automounts and a kernel log.
func TestCommandsLoadAndMountNothing(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.VMImage)
	h.Configure(t, commandToolset+"limits.timeout = '2m'")
	h.Run(t, "mkdir /srv/lazy; touch /srv/file; systemd-mount --automount=yes -t tmpfs tmpfs /srv/lazy; echo 'test: password=ZQkernel' >/dev/kmsg")
	const state = `cut -d' ' -f1 /proc/modules | sort; grep -c /srv/lazy /proc/self/mountinfo`
	before := h.Run(t, state)
	wantPrinted(t, h.MCP(t, lab.SSHRoot), map[string]string{
		"ss -anp": ":22", "ss -s": "TCP", "ss -ti": "tcp_diag is not loaded", "ip link show dummy": "no interface", "ip a": "127.0.0.1", "lsmod": "Module",
		"find /srv": "automount", "du /srv": "automount", "du -s /srv/*": "automount", "ls /srv/lazy": "automount", "ls -l /srv": "lazy",
		"df": "Mounted on", "lsof -i": ":22", "findmnt": "/srv/lazy", "lsblk -f": "nvme", "dmesg -T": "password=[redacted]",
	}, "ZQ")
	if after := h.Run(t, state); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
	for _, classic := range []string{"ss -t", "find /srv"} {
		after := h.Run(t, fmt.Sprintf("%s >/dev/null; %s", classic, state))
		if after == before {
			t.Errorf("%s changed nothing, so the comparison cannot fail", classic)
		}
		before = after
	}
}
