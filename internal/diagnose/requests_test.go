package diagnose

import (
	"fmt"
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
