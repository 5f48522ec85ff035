package diagnose

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
)

func taskLimits(f *Facts) []Finding {
	return append(each((*Facts).groups, atTaskLimit)(f), each((*Facts).troubles, couldNotFork)(f)...)
}

func atTaskLimit(f *Facts, g group) *Finding {
	const deliberate = 4 // a limit this low is hardening, and meant to be reached
	tasks := g.Tasks
	if tasks == nil || tasks.Limit == linux.Unlimited {
		return nil
	}
	share := float64(measure.Share(tasks.Used, tasks.Limit))
	if share < f.Thresholds.TaskPercent && (tasks.Refused == 0 || share < 50) || tasks.Limit <= deliberate && tasks.Refused == 0 {
		return nil
	}
	n := &Finding{Severity: Warning, Culprit: g.Name, about: unitSubject(g.Name)}
	n.Title = fmt.Sprintf("%s has %d of the %d tasks that it may have", g.Name, tasks.Used, tasks.Limit)
	n.note("limit", "%d tasks%s", tasks.Limit, f.setIn(g.Unit, "TasksMax"))
	if tasks.Refused > 0 {
		n.Severity = Critical
		n.note("cgroup", "%s refused", measure.Count(int(tasks.Refused), "fork was", "forks were"))
	}
	for _, t := range f.troubles() {
		if l, ok := t.said(errNoFork, errAgain); ok && t.Name == g.Name {
			n.quote(l)
		}
	}
	n.Remedy, n.because = "raise TasksMax, unless it leaks processes or threads", []subject{subject("zombies " + g.Name)}
	return n.call("process_list", "unit", g.Name)
}

func couldNotFork(f *Facts, t *Trouble) *Finding {
	l, ok := t.said(errNoFork, errAgain)
	if !ok {
		return nil
	}
	// EAGAIN has many other causes.
	limit := f.setIn(t.Unit, "TasksMax", "LimitNPROC")
	if limit == "" && (l.Errno == errAgain || t.Plight == complaining) {
		return nil
	}
	n := f.explain(t, t.Name, "it could not start a process or thread, likely at its task limit", l)
	if limit != "" {
		n.note("limit", "set%s", limit)
	} else if t.TasksMax > 0 {
		n.note("limit", "%d tasks, the default", t.TasksMax)
	}
	n.Remedy, n.because = "raise TasksMax or LimitNPROC, unless it leaks processes or threads", []subject{memorySubject}
	return n
}

func zombies(f *Facts) (found []Finding) {
	counts := map[int]int{}
	for _, p := range f.processes() {
		// A parent that is merely busy reaps within moments.
		if p.State == linux.Zombie && f.Now.Sub(p.Started) > time.Second {
			counts[p.Parent]++
		}
	}
	for _, pid := range slices.Sorted(maps.Keys(counts)) {
		if float64(counts[pid]) < f.Thresholds.Zombies {
			continue
		}
		p := f.process(pid)
		n := &Finding{Severity: Warning, Culprit: owner(p), about: subject("zombies " + owner(p)), because: []subject{processSubject(pid)}}
		n.Title = fmt.Sprintf("%s has left %d zombies: it does not reap its children", who(p), counts[pid])
		n.Remedy = "restarting " + owner(p) + " clears them; it must wait() for its children"
		found = append(found, *n.note("parent", "%s, %s", who(p), p.State).command(p).callProcess(pid))
	}
	return found
}

func stoppedProcesses(f *Facts) (found []Finding) {
	const most = 50
	for _, p := range f.processes() {
		if p.State != linux.Stopped || len(found) == most {
			continue
		}
		p = f.process(p.PID)
		n := &Finding{Severity: Info, Culprit: owner(p), about: subject("stopped " + owner(p)), Title: who(p) + " is stopped by a signal, and does no work"}
		n.Remedy = fmt.Sprintf("kill -CONT %d resumes it", p.PID)
		n.note("process", "state T").command(p).callProcess(p.PID)
		f.halts(n, p)
		// A job suspended at a terminal harms nobody, unless it holds a port.
		for _, s := range f.listeners() {
			if s.PID == p.PID {
				n.Severity = Critical
				n.Effects = append(n.Effects, fmt.Sprintf("port %d gets no answer", s.Local.Port()))
			}
		}
		if service := serviceOf(p); service != "" && !strings.HasPrefix(service, "ssh") {
			n.Severity = Critical
		}
		// Of an owner's stopped processes only the first is reported, so it stands for them all.
		if i := slices.IndexFunc(found, func(first Finding) bool { return first.about == n.about }); i >= 0 {
			found[i].breaks = append(found[i].breaks, n.breaks...)
		} else {
			found = append(found, *n)
		}
	}
	return found
}
