package tool

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// Time is a moment as a caller gives it: an age, a time of day, a date or RFC 3339.
// It becomes a time.Time only against a host's clock and zone.
type Time struct{ text string }

// UnmarshalText implements the grammar.
func (t *Time) UnmarshalText(text []byte) error {
	t.text = strings.TrimSpace(string(text))
	if t.At(time.Now()).IsZero() {
		return errors.New("must be an age (90m, 2h, 7d), a time (03:00), a date (2027-01-31, 2027-01-31 03:00) or RFC 3339")
	}
	return nil
}

// IsZero reports whether the caller gave none.
func (t Time) IsZero() bool { return t.text == "" }

func (t Time) String() string { return t.text }

// At resolves the moment against now, whose zone applies where the text names none.
// It is the zero time when the caller gave none.
func (t Time) At(now time.Time) time.Time {
	if t.text == "now" {
		return now
	}
	if age, ok := ParseAge(t.text); ok {
		return now.Add(-age)
	}
	if clock, ok := t.clock(); ok {
		at := time.Date(now.Year(), now.Month(), now.Day(), clock.Hour(), clock.Minute(), clock.Second(), 0, now.Location())
		if at.After(now) {
			return at.AddDate(0, 0, -1)
		}
		return at
	}
	// Answers show times as "... UTC" on most servers. Other abbreviations are ambiguous, and refused.
	if at, err := time.Parse(time.DateTime+" UTC", t.text); err == nil {
		return at
	}
	text := t.text
	if len(text) > len(time.DateOnly) && text[len(time.DateOnly)] == ' ' {
		text = strings.Replace(text, " ", "T", 1)
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if at, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return at
		}
	}
	return time.Time{}
}

func (t Time) clock() (time.Time, bool) {
	for _, layout := range []string{"15:04", "15:04:05"} {
		if clock, err := time.Parse(layout, t.text); err == nil {
			return clock, true
		}
	}
	return time.Time{}, false
}

// ParseAge reads a length of time, such as 90m or 7d.
func ParseAge(text string) (time.Duration, bool) {
	const day, mostDays = 24 * time.Hour, 36500
	text = strings.TrimPrefix(strings.TrimSuffix(text, " ago"), "-")
	var age time.Duration
	for _, unit := range []struct {
		suffix string
		days   uint64
	}{{"w", 7}, {"d", 1}} {
		count, rest, found := strings.Cut(text, unit.suffix)
		if !found {
			continue
		}
		n, err := strconv.ParseUint(count, 10, 16)
		if err != nil || n*unit.days > mostDays {
			return 0, false
		}
		age, text = age+time.Duration(n*unit.days)*day, rest
		if text == "" {
			return age, true
		}
	}
	rest, err := time.ParseDuration(text)
	return age + rest, err == nil && rest >= 0 && rest < mostDays*day
}

// Window is the pair of arguments that bounds a question in time.
type Window struct {
	Since Time `json:"since" help:"Start: 90m, 2h, 7d, 03:00, a date or RFC 3339."`
	Until Time `json:"until" help:"End, in the same forms."`
}

// At resolves both ends; either is zero if not given.
func (w Window) At(now time.Time) (since, until time.Time, err error) {
	since, until = w.Since.At(now), w.Until.At(now)
	if since.IsZero() || until.IsZero() || !since.After(until) {
		return since, until, nil
	}
	// At 03:05, "02:50 until 03:10" has not ended yet. Ends that were swapped would span most of a day.
	next := until.AddDate(0, 0, 1)
	if _, isClock := w.Until.clock(); isClock && next.After(since) && (next.Day() == since.Day() || next.Sub(since) < 12*time.Hour) {
		return since, next, nil
	}
	return since, until, errors.New(`"since" is later than "until"; swap them`)
}
