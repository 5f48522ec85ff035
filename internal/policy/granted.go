package policy

import "slices"

// Dev is the toolset that keeps to the paths that the operator granted.
const Dev = "dev"

// Granted refuses what the operator did not grant by name, even if the profile reads it.
func (p Paths) Granted(name string) error {
	if err := p.NotDenied(name); err != nil {
		return err
	}
	if !slices.ContainsFunc(p.Read, func(pattern string) bool { return covers(pattern, name) }) {
		return Refuse("not granted", "%s is not granted, and the dev toolset reads granted paths only; %s", name, p.wayOut())
	}
	return p.also(func(caller Paths) error { return caller.Granted(name) })
}
