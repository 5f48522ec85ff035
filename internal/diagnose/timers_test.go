package diagnose

import "testing"

func TestCutByPercent(t *testing.T) {
	for line, want := range map[string]bool{
		`0 3 * * * root dump >/b/$(date +%F)`:        true,
		"@daily root dump >/b/`date '+day %d'`":      true,
		`0 3 * * * root curl "http://a/b%20c"`:       true,
		`0 3 * * * root dump >/b/$(date +\%F-%H)`:    true,
		`0 3 * * * root dump >/b/$(date +\%F)`:       false,
		`0 3 * * * root mail -s "it's late" a%Hello`: false,
		`0 3 * * * root prune # (above 90% full)`:    false,
		`# 0 3 * * * root date +%F`:                  false,
		`FORMAT=+%F`:                                 false,
	} {
		if cutByPercent(line) != want {
			t.Errorf("%s: want %v", line, want)
		}
	}
}
