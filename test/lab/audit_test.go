//go:build lab

package lab_test

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/test/lab"
)

const (
	auditDisk = "/root/.local/state"
	auditFill = "cat /dev/zero >> " + auditDisk + "/filler 2>/dev/null || true"
	auditFree = "rm " + auditDisk + "/filler"
)

// auditCalls makes calls that the log can tell apart by their limit, and keeps those.
type auditCalls struct {
	*lab.Host
	limits []string
}

func (c *auditCalls) next() string {
	c.limits = append(c.limits, strconv.Itoa(len(c.limits)+1))
	return c.limits[len(c.limits)-1]
}

func (c *auditCalls) cli(t *testing.T, wantSpooled bool) {
	t.Helper()
	out := c.CLI(t, lab.LocalRoot, "host-list", "--limit", c.next())
	if text := out.Stdout + out.Stderr; out.Exit != 0 || !strings.Contains(text, "standard") || strings.Contains(text, "spool") != wantSpooled {
		t.Fatalf("want an answer (spooled: %v), got %+v", wantSpooled, out)
	}
}

// wantWaiting checks that the reading commands work, and own up to the spool.
func (c *auditCalls) wantWaiting(t *testing.T) {
	t.Helper()
	for _, command := range []string{"list", "verify", "export"} {
		if out := c.CLI(t, lab.LocalRoot, "audit", command); out.Exit != 0 || !strings.Contains(out.Stdout+out.Stderr, "in the spool") {
			t.Errorf("audit %s: %+v", command, out)
		}
	}
}

// wantChained checks that the chain holds, with one attempt for each call so far, in order.
func (c *auditCalls) wantChained(t *testing.T) {
	t.Helper()
	if out := c.Run(t, "auscult audit verify 2>&1"); strings.Contains(out, "spool") {
		t.Errorf("audit verify: %s", out)
	}
	var got []string
	for line := range strings.Lines(c.Run(t, "auscult audit export")) {
		var r audit.Record
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatal(err)
		}
		for _, arg := range r.Args {
			if r.Kind == audit.Attempt && arg.Name == "limit" {
				got = append(got, arg.Value)
			}
		}
	}
	if fmt.Sprint(got) != fmt.Sprint(c.limits) {
		t.Errorf("got attempts %v, want %v", got, c.limits)
	}
}

func TestAuditOutlivesItsDisk(t *testing.T) {
	c := &auditCalls{Host: lab.Up(t, lab.BaseImage)}
	c.Run(t, "mkdir -p "+auditDisk+"; mount -t tmpfs -o size=8m none "+auditDisk)

	for _, fault := range []struct{ name, stage, mend string }{
		{"full before the first call", auditFill, auditFree},
		{"full, with no room for the WAL's index", "rm " + auditDisk + "/auscult/audit.db-shm; " + auditFill, auditFree},
		{"read-only", "mount -o remount,bind,ro " + auditDisk, "mount -o remount,bind,rw " + auditDisk},
	} {
		t.Run(fault.name, func(t *testing.T) {
			c.Run(t, fault.stage)
			c.cli(t, true)
			c.cli(t, true)
			c.wantWaiting(t)
			c.Run(t, fault.mend)
			c.cli(t, false)
			c.wantChained(t)
		})
	}

	t.Run("full under a running server", func(t *testing.T) {
		server := c.MCP(t, lab.LocalRoot)
		spooled := func() bool {
			return strings.Contains(server.Call(t, "host_list", lab.Args{"limit": json.Number(c.next())}), "spool")
		}
		spooled()
		c.Run(t, auditFill)
		for !spooled() { // the WAL's reserve takes the first calls
			if len(c.limits) > 190 {
				t.Fatal("the spool was never used")
			}
		}
		c.wantWaiting(t)
		c.Run(t, auditFree)
		if spooled() {
			t.Error("still spooling")
		}
		c.wantChained(t)
	})

	t.Run("corrupt", func(t *testing.T) {
		c.Run(t, "cd "+auditDisk+"/auscult; rm audit.db-*; yes | head -c 8192 > audit.db")
		out := c.CLI(t, lab.LocalRoot, "host-list")
		if text := out.Stdout + out.Stderr; out.Exit != 1 || strings.Contains(text, "standard") || !strings.Contains(text, "move it away") {
			t.Errorf("want a refusal, got %+v", out)
		}
	})
}
