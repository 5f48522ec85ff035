//go:build lab

package lab_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/test/lab"
)

func fleetInventory(t *testing.T, f *lab.Fleet, settings string, hosts ...string) {
	t.Helper()
	if err := f.Inventory(settings, hosts...); err != nil {
		t.Fatal(err)
	}
}

func fleetReads(t *testing.T, text string, phrases ...string) {
	t.Helper()
	t.Log("\n" + text)
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), phrase) {
			t.Errorf("the answer lacks %q", phrase)
		}
	}
}

// fleetSession starts an MCP server whose progress is heard.
func fleetSession(t *testing.T, f *lab.Fleet, hear func(*mcp.ProgressNotificationParams)) *lab.Session {
	t.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "lab", Version: "1"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { hear(r.Params) },
	})
	server := f.Auscult("mcp")
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return &lab.Session{ClientSession: session, Cmd: server}
}

// fleetCall asks all hosts for system_info, with progress.
func fleetCall(t *testing.T, s *lab.Session) *mcp.CallToolResult {
	t.Helper()
	params := &mcp.CallToolParams{Name: "system_info", Arguments: lab.Args{"host": "@all"}}
	params.SetProgressToken("p")
	result, err := s.CallTool(t.Context(), params)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// fleetAnswersAlone checks that all nodes and hops answered, and nothing else did.
func fleetAnswersAlone(t *testing.T, f *lab.Fleet, hosts ...string) {
	t.Helper()
	results := lab.Finish(t, f.Auscult("system-info", "--json", "--host", strings.Join(hosts, ","))).Results(t)
	for i, r := range results {
		if r.Host != hosts[i] || r.Status.Answered() == strings.Contains(r.Host, "mute") {
			t.Errorf("%s: %s %s", r.Host, r.Status, r.Error)
		}
	}
	if len(results) != len(hosts) {
		t.Errorf("%d results of %d", len(results), len(hosts))
	}
}

func fleetJumpDropsNone(t *testing.T, f *lab.Fleet, hosts ...string) {
	t.Helper()
	fleetAnswersAlone(t, f, hosts...)
	// Not by unit: journald files a line under the one that its process is in by then, which may be the session.
	log := f.Run(t, "journalctl --sync; journalctl --identifier sshd --output cat")
	if logins := strings.Count(log, "Accepted publickey"); logins < len(hosts) || strings.Contains(log, "MaxStartups") {
		t.Errorf("%d logins for %d hosts in the jump host's log:\n%s", logins, len(hosts), log)
	}
}

func TestFleet(t *testing.T) {
	const size = 12
	f, nodes := lab.UpFleet(t, size, nil), lab.Names("node", size)
	f.Mute(t)

	t.Run("one call finds the outlier", func(t *testing.T) {
		f.On(t, 3, `sed '/^Package: openssl$/,/^$/s/^Version:.*/Version: 1.1.1w-0/' /var/lib/dpkg/status >/run/status3
			mount --bind /run/status3 /var/lib/dpkg/status
			mount -t tmpfs -o size=8m tmpfs /srv; cat /dev/zero >/srv/big || true
			setsid socat TCP-LISTEN:4444 /dev/null >/dev/null 2>&1 &`)
		fleetInventory(t, f, "limits.timeout = '1m'", nodes...)
		var last atomic.Value
		s := fleetSession(t, f, func(p *mcp.ProgressNotificationParams) { last.Store(fmt.Sprint(p.Progress, p.Total, " ", p.Message)) })
		result := fleetCall(t, s)
		if meta, _ := json.Marshal(result.Meta["auscult/results"]); !strings.Contains(string(meta), `"hosts":12`) || len(meta) > 1000 {
			t.Errorf("_meta: %s", meta)
		}
		lab.Eventually(t, func() error {
			if heard := last.Load(); heard != "12 12 12 of 12 hosts" {
				return fmt.Errorf("progress: %q", heard)
			}
			return nil
		})
		all := lab.Args{"host": "@all"}
		fleetReads(t, s.Call(t, "system_info", all), "12 hosts: 12 answered", "same on all 12")
		fleetReads(t, s.Call(t, "package_list", all), "differs node3 openssl", "installed 1.1.1w-0 (", "on 11 hosts)")
		fleetReads(t, s.Call(t, "socket_list", all), "differs node3 has tcp listen 0.0.0.0:4444")
		fleetReads(t, s.Call(t, "diagnose", lab.Args{"host": "node2,node3"}), "/srv is full", "on node3")
	})

	t.Run("a terminal counts the hosts, then erases the count", func(t *testing.T) {
		fleetInventory(t, f, "", nodes[:3]...)
		terminal := shellCommand(t, `script --quiet --return --command "$1" /dev/null`, strings.Join(f.Auscult("system-info", "--host", "@all").Args, " "))
		terminal.Env = append(f.Environ(), "NO_COLOR=1")
		wantOutput(t, lab.Finish(t, terminal), 0, "\r\x1b[K1 of 3 hosts\r\x1b[K2 of 3 hosts\r\x1b[K3 hosts: 3 answered")
	})

	t.Run("a jump host drops nothing", func(t *testing.T) {
		fleetInventory(t, f, "")
		fleetJumpDropsNone(t, f, slices.Concat(lab.Names("hopmute", 8), lab.Names("hop", size))...)
	})

	t.Run("connections are bounded", func(t *testing.T) {
		fleetInventory(t, f, "limits = {connections = 4, hosts_at_once = 4}", nodes...)
		s := fleetSession(t, f, nil)
		fleetReads(t, s.Call(t, "system_info", lab.Args{"host": "@all"}), "12 answered")
		lab.Eventually(t, func() error {
			if open := len(lab.Children(s.Cmd.Process.Pid)); open == 0 || open > 4 {
				return fmt.Errorf("%d ssh processes, want 1 to 4", open)
			}
			return nil
		})
	})

	t.Run("silent hosts do not starve live ones", func(t *testing.T) {
		// The silent are first in line. Once twelve hosts have ended, they hang up: none may have timed out by then.
		fleetInventory(t, f, "", slices.Concat(lab.Names("mute", 50), nodes)...)
		s := fleetSession(t, f, func(p *mcp.ProgressNotificationParams) {
			if p.Progress == size {
				if _, err := f.Try(lab.Root, "systemctl stop mute"); err != nil {
					t.Error(err)
				}
			}
		})
		text := fleetCall(t, s).Content[0].(*mcp.TextContent).Text
		if fleetReads(t, text, "62 hosts: 12 answered, 50 did not"); strings.Contains(text, "timeout") {
			t.Error("the live hosts waited for the silent to time out")
		}
	})
}

// A gate bounds its answer before the client merges it, which must hide no difference.
func TestFleetOfGatesMergesAsPlainHostsDo(t *testing.T) {
	t.Parallel()
	const gate = "auscult gate --caller lab --policy /etc/gate.toml"
	f := lab.UpFleet(t, 3, map[int]string{1: gate, 2: gate, 3: gate})
	f.Write(t, "/etc/gate.toml", "", 0o644)
	f.On(t, 3, `sed '/^Package: zsh$/,/^$/s/^Version:.*/Version: 1.0-0/' /var/lib/dpkg/status >/run/status3
		mount --bind /run/status3 /var/lib/dpkg/status
		mount -t tmpfs -o size=8m tmpfs /srv; cat /dev/zero >/srv/big || true`)
	f.Run(t, `printf '%s\n' "$(date -Is) INFO pool at 9 of 10" "$(date -Is) ERROR pool exhausted" >/var/log/app.log`)
	fleetInventory(t, f, "limits.timeout = '1m'\ngroups.all.mode = 'gate'", lab.Names("node", 3)...)
	s, all, log := fleetSession(t, f, nil), lab.Args{"host": "@all"}, lab.Args{"host": "@all", "path": "/var/log/app.log"}
	fleetReads(t, s.Call(t, "package_list", all), "3 hosts: 3 answered", "differs node3 zsh", "installed 1.0-0 (")
	fleetReads(t, s.Call(t, "diagnose", all), "/srv is full", "on node3")
	fleetReads(t, s.Call(t, "log_summary", log), "pool exhausted", "on all 3")
	log["match"], log["context"] = "exhausted", 1
	fleetReads(t, s.Call(t, "log_search", log), "pool exhausted", "pool at 9 of 10", "on all 3", "searched")
}

func TestFleetBadHostsHarmOnlyThemselves(t *testing.T) {
	// Each kind of nonsense comes once in place of the greeting, and once after a true one.
	nonsense := []string{"head -c 100000 /dev/urandom", "cat /dev/zero", "yes", "sleep 600"}
	const gate = "auscult gate --caller lab --policy /etc/gate.toml"
	forced := map[int]string{2: gate}
	for i, command := range nonsense {
		forced[3+i] = command
		forced[7+i] = `sh -c "$SSH_ORIGINAL_COMMAND" | { sed -u '/auscult listens$/q'; cat >/dev/null & ` + command + "; }"
		forced[11+i] = gate + ` | { sed -u '/"wire"/q'; ` + command + "; }"
	}
	for n := 15; n <= 18; n++ { // floods must not add up
		forced[n] = forced[8]
	}
	f := lab.UpFleet(t, 18, forced)
	f.Write(t, "/etc/gate.toml", "", 0o644)
	for mode, hosts := range map[string][]int{"ssh": {1, 3, 4, 5, 6, 7, 8, 9, 10, 15, 16, 17, 18}, "gate": {2, 3, 4, 5, 6, 11, 12, 13, 14}} {
		t.Run(mode, func(t *testing.T) {
			var names []string
			for _, n := range hosts {
				names = append(names, fmt.Sprint("node", n))
			}
			fleetInventory(t, f, "limits.timeout = '10s'\ngroups.all.mode = '"+mode+"'", names...)
			cmd := f.Auscult("system-info", "--json", "--host", "@all")
			out := lab.Finish(t, cmd)
			for _, r := range out.Results(t) {
				t.Log(r.Host, r.Status, r.Error)
				if (r.Status == status.OK) != (r.Host == names[0]) {
					t.Errorf("%.500s", r)
				}
			}
			peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10
			if t.Log(peak, "MiB"); out.Exit != 1 || len(out.Stdout) > 16<<10 || peak > 800 {
				t.Errorf("exit status %d, %d bytes of output, %d MiB of memory", out.Exit, len(out.Stdout), peak)
			}
		})
	}
}

func TestFleetAtScale(t *testing.T) {
	lab.Full(t)
	f := lab.UpFleet(t, 250, nil)
	f.Mute(t)
	fleetAnswersAlone(t, f, slices.Concat(lab.Names("mute", 50), lab.Names("node", 250))...)
	fleetJumpDropsNone(t, f, lab.Names("hop", 100)...)
}
