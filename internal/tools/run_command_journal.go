package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/command"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/logs/match"
	"github.com/auscult/auscult/internal/tool"
)

// journal serves journalctl from our own reader, which redacts each entry, and only then applies -g.
func (t *transcript) journal(ctx context.Context, h host.Host, line command.Line) error {
	self, err := h.Self(ctx)
	if err != nil {
		return err
	}
	q, err := journalSelection(line, self.Now())
	if err != nil {
		return err
	}
	pattern := line.Last("-g")
	m, err := match.New(match.Query{Regex: pattern, Case: pattern != strings.ToLower(pattern)})
	if err != nil {
		return fmt.Errorf("the pattern of -g: %w", err)
	}
	if t.fromEnd = !line.Has("-r"); t.skip > mostBack {
		return errTooFarBack
	}
	left := min(entriesWanted(line, math.MaxInt32), t.wanted())
	if pattern == "" {
		q.Limit = left + 1 // the entry before the oldest can mark that one as secret
	}
	zone, form := self.Zone, line.Last("-o")
	if line.Has("--utc") {
		zone = time.UTC
	}
	early, cancel := logs.Early(ctx)
	defer cancel()
	var reached time.Time
	err = h.Journal(early, q, func(e linux.JournalEntry) bool {
		if reached = e.Time; left == 0 || pattern != "" && !m.Matches([]byte(e.Message)) {
			return left > 0 || q.Limit > 0
		}
		left--
		t.add(entryLine(e, zone, form))
		return true
	})
	if early.Err() != nil && ctx.Err() == nil && !reached.IsZero() {
		h.Missed("entries before "+reached.In(zone).Format(time.DateTime), fmt.Errorf("%w; log_search finds text sooner", logs.ErrOutOfTime))
		t.Total = tool.Unknown
		return nil
	}
	if err == nil && t.Total == 0 && len(q.Units) < 2 {
		source := logSource{Kernel: line.Has("-k")}
		if len(q.Units) == 1 && source.Unit.UnmarshalText([]byte(q.Units[0])) != nil {
			return nil // a pattern, which need not match any
		}
		err = source.checkJournal(ctx, h)
	}
	return err
}

func entriesWanted(line command.Line, usual int) int {
	const pagerEnd, bare = 1000, 10
	lines := line.Last("-n --lines")
	switch n, err := strconv.Atoi(lines); {
	case err == nil:
		return n
	case lines == "" && line.Has("-n"):
		return bare
	case lines == "" && line.Has("-e"):
		return pagerEnd
	}
	return usual
}

func journalSelection(line command.Line, now time.Time) (q host.JournalQuery, err error) {
	q = host.JournalQuery{Units: line.All("-u"), Priority: line.Last("-p")}
	for _, a := range line.Operands {
		q.Matches = append(q.Matches, a.Value)
	}
	for _, name := range line.All("-t") {
		q.Matches = append(q.Matches, "SYSLOG_IDENTIFIER="+name)
	}
	if line.Has("-k") {
		q.Matches = append(q.Matches, "_TRANSPORT=kernel")
	}
	if line.Has("-b -k") {
		q.Boot = host.Boot(cmp.Or(line.Last("-b"), "0"))
	}
	var badSince, badUntil error
	q.Since, badSince = journalTime(line.Last("-S"), now)
	q.Until, badUntil = journalTime(line.Last("-U"), now)
	return q, cmp.Or(badSince, badUntil)
}

// journalTime reads the usual forms of systemd.time(7).
func journalTime(text string, now time.Time) (time.Time, error) {
	day, clock, _ := strings.Cut(text, " ")
	if back, isDay := map[string]int{"today": 0, "yesterday": 1}[day]; isDay {
		text = strings.TrimSpace(now.AddDate(0, 0, -back).Format(time.DateOnly) + " " + clock)
	} else if strings.IndexByte(text, ':') == len("00") {
		text = now.Format(time.DateOnly) + " " + text // to systemd that is today, even if it is yet to come
	}
	if age, isAge := strings.CutSuffix(text, " ago"); isAge || strings.HasPrefix(text, "-") {
		text = strings.NewReplacer(" ", "", "seconds", "s", "second", "s", "sec", "s", "minutes", "m", "minute", "m", "min", "m",
			"hours", "h", "hour", "h", "hr", "h", "days", "d", "day", "d", "weeks", "w", "week", "w").Replace(age)
	}
	if seconds, err := strconv.ParseUint(strings.TrimPrefix(text, "@"), 10, 40); err == nil && text[0] == '@' {
		return time.Unix(int64(seconds), 0), nil
	}
	var at tool.Time
	if text != "" && at.UnmarshalText([]byte(text)) != nil {
		return time.Time{}, errors.New(`journalctl takes a time such as "1 hour ago", -30m, today, yesterday, 14:00 or "2027-01-31 14:00"`)
	}
	return at.At(now), nil
}

func entryLine(e linux.JournalEntry, zone *time.Location, form string) string {
	if form == "cat" {
		return e.Message
	}
	layout := map[string]string{
		"short-iso": time.RFC3339, "short-iso-precise": "2006-01-02T15:04:05.000000Z07:00",
		"short-precise": "Jan 02 15:04:05.000000", "short-full": "Mon 2006-01-02 15:04:05 MST",
	}[form]
	if e.PID != 0 {
		e.Program += "[" + strconv.Itoa(e.PID) + "]"
	}
	return e.Time.In(zone).Format(cmp.Or(layout, "Jan 02 15:04:05")) + " " + e.Program + ": " + e.Message
}

// lastLogged is the end of systemctl status, which systemctl itself would print before it could be redacted by entry.
func lastLogged(ctx context.Context, h host.Host, line command.Line) (lines []string) {
	const usual, most = 10, 1000
	q := host.JournalQuery{Boot: "0", Limit: min(entriesWanted(line, usual), most) + 1}
	for _, a := range line.Operands {
		if a.Kind == command.Pattern { // it was judged by the units of today, and the journal has others
			h.Missed("the last lines logged by "+a.Value, errors.New("they are read for whole names only; use journalctl -u"))
		} else {
			q.Units = append(q.Units, a.Value)
		}
	}
	self, err := h.Self(ctx)
	if err != nil || len(q.Units) == 0 || q.Limit == 1 {
		return nil
	}
	h.Missed("the last lines logged", h.Journal(ctx, q, func(e linux.JournalEntry) bool {
		lines = append(lines, entryLine(e, self.Zone, ""))
		return true
	}))
	if lines = lines[:min(len(lines), q.Limit-1)]; len(lines) > 0 {
		lines = append(lines, "")
	}
	slices.Reverse(lines)
	return lines
}
