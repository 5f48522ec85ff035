package audit

import (
	"strconv"
	"time"
	"unicode/utf8"
)

const (
	ellipsis = "…"
	// shortestItem is where shortening a list's items gives way to dropping the last ones.
	shortestItem = 96
)

// encodeNew readies records that a caller gave: it fills in or clears what the log owns.
func encodeNew(records []Record, source, digest string) ([]entry, error) {
	now := time.Now()
	entries := make([]entry, len(records))
	for i, r := range records {
		if r.Time.IsZero() {
			r.Time = now
		}
		r.Time, r.Source, r.Digest = r.Time.UTC(), source, digest
		r.Seq, r.Prev, r.Hash, r.Spooled, r.Through = 0, "", "", false, nil
		var err error
		if entries[i], err = bound(r); err != nil {
			return nil, err
		}
		entries[i].opens = records[0].Kind == Attempt
	}
	return entries, nil
}

// bound gives every field the same allowance, which shrinks until the whole fits: a giant argument
// cannot push out who called, or what was decided.
func bound(r Record) (entry, error) {
	for allowance := maxBody; ; allowance = allowance * 7 / 8 {
		clipped := clip(r, allowance)
		if e, err := encode(&clipped); err != nil || len(e.body) <= maxBody {
			return e, err
		}
	}
}

// clip returns r with about allowance bytes in each field at most. It leaves the caller's slices alone.
func clip(r Record, allowance int) Record {
	r.Clipped = nil
	for _, field := range r.textFields() {
		if len(*field.text) > allowance {
			*field.text = cut(*field.text, allowance)
			r.Clipped = append(r.Clipped, field.name)
		}
	}
	if args, ok := clipList(r.Args, allowance, argSize, cutArg, func(note string) Arg { return Arg{Value: note} }); ok {
		r.Args, r.Clipped = args, append(r.Clipped, "args")
	}
	if paths, ok := clipTexts(r.Paths, allowance); ok {
		r.Paths, r.Clipped = paths, append(r.Clipped, "paths")
	}
	if programs, ok := clipTexts(r.Programs, allowance); ok {
		r.Programs, r.Clipped = programs, append(r.Clipped, "programs")
	}
	return r
}

// cut keeps the whole characters among the first n bytes, and marks the loss.
func cut(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for back := 1; back < utf8.UTFMax && n > 0 && !utf8.RuneStart(s[n]); back++ {
		n--
	}
	return s[:n] + ellipsis
}

func cutArg(a Arg, n int) Arg { return Arg{cut(a.Name, n), cut(a.Value, n)} }

func argSize(a Arg, n int) int {
	return min(len(a.Name), n) + min(len(a.Value), n) + len(`{"name":"","value":""},`)
}

func textSize(s string, n int) int { return min(len(s), n) + len(`"",`) }

func clipTexts(list []string, allowance int) ([]string, bool) {
	return clipList(list, allowance, textSize, cut, func(note string) string { return note })
}

// clipList shortens the longest items first, then replaces the last ones with their count.
// size gives an item's bytes once shorten has cut it to n.
func clipList[T any](list []T, allowance int, size func(item T, n int) int, shorten func(item T, n int) T, note func(string) T) (_ []T, clipped bool) {
	fitting := func(n int) int {
		total := 0
		for i, item := range list {
			if total += size(item, n); total > allowance {
				return i
			}
		}
		return len(list)
	}
	n := allowance
	if fitting(n) == len(list) {
		return list, false
	}
	for n > shortestItem && fitting(n) < len(list) {
		n = max(n*3/4, shortestItem)
	}
	var kept []T
	for _, item := range list[:fitting(n)] {
		kept = append(kept, shorten(item, n))
	}
	if dropped := len(list) - len(kept); dropped > 0 {
		kept = append(kept, note(ellipsis+" "+strconv.Itoa(dropped)+" more"))
	}
	return kept, true
}
