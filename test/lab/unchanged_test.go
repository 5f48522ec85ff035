//go:build lab

package lab_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tools"
	"github.com/auscult/auscult/test/lab"
)

// everyCall is each tool with the least arguments, and again with each choice of its sections and states.
func everyCall(t *testing.T) (calls []lookingCall) {
	required := leastArgs(t)
	for _, each := range enginetest.Default(tools.All()) {
		least := required[each.Name]
		calls = append(calls, lookingCall{each.Name, least})
		if each.Name == "package_list" {
			least = lab.Args{"match": "nginx"}
		}
		with := func(name string, value string) {
			args := maps.Clone(least)
			args[name] = value
			calls = append(calls, lookingCall{each.Name, args})
		}
		for _, a := range each.Args {
			switch {
			case a.Name == "section" || a.Name == "state":
				for _, choice := range a.Enum {
					with(a.Name, choice)
				}
			case a.Name == "container" && !a.Required:
				with(a.Name, "web")
			case a.Name == "path" && !a.Required:
				with(a.Name, "/var/log/nginx")
			}
		}
	}
	return calls
}

type lookingCall struct {
	tool string
	args lab.Args
}

func (c lookingCall) run(t *testing.T, session *lab.Session) lab.Reply {
	t.Helper()
	reply, err := session.Try(t.Context(), c.tool, c.args)
	if err != nil {
		t.Fatalf("%v: %v", c, err)
	}
	return reply
}

// hostState prints one line for each thing that looking must leave alone. Logging in writes to the logs and to
// logind's records, systemd makes units for the session, and Auscult keeps its audit log when it runs on the host.
const hostState = `find / /run /tmp /dev/shm -xdev \( -path /var/log/journal -o -path /run/log -o -path /run/systemd/sessions -o -path /run/systemd/users \
		-o -path /run/systemd/transient -o -path /run/systemd/units -o -path /run/systemd/journal -o -path /run/systemd/seats -o -name auscult \) -prune \
		-o -type d -printf 'directory %p %m %U\n' -o -printf 'file %p %m %U %s %T@\n' |
		grep -vE '^file /(var/log/(syslog|auth.log|user.log|wtmp|lastlog)|run/(utmp|motd.dynamic)) '
	systemctl list-units --all --plain --no-legend --state active,failed,activating | awk '$1 !~ /\.device$/ { print "unit", $1, $3, $4 }'
	systemctl show -p Id -p InvocationID '*.service' | paste -s -d '  \n' | grep 'InvocationID=[0-9a-f]' | sed 's/^/run /'
	if test -e /proc/modules; then awk '{ print "module", $1 }' /proc/modules; fi
	awk '{ print "mount", $5, $6 }' /proc/self/mountinfo
	ps -e -o ppid=,pid=,comm= | awk -v us=$$ '$1 != us && $2 != us && $1 != 2 && ($1 != 0 || $2 == 1) { print "process", $2, $3 }'
	cat /proc/net/ip_tables_names /proc/net/ip6_tables_names 2>/dev/null | sed 's/^/table /'; nft --stateless list ruleset 2>/dev/null | sed 's/^/nft /'`

func stateChanges(t *testing.T, h *lab.Host, before string) (changes []string) {
	t.Helper()
	count := map[string]int{}
	for line := range strings.SplitSeq(before, "\n") {
		count[line]--
	}
	for line := range strings.SplitSeq(h.Run(t, hostState), "\n") {
		count[line]++
	}
	for _, line := range slices.Sorted(maps.Keys(count)) {
		if count[line] != 0 {
			changes = append(changes, fmt.Sprintf("%+d %s", count[line], line))
		}
	}
	return changes
}

// wantUnchanged runs every call in each way, and returns the state, which must hold lines that start in the ways given.
func wantUnchanged(t *testing.T, h *lab.Host, ways []lab.Way, holds ...string) (state string) {
	t.Helper()
	h.Run(t, `/usr/lib/sysstat/sa1 1 2; systemctl stop cron '*.timer'
		for user in root diag; do loginctl enable-linger $user; systemctl start user@$(id -u $user); done`)
	for _, way := range ways { // the first login, and the first audit record, make their own directories
		h.Call(t, way, "file_read", "--path", "/etc/hostname")
	}
	h.Await(t, `! systemctl list-units --plain --no-legend 'session-*' | grep .`)
	state = h.Run(t, hostState)
	for _, kind := range append(holds, "file /etc/passwd", "mount /proc", "process 1 systemd", "run ") {
		if !strings.Contains(state, "\n"+kind) {
			t.Fatalf("the state holds no %q", kind)
		}
	}
	lab.Each(t, ways, func(t *testing.T, way lab.Way) {
		session := h.MCP(t, way)
		for _, c := range everyCall(t) {
			if reply := c.run(t, session); strings.Contains(reply.Text, "a fault in Auscult") {
				t.Errorf("%v: %s", c, reply.Text)
			}
		}
	})
	lab.Eventually(t, func() error {
		if changes := stateChanges(t, h, state); len(changes) > 0 {
			return fmt.Errorf("looking changed the host:\n%s", strings.Join(changes, "\n"))
		}
		return nil
	})
	return state
}

