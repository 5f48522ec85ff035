package diagnose

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
)

// postgresLockWaits reads the titles that sessions give their processes, so it needs no login to the database.
// A title does not say who holds which lock, so the holder is inferred.
func postgresLockWaits(f *Facts) (found []Finding) {
	var waiting, idle []*linux.Process
	for _, p := range f.processes() {
		if p.Name != "postgres" {
			continue
		}
		if p = f.process(p.PID); strings.HasSuffix(p.Command, " waiting") {
			waiting = append(waiting, p)
		} else if strings.HasSuffix(p.Command, " idle in transaction") {
			idle = append(idle, p)
		}
	}
	if len(waiting) == 0 || len(idle) == 0 {
		return nil
	}
	// On a busy database both states come and go all the time.
	waiting, idle = slices.DeleteFunc(waiting, f.wakes), slices.DeleteFunc(idle, f.wakes)
	told := map[int]bool{}
	for _, holder := range idle {
		blocked := slices.DeleteFunc(slices.Clone(waiting), func(p *linux.Process) bool { return p.Parent != holder.Parent })
		if len(blocked) == 0 || told[holder.Parent] {
			continue
		}
		told[holder.Parent] = true
		n := &Finding{Severity: Warning, Culprit: owner(holder), breaks: []subject{unitSubject(owner(holder))}}
		n.Title = fmt.Sprintf("%s has %s waiting for a lock, likely behind one that is idle in a transaction",
			owner(holder), measure.Count(len(blocked), "session", "sessions"))
		suspects := slices.DeleteFunc(slices.Clone(idle), func(p *linux.Process) bool { return p.Parent != holder.Parent })
		for _, p := range suspects[:min(len(suspects), 3)] {
			n.note("idle", "pid %d, connected at %s: %s", p.PID, f.clock(p.Started), clip(p.Command, 160))
		}
		n.note("waiting", "pid %d: %s", blocked[0].PID, clip(blocked[0].Command, 160))
		n.Remedy = fmt.Sprintf("pg_blocking_pids(%d) confirms the holder, and pg_terminate_backend ends it; idle_in_transaction_session_timeout prevents this", blocked[0].PID)
		found = append(found, *n.callProcess(holder.PID))
	}
	return found
}

// wakes reports whether a process ran within a second, or could not be watched.
func (f *Facts) wakes(p *linux.Process) bool {
	switches := func(status []byte) []byte {
		_, counts, _ := bytes.Cut(status, []byte("voluntary_ctxt_switches:"))
		return counts
	}
	changes, _ := f.Trend(linux.ProcPath(p.PID, "status"))
	return len(changes) == 0 || !bytes.Equal(switches(changes[0].Before), switches(changes[0].After))
}
