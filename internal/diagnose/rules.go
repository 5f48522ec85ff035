// Package diagnose names the causes of faults. Its rules are pure: facts in, findings out, and no I/O.
//
// A rule asks for facts as it goes. One that is not known yet reads as unknown; the caller fetches all
// that were asked for together, and runs the rule again. So a rule follows a lead in plain code, and a
// healthy host pays for no lead.
package diagnose

import "slices"

//go:generate go test -run TestFindingsPage -write-findings

// Rule is one check, and the one kind of finding that it makes.
type Rule struct {
	ID string
	// Trigger is the rule's entry in the manual.
	Trigger string
	Find    func(*Facts) []Finding
}

// Rules lists every rule. Of two findings about one subject the earlier rule's is kept, so the
// specific come before the general.
func Rules() []Rule {
	return slices.Concat(
		mountRules(),
		storageRules(),
		memoryRules(),
		queueRules(),
		processRules(),
		denialRules(),
		startRules(),
		pathRules(),
		portRules(),
		firewallRules(),
		linkRules(),
		resolverRules(),
		listenerRules(),
		certificateRules(),
		loginRules(),
		clockRules(),
		deviceRules(),
		containerRules(),
		softwareRules(),
		changeRules(),
		scheduleRules(),
		cpuRules(),
		unitRules(),
		focusRules(),
	)
}

// each makes a rule of a function that judges one thing, and gives nil when it has nothing to say.
func each[T any](things func(*Facts) []T, judge func(*Facts, T) *Finding) func(*Facts) []Finding {
	return func(f *Facts) (found []Finding) {
		for _, thing := range things(f) {
			if finding := judge(f, thing); finding != nil {
				found = append(found, *finding)
			}
		}
		return found
	}
}
