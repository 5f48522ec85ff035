package logs_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/logs/logstest"
	"github.com/auscult/auscult/internal/logs/match"
)

// disk is files in memory.
type disk map[string][]byte

type memory struct{ *bytes.Reader }

func (m memory) ReadAt(_ context.Context, p []byte, off int64) (int, error) {
	return m.Reader.ReadAt(p, off)
}
func (memory) Close() error { return nil }

func (d disk) put(name string, content []byte) string {
	d["/log/"+name] = content
	return "/log/" + name
}

func (d disk) open(_ context.Context, path string) (*logs.File, error) {
	content, ok := d[path]
	if !ok {
		return nil, fs.ErrNotExist
	}
	meta := logs.Meta{Path: path, Size: int64(len(content)), Modified: time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC), Zone: time.UTC}
	return logs.NewFile(meta, memory{bytes.NewReader(content)}), nil
}

func TestSearchAgreesWithNaiveScan(t *testing.T) {
	for seed, size := range []int{2000, 40 << 10, 300 << 10} {
		d := disk{}
		logstest.Check(t, uint64(seed), size, d.put, d.open)
	}
}

func FuzzSearchAgreesWithNaiveScan(f *testing.F) {
	f.Add(uint64(251)) // a hole at each end
	f.Fuzz(func(t *testing.T, seed uint64) {
		d := disk{}
		logstest.Check(t, seed, 1000<<(seed%9), d.put, d.open) // go takes an input that needs 10 s for a hang
	})
}

// search runs a query on one log of the disk, and returns the gaps beside the answer.
func (d disk) search(ctx context.Context, t *testing.T, text match.Query, q logs.Query) (logs.Found, []string, error) {
	t.Helper()
	var names []logs.Name
	for path := range d {
		names = append(names, logs.Name{Path: path})
	}
	var mu sync.Mutex
	var gaps []string
	files := logs.Files{Logs: logs.Group(names), Open: d.open, Missed: func(what string, why error) {
		mu.Lock()
		defer mu.Unlock()
		gaps = append(gaps, what+": "+why.Error())
	}}
	files.Directory = len(files.Logs) > 1
	var err error
	if q.Match, err = match.New(text); err != nil {
		t.Fatal(err)
	}
	q.Limit = cmp.Or(q.Limit, 50)
	found, err := files.Search(ctx, q)
	return found, gaps, err
}

func (d disk) find(t *testing.T, text string) logs.Found {
	t.Helper()
	found, gaps, err := d.search(t.Context(), t, match.Query{Text: text}, logs.Query{})
	if err != nil || gaps != nil {
		t.Fatal(err, gaps)
	}
	return found
}

func numbered(from, to int) []byte {
	var text []byte
	for n := from; n <= to; n++ {
		text = fmt.Appendf(text, "%s INFO #%d served\n", logstest.Start().Add(time.Duration(n)*time.Second).Format(time.RFC3339), n)
	}
	return text
}

// xzSample holds "the only match".
const xzSample = "fd377a585a000004e6d6b446020021010c0000008f98419c01000e746865206f6e6c79206d617463680a000082699cc0c92e5bae0001270fdf1afc6a1fb6f37d010000000004595a"

func TestEveryArchiveFormat(t *testing.T) {
	text := append(numbered(1, 500), "the only match\n"...)
	xz, _ := hex.DecodeString(xzSample)
	z, _ := zstd.NewWriter(nil)
	utf16, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes(text)
	bzip2, _ := hex.DecodeString("425a6839314159265359161b25a3000006d180001040002a478420200022980d3210340d0a56148721312b85dc914e14240586c968c0")
	for name, stored := range map[string][]byte{
		"gz": logstest.Gzip(text), "xz": xz, "zst": z.EncodeAll(text, nil), "bz2": bzip2,
		"two gzip members": append(logstest.Gzip(text[:99]), logstest.Gzip(text[99:])...), "UTF-16": utf16,
	} {
		d := disk{"/app.log": numbered(600, 700), "/app.log.1": nil, "/app.log.3.gz": stored}
		if hits := d.find(t, "ONLY").Hits; len(hits) != 1 || hits[0].Text != "the only match" || hits[0].Source != "/app.log.3.gz" {
			t.Errorf("%s: got %+v", name, hits)
		}
	}
}

