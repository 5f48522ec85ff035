// Package logstest writes logs whose every record is known, and checks search and reading against a naive
// scan of that knowledge, through any way of opening files.
package logstest

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/logs/match"
	"github.com/auscult/auscult/internal/logs/stamp"
	"github.com/auscult/auscult/internal/redact"
)

// Secret is planted in every log.
const Secret = "hunter2xyzzy"

// Record is one record, as an answer should show it.
type Record struct {
	Time  time.Time
	Level stamp.Level
	Lines []string
}

// Start is when the first log begins.
func Start() time.Time { return time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC) }

const stampLayout = "2006-01-02T15:04:05.000Z"

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// Write makes about size bytes of a log that starts at a time, with the dirt that real ones have.
func Write(r *rand.Rand, at time.Time, size int) ([]byte, []Record) {
	var file bytes.Buffer
	var records []Record
	ending := pick(r, "\n", "\n", "\r\n")
	file.WriteString(pick(r, "", "", "\xef\xbb\xbf", strings.Repeat("\x00", 70_000)))
	var level stamp.Level
	var said []string
	for size += file.Len(); file.Len() < size; {
		at = at.Add(time.Duration(1+r.IntN(900)) * time.Millisecond)
		if said == nil || r.IntN(10) > 0 {
			level, said = message(r, len(records))
		}
		record := Record{Time: at, Level: level, Lines: slices.Clone(said)}
		if r.IntN(50) == 0 {
			record.Time = at.Add(-time.Duration(r.IntN(60)) * time.Second) // written late
		}
		record.Lines[0] = record.Time.Format(stampLayout) + " " + strings.ToUpper(level.String()) + " " + said[0]
		for _, line := range record.Lines {
			line = strings.ReplaceAll(strings.ReplaceAll(line, redact.Mark, Secret), "café", pick(r, "café", "caf\xe9"))
			if at := strings.Index(line, "zebra"); at > 0 && r.IntN(3) == 0 {
				line = line[:at+2] + "\x1b[1;31m" + line[at+2:] + "\x1b[0m"
			}
			file.WriteString(line + ending)
		}
		if records = append(records, record); r.IntN(5000) == 0 {
			file.Write(make([]byte, 4+r.IntN(300_000)))
		}
	}
	return file.Bytes()[:file.Len()-pick(r, 0, len(ending))], records
}

func message(r *rand.Rand, id int) (stamp.Level, []string) {
	text := fmt.Sprintf("#%d %s", id, pick(r, "request served", "cache miss", "slow query", "retrying upstream"))
	switch n := r.IntN(3000); {
	case n < 2:
		text += " zebra crossing"
	case n < 4:
		text += " au café, Привет -x"
	case n < 30:
		text += " password=" + redact.Mark + " sent"
	case n < 33:
		text += strings.Repeat(" padding", r.IntN(1900)) + " walrus"
	case n < 60:
		lines := []string{text, "java.lang.IllegalStateException: lost"}
		for frame := range pick(r, 2, 30, 400) {
			lines = append(lines, fmt.Sprintf("\tat com.shop.%s.run(Job.java:%d)", pick(r, "Orders", "Carts"), frame))
		}
		return stamp.Error, append(lines, pick(r, "Caused by: java.io.IOException: zebra", "\t... 3 more"))
	}
	return pick(r, stamp.Debug, stamp.Info, stamp.Info, stamp.Info, stamp.Warning), []string{fmt.Sprintf("%s in %d ms", text, r.IntN(1000))}
}

// Gzip compresses.
func Gzip(text []byte) []byte {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid, and a buffer takes any write
	_, _ = w.Write(text)
	_ = w.Close()
	return packed.Bytes()
}

// Queries holds every kind of filter. The first ones are rare in a log from Write.
func Queries() []match.Query {
	return []match.Query{
		{Text: "ZEBRA"}, {Text: "café"}, {Text: "привет -x"}, {Text: Secret}, {Text: "password=[red"}, {Regex: `zebra|walrus|ocelot`},
		{Text: "zebra", Exclude: "Carts"}, {Text: "Zebra", Case: true}, {Regex: `slow.* in 99\d ms$`}, {Text: "cache", Regex: `\b77\d\b`},
		{Regex: `java:39\d`}, {Regex: `#\d*000 `}, {Exclude: "served|miss|query"}, {},
	}
}

// Naive lists, newest first, the numbers of the records that a query wants.
func Naive(records []Record, text match.Query, q logs.Query) []string {
	holds := func(expr string) func(string) bool {
		if text.Case || expr == "" {
			return regexp.MustCompile(expr).MatchString
		}
		re := regexp.MustCompile(strings.ToLower(expr)) // (?i) is ten times slower
		return func(line string) bool { return re.MatchString(strings.ToLower(line)) }
	}
	literal, regex, excluded := holds(regexp.QuoteMeta(text.Text)), holds(text.Regex), holds(text.Exclude)
	var wanted []string
	for _, r := range slices.Backward(records) {
		if r.Level >= q.Level && q.Holds(r.Time) && slices.ContainsFunc(r.Lines, func(l string) bool { return literal(l) && regex(l) }) &&
			(text.Exclude == "" || !slices.ContainsFunc(r.Lines, excluded)) {
			wanted = append(wanted, number(r.Lines[0]))
		}
	}
	return wanted
}

