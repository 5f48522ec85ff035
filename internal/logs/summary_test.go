package logs

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs/match"
	"github.com/auscult/auscult/internal/logs/stamp"
)

func readTemplates(t testing.TB, name string) []string {
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

// summaryFile is a file in memory.
type summaryFile struct{ *bytes.Reader }

func (f summaryFile) ReadAt(_ context.Context, p []byte, off int64) (int, error) {
	return f.Reader.ReadAt(p, off)
}

func (summaryFile) Close() error { return nil }

func summariseText[T string | []byte](t testing.TB, text T, q SummaryQuery) Summary {
	t.Helper()
	if q.Now.IsZero() {
		q.Now = logStart().Add(12 * time.Hour)
	}
	content := []byte(text)
	s, _, err := Files{
		Logs: [][]string{{"/app.log"}},
		Open: func(_ context.Context, path string) (*File, error) {
			return NewFile(Meta{Path: path, Size: int64(len(text)), Modified: q.Now, Zone: time.UTC}, summaryFile{bytes.NewReader(content)}), nil
		},
		Missed: func(what string, why error) { t.Errorf("missed %s: %v", what, why) },
	}.Summarise(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// wantPatterns compares with lines of the form "level count pattern", marked "new" or "x12" before the pattern.
func wantPatterns(t *testing.T, s Summary, want ...string) {
	t.Helper()
	var got []string
	for _, p := range s.Patterns {
		trend := ""
		if p.New {
			trend = "new "
		} else if p.Surge > 0 {
			trend = fmt.Sprintf("x%g ", p.Surge)
		}
		got = append(got, fmt.Sprintf("%s %d %s%s", p.Level, p.Count, trend, p.Text))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("patterns (-want +got):\n%s", diff)
	}
}

func TestSummaryKeepsTracesWithTheirLine(t *testing.T) {
	var text strings.Builder
	const times = 3000 // enough for many traces to cross a block's border
	for i := range times {
		fmt.Fprintf(&text, "2027-01-02 10:00:00,000 ERROR [pool-%d] c.x.Orders - order %d failed\n", i%7, i)
		text.WriteString("java.lang.IllegalStateException: wrapped\n" + strings.Repeat("\tat c.x.Orders.run(Orders.java:12)\n", 20))
		text.WriteString("Caused by: java.net.ConnectException: refused\n\t... 20 more\n")
		fmt.Fprintf(&text, "2027-01-02 10:00:01,000 INFO job %d begins\nTraceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 'k%d'\n", i, i)
	}
	s := summariseText(t, text.String(), SummaryQuery{})
	wantPatterns(t, s,
		"error 3000 c.x.Orders - order <*> failed [java.net.ConnectException]",
		"error 3000 KeyError: '<*>'",
		"info 3000 job <*> begins")
	if got := s.Patterns[0].Exception; got != "Caused by: java.net.ConnectException: refused" {
		t.Errorf("the exception is %q", got)
	}
	refused, _ := match.New(match.Query{Text: "refused"})
	wantPatterns(t, summariseText(t, text.String(), SummaryQuery{Matcher: refused}),
		"error 3000 c.x.Orders - order <*> failed [java.net.ConnectException]")
	notOrders, _ := match.New(match.Query{Exclude: `Orders\.java`})
	wantPatterns(t, summariseText(t, text.String(), SummaryQuery{Matcher: notOrders, Level: stamp.Warning}), "error 3000 KeyError: '<*>'")
}

func TestSummaryOfRequests(t *testing.T) {
	var text strings.Builder
	for i := range 12 {
		for _, request := range []string{`"GET /v1/orders/%d?q=a HTTP/1.1" 502`, `"GET /v1/orders/%d HTTP/1.1" 200`, `"POST /?n=%d HTTP/1.1" 200`, `"\x16\x%d" 400`} {
			fmt.Fprintf(&text, "10.0.0.%d - - [02/Jan/2027:10:00:00 +0000] "+request+` 5 "-" "curl"`+"\r\n", i, i)
		}
	}
	wantPatterns(t, summariseText(t, text.String(), SummaryQuery{}),
		"error 12 502 GET /v1/orders/<*>", "warning 12 400 (not a request for a path)", "info 12 200 GET /v1/orders/<*>", "info 12 200 POST /")
}

func TestSummarySeesIntoDockerFiles(t *testing.T) {
	var text strings.Builder
	for i := range 3 {
		for _, line := range []string{
			`{"level":"error","msg":"order %d lost","err":"no rows"}`, `{"level":"error","msg":"cart %d is \"stale\""}`, `level=warn msg="pool %d busy" db=a`,
		} {
			fmt.Fprintf(&text, `{"log":%q,"stream":"stdout","time":"2027-01-02T10:00:00Z"}`+"\n", fmt.Sprintf(line, i)+"\n")
		}
	}
	wantPatterns(t, summariseText(t, text.String(), SummaryQuery{}),
		`error 3 cart <*> is \"stale\"`, "error 3 order <*> lost: no rows", "warning 3 pool <*> busy")
}

func TestSummaryMarksTrends(t *testing.T) {
	var text strings.Builder
	for minute := range 120 {
		line := func(times int, message string) {
			text.WriteString(strings.Repeat(logStart().Add(time.Duration(minute)*time.Minute).Format(time.RFC3339)+" "+message+"\n", times))
		}
		line(30, "ERROR steady")
		switch {
		case minute < 100:
			line(1, "ERROR retry after 1s")
			line(1, "INFO gone since")
		case minute < 110:
			line(20, "ERROR retry after 9s")
			line(1, "ERROR disk full")
		default:
			line(1, "ERROR too late")
		}
	}
	s := summariseText(t, text.String(), SummaryQuery{Window: Window{logStart().Add(100 * time.Minute), logStart().Add(110*time.Minute - time.Second)}})
	wantPatterns(t, s, "error 200 x20 retry after 9s", "error 10 new disk full", "error 300 steady")
	if buckets, width := s.Histogram.Buckets(12, 0); len(buckets) != 10 || width != time.Minute || buckets[3].Errors != 51 || !s.Compared.Equal(logStart()) {
		t.Errorf("buckets of %s: %v; compared with %s", width, buckets, s.Compared)
	}
	// With nothing before the window, nothing can be called new.
	for _, p := range summariseText(t, text.String(), SummaryQuery{Window: Window{Since: logStart().Add(-time.Hour)}}).Patterns {
		if p.New || p.Surge > 0 {
			t.Errorf("%q is marked", p.Text)
		}
	}
}

func TestSummaryOfTheJournal(t *testing.T) {
	s := NewSummariser(SummaryQuery{Now: logStart()})
	entries := []linux.JournalEntry{
		{PID: 7, Priority: 6, Program: "java", Message: "ERROR order 1 failed"},
		{PID: 7, Priority: 6, Program: "java", Message: "java.io.IOException: broken"},
		{PID: 8, Priority: 4, Program: "cron", Message: "late"},
		{PID: 7, Priority: 6, Program: "java", Message: "\tat a.B.c(B.java:1)"},
		{PID: 9, Priority: 3, Program: "java", Message: "order 2 failed\njava.io.IOException: reset\n\tat a.B.c(B.java:1)"},
		{PID: 5, Priority: 6, Program: "python", Message: "Traceback (most recent call last):"},
		{PID: 5, Priority: 6, Program: "python", Message: "KeyError: 'a'"},
	}
	for i, e := range slices.Backward(entries) {
		e.Time = logStart().Add(time.Duration(i) * time.Second)
		s.Entry(e)
	}
	wantPatterns(t, s.Summary(false), "error 2 java: order <*> failed [java.io.IOException]", "error 1 python: KeyError: 'a'", "warning 1 cron: late")
}

// noise is lines that share nothing, so that no pattern can fold them.
func noise(lines int) []byte {
	random := rand.New(rand.NewPCG(3, 4))
	var text []byte
	for i := range lines {
		switch {
		case i == lines/10:
			text = append(text, "2027-01-02T10:00:00Z ERROR the only error\n"...)
		case i%100 == 1:
			text = fmt.Appendf(text, "2027-01-02T10:00:00Z INFO tick %d\n", i)
		default:
			text = fmt.Appendf(text, "2027-01-02T10:00:00Z INFO %s\n", fill(strings.Repeat("{word} ", 3+random.IntN(4)), random))
		}
	}
	return text
}

func TestSummaryOfEndlessVarietyIsBoundedAndRepeatable(t *testing.T) {
	const lines = 30000
	text := noise(lines)
	s := summariseText(t, text, SummaryQuery{})
	counted := s.Dropped
	for _, p := range s.Patterns {
		counted += p.Count
	}
	if len(s.Patterns) > 8192 || s.Dropped == 0 || counted != lines || s.Records != lines {
		t.Errorf("%d patterns and %d dropped account for %d of %d records", len(s.Patterns), s.Dropped, counted, s.Records)
	}
	if !slices.Equal(s.Patterns, summariseText(t, text, SummaryQuery{}).Patterns) {
		t.Error("a second run differs")
	}
	s.Patterns = s.Patterns[:2]
	wantPatterns(t, s, "error 1 the only error", "info 300 tick <*>")
}

func TestSummaryDoesNotDependOnSecrets(t *testing.T) {
	templates := []string{
		"ERROR login of {user} with password=SECRET", "INFO GET https://api.example/v1?token=SECRET", "WARN cannot reach postgres://app:SECRET@{host}/db",
		"INFO running mysql --password SECRET", `INFO config {n} "api_key": "SECRET"`, "INFO Authorization: Bearer SECRET", "INFO tick {n}",
	}
	summarise := func(layout uint64, secret func() string, m match.Query) []Pattern {
		random := rand.New(rand.NewPCG(layout, 1))
		var text strings.Builder
		for range 200 {
			line := fill(templates[random.IntN(len(templates))], random)
			text.WriteString("2027-01-02T10:00:00Z " + strings.Replace(line, "SECRET", secret(), 1) + "\n")
		}
		matcher, err := match.New(m)
		if err != nil {
			t.Fatal(err)
		}
		return summariseText(t, text.String(), SummaryQuery{Matcher: matcher}).Patterns
	}
	random := rand.New(rand.NewPCG(5, 6))
	for layout := range uint64(20) {
		for _, m := range []match.Query{{}, {Text: "hunter"}, {Exclude: "hunter"}} {
			same := summarise(layout, func() string { return "hunter2hunter2" }, m)
			varied := summarise(layout, func() string { return fill("{word}{hex|failed|.|-|_}{word}{n}", random) }, m)
			if diff := cmp.Diff(same, varied); diff != "" {
				t.Fatalf("with %+v (-one secret +many):\n%s", m, diff)
			}
		}
	}
}

func FuzzSummary(f *testing.F) {
	f.Add([]byte("a=\"b c\" {\"k\":\"v\",\"n\":1}\n\tat x\nKeyError: 'a'\n::1 - - [02/Jan/2027:10:00:00 +0000] \"GET /a/1 H\" 500 1\n"))
	f.Add(generate(1, readTemplates(f, "templates_a.txt"), lineStyles()["plain"], 30).text)
	f.Fuzz(func(t *testing.T, text []byte) {
		s := NewSummariser(SummaryQuery{Now: logStart()})
		s.block(s.lanes[0], block{file: &File{}, buf: text, to: len(text)}, false)
		for line := range strings.Lines(string(text)) {
			s.Entry(linux.JournalEntry{Message: line, Time: logStart(), Priority: 6})
		}
		sum := s.Summary(false)
		for _, p := range sum.Patterns {
			sum.Records -= p.Count
		}
		if buckets, _ := sum.Histogram.Buckets(12, 0); sum.Records != sum.Dropped || len(buckets) > 12 {
			t.Errorf("%d records are in no pattern; %d buckets", sum.Records-sum.Dropped, len(buckets))
		}
	})
}

func TestLinesLandInTheirTrueGroup(t *testing.T) {
	for _, name := range []string{"templates_a.txt", "templates_b.txt", "templates_c.txt"} {
		templates, styles := readTemplates(t, name), lineStyles()
		var sum float64
		runs := 0
		misses := map[string]int{}
		for _, style := range slices.Sorted(maps.Keys(styles)) {
			for _, lines := range []int{500, 2000, 6000} {
				runs++
				g := generate(uint64(runs), templates, styles[style], lines)
				s := summariseText(t, g.text, SummaryQuery{})
				share, wrong := g.accuracy(s)
				t.Logf("%s, %s, %d lines: %.1f%%", name, style, lines, 100*share)
				for _, template := range wrong {
					misses[template]++
				}
				sum += share
			}
		}
		for _, template := range slices.Sorted(maps.Keys(misses)) {
			t.Logf("missed in %d of %d runs: %s", misses[template], runs, template)
		}
		if mean := sum / float64(runs); mean < 0.9 {
			t.Errorf("%s: %.1f%% of lines are in their true group", name, 100*mean)
		} else {
			t.Logf("%s: mean %.1f%%", name, 100*mean)
		}
	}
}

func BenchmarkSummary(b *testing.B) {
	const lines = 200_000
	for _, name := range []string{"plain", "syslog", "java", "json", "noise"} {
		b.Run(name, func(b *testing.B) {
			var text []byte
			if style := lineStyles()[name]; style != nil {
				text = generate(1, readTemplates(b, "templates_a.txt"), style, lines).text
			} else {
				text = noise(lines)
			}
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				summariseText(b, text, SummaryQuery{})
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*lines), "ns/line")
		})
	}
}