func TestBadArchiveIsAGap(t *testing.T) {
	packed := logstest.Gzip(numbered(1, 20_000))
	flipped := bytes.Clone(packed)
	flipped[len(flipped)-6]++
	// Each of this frame's blocks says "128 KiB of line feeds" in four bytes.
	bomb := append([]byte("\x28\xb5\x2f\xfd\x00\x38"), bytes.Repeat([]byte("\x02\x00\x10\n"), 10_000)...)
	for want, stored := range map[string][]byte{
		"gzip archive is damaged (it ends early)": packed[:len(packed)/2], "invalid checksum": flipped, "expands past 264 MiB": bomb,
		"xz archive is damaged": []byte("\xfd7zXZ\x00 and then rubbish"), "binary data": logstest.Gzip(bytes.Repeat([]byte{1, 2, 'a'}, 100)),
	} {
		d := disk{"/app.log": nil, "/app.log.1.gz": stored, "/app.log.2": []byte("#5 served long ago\n")}
		found, gaps, err := d.search(t.Context(), t, match.Query{Text: "#5 served"}, logs.Query{})
		if err != nil || len(gaps) != 1 || !strings.Contains(gaps[0], want) {
			t.Errorf("want a gap with %q, got %q, %v", want, gaps, err)
		}
		if readable := strings.Contains(want, "early") || strings.Contains(want, "checksum"); len(found.Hits) != map[bool]int{true: 2, false: 1}[readable] {
			t.Errorf("%s: got %+v", want, found.Hits)
		}
	}
}

func TestGiantLine(t *testing.T) {
	padding := strings.Repeat("lorem ipsum ", 100_000)
	for shift := range 12 { // across the border of a cell
		line := "2026-03-01T10:00:00Z ERROR " + padding[:8192*50-27-shift] + " needle token=" + logstest.Secret + " " + padding
		d := disk{"/app.log": []byte(line + "\nlast\n")}
		hits := d.find(t, "needle").Hits
		if len(hits) != 1 || hits[0].Count != 1 || !strings.Contains(hits[0].Text, "needle token=[redacted] lorem") || len(hits[0].Text) > 1300 {
			t.Fatalf("shift %d: got %+v", shift, hits)
		}
		if hits := d.find(t, logstest.Secret[3:]).Hits; len(hits) > 0 {
			t.Fatalf("shift %d: the secret matched: %+v", shift, hits)
		}
		if hits := d.find(t, "").Hits; len(hits) != 2 || hits[1].Level != "error" {
			t.Fatalf("shift %d: the tail is %+v", shift, hits)
		}
	}
}

// Nothing in an answer, its cursor included, may differ between two logs that differ only in a secret.
func TestGuessingASecretTellsNothing(t *testing.T) {
	text, _ := logstest.Write(rand.New(rand.NewPCG(7, 7)), logstest.Start(), 400<<10)
	text = append([]byte("password="+logstest.Secret+"\n"), text...)
	other := bytes.ReplaceAll(text, []byte(logstest.Secret), []byte("anothr3value"))
	for _, guess := range []match.Query{
		{Text: "password=hunt"}, {Regex: `password=h\w+`}, {Regex: "hunter2|cache"}, {Text: "password", Exclude: "hunter2"},
		{Regex: `password=(hunter2xyzzy|\[redacted\]) sent`}, {Regex: `password=.{10} sent`}, {Regex: `=(hu|.r)\w+.? sent`},
	} {
		answer := func(text []byte) string {
			found, gaps, err := disk{"/app.log": text}.search(t.Context(), t, guess, logs.Query{Limit: 5})
			return fmt.Sprint(found.Hits, found.Files, found.Stopped, found.After(len(found.Hits)), gaps, err)
		}
		if right, wrong := answer(text), answer(other); right != wrong {
			t.Errorf("%+v:\n%s\n%s", guess, right, wrong)
		}
	}
}

