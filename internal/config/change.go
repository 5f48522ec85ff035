package config

import (
	"fmt"
	"path"
)

// GateState is where a gate keeps the truth about changes.
const GateState = "/var/lib/auscult-gate"

// Change says what may be proposed, beside the files of Paths.Write. By default nothing may.
type Change struct {
	// Units, Packages and Processes are names, or patterns of names.
	Units     []string `toml:"units"`
	Packages  []string `toml:"packages"`
	Processes []string `toml:"processes"`
	Scripts   bool     `toml:"scripts"`
	// OtherApprover keeps the requester from approving.
	OtherApprover bool `toml:"other_approver"`
	PerHour       int  `toml:"proposals_per_hour"`
}

func (c Change) check(at func(string, error)) {
	for key, patterns := range map[string][]string{"units": c.Units, "packages": c.Packages, "processes": c.Processes} {
		for _, pattern := range patterns {
			if _, err := path.Match(pattern, ""); err != nil || pattern == "" {
				at("change."+key, fmt.Errorf("%q is not a name or a valid pattern", pattern))
			}
		}
	}
	if ceiling := 1000; c.PerHour < 0 || c.PerHour > ceiling {
		at("change.proposals_per_hour", fmt.Errorf("must be from 1 to %d", ceiling))
	}
}
