package mask

import (
	"regexp"
	"slices"
)

// HoldsStandIn reports whether s has what looks like a stand-in, which must not be written to a host as if it were the value.
func HoldsStandIn(s string) bool {
	return slices.ContainsFunc(regexp.MustCompile(`[a-z]+-[0-9a-f]+`).FindAllString(s, -1), isStandIn)
}
