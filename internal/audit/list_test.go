package audit

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestListFilters(t *testing.T) {
	onBoth(t, func(t *testing.T) {
		at := func(minute int) time.Time { return time.Date(2027, 1, 2, 3, minute, 0, 0, time.UTC) }
		dir := newPlace(t)
		mustAppend(t, openLog(t, dir),
			Record{Time: at(1), User: "ann", Client: "editor 1.2", Tool: "file_read", Host: "web1,web2", Decision: "allow", Args: []Arg{{"path", `/srv/Été "x"<`}}},
			Record{Time: at(2), User: "ann", Tool: "file_read", Host: "web1", Status: "ok", Excerpt: "db1 bob deny"},
			Record{Time: at(9), User: "anna", Tool: "file_list", Host: "web10", Decision: "deny", Paths: []string{"/etc/shadow"}},
			Record{Time: at(4), User: "bob", Tool: "log_search", Host: "db1", Status: "timeout", Programs: []string{"journalctl"}},
		)
		r := mustRead(t, dir)
		for _, c := range []struct {
			filter Filter
			want   []int64
		}{
			{Filter{}, []int64{1, 2, 3, 4}},
			{Filter{Hosts: []string{"web1"}}, []int64{1, 2}},
			{Filter{Hosts: []string{"web2"}}, []int64{1}},
			{Filter{Hosts: []string{"db1", "web10"}}, []int64{3, 4}},
			{Filter{Tools: []string{"file_read"}}, []int64{1, 2}},
			{Filter{Tools: []string{"file"}}, nil},
			{Filter{Outcome: "deny"}, []int64{3}},
			{Filter{Outcome: "timeout"}, []int64{4}},
			{Filter{Caller: "ann"}, []int64{1, 2}},
			{Filter{Caller: "editor"}, []int64{1}},
			{Filter{Since: at(4)}, []int64{3, 4}},
			{Filter{Since: at(2), Until: at(4)}, []int64{2, 4}}, // the clock went back
			{Filter{Text: `éTÉ "X"<`}, []int64{1}},
			{Filter{Text: `"X"<`}, []int64{1}},
			{Filter{Text: "/SRV/"}, []int64{1}},
			{Filter{Text: "shadow"}, []int64{3}},
			{Filter{Text: "journalctl"}, []int64{4}},
			{Filter{Text: "excerpt"}, nil}, // a key is not text
			{Filter{Hosts: []string{"web1"}, Outcome: "ok", Caller: "ann"}, []int64{2}},
		} {
			records, more, err := r.List(t.Context(), c.filter, 4)
			must(t, err)
			var got []int64
			for _, record := range records {
				got = append(got, record.Seq)
			}
			if !slices.Equal(got, c.want) || more {
				t.Errorf("%+v: got %v (more: %v), want %v", c.filter, got, more, c.want)
			}
		}
	})
}

func TestListKeepsTheNewestAcrossPages(t *testing.T) {
	onBoth(t, func(t *testing.T) {
		dir := logOf(t, 1100)
		if n := len(verified(t, dir)); n != 1100 {
			t.Fatalf("%d records", n)
		}
		for limit, want := range map[int]string{1: "1 from 1100 true", 1099: "1099 from 2 true", 1100: "1100 from 1 false"} {
			records, more, err := mustRead(t, dir).List(t.Context(), Filter{}, limit)
			must(t, err)
			if got := fmt.Sprint(len(records), " from ", records[0].Seq, more); got != want {
				t.Errorf("limit %d: got %s, want %s", limit, got, want)
			}
		}
	})
}
