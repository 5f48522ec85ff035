package diagnose

import (
	"fmt"
	"slices"

	"github.com/auscult/auscult/internal/linux"
)

func unitRules() []Rule {
	return []Rule{
		{"unit.crash_loop", "A unit fails and is restarted over and over, or has hit its start limit, and no other rule says why.", each((*Facts).troubles, crashLoop)},
		{"unit.failed", "A unit has failed and no other rule says why. Its telling log lines are shown.", each((*Facts).troubles, unitFailed)},
	}
}

func crashLoop(f *Facts, t *Trouble) *Finding {
	if t.Plight == complaining || t.Plight != looping && t.Restarts < 2 && t.Result != "start-limit-hit" {
		return nil
	}
	n := unitFailed(f, t)
	if t.Plight == failed {
		n.Title = fmt.Sprintf("%s kept crashing until systemd gave up at %s%s", t.Name, f.clock(t.At), t.reason())
		n.Remedy += "; systemctl reset-failed lifts the start limit"
	}
	return n
}

func unitFailed(f *Facts, t *Trouble) *Finding {
	if t.Plight == complaining {
		return nil
	}
	n := f.explain(t, t.Name, "", t.telling(4)...)
	n.Title = f.outcome(t) + t.reason()
	n.Remedy = "mend what its log reports, then restart " + t.Name
	if len(t.telling(1)) == 0 {
		n.Remedy = "no line of its own was seen; its command, run by hand as its user, may say more"
		if i := slices.IndexFunc(t.Settings.Commands, func(c linux.UnitCommand) bool { return c.Exit.Failed() && !c.MayFail }); i >= 0 {
			n.note("command", "%s", clip(t.Settings.Commands[i].Line, 160))
		}
	}
	n.because = f.suspects(t)
	return n.call("log_search", "unit", t.Name)
}

// reason is the best few words on why a unit failed, after a colon.
func (t *Trouble) reason() string {
	if lines := t.telling(2); len(lines) > 0 {
		best := lines[0]
		if last := lines[len(lines)-1]; best.Errno == noErrno && (last.Errno != noErrno || last.Level >= best.Level) {
			best = last
		}
		return fmt.Sprintf(`: "%s"`, clip(best.Text, 140))
	}
	if t.Exit.Failed() {
		return ": it " + t.Exit.String()
	}
	return ""
}

// suspects lists what a unit's errors point to. Another rule must have found it out of order.
func (f *Facts) suspects(t *Trouble) (all []subject) {
	if l, ok := t.said(errNoSpace); ok {
		all = append(all, f.fullFor(t, l)...)
	}
	if _, ok := t.said(errNoMemory); ok {
		all = append(all, memorySubject)
	}
	for _, name := range t.Requires {
		all = append(all, unitSubject(name))
	}
	return all
}