func TestCursorSurvivesRotation(t *testing.T) {
	old := numbered(1, 100)
	found, _, _ := disk{"/app.log": old}.search(t.Context(), t, match.Query{}, logs.Query{Limit: 10})
	q := logs.Query{Limit: 1, Cursor: found.After(10)}
	for name, d := range map[string]disk{
		"grown":      {"/app.log": numbered(1, 200)},
		"renamed":    {"/app.log": numbered(200, 400), "/app.log.1": numbered(1, 199)},
		"compressed": {"/app.log": nil, "/app.log.1": numbered(200, 400), "/app.log.2.gz": logstest.Gzip(old)},
	} {
		next, _, err := d.search(t.Context(), t, match.Query{}, q)
		if err != nil || !strings.Contains(next.Hits[0].Text, "#90 ") || strings.Contains(next.Note, "rotated") == (name == "grown") {
			t.Errorf("%s: got %+v, %v", name, next, err)
		}
	}
	for name, d := range map[string]disk{"emptied": {"/app.log": nil}, "refilled": {"/app.log": numbered(200, 400)}, "cut": {"/app.log": old[:900]}} {
		if _, _, err := d.search(t.Context(), t, match.Query{}, q); err == nil || !strings.Contains(err.Error(), "truncated or rotated") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, _, err := (disk{"/other.log": old}).search(t.Context(), t, match.Query{}, q); !errors.Is(err, logs.ErrCursor) {
		t.Errorf("another file's cursor gave %v", err)
	}
}

func FuzzCursor(f *testing.F) {
	d := disk{"/app.log": numbered(1, 100), "/app.log.1.gz": logstest.Gzip(numbered(0, 0))}
	f.Add([]byte{0, 0, 0, 0, 200, 1})
	f.Fuzz(func(t *testing.T, position []byte) {
		found, _, _ := d.search(t.Context(), t, match.Query{}, logs.Query{Limit: 1})
		good, _ := base64.RawURLEncoding.DecodeString(found.After(1)[2:])
		cursor := "f." + base64.RawURLEncoding.EncodeToString(append(good[:2], position...))
		if _, _, err := d.search(t.Context(), t, match.Query{}, logs.Query{Cursor: cursor}); err != nil && strings.Contains(err.Error(), "internal") {
			t.Fatal(err)
		}
	})
}

func TestDirectoryIsMergedByTime(t *testing.T) {
	for _, count := range []int{3, 45} { // the second is more than a cursor has places for
		d := disk{}
		for n := 1; n <= 900; n++ {
			name := fmt.Sprintf("/log/%c%c.log", 'a'+n%count/26, 'a'+n%count%26)
			if n < 300 {
				name += ".1"
			}
			d[name] = append(d[name], numbered(n, n)...)
		}
		var got []int
		for cursor := ""; ; {
			found, gaps, err := d.search(t.Context(), t, match.Query{}, logs.Query{Cursor: cursor, Limit: 40})
			if err != nil || gaps != nil || len(found.Hits) == 0 || len(cursor) > 512 {
				t.Fatal(found, gaps, err, cursor)
			}
			for _, hit := range found.Hits {
				got = append(got, int(hit.Time.Sub(logstest.Start())/time.Second))
			}
			if cursor = found.After(len(found.Hits)); cursor == "" {
				break
			}
		}
		slices.Reverse(got)
		if count == 3 && !slices.IsSorted(got) {
			t.Errorf("out of order: %v", got)
		}
		if slices.Sort(got); len(got) != 900 || len(slices.Compact(got)) != 900 {
			t.Errorf("%d logs gave %d of 900 lines", count, len(got))
		}
	}
}

// slow is a file on a disk that takes a second for each read.
type slow struct{ logs.Raw }

func (s slow) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	select {
	case <-time.After(time.Second):
		return s.Raw.ReadAt(ctx, p, off)
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

func TestDeadlineLeavesACursor(t *testing.T) {
	text := numbered(1, 150_000)
	synctest.Test(t, func(t *testing.T) {
		files := logs.Files{Logs: [][]string{{"/app.log"}}, Open: func(context.Context, string) (*logs.File, error) {
			return logs.NewFile(logs.Meta{Path: "/app.log", Size: int64(len(text)), Zone: time.UTC}, slow{memory{bytes.NewReader(text)}}), nil
		}}
		m, _ := match.New(match.Query{Text: "#7 "})
		q := logs.Query{Match: m, Limit: 10}
		for page := 1; ; page++ {
			ctx, cancel := context.WithTimeout(t.Context(), 15*time.Second)
			found, err := files.Search(ctx, q)
			cancel()
			if err != nil || page > 10 {
				t.Fatal(page, err)
			}
			if q.Cursor = found.After(len(found.Hits)); q.Cursor == "" {
				if page == 1 || len(found.Hits) != 1 {
					t.Fatalf("page %d: %+v", page, found)
				}
				return
			}
			if c := found.Files[0]; found.Stopped != logs.AtDeadline || c.Part != logs.Some || c.Read == 0 || c.Read >= c.Size {
				t.Fatalf("page %d: %+v", page, found)
			}
		}
	})
}

func TestWindowBisects(t *testing.T) {
	at := func(n int) time.Time { return logstest.Start().Add(time.Duration(n) * time.Second) }
	q := logs.Query{Window: logs.Window{Since: at(60_001), Until: at(60_300)}, Limit: 500}
	found, _, err := disk{"/app.log": numbered(1, 150_000)}.search(t.Context(), t, match.Query{}, q)
	if c := found.Files[0]; err != nil || len(found.Hits) != 300 || c.Part != logs.InWindow || c.Read > 400<<10 {
		t.Errorf("got %d lines of %+v, %v", len(found.Hits), c, err)
	}
	// The clock was set back, so the window occurs twice.
	again := slices.Concat(numbered(50_000, 80_000), numbered(1, 70_000))
	q.Limit = 1000
	if found, _, _ = (disk{"/app.log": again}).search(t.Context(), t, match.Query{}, q); len(found.Hits) != 600 {
		t.Errorf("got %d lines of %+v", len(found.Hits), found.Files)
	}
	_, gaps, _ := disk{"/app.log": []byte("no time here\n")}.search(t.Context(), t, match.Query{}, q)
	if len(gaps) != 1 || !strings.Contains(gaps[0], "no time in a known format") {
		t.Errorf("an undated file gave the gaps %q", gaps)
	}
}

func TestRepeatsFoldOnlyWhenJustTheTimeDiffers(t *testing.T) {
	var counts []int
	for _, hit := range (disk{"/app.log": []byte(`192.0.2.7 - - [01/Mar/2026:10:00:00 +0000] "GET /" 200 5
192.0.2.8 - - [01/Mar/2026:10:00:01 +0000] "GET /" 200 5
192.0.2.8 - - [01/Mar/2026:10:00:02 +0000] "GET /" 200 5
{"time":"2026-03-01T10:00:03Z","msg":"login","user":1}
{"time":"2026-03-01T10:00:04Z","msg":"login","user":2}
2026-03-01 10:00:05 41
2026-03-01 10:00:06 42
2026-03-01 10:00:07 42
2026-03-01 10:00:08 42
`)}).find(t, "").Hits {
		counts = append(counts, hit.Count)
	}
	if want := []int{3, 1, 1, 1, 2, 1}; !slices.Equal(counts, want) {
		t.Errorf("got %v, want %v", counts, want)
	}
}

func TestRotatedCopies(t *testing.T) {
	var names []logs.Name
	for name := range strings.FieldsSeq("worker.1.log worker.2.log app.1.log app.log pg-2027-01-01.log pg-2027-01-02.log") {
		names = append(names, logs.Name{Path: name})
	}
	if got := fmt.Sprint(logs.Group(names)); got != "[[app.log app.1.log] [pg-2027-01-02.log pg-2027-01-01.log] [worker.1.log] [worker.2.log]]" {
		t.Errorf("grouped as %s", got)
	}
	for live, want := range map[string]string{
		"app.log":    "app.log.1 app.log.2.gz app.log.10.xz",
		"secure":     "secure-20270102 secure-20261226.zst",
		"pg.log":     "pg-2027-01-02_000000.log pg-2027-01-01_000000.log",
		"boot.log":   "boot.2027-01-02.10.log boot.2027-01-02.9.log.gz boot.log.2027-01-01",
		"0.log":      "0.log.20270102-100000 0.log.20270101-090000.gz",
		"roll.log":   "roll-2027-01-02T10-00-00.000.log.gz",
		"Xorg.0.log": "Xorg.0.log.old",
		"app.log.1":  "",
	} {
		names := []logs.Name{}
		for _, name := range slices.Backward(strings.Fields(want + " app.log.lck app-error.log app-1.log app.log.2.gz.tmp secure2 pg.csv")) {
			names = append(names, logs.Name{Path: "/" + name})
		}
		if got := strings.ReplaceAll(strings.Join(logs.Copies("/"+live, names), " "), "/", ""); got != want {
			t.Errorf("%s: got %q, want %q", live, got, want)
		}
	}
}
