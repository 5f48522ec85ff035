package logs

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/logs/match"
	"github.com/auscult/auscult/internal/logs/stamp"
)

// levelLine crosses each way to state a level with each value that it could state.
func levelLine(r *rand.Rand) string {
	pick := func(from string) string { words := strings.Split(from, "|"); return words[r.IntN(len(words))] }
	const at = "2027-01-02T10:00:00Z"
	value := pick("0|2|3|4|6|30|40|50|60|200|404|503|I|W|E|F|info|WARN|Warning|wrn|ERR|eror|SEVERE|error|FATAL|ftl|crit|DPANIC|alert|emerg|" +
		"segfault|oops|failed|failure|exception|traceback|corrupted|crashed|denied|refused|cannot|unable|invalid|unreachable|killed|" +
		"out of memory|no space left on device|timed out|could not|#|*|a.BException|x.errors.Y|KeyboardInterrupt|AThrowable|Caused by")
	key := pick("level|lvl|severity|levelname|level_name|log.level|loglevel|@level|@l|Level|error_severity|s|status|status_code|statusCode|msg")
	return pick(strings.Join([]string{
		at + " " + value + " done", at + " [" + value + "] done", "Jan  2 10:00:00 web1 app[1]: " + value + ": done", value + ": done",
		"Jan  2 10:00:00 web1 daemon." + value + " app: done", "<" + value + ">Jan  2 10:00:00 web1 app: done",
		`{"` + key + `":"` + value + `"}`, `{"` + key + `": ` + value + `, "a": 1}`, "ts=" + at + " " + key + "=" + value, key + `="` + value + `" a=1`,
		`::1 - - [02/Jan/2027:10:00:00 +0000] "GET /" ` + value + " 5", value + "0102 10:00:00.000123 81 a.go:1] done",
		"81:M 02 Jan 2027 10:00:00.123 " + value + " done", at + " stderr F " + value + "0102 03:00:00.000000 1 a.go:1] done",
		`{"log":"{\"level\":\"` + value + `\"}\n","time":"` + at + `"}`,
	}, "|"))
}

func TestLevelFilterLosesNoLine(t *testing.T) {
	r, parser := rand.New(rand.NewPCG(1, 1)), stamp.NewParser(time.UTC, time.Date(2027, 2, 1, 0, 0, 0, 0, time.UTC))
	passes := func(s *match.Scanner, text []byte) bool {
		for range s.Lines(text) {
			return true
		}
		return false
	}
	for _, level := range []stamp.Level{stamp.Warning, stamp.Error, stamp.Critical} {
		scanner, grave := levelFilter(level).Scanner(), 0
		for range 6000 {
			text := []byte(levelLine(r))
			if (record{{text: text, Head: parser.Parse(text)}}).level() < level {
				continue
			}
			if grave++; !passes(scanner, text) {
				t.Fatalf("the filter for %v loses %q", level, text)
			}
		}
		if plain := `2027-01-02T10:00:55Z INFO served "GET /" 200 512 level=info`; grave < 300 || passes(scanner, []byte(plain)) || levelFilter(level).Pattern() == "" {
			t.Errorf("the filter for %v was tried on %d lines, and must drop %q on any host", level, grave, plain)
		}
	}
}