func TestLookingChangesNothing(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.FullImage)
	// Docker is killed, as by a stop that timed out, so that its pid file stays. Podman has never run.
	h.Run(t, `systemctl start docker; pid=$(cat /run/docker.pid); systemctl stop docker containerd; echo $pid >/run/docker.pid
		systemctl start docker.socket podman.socket`)
	before := wantUnchanged(t, h, lab.Ways, "unit docker.socket active listening", "unit podman.socket active")

	if r := h.Call(t, lab.SSHRoot, "container_list"); r.Status != status.Unavailable || !strings.Contains(r.Error, "docker: the daemon is stopped") {
		t.Errorf("got %s", r)
	}

	// The classic commands, and a mount, show that the comparison can fail.
	h.Run(t, "docker ps; podman ps; mount -t tmpfs tmpfs /mnt")
	changes := strings.Join(stateChanges(t, h, before), "\n")
	for _, want := range []string{"+1 unit docker.service", "dockerd", "+1 file /run/libpod/alive", "+1 mount /mnt"} {
		if !strings.Contains(changes, want) {
			t.Errorf("the comparison misses %q:\n%s", want, changes)
		}
	}
}

// TestEveryToolOnBusyBox logs in to a root that holds BusyBox and Dropbear and nothing else: no systemd, no GNU program.
func TestEveryToolOnBusyBox(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.FullImage)
	h.Run(t, `systemctl stop ssh; root=/srv/box; mkdir $root; cd $root
		mkdir -p bin dev proc sys run tmp etc/dropbear var/log/nginx root/.ssh home/diag/.ssh
		cp /bin/busybox bin; for applet in $(busybox --list); do test -e bin/$applet || ln -s busybox bin/$applet; done
		cp --parents -L /usr/sbin/dropbear $(ldd /usr/sbin/dropbear | grep -o '/[^ ]*') .
		printf 'root:x:0:0::/root:/bin/sh\ndiag:x:1000:1000::/home/diag:/bin/sh\n' >etc/passwd; printf 'root:x:0:\ndiag:x:1000:\n' >etc/group
		for home in root home/diag; do cp /etc/ssh/authorized_keys $home/.ssh; done; chown -R 1000 home/diag
		dropbearconvert openssh dropbear /etc/ssh/ssh_host_ed25519_key etc/dropbear/key
		echo started >var/log/syslog; echo "$(date '+%Y/%m/%d %T') [error] 1#1: no upstream" >var/log/nginx/error.log
		mount --bind $root $root; for tree in dev proc sys; do mount --rbind /$tree $root/$tree; done
		systemd-run --unit dropbear-box chroot $root /usr/sbin/dropbear -F -E -s -r /etc/dropbear/key`)
	h.Await(t, "ss -ltnp | grep dropbear")
	// The rest need what such a host lacks.
	mustAnswer := []string{"diagnose", "system_info", "process_list", "process_info", "socket_list", "disk_usage", "network_info", "file_list", "file_read", "timeline"}
	lab.Each(t, []lab.Way{lab.SSHRoot, lab.SSHDiag}, func(t *testing.T, way lab.Way) {
		session, seen := h.MCP(t, way), map[string]bool{}
		for _, c := range everyCall(t) {
			reply := c.run(t, session)
			explained := slices.ContainsFunc([]status.Code{status.Unavailable, status.Denied, status.NotFound}, func(code status.Code) bool {
				return strings.Contains(reply.Text, string(code)+": ")
			})
			needed := !seen[c.tool] && slices.Contains(mustAnswer, c.tool)
			// BusyBox meets a flag that it lacks with its banner or a complaint.
			misused := slices.ContainsFunc([]string{"BusyBox v", "unrecognized", "invalid option", "garbled", "a fault in Auscult"}, func(sign string) bool {
				return strings.Contains(reply.Text, sign)
			})
			if seen[c.tool] = true; misused || reply.IsError && (needed || !explained) {
				t.Errorf("%v:\n%s", c, reply.Text)
			}
		}
		if text := session.Call(t, "process_list", lab.Args{"match": "dropbear"}); !strings.Contains(text, "/usr/sbin/dropbear") {
			t.Errorf("got %s", text)
		}
		if text := session.Call(t, "log_search", lab.Args{"path": "/var/log/nginx", "match": "upstream"}); !strings.Contains(text, "no upstream") {
			t.Errorf("got %s", text)
		}
	})
}

// Only a host with a kernel of its own has modules and automounts.
func TestLookingLoadsAndMountsNothing(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.VMImage)
	h.Run(t, "mkdir /srv/lazy; systemd-mount --automount=yes -t tmpfs tmpfs /srv/lazy")
	const state = `cut -d' ' -f1 /proc/modules | sort; grep -c /srv/lazy /proc/self/mountinfo`
	before := h.Run(t, state)
	session := h.MCP(t, lab.SSHRoot)
	for _, c := range append(everyCall(t), lookingCall{"file_list", lab.Args{"path": "/srv/lazy"}}, lookingCall{"disk_usage", lab.Args{"path": "/srv"}}) {
		c.run(t, session)
	}
	if after := h.Run(t, state); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
	if h.Run(t, "ls /srv/lazy >/dev/null; "+state) == before {
		t.Error("ls mounted nothing, so the comparison cannot fail")
	}
}
