package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs/stamp"
)

func unitRules() []Rule {
	return []Rule{
		{"unit.config", "A unit fails with words that reject its configuration, in a file that it names or that changed in the day before.", each((*Facts).troubles, badConfig)},
		{"unit.timeout", "A unit's start timed out, or has been going on for two minutes.", startTimeouts},
		{"unit.bad_file", "systemd cannot load a unit's file.", each((*Facts).units, badUnitFile)},
		{"unit.masked", "A unit that should run, or that the operator wrote, requires one that is masked or does not exist.", each((*Facts).idleUnits, maskedRequirement)},
		{"unit.crash_loop", "A unit fails and is restarted over and over, or has hit its start limit, and no other rule says why.", each((*Facts).troubles, crashLoop)},
		{"unit.failed", "A unit has failed and no other rule says why. Its telling log lines are shown.", each((*Facts).troubles, unitFailed)},
		{"unit.dependency", "A unit did not start because one that it requires failed. It is an effect of that unit's finding, if there is one.", each((*Facts).idleUnits, failedRequirement)},
		{"unit.stopped", "A service is not running, and the caller asks about it or its port, or another unit is refused there.", stoppedUnits},
		{"unit.needs_reload", "A unit's files were edited, and systemd has not read them again.", unreloadedUnits},
		{"http.origin", "A running service logs one error in step with the failed requests of `http.errors`: five times or more, once for each, and seldom otherwise. " +
			"It is the service that handles them, or another server on the host, such as a database, which then takes the blame.", outageOrigins},
		{"http.errors", "Of the last 60 requests in an access log or a service's journal, five and a tenth ended in a server error within 10 minutes, and that has not stopped. " +
			"The upstream is named, and the services that logged trouble meanwhile. It is info if chance explains it, given the rate in the last 1,000 lines, " +
			"or if a rate limit refuses half of them.", each((*Facts).outages, serverErrors)},
		{"http.refused", "Of the last 60 requests in an access log, five and a tenth got one 4xx status, on paths that are asked for again and no longer served. " +
			"It warns if they are most of the requests, and three of the paths were served before or their files lie behind a broken link. " +
			"It is info if nginx logs the setting that refuses them, or if they are four fifths.", each((*Facts).rebuffs, refusedRequests)},
		{"log.repeats", "A running service has logged five errors in 10 minutes that no finding accounts for. It is info.", repeatedErrors},
		{"log.errors", "A running program logs errors. It is an effect of their cause, and stands alone only for the `unit` or period asked about.", each((*Facts).troubles, loggedErrors)},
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
		if len(t.Lines) == 0 && f.Self.UID != 0 {
			n.Remedy = "its log was not seen, and likely says why"
		}
		if i := slices.IndexFunc(t.Settings.Commands, func(c linux.UnitCommand) bool { return c.Exit.Failed() && !c.MayFail }); i >= 0 {
			n.note("command", "%s", clip(t.Settings.Commands[i].Line, 160))
		}
	}
	n.because = f.suspects(t)
	f.noteChange(n, t)
	f.noteRelease(n, t)
	return n.call("log_search", "unit", t.Name)
}

// gravest is the one line that best says what went wrong.
func (t *Trouble) gravest() Line {
	lines := t.telling(2)
	if len(lines) == 0 {
		return Line{}
	}
	// A program goes on after a warning, so its last words count for more.
	if last := lines[len(lines)-1]; lines[0].Level == stamp.Warning || lines[0].Errno == noErrno && (last.Errno != noErrno || last.Throws || last.Level >= lines[0].Level) {
		return last
	}
	return lines[0]
}

// reason is the best few words on why a unit failed, after a colon.
func (t *Trouble) reason() string {
	// A signal gives no time for last words.
	if l := t.gravest(); l.Text != "" && (t.Exit.Code <= linux.Exited || l.Level >= stamp.Error) {
		return fmt.Sprintf(`: "%s"`, clip(l.Text, 140))
	}
	if t.Exit.Failed() {
		return ": it " + t.Exit.String()
	}
	return ""
}

