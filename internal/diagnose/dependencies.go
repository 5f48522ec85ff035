package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/linux"
)

// idle is a unit that does not run, with the reason to think that it should.
type idle struct {
	linux.Unit
	// tried means that systemd gave up starting it, and expected that boot or the caller wants it.
	tried, expected bool
}

// idleUnits lists the units that are not running and may be held back by another.
func (f *Facts) idleUnits() (all []idle) {
	var names, tried []string
	for _, l := range f.managerLines() {
		if l.Fields["JOB_RESULT"] == "dependency" && l.Unit != "" {
			tried = append(tried, l.Unit)
		}
	}
	for _, u := range f.units() {
		if names = append(names, u.Name); u.Failed() || u.Load == "masked" {
			names = append(names, u.NeededBy...)
		}
	}
	names = append(names, tried...)
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if strings.HasSuffix(name, ".target") {
			continue
		}
		if u, _ := f.Unit(name); u.Load == "loaded" && (u.Active == "inactive" || f.past() && slices.Contains(tried, name)) && !u.ConditionFailed {
			all = append(all, idle{u, slices.Contains(tried, name), u.FileState == "enabled" && u.ServiceType != "oneshot" || name == f.Focus.Unit})
		}
	}
	return all
}

// requirements gives the units that one requires, but for those that every unit does.
func (f *Facts) requirements(u linux.Unit) (all []linux.Unit) {
	for _, name := range u.Requires {
		if !strings.HasSuffix(name, ".slice") && name != "sysinit.target" && name != "-.mount" {
			if required, ok := f.Unit(name); ok {
				all = append(all, required)
			}
		}
	}
	return all
}

func isLocal(u linux.Unit) bool { return strings.HasPrefix(u.File, "/etc/") }

func maskedRequirement(f *Facts, u idle) *Finding {
	if !u.tried && !u.expected && !isLocal(u.Unit) {
		return nil
	}
	for _, required := range f.requirements(u.Unit) {
		if required.Load != "masked" && required.Load != "not-found" {
			continue
		}
		n := &Finding{Severity: Warning, Culprit: required.Name, about: unitSubject(u.Name), breaks: f.servedBy(f.calm(u.Unit))}
		if n.breaks = append(n.breaks, unitSubject(required.Name)); u.tried || u.expected {
			n.Severity = Critical
		}
		state := "is masked"
		if n.Remedy = "systemctl unmask " + required.Name + ", or drop the requirement"; required.Load != "masked" {
			state, n.Remedy = "does not exist", "install "+required.Name+", or correct the requirement"
		}
		n.Title = u.Name + " cannot start: it requires " + required.Name + ", which " + state
		n.note("unit", "%s is %s; it is required%s", required.Name, required.Load, f.setIn(u.Unit, "Requires", "Requisite", "BindsTo"))
		return n.call("service_status", "unit", u.Name)
	}
	return nil
}

// failedRequirement is nearly always an effect: the unit that it waits for has a finding of its own.
func failedRequirement(f *Facts, u idle) *Finding {
	if !u.tried && !u.expected && !isLocal(u.Unit) {
		return nil
	}
	n := &Finding{Severity: Warning, about: unitSubject(u.Name), at: u.Changed}
	if !u.tried {
		if n.role = onlyEffect; !u.expected {
			n.Severity = Info
		}
	}
	stuck := false
	for _, required := range f.requirements(u.Unit) {
		if stuck = stuck || required.Failed(); required.Active != "active" || f.past() {
			if n.because = append(n.because, unitSubject(required.Name)); n.Culprit == "" || required.Failed() {
				n.Culprit = required.Name
			}
		}
	}
	if !u.tried && (n.Culprit == "" || u.Name == f.Focus.Unit && !stuck) {
		return nil
	}
	n.Title, n.Remedy = u.Name+" cannot start: it requires "+n.Culprit, "start "+n.Culprit+", then "+u.Name
	if n.Culprit == "" {
		n.Culprit, n.Remedy = u.Name, "what it requires is up now; start "+u.Name
		n.Title = u.Name + " is down: it was not started again after a unit that it requires failed"
	}
	if len(u.TriggeredBy) > 0 && len(n.because) == 0 {
		return nil // its timer or socket will
	}
	for _, l := range slices.Backward(f.managerLines()) {
		if l.Unit == u.Name && len(n.Evidence) == 0 {
			n.quote(l).at = l.Time
		}
	}
	n.breaks = f.servedBy(f.calm(u.Unit))
	return n.call("service_status", "unit", u.Name)
}

// calm describes a unit that has said nothing, for the helpers that read a Trouble.
func (f *Facts) calm(u linux.Unit) *Trouble {
	t := &Trouble{Unit: u, At: u.Changed}
	if f.missed().any() {
		t.Settings, _ = f.UnitSettings(u.Name)
	}
	return t
}

// stoppedUnits reports a service that is simply off, if the caller asks about it or others miss it.
func stoppedUnits(f *Facts) (found []Finding) {
	units := slices.Clone(f.units())
	for _, l := range f.journalLines() {
		if l.fromManager() && strings.HasPrefix(l.Text, "Stopped ") && f.missed().any() && strings.HasSuffix(l.Unit, ".service") {
			u, _ := f.Unit(l.Unit)
			units = append(units, u)
		}
	}
	for _, u := range units {
		if u.Active != "inactive" || u.Type() != "service" || u.Load == "not-found" || u.Name != f.Focus.Unit && (u.ServiceType == "oneshot" || len(u.TriggeredBy) > 0) {
			continue
		}
		n := &Finding{Severity: Info, Culprit: u.Name, about: unitSubject(u.Name), breaks: f.servedBy(f.calm(u)), at: u.Changed}
		n.Title, n.Remedy = u.Name+" is not running", "start it, unless it was stopped on purpose"
		switch {
		case u.Load == "masked":
			n.Title, n.Remedy = u.Name+" is masked, so it cannot run", "systemctl unmask "+u.Name+", unless it was masked on purpose"
		case u.ConditionFailed:
			n.Title, n.Remedy = u.Name+" was skipped: a condition of its start is not met", "meet the condition, or remove it"
		}
		if u.Name == f.Focus.Unit && u.ServiceType != "oneshot" && len(u.TriggeredBy) == 0 || slices.Contains(n.breaks, portSubject(f.Port)) {
			n.Severity = Warning
		}
		if u.Name != f.Focus.Unit {
			n.role = onlyCause
		}
		n.note("unit", "inactive, %s; last result %s", cmp.Or(u.FileState, u.Load), u.Result)
		for _, l := range slices.Backward(slices.Concat(f.journalLines(), f.focusLines())) {
			if l.Unit == u.Name && l.fromManager() {
				n.Evidence = append(n.Evidence, Evidence{"log", f.clock(l.Time) + " " + clip(l.Text, 200), l.Source})
				break
			}
		}
		found = append(found, *n.call("service_status", "unit", u.Name))
	}
	return found
}
