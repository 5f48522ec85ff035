package diagnose

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/logs/stamp"
)

func TestFailedRequests(t *testing.T) {
	const bad, good, other = "502/pay ", "200/pay ", "200/ "
	for _, c := range []struct {
		name, answers string
		limiting      bool
		want          int
	}{
		{"one path fails", strings.Repeat(bad, 6) + strings.Repeat(other, 40), false, 6},
		{"every other request fails", strings.Repeat(bad+good, 20), false, 20},
		{"too few", strings.Repeat(bad, 4), false, 0},
		{"under a tenth", strings.Repeat(strings.Repeat(good, 11)+bad, 5), false, 0},
		{"it has stopped", strings.Repeat(bad, 20) + strings.Repeat(good, 10), false, 0},
		{"the client's fault", strings.Repeat("404/x 501/x 505/x ", 9), false, 0},
		{"a scanner", "500/a 500/b 502/c.php 502/d.php 500/e " + strings.Repeat("404/x ", 20), false, 0},
		{"one path fails during a scan", strings.Repeat(bad, 5) + strings.Repeat("404/x ", 20), false, 5},
		{"every path fails", "500/a 500/b 500/c 500/d 500/e 404/x", false, 5},
		{"unavailable", strings.Repeat("503/ ", 9), false, 9},
		{"a rate limit", strings.Repeat("503/ ", 9), true, 0},
	} {
		var requests []Line
		for i, answer := range strings.Fields(c.answers) {
			text := fmt.Sprintf(`192.0.2.1 - - [01/Mar/2026:10:00:00 +0000] "GET %s?n=%d HTTP/1.1" %s 9`, answer[3:], i, answer[:3])
			requests = append(requests, FileLine(stamp.NewParser(time.UTC, time.Now()), "access.log", text, time.Time{}))
		}
		if got := len(failedRequests(requests, c.limiting)); got != c.want {
			t.Errorf("%s: %d failures, want %d", c.name, got, c.want)
		}
	}
}

func TestARequestCannotNameItsOwnStatus(t *testing.T) {
	for _, request := range []string{`GET /\" 500 HTTP/1.1`, `GET /\\\" 500 HTTP/1.1`, `GET /\\`} {
		text := `192.0.2.1 - - [01/Mar/2026:10:00:00 +0000] "` + request + `" 400 9`
		if l := FileLine(stamp.NewParser(time.UTC, time.Now()), "access.log", text, time.Time{}); l.Status != 400 {
			t.Errorf("%s: status %d", text, l.Status)
		}
	}
}

// warnings counts how many of 1,000 logs raise one, where the rate of failures goes from one share to another for the last requests.
func warnings(before, after float64, lately int) (count int) {
	random := rand.New(rand.NewPCG(1, 1))
	history := make([]Line, HistoryLines)
	for range 1000 {
		for i := range history {
			rate := before
			if i >= len(history)-lately {
				rate = after
			}
			if history[i].Status = 200; random.Float64() < rate {
				history[i].Status = 500
			}
			history[i].Request = fmt.Sprint(history[i].Status)
		}
		o := outage{history: history, requests: last(history, TailLines)}
		if o.failures = failedRequests(o.requests, false); o.failures != nil && !o.steady() {
			count++
		}
	}
	return count
}

func TestChanceIsNoRiseInFailures(t *testing.T) {
	for _, c := range []struct {
		before, after       float64
		lately, least, most int
	}{
		{0.02, 0.02, 60, 0, 2},
		{0.05, 0.05, 60, 0, 2},
		{0.05, 0.4, 60, 990, 1000},
		{0, 0.25, 60, 990, 1000},
		{0, 0.25, 400, 990, 1000},
		{0.3, 0.3, 60, 990, 1000},
	} {
		if got := warnings(c.before, c.after, c.lately); got < c.least || got > c.most {
			t.Errorf("%+v: %d warnings", c, got)
		}
	}
}

func TestAnErrorInStepWithFailedRequests(t *testing.T) {
	// every gives lines at intervals, between two times in milliseconds.
	every := func(step, from, to int) (lines []Line) {
		for ms := from; ms < to; ms += step {
			lines = append(lines, Line{Time: time.UnixMilli(int64(ms)), Status: 500})
		}
		return lines
	}
	failures := every(500, 60_000, 70_000)
	for i := range failures {
		failures[i].Time = failures[i].Time.Truncate(time.Second)
	}
	for name, c := range map[string]struct {
		logged refrain
		want   bool
	}{
		"one for each":                 {every(500, 60_000, 70_000), true},
		"only the last lines are seen": {every(500, 66_500, 70_000), true},
		"too few":                      {every(500, 68_000, 70_000), false},
		"it was there before":          {every(500, 50_000, 70_000), false},
		"it goes on after":             {every(500, 60_000, 80_000), false},
		"it has stopped":               {every(500, 60_000, 65_000), false},
		"more often":                   {every(300, 60_000, 70_000), false},
		"less often":                   {every(900, 60_000, 70_000), false},
	} {
		if got := (&outage{history: failures, failures: failures}).inStep(c.logged); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
