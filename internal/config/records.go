package config

import (
	"errors"
	"fmt"
)

// Audit says how long records are kept, and where else they go. With neither age set, none is ever removed.
type Audit struct {
	MaxMiB  int  `toml:"max_mib"`
	MinDays int  `toml:"min_days"`
	MaxDays int  `toml:"max_days"`
	Forward bool `toml:"forward"`
}

// DefaultAuditMiB bounds the audit log unless the operator does.
const DefaultAuditMiB = 1024

func (a Audit) check(at func(string, error)) {
	const leastMiB, mostMiB, mostDays = 8, 1 << 20, 36500
	if a.MaxMiB != 0 && (a.MaxMiB < leastMiB || a.MaxMiB > mostMiB) {
		at("audit.max_mib", fmt.Errorf("must be from %d to %d", leastMiB, mostMiB))
	}
	badAge := fmt.Errorf("must be from 1 to %d", mostDays)
	switch {
	case a.MinDays < 0 || a.MinDays > mostDays:
		at("audit.min_days", badAge)
	case a.MaxDays < 0 || a.MaxDays > mostDays:
		at("audit.max_days", badAge)
	case a.MaxDays > 0 && a.MaxDays < a.MinDays:
		at("audit.max_days", errors.New("must be at least min_days"))
	}
}