func number(line string) string {
	if fields := strings.Fields(line); len(fields) > 2 {
		return fields[2]
	}
	return line
}

// Searcher is a source of either kind.
type Searcher interface {
	Search(ctx context.Context, q logs.Query) (logs.Found, error)
}

// Agree pages through a search, showing a random part of each page, and compares it with a naive scan.
// It stops after so many pages.
func Agree(t *testing.T, r *rand.Rand, source Searcher, records []Record, text match.Query, q logs.Query, pages int) {
	t.Helper()
	var err error
	if q.Match, err = match.New(text); err != nil {
		t.Fatal(err)
	}
	want := Naive(records, text, q)
	var got []string
	for range pages {
		found, err := source.Search(t.Context(), q)
		if err != nil {
			t.Fatalf("%+v: %v", text, err)
		}
		shown := pick(r, len(found.Hits), (len(found.Hits)+1)/2)
		for _, hit := range found.Hits[:shown] {
			if all := fmt.Sprint(hit); strings.Contains(all, Secret) || strings.ContainsAny(all, "\x00\x1b\r") {
				t.Fatalf("%+v shows %q", text, all)
			}
			got = append(got, slices.Repeat([]string{number(hit.Text)}, hit.Count)...)
		}
		if q.Cursor = found.After(shown); q.Cursor == "" {
			break
		}
	}
	if q.Cursor != "" && len(got) > 0 {
		want = want[:min(len(want), len(got))]
	}
	if !slices.Equal(got, want) {
		i := 0
		for i < min(len(got), len(want)) && got[i] == want[i] {
			i++
		}
		t.Fatalf("%+v, level %v, %v, limit %d: got %d records, want %d; after %d, got %q, want %q", text, q.Level, q.Window, q.Limit,
			len(got), len(want), i, got[i:min(len(got), i+3)], want[i:min(len(want), i+3)])
	}
}

// Bounds gives a query a random limit, and sometimes a level and a window within the records.
func Bounds(r *rand.Rand, records []Record) logs.Query {
	q := logs.Query{Limit: pick(r, 3, 50, 500), Context: pick(r, 0, 0, 2), Level: pick(r, stamp.None, stamp.None, stamp.None, stamp.Warning, stamp.Error)}
	first := r.IntN(len(records))
	if r.IntN(3) == 0 {
		q.Since = records[first].Time
	}
	if r.IntN(3) == 0 {
		q.Until = records[first+r.IntN(len(records)-first)].Time.Add(time.Minute)
	}
	return q
}

// Check writes a log with a plain and a compressed copy, and checks searching and reading it.
// put stores a file and returns its path. size is that of the live file.
func Check(t *testing.T, seed uint64, size int, put func(name string, content []byte) string, open func(context.Context, string) (*logs.File, error)) {
	t.Helper()
	r := rand.New(rand.NewPCG(seed, 0))
	var records []Record
	var paths []string
	var live []byte
	at := Start()
	for i, name := range []string{"app.log.2.gz", "app.log.1", "app.log"} {
		text, some := Write(r, at, []int{size / 3, size / 8, size}[i])
		if live, records, at = text, append(records, some...), some[len(some)-1].Time.Add(time.Minute); i == 0 {
			text = Gzip(text)
		}
		paths = slices.Insert(paths, 0, put(name, text))
	}
	files := logs.Files{Logs: [][]string{paths}, Open: open, Missed: func(what string, why error) { t.Errorf("missed %s: %v", what, why) }}
	for _, text := range Queries() {
		Agree(t, r, files, records, text, Bounds(r, records), 3)
	}
	checkReading(t, r, live, func() (*logs.File, error) { return open(t.Context(), paths[0]) })
}

func checkReading(t *testing.T, r *rand.Rand, text []byte, open func() (*logs.File, error)) {
	t.Helper()
	lines := strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
	clean := strings.NewReplacer("\x00", "", "\r", "", "\xef\xbb\xbf", "", "\x1b[1;31m", "", "\x1b[0m", "", Secret, redact.Mark)
	for _, from := range []int{1, 2, -1, -30, 1 + r.IntN(len(lines)), -1 - r.IntN(len(lines)), len(lines), -len(lines) - 5} {
		f, err := open()
		if err != nil {
			t.Fatal(err)
		}
		got, err := f.Read(t.Context(), from, 40)
		f.Close()
		index := func(number int) int {
			if number < 0 {
				return max(0, len(lines)+number)
			}
			return number - 1
		}
		want := lines[index(from):min(len(lines), index(from)+40)]
		if err != nil || len(got.Lines) != len(want) || got.More != (index(from)+40 < len(lines)) || got.Total >= 0 && got.Total != len(lines) {
			t.Fatalf("from line %d of %d: got %d lines of %d, more %v, error %v", from, len(lines), len(got.Lines), got.Total, got.More, err)
		}
		for i, l := range got.Lines {
			if line := clean.Replace(want[i]); index(l.Number) != index(from)+i || l.Text != line && (!l.Cut || !strings.HasPrefix(line, l.Text)) {
				t.Fatalf("from line %d: line %d is %.80q, want %.80q", from, l.Number, l.Text, line)
			}
		}
	}
}