func startTimeouts(f *Facts) []Finding {
	found := each((*Facts).troubles, timedOut)(f)
	for _, u := range f.units() {
		if waited := f.Now.Sub(u.Changed); u.Active == "activating" && u.Sub == "start" && u.ServiceType != "oneshot" && !u.Changed.IsZero() &&
			(waited > 2*time.Minute || u.Name == f.Focus.Unit) {
			n := &Finding{Severity: Warning, Culprit: u.Name, about: unitSubject(u.Name), Remedy: awaited(u.ServiceType)}
			n.Title = fmt.Sprintf("%s has been starting for %s", u.Name, span(waited))
			found = append(found, *n.note("type", "Type=%s", u.ServiceType).call("service_status", "unit", u.Name))
		}
	}
	return found
}

func timedOut(f *Facts, t *Trouble) *Finding {
	stopping := slices.ContainsFunc(t.Lines, func(l Line) bool { return l.fromManager() && containsAny(l.Text, "Stopping ", "runtime time limit") })
	if t.Plight == complaining || t.Result != "timeout" || stopping {
		return nil
	}
	own := slices.DeleteFunc(t.telling(3), Line.fromManager)
	n := f.explain(t, t.Name, fmt.Sprintf("its start timed out after %s", span(t.StartTimeout)), own...)
	if t.ServiceType != "" {
		n.Title += ", as Type=" + t.ServiceType
	}
	n.note("limit", "%s%s", span(t.StartTimeout), f.setIn(t.Unit, "TimeoutStartSec", "TimeoutSec"))
	if n.Remedy = awaited(t.ServiceType); t.Settings.PIDFile != "" {
		n.note("pid file", "systemd also waits for %s", t.Settings.PIDFile)
	}
	n.because = f.suspects(t)
	return n
}

// awaited words the remedy by what systemd waits for in each type of service.
func awaited(serviceType string) string {
	const slow = "if it is only slow, raise TimeoutStartSec"
	switch serviceType {
	case "notify", "notify-reload":
		return "systemd waits for it to send READY=1: if it never does, use Type=simple; " + slow
	case "forking":
		return "systemd waits for it to fork and exit: if it stays in the foreground, use Type=simple; " + slow
	case "dbus":
		return "systemd waits for it to take its bus name: check BusName; " + slow
	}
	return "find what it waits for; " + slow
}

func badUnitFile(f *Facts, u linux.Unit) *Finding {
	if u.Load != "bad-setting" && u.Load != "error" {
		return nil
	}
	n := &Finding{Severity: Warning, Culprit: cmp.Or(u.File, u.Name), about: unitSubject(u.Name), breaks: f.servedBy(f.calm(u))}
	n.Title, n.Remedy = u.Name+" cannot start: systemd rejects its unit file "+u.File, "correct the file, then systemctl daemon-reload"
	if settings, _ := f.UnitSettings(u.Name); settings.LoadError != "" {
		n.note("unit", "%s", settings.LoadError)
	}
	lines, _ := f.Journal(Excerpt{Unit: u.Name, Priority: "warning", Limit: 2})
	return n.quote(lines...).call("service_status", "unit", u.Name)
}

func unreloadedUnits(f *Facts) (found []Finding) {
	const all = 8
	for _, u := range f.units() {
		if !u.NeedsReload || u.File == "" {
			continue
		}
		var last host.Info
		for _, file := range append([]string{u.File}, u.DropIns...) {
			if info, _ := f.Stat(file); info.Modified.After(last.Modified) {
				last = info
			}
		}
		n := &Finding{Severity: Warning, Culprit: u.Name, about: subject("reload " + u.Name), Remedy: "systemctl daemon-reload, then restart " + u.Name}
		n.Title = u.Name + " was edited, and systemd has not reloaded it: the old settings still apply"
		if n.note("unit", "NeedDaemonReload=yes"); last.Path != "" {
			n.note("changed", "%s at %s", last.Path, f.clock(last.Modified))
		}
		found = append(found, *n.call("service_status", "unit", u.Name))
	}
	// Newer versions flag every unit once any has been enabled or disabled without a reload.
	if len(found) >= all {
		n := &Finding{Severity: Info, Culprit: "systemd", Title: "unit files have changed, and systemd has not reloaded them", Remedy: "systemctl daemon-reload"}
		return []Finding{*n.note("units", "%d have NeedDaemonReload=yes", len(found)).call("service_list")}
	}
	return found
}
