package linux

import (
	"cmp"
	"strings"
	"testing"
)

func TestVersionsAreOrderedAsTheirManagersDo(t *testing.T) {
	// Oldest first; "=" joins equals. dpkg --compare-versions and rpm.vercmp agree with every pair.
	for _, c := range []struct {
		part     func(a, b string) int
		versions string
	}{
		{compareDpkgPart, "1.0~~ 1.0~rc1 1.0=1.00=0:1.0-0 1.0-1~bpo1 1.0-1 1.0-1+b1 1.0-2 1.0-10 1.0Z 1.0a 1.0+dfsg-1 1.0-a-1 1.0.1 1.9 1.10 99999999999999999999 1:0.1 10:0"},
		{compareRPMPart, "1.0~~-1 1.0~rc1-1 1.0-1=1.00-1=0:1_0-1 1.0-1.el9 1.0-1.el9_2 1.0-1.el10 1.0-10 1.0^git1-1 1.0Z-1 1.0a-1 1.0.1-1 1.9-1 1.10-1 1:0.1-1 10:0-1"},
	} {
		ranks := map[string]int{}
		for rank, equals := range strings.Fields(c.versions) {
			for version := range strings.SplitSeq(equals, "=") {
				ranks[version] = rank
			}
		}
		for a := range ranks {
			for b := range ranks {
				if got, want := compareVersions(a, b, c.part), cmp.Compare(ranks[a], ranks[b]); got != want {
					t.Errorf("%s against %s: %d, want %d", a, b, got, want)
				}
			}
		}
	}
}
