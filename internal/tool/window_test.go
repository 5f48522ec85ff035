package tool

import (
	"testing"
	"time"
)

func TestWindowThatHasNotEnded(t *testing.T) {
	for _, c := range []struct{ now, since, until, want string }{
		{"03:05", "02:50", "03:10", "20m0s"},
		{"00:30", "23:00", "01:00", "2h0m0s"},
		{"12:00", "08:00", "22:00", "14h0m0s"},
		{"12:00", "03:10", "02:50", "swapped"},
		{"12:00", "1h", "20h", "swapped"},
	} {
		now, _ := time.Parse("2006-01-02 15:04", "2027-01-31 "+c.now)
		got := "swapped"
		if since, until, err := (Window{Time{c.since}, Time{c.until}}).At(now); err == nil {
			got = until.Sub(since).String()
		}
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
