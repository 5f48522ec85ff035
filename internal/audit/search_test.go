package audit

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/store"
)

var busyEpoch = time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC)

func pick(random *rand.Rand, from ...string) string { return from[random.IntN(len(from))] }

// busyCalls is what a team of 20 does to 250 hosts, a call a second. Each person keeps to half of the hosts.
func busyCalls(random *rand.Rand, from, to int) (records []Record) {
	for i := from; i < to; i++ {
		person := random.IntN(20)
		r := typicalAttempt()
		r.Time, r.Call = busyEpoch.Add(time.Duration(i)*time.Second), fmt.Sprintf("%016X", random.Uint64())
		r.User, r.Host = fmt.Sprint("user", person), fmt.Sprint("web", random.IntN(125)*2+person%2)
		r.Tool = pick(random, "diagnose", "file_read", "log_search", "process_list", "service_status")
		r.Args = []Arg{{"path", "/var/log/" + pick(random, "syslog", "nginx/error.log", `Été "x"<\`, "auth.log")}}
		o := r
		o.Kind, o.Status, o.OutputHash = Outcome, pick(random, "ok", "ok", "ok", "partial", "timeout"), fmt.Sprintf("%x", sha256.Sum256([]byte(r.Call)))
		for range 4 {
			o.Excerpt += fmt.Sprintf(`%d %s %.1f %s\n`, random.IntN(40000), pick(random, "nginx", "postgres", "sshd", "orders-api", "cron"), random.Float64()*100,
				pick(random, "upstream timed out while reading", "Accepted publickey for", "No space left on device", "active (running) since", "connection refused"))
		}
		if i%10 == 0 {
			r.Host += fmt.Sprint(",db", person%2)
		}
		records = append(records, r, o)
	}
	return records
}

func seqs(records []Record) (all []int64) {
	for _, r := range records {
		all = append(all, r.Seq)
	}
	return all
}

func TestSearchFindsWhatReadingAllFinds(t *testing.T) {
	onBoth(t, func(t *testing.T) {
		random, place := rand.New(rand.NewPCG(1, 2)), newPlace(t)
		l := openLog(t, place)
		mustAppend(t, l, Record{Time: busyEpoch})
		must(t, runSQL(t, place, "UPDATE head SET seq = 3900")) // so that a short log spans two segments
		var index Index
		for _, calls := range [][2]int{{0, 70}, {70, 200}} {
			mustAppend(t, l, busyCalls(random, calls[0], calls[1])...)
			r := mustRead(t, place)
			all, _, err := r.List(t.Context(), Filter{}, 1000)
			must(t, err)
			for range 100 {
				f, limit := filterNear(random, all[1+random.IntN(len(all)-1)]), 1+random.IntN(10)
				got, more, err := index.Search(t.Context(), r, f, limit)
				must(t, err)
				f.Text, f.wholeIDs = strings.ToLower(f.Text), true
				want := seqs(slices.DeleteFunc(slices.Clone(all), func(r Record) bool { return !f.selects(&r) || r.Seq > f.newest(&Reader{last: r.Seq}) }))
				if !slices.Equal(seqs(got), want[max(0, len(want)-limit):]) || more != (len(want) > limit) {
					t.Fatalf("%+v: got %v (more: %t), want the last %d of %v", f, seqs(got), more, limit, want)
				}
			}
		}
	})
}

// filterNear mostly selects r.
func filterNear(random *rand.Rand, r Record) (f Filter) {
	text := []rune(r.Excerpt + r.Args[0].Value)
	start := random.IntN(len(text))
	choices := []func(){
		func() { f.User = r.User }, func() { f.Caller = pick(random, r.User, "edit") }, func() { f.Kind = r.Kind }, func() { f.Call = r.Call },
		func() { f.Hosts = []string{pick(random, strings.Split(r.Host, ",")...), "web7"} }, func() { f.Tools = []string{r.Tool, "none"} },
		func() { f.Outcome = pick(random, r.Status, r.Decision) }, func() { f.Before = r.Seq + 1 },
		func() { f.Since = r.Time }, func() { f.Until = r.Time }, func() { f.Text = pick(random, r.Call, r.OutputHash, r.Call[:8]) },
		func() { f.Text = strings.ToUpper(string(text[start:min(len(text), start+1+random.IntN(12))])) },
	}
	for range 1 + random.IntN(3) {
		choices[random.IntN(len(choices))]()
	}
	return f
}

// countingRows counts what a search reads.
type countingRows struct {
	store.Querier
	rows int
}

func (c *countingRows) Each(ctx context.Context, visit func(store.Row) error, query string, args ...any) error {
	return c.Querier.Each(ctx, func(row store.Row) error {
		c.rows++
		return visit(row)
	}, query, args...)
}

func TestSearchReadsLittle(t *testing.T) {
	t.Parallel()
	dir, records := t.TempDir(), busyCalls(rand.New(rand.NewPCG(3, 4)), 0, 1000)
	records[1].Excerpt = "a Needle"
	mustAppend(t, openLog(t, dir), records...)
	r := mustRead(t, dir)
	var index Index
	must(t, index.Update(t.Context(), r))
	counter := &countingRows{Querier: r.q}
	r.q = counter
	for _, f := range []Filter{
		{Text: "needle"}, {Text: records[0].Call}, {Call: records[0].Call}, {User: "user1", Hosts: []string{"web2"}},
		{Tools: []string{"diagnose"}, Outcome: "denied"}, {Until: busyEpoch},
	} {
		counter.rows = 0
		if _, _, err := index.Search(t.Context(), r, f, 50); err != nil || counter.rows > len(records)/8 {
			t.Errorf("%+v: read %d rows: %v", f, counter.rows, err)
		}
	}
}

func TestHiddenTextIsNotSearched(t *testing.T) {
	dir := t.TempDir()
	mustAppend(t, openLog(t, dir), Record{User: "ann", Excerpt: "secret"}, Record{User: "bob", Excerpt: "secret"}, Record{User: "eve", Excerpt: "secret"})
	view := func(r *Record) bool {
		if r.User != "ann" {
			r.Excerpt = ""
		}
		return r.User != "eve"
	}
	for text, want := range map[string][]int64{"secret": {1}, "": {1, 2}} {
		got, _, err := new(Index).Search(t.Context(), mustRead(t, dir), Filter{Text: text, View: view}, 9)
		if err != nil || !slices.Equal(seqs(got), want) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestIndexFollowsCutsAndANewLog(t *testing.T) {
	dir := t.TempDir()
	l := openLog(t, dir)
	var index Index
	want := func(text string, want ...int64) {
		t.Helper()
		got, _, err := index.Search(t.Context(), mustRead(t, dir), Filter{Text: text}, 9)
		if err != nil || !slices.Equal(seqs(got), want) {
			t.Errorf("%q: got %v, %v", text, seqs(got), err)
		}
	}
	mustAppend(t, l, aged(2, 0, "first")...)
	want("first", 1, 2)
	must(t, os.RemoveAll(dir))
	mustAppend(t, l, aged(3, 2*day, "second")...)
	want("second", 1, 2, 3)
	l.Configure(Settings{MaxAge: day})
	mustAppend(t, l, aged(1, 0, "second")...)
	want("second", 5)
}

func FuzzIndexMissesNothing(f *testing.F) {
	f.Add(`a","user":"b\`, "İß\u2028\x00", uint8(1))
	f.Fuzz(func(t *testing.T, user, excerpt string, skip uint8) {
		user, excerpt = strings.ToValidUTF8(user, "?"), strings.ToValidUTF8(excerpt, "?")
		e, err := encode(&Record{User: user, Excerpt: excerpt})
		must(t, err)
		head, h, s := Head{Hash: genesis}, newHasher(), new(segment)
		line := head.link(e.body)
		h.add(s, 1, line)
		h.add(s, 2, []byte(excerpt))
		text := []rune(strings.ToLower(excerpt))
		if h.query(Filter{User: user, Text: string(text[min(len(text), int(skip)):])}).candidates(s)[0]&2 == 0 {
			t.Errorf("missed %s", line)
		}
	})
}
