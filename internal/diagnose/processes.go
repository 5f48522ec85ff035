package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
)

func processRules() []Rule {
	return []Rule{
		{"process.descriptors", "A process has `descriptor_percent` of its limit of open files, or a unit failed with \"too many open files\".", descriptorLimits},
		{"process.tasks", "A unit has `task_percent` of its limit of tasks, or could not fork.", taskLimits},
		{"process.zombies", "One parent has left `zombies` of its children unreaped.", zombies},
		{"process.stopped", "A process is in state T. It is info, unless it belongs to a service or holds a port.", stoppedProcesses},
		{"process.lock_wait", "A process waits for a file lock for longer than a second; the holder is named.", lockWaits},
		{"postgres.lock_wait", "Sessions of PostgreSQL wait for a lock for longer than a second, while another is idle in a transaction.", postgresLockWaits},
	}
}

func descriptorLimits(f *Facts) (found []Finding) {
	const fewest = 12 // no limit that a program can start under is lower
	descriptors, _ := f.Descriptors()
	counts := linux.CountDescriptors(descriptors)
	for _, pid := range slices.Sorted(maps.Keys(counts)) {
		if counts[pid] < fewest {
			continue
		}
		limits, _ := f.Limits(pid)
		if limit := limits[linux.OpenFiles].Soft; limit > 0 && float64(measure.Share(int64(counts[pid]), limit)) >= f.Thresholds.DescriptorPercent {
			found = append(found, *f.outOfDescriptors(f.process(pid), counts[pid], limit))
		}
	}
	return append(found, each((*Facts).troubles, ranOutOfDescriptors)(f)...)
}

func (f *Facts) outOfDescriptors(p *linux.Process, open int, limit int64) *Finding {
	n := &Finding{Severity: Warning, Culprit: owner(p), about: unitSubject(owner(p))}
	n.Title = fmt.Sprintf("%s has %d of its %d file descriptors open", who(p), open, limit)
	if int64(open) >= limit {
		n.Severity = Critical
	}
	kinds := map[string]int{}
	descriptors, _ := f.Descriptors()
	for _, d := range descriptors {
		if kind, _, _ := strings.Cut(d.Target, ":"); d.PID == p.PID && path.IsAbs(kind) {
			kinds["files in "+path.Dir(d.Target)]++
		} else if d.PID == p.PID {
			kinds[kind+"s"]++
		}
	}
	most := slices.MaxFunc(slices.Sorted(maps.Keys(kinds)), func(a, b string) int { return cmp.Compare(kinds[a], kinds[b]) })
	n.note("open", "%d are %s", kinds[most], most).command(p)
	if service := serviceOf(p); service != "" {
		u, _ := f.Unit(service)
		n.note("limit", "%d open files%s", limit, f.setIn(u, "LimitNOFILE"))
	}
	for _, t := range f.troubles() {
		if l, ok := t.said(errTooManyFiles); ok && (t.Name == owner(p) || l.PID == p.PID) {
			n.quote(l).Severity = Critical
		}
	}
	f.halts(n, p)
	n.Remedy = "if the count only grows it is a leak, which a restart relieves; otherwise raise LimitNOFILE"
	return n.callProcess(p.PID)
}

func ranOutOfDescriptors(f *Facts, t *Trouble) *Finding {
	l, ok := t.said(errTooManyFiles)
	if !ok || t.Plight == complaining && f.Now.Sub(l.Time) > recently/5 {
		return nil
	}
	n := f.explain(t, t.Name, "it ran out of file descriptors", l)
	if t.OpenFiles > 0 {
		n.note("limit", "%d open files%s", t.OpenFiles, f.setIn(t.Unit, "LimitNOFILE"))
	}
	n.Remedy = "raise LimitNOFILE, unless it leaks them"
	return n.call("process_list", "sort", "fds")
}
