//go:build lab

package lab_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/test/lab"
)

// Stand-ins for journalctl. Each has a child, which only the end of its process group stops.
const (
	endlessProgram = "#!/bin/sh\ntrap '' TERM HUP\nsleep 7777 &\nsleep 7777\n"
	floodProgram   = "#!/bin/sh\nsleep 7777 >/dev/null 2>&1 &\nyes MESSAGE=flood | head -c 1G\nsleep 7777\n"
	standInRuns    = "pgrep -f '^sleep 7777$'"
)

var lifetimeWays = []lab.Way{lab.LocalRoot, lab.SSHRoot, lab.SSHSudo}

// callJournal starts a call that runs journalctl. The function that it returns waits for the call to end.
func callJournal(ctx context.Context, t *testing.T, h *lab.Host, s *lab.Session) (wait func()) {
	t.Helper()
	var wg sync.WaitGroup
	wg.Go(func() {
		if reply, err := s.Try(ctx, "log_search", lab.Args{"unit": "nginx"}); err == nil {
			t.Errorf("the call ended by itself: %s", reply.Text)
		}
	})
	h.Await(t, standInRuns)
	return wg.Wait
}

// strayProcesses fails while the host runs anything but its own services.
func strayProcesses(h *lab.Host) error {
	out, err := h.Try(lab.Root, "exec ps -N -p 1,$$ -o unit:60=,pid=,args=")
	if err != nil {
		return err
	}
	for line := range strings.Lines(out) {
		unit := strings.Fields(line)[0]
		if !strings.HasSuffix(unit, ".service") || unit == "ssh.service" && !strings.Contains(line, "[listener]") {
			return fmt.Errorf("left on the host: %s", line)
		}
	}
	return nil
}

// auditCommand runs a subcommand of "auscult audit" where that way keeps its log. It must succeed.
func auditCommand(t *testing.T, h *lab.Host, way lab.Way, subcommand string) string {
	t.Helper()
	cmd := h.Command(way.User, "auscult", "audit", subcommand)
	if way.SSH {
		cmd = h.Outside("audit", subcommand)
	}
	out := lab.Finish(t, cmd)
	if out.Exit != 0 {
		t.Fatalf("audit %s: %+v", subcommand, out)
	}
	return out.Stdout
}

// auditRecords verifies the chain and returns it.
func auditRecords(t *testing.T, h *lab.Host, way lab.Way) (records []audit.Record) {
	t.Helper()
	auditCommand(t, h, way, "verify")
	for line := range strings.Lines(auditCommand(t, h, way, "export")) {
		var r audit.Record
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatal(err)
		}
		records = append(records, r)
	}
	return records
}

func TestKillInMidCall(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	h.Write(t, "/usr/bin/journalctl", endlessProgram, 0o755)
	lab.Each(t, lifetimeWays, func(t *testing.T, way lab.Way) {
		s := h.MCP(t, way)
		wait := callJournal(t.Context(), t, h, s)
		if strayProcesses(h) == nil {
			t.Fatal("the test cannot see the call's processes")
		}
		if !way.SSH {
			h.Run(t, "kill -9 $(pgrep --oldest --exact auscult)")
		} else if err := s.Cmd.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		wait()
		lab.Eventually(t, func() error { return strayProcesses(h) })
		records := auditRecords(t, h, way)
		if last := records[len(records)-1]; last.Kind != audit.Attempt || last.Tool != "log_search" {
			t.Errorf("the chain should end with the attempt, not %+v", last)
		}
	})
}

func TestCancellation(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	h.Write(t, "/usr/bin/journalctl", endlessProgram, 0o755)
	h.Configure(t, timeoutConfig("5m")) // so that only cancelling can end the call
	lab.Each(t, lifetimeWays, func(t *testing.T, way lab.Way) {
		s := h.MCP(t, way)
		ctx, cancel := context.WithCancel(t.Context())
		wait := callJournal(ctx, t, h, s)
		cancel()
		wait()
		h.Await(t, "! "+standInRuns)
		s.Call(t, "file_read", smallFile)
		s.Close()
		lab.Eventually(t, func() error { return strayProcesses(h) })

		var last audit.Record
		for _, r := range auditRecords(t, h, way) {
			if r.Tool == "log_search" {
				last = r
			}
		}
		if last.Kind != audit.Outcome || status.Code(last.Status).Answered() {
			t.Errorf("want the cancelled call's outcome, got %+v", last)
		}
	})
}

func timeoutConfig(timeout string) string { return fmt.Sprintf("[limits]\ntimeout = %q\n", timeout) }

func TestRunawayProgram(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	h.Configure(t, timeoutConfig("3s"))
	for name, program := range map[string]string{"endless": endlessProgram, "flood": floodProgram} {
		t.Run(name, func(t *testing.T) {
			h.Write(t, "/usr/bin/journalctl", program, 0o755)
			lab.Each(t, lab.RootWays, func(t *testing.T, way lab.Way) {
				s := h.MCP(t, way)
				s.Call(t, "file_read", smallFile)
				reply, err := s.Try(t.Context(), "log_search", lab.Args{"unit": "nginx"})
				if err != nil {
					t.Fatal(err)
				}
				if !reply.IsError && !strings.Contains(reply.Text, "not seen") || len(reply.Text) > 8<<10 {
					t.Errorf("want a short answer that admits the failure, got %d bytes: %.500s", len(reply.Text), reply.Text)
				}
				h.Await(t, "! "+standInRuns)
				if peak := peakMemory(t, h, way, s); peak > 128<<20 {
					t.Errorf("the server grew to %d MiB", peak>>20)
				}
				s.Call(t, "file_read", smallFile)
			})
		})
	}
}

// peakMemory is the most bytes that a running server has held.
func peakMemory(t *testing.T, h *lab.Host, way lab.Way, s *lab.Session) int {
	t.Helper()
	var text string
	if way.SSH {
		text = readOutside(t, fmt.Sprintf("/proc/%d/status", s.Cmd.Process.Pid))
	} else {
		text = h.Run(t, "cat /proc/$(pgrep --oldest --exact auscult)/status")
	}
	_, value, _ := strings.Cut(text, "VmHWM:")
	var kibibytes int
	if _, err := fmt.Sscan(value, &kibibytes); err != nil {
		t.Fatal(err)
	}
	return kibibytes << 10
}
