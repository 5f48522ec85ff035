//go:build lab

package lab_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/tools"
	"github.com/auscult/auscult/test/lab"
)

// leastArgs gives each default tool what it cannot do without, on a host from clientHost.
func leastArgs(t *testing.T) map[string]lab.Args {
	all := map[string]lab.Args{}
	for _, each := range enginetest.Default(tools.All()) {
		all[each.Name] = lab.Args{}
		for pair := range slices.Chunk(enginetest.Required(t, each), 2) {
			all[each.Name][pair[0]] = pair[1]
			if n, err := strconv.Atoi(pair[1]); err == nil {
				all[each.Name][pair[0]] = n
			}
		}
	}
	return all
}

// clientHost has something for every tool to show.
func clientHost(t *testing.T) *lab.Host {
	h := lab.Up(t, lab.FullImage)
	h.Run(t, `systemctl start docker
		tar -C /usr -c bin/busybox | docker import - busybox
		docker run -d --name web --network none busybox /bin/busybox sleep 1d
		/usr/lib/sysstat/sa1 1 2`)
	return h
}

func TestTypeScriptClientCallsEveryTool(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(lab.ModuleDir(), "test/mcpclient")
	_, err := os.Stat(dir + "/node_modules") // make test installs it
	lab.Need(t, err)
	h := clientHost(t)
	table, err := json.Marshal(leastArgs(t))
	if err != nil {
		t.Fatal(err)
	}

	for _, revision := range []string{"2026-07-28", "2025-06-18"} {
		t.Run(revision, func(t *testing.T) {
			lab.Each(t, lab.RootWays, func(t *testing.T, way lab.Way) {
				server := h.Auscult(way, "mcp")
				node := exec.Command("node", append([]string{dir + "/client.mjs", revision, string(table)}, server.Args...)...)
				node.Env = server.Env
				out := lab.Finish(t, node)
				var got struct {
					Revision string
					Calls    []struct {
						Tool, Text string
						Failed     bool
					}
				}
				if err := json.Unmarshal([]byte(out.Stdout), &got); err != nil || out.Exit != 0 {
					t.Fatalf("the client failed: %+v", out)
				}
				if got.Revision != revision {
					t.Errorf("agreed on revision %q", got.Revision)
				}
				called := map[string]bool{}
				for _, call := range got.Calls {
					called[call.Tool] = true
					if call.Failed || strings.TrimSpace(call.Text) == "" {
						t.Errorf("%s failed: %s", call.Tool, call.Text)
					}
				}
				for _, tool := range enginetest.Default(tools.All()) {
					if !called[tool.Name] {
						t.Errorf("%s was not listed", tool.Name)
					}
				}
			})
		})
	}
}
