package audit

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

// stored returns r as the log would hold it at its longest: spooled, under the last number.
func stored(t *testing.T, r Record) Record {
	t.Helper()
	entries, err := encodeNew([]Record{r}, r.Source, r.Digest)
	must(t, err)
	var got Record
	must(t, json.Unmarshal(entries[0].body, &got))
	got.Spooled = true
	e, err := encode(&got)
	must(t, err)
	head := Head{math.MaxInt64 - 1, genesis}
	if line := head.link(e.body); len(line)+1 > maxRecord || !json.Valid(line) || !utf8.Valid(line) {
		t.Fatalf("%d bytes: %q", len(line), line)
	}
	return got
}

func TestAnyRecordFits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	size := func(most int) int { return random.IntN(1 + most>>random.IntN(12)) }
	text := func(most int) string {
		pieces := []string{"a", "é", "😀", `"`, "\x01", "\xff", "\u2028"}
		return strings.Repeat(pieces[random.IntN(len(pieces))], size(most))
	}
	for range 40 {
		var r Record
		for _, field := range r.textFields() {
			*field.text = text(20000)
		}
		for range size(3000) {
			r.Args = append(r.Args, Arg{text(100), text(3000)})
			r.Paths, r.Programs = append(r.Paths, text(3000)), append(r.Programs, "")
		}
		paths := slices.Clone(r.Paths)
		got := stored(t, r)
		if !slices.Equal(paths, r.Paths) {
			t.Fatal("the caller's slice changed")
		}
		for i, field := range got.textFields() {
			given := string([]rune(*r.textFields()[i].text))
			if changed := *field.text != given; changed != slices.Contains(got.Clipped, field.name) {
				t.Fatalf("%s: changed is %v, and clipped is %v", field.name, changed, got.Clipped)
			}
		}
	}
}

func TestClippingSparesWhatIsShort(t *testing.T) {
	want := typicalOutcome()
	want.Args = []Arg{{"match", strings.Repeat("é", 1<<20)}, {"unit", "nginx"}}
	want.Paths = slices.Repeat([]string{"/var/log/syslog"}, 100000)
	got := stored(t, want)
	if match := got.Args[0].Value; len(match) < 2000 || !strings.HasSuffix(match, "é…") {
		t.Errorf("match is %q", match)
	}
	if kept := len(got.Paths) - 1; kept < 100 || got.Paths[kept] != "… "+strconv.Itoa(100000-kept)+" more" {
		t.Errorf("paths are %q", got.Paths)
	}
	want.Time, want.Spooled, want.Clipped = got.Time, true, []string{"args", "paths"}
	want.Args[0].Value, want.Paths = got.Args[0].Value, got.Paths
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
