package lab

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// MaxFleet is how many addresses a host's network has to spare.
const MaxFleet = 252

// Fleet is many light hosts, node1 to nodeN, inside one lab host, and they end with it. Each is a real sshd,
// without PAM, with its own network, host name, processes and mounts. They share its files and its systemd.
type Fleet struct {
	*Host
	Size int
	// SSHConfig reaches nodeN, as Diag; hopN, which is nodeN behind the lab host's own sshd; and muteN and
	// hopmuteN, the ports of Mute.
	SSHConfig string
}

const (
	firstMutePort = 20000
	mostMute      = 100
)

// startNodes reads the settings in /run/fleet/sshd_config. The host's own address moves to the bridge.
const startNodes = `
cd /run/fleet
ip link add fleet type bridge
ip link set fleet address "$(cat /sys/class/net/eth0/address)" up
ip address flush dev eth0
ip link set eth0 master fleet
ip address add "$NET.2/24" dev fleet
for n in $(seq "$SIZE"); do
	unshare --net --uts --mount sh -ec '
		hostname "node$1"
		ip link add eth0 type veth peer name "node$1" netns 1
		ip -batch - <<-IP
			address add $2/24 dev eth0
			link set eth0 up
			link set lo up
		IP
		setsid unshare --pid --fork --mount-proc /usr/sbin/sshd -D -f /run/fleet/sshd_config -o "PidFile=/run/fleet/$1.ready" \
			</dev/null >>log 2>&1 &
		echo $! >"$1.pid"' sh "$n" "$NET.$((n + 2))"
	ip link set "node$n" master fleet up
done
for n in $(seq "$SIZE"); do
	timeout 60 sh -c "until [ -s $n.ready ]; do sleep 0.1; done" || { cat log >&2; exit 1; }
done`

// StartFleet starts so many nodes in a host. A node in forced runs that command for every login.
func StartFleet(h *Host, size int, forced map[int]string) (*Fleet, error) {
	if size < 1 || size > MaxFleet {
		return nil, fmt.Errorf("a fleet has 1 to %d hosts", MaxFleet)
	}
	f := &Fleet{Host: h, Size: size, SSHConfig: h.Scratch + "/fleet_config"}
	sshd := bytes.NewBufferString("HostKey /etc/ssh/ssh_host_ed25519_key\nAuthorizedKeysFile /etc/ssh/authorized_keys\nPasswordAuthentication no\n")
	for n, command := range forced {
		fmt.Fprintf(sshd, "Match LocalAddress %s\nForceCommand %s\n", f.address(n), command)
	}
	if err := errors.Join(h.Put("/run/fleet/sshd_config", sshd, 0o644), f.writeSSHConfig()); err != nil {
		return nil, err
	}
	_, err := h.Try(Root, fmt.Sprintf("NET=%s SIZE=%d\n%s", strings.TrimSuffix(h.Addr, ".2"), size, startNodes))
	return f, err
}

// UpFleet is StartFleet in a fresh host, for a test.
func UpFleet(t testing.TB, size int, forced map[int]string) *Fleet {
	t.Helper()
	f, err := StartFleet(Up(t, BaseImage), size, forced)
	check(t, err)
	return f
}

func (f *Fleet) address(n int) string { return fmt.Sprint(strings.TrimSuffix(f.Addr, "2"), n+2) }

func (f *Fleet) writeSSHConfig() error {
	var b bytes.Buffer
	for n := 1; n <= f.Size; n++ {
		fmt.Fprintf(&b, "Host node%d hop%[1]d\n  HostName %s\n", n, f.address(n))
	}
	for n := 1; n <= mostMute; n++ {
		fmt.Fprintf(&b, "Host mute%d hopmute%[1]d\n  Port %d\n", n, firstMutePort+n)
	}
	// Every other name is the lab host, and all have its key.
	fmt.Fprintf(&b, "Host hop*\n  ProxyJump jump\nHost *\n  HostName %s\n  HostKeyAlias %[1]s\n  User diag\n  IdentityFile %s\n"+
		"  IdentitiesOnly yes\n  IdentityAgent none\n  UserKnownHostsFile %s\n  StrictHostKeyChecking yes\n  BatchMode yes\n", f.Addr, f.Key, f.KnownHosts)
	return os.WriteFile(f.SSHConfig, b.Bytes(), 0o600)
}

// Mute opens the ports of mute1 to mute100, which accept a connection and never speak, until
// the unit "mute" is stopped.
func (f *Fleet) Mute(t testing.TB) {
	t.Helper()
	f.Run(t, fmt.Sprintf(`systemd-run --quiet --unit mute --property Type=forking python3 -c '
import os, signal, socket
ports = [socket.create_server(("", %d + n)) for n in range(1, %d + 1)]
os.fork() or signal.pause()'`, firstMutePort, mostMute))
}

// On runs a script as root in one node. What it mounts, only that node sees.
func (f *Fleet) On(t testing.TB, n int, script string) {
	t.Helper()
	_, err := output(f.Command(Root, "sh", "-ec", `nsenter -t "$(cat "/run/fleet/$1.pid")" --net --uts --mount sh -ec "$2"`, "sh", fmt.Sprint(n), script))
	check(t, err)
}

// Names are prefix1 to prefixN.
func Names(prefix string, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint(prefix, i+1)
	}
	return names
}

// Inventory sets Auscult's configuration: the settings, and these hosts in the group "all".
func (f *Fleet) Inventory(settings string, hosts ...string) error {
	for _, name := range hosts {
		settings += fmt.Sprintf("\nhosts.%s.groups = ['all']", name)
	}
	return f.configureOutside(settings)
}

// Auscult prepares a subcommand on this machine that can reach the fleet.
func (f *Fleet) Auscult(args ...string) *exec.Cmd {
	return f.Outside(append(args, "--ssh-config", f.SSHConfig)...)
}

// Children lists the processes that descend from one.
func Children(pid int) []int {
	var all []int
	tasks, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid)) // one that has just ended has none
	for _, task := range tasks {
		list, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/children", pid, task.Name()))
		for word := range strings.FieldsSeq(string(list)) {
			var child int
			if _, err := fmt.Sscan(word, &child); err == nil {
				all = append(append(all, child), Children(child)...)
			}
		}
	}
	return all
}
