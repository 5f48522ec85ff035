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

	"github.com/auscult/auscult/internal/collect"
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
	left := entriesWanted(line, math.MaxInt32)
	reversed := line.Has("-r") || line.Has("-g") && left < math.MaxInt32
	if t.fromEnd = !reversed; t.skip > mostBack {
		return errTooFarBack
	}
	left = min(left, t.wanted())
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
	var boot string
	err = h.Journal(early, q, func(e linux.JournalEntry) bool {
		if reached = e.Time; left == 0 || pattern != "" && !m.Matches([]byte(e.Message)) {
			return left > 0 || q.Limit > 0
		}
		if boot != "" && e.Boot != boot && !line.Has("-q") {
			if reversed { // the mark names the boot that follows it
				boot = e.Boot
			}
			t.add("-- Boot " + boot + " --")
		}
		left, boot = left-1, e.Boot
		t.add(entryLine(e, zone, form))
		return true
	})
	if early.Err() != nil && ctx.Err() == nil && !reached.IsZero() {
		h.Missed("entries before "+reached.In(zone).Format(time.DateTime), fmt.Errorf("%w; log_search finds text sooner", logs.ErrOutOfTime))
		t.Total = tool.Unknown
		return nil
	}
	if t.Total == 0 && pattern != "" {
		t.Exit = 1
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
	q = host.JournalQuery{Units: line.All("-u"), Priority: line.Last("-p"), Fields: []string{sourceTime}}
	for _, a := range line.Operands {
		if line.Has("-k") && strings.HasPrefix(a.Value, "_TRANSPORT=") { // as two matches on one field, either would do
			return q, errors.New("journalctl -k means _TRANSPORT=kernel; give only one of the two")
		}
		q.Matches = append(q.Matches, a.Value)
	}
	for _, name := range line.All("-t") {
		q.Matches = append(q.Matches, "SYSLOG_IDENTIFIER="+name)
	}
	if line.Has("-k") {
		q.Matches = append(q.Matches, "_TRANSPORT=kernel")
	}
	if line.Has("-b -k -e") {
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
		text = strings.NewReplacer(" ", "", "seconds", "s", "second", "s", "secs", "s", "sec", "s", "minutes", "m", "minute", "m", "mins", "m", "min", "m",
			"hours", "h", "hour", "h", "hrs", "h", "hr", "h", "days", "d", "day", "d", "weeks", "w", "week", "w").Replace(age)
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

// sourceTime is when an entry was sent. journalctl prints that, though it selects and sorts by when journald took it in.
const sourceTime = "_SOURCE_REALTIME_TIMESTAMP"

func entryLine(e linux.JournalEntry, zone *time.Location, form string) string {
	if e.Message = strings.TrimSuffix(e.Message, "\n"); form == "cat" {
		return e.Message
	}
	if micros, err := strconv.ParseInt(e.Fields[sourceTime], 10, 64); err == nil {
		e.Time = time.UnixMicro(micros)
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
	q := host.JournalQuery{Boot: "0", Limit: min(entriesWanted(line, usual), most) + 1, Fields: []string{sourceTime}}
	var names []string
	for _, a := range line.Operands {
		// A pattern was judged by the units of today, and the journal has others. A number is a process.
		if a.Kind == command.Pattern || strings.Trim(a.Value, "0123456789") == "" {
			h.Missed("the last lines logged by "+a.Value, errors.New("they are read for whole names only; use journalctl -u"))
		} else {
			names = append(names, a.Value)
		}
	}
	self, err := h.Self(ctx)
	if err != nil || q.Limit == 1 {
		return nil
	}
	read := func() error {
		return h.Journal(ctx, q, func(e linux.JournalEntry) bool {
			lines = append(lines, entryLine(e, self.Zone, ""))
			return true
		})
	}
	// The journal knows no alias, such as sshd for ssh. One name is tried as it is, which saves a round trip.
	if len(names) == 1 {
		q.Units = names
		err = read()
	}
	if err == nil && len(lines) == 0 {
		var units []linux.Unit
		units, err = collect.Units(ctx, h, host.Manager{}, names...)
		q.Units = nil
		for _, u := range units {
			q.Units = append(q.Units, u.Name)
		}
		if len(units) > 0 {
			err = read()
		}
	}
	h.Missed("the last lines logged", err)
	if lines = lines[:min(len(lines), q.Limit-1)]; len(lines) > 0 {
		lines = append(lines, "")
	}
	slices.Reverse(lines)
	return lines
}
