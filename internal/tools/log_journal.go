package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/logs/match"
	"github.com/auscult/auscult/internal/logs/stamp"
)

// journalEntries is the journal as a source to search.
//
// Whatever a service prints has the priority "info", so the level that a message states counts too. That
// means reading every entry, which only one unit's are few enough for: elsewhere, priority alone selects.
func journalEntries(h host.Host, self host.Self, s logSource, level stamp.Level) logs.Entries {
	within := func(w logs.Window, limit int) host.JournalQuery {
		q := s.journal()
		if q.Since, q.Until, q.Limit = w.Since, w.Until, limit; s.Unit == "" && level > stamp.Info {
			q.Priority = map[stamp.Level]string{stamp.Notice: "notice", stamp.Warning: "warning", stamp.Error: "err", stamp.Critical: "crit"}[level]
		}
		return q
	}
	return logs.Entries{
		TextLevels: true,
		Read: func(ctx context.Context, w logs.Window, limit int, visit func(logs.Entry) bool) error {
			// The entry before the oldest is read too, as it can mark that one as secret.
			q := within(w, limit+1)
			if !w.Since.IsZero() {
				q.Since = w.Since.Add(-time.Second)
			}
			return h.Journal(ctx, q, func(e linux.JournalEntry) bool {
				if limit--; limit < 0 || e.Time.Before(w.Since) {
					return true
				}
				source := e.Program
				if s.Unit == "" && strings.HasSuffix(e.Unit, ".service") && isRuntime(e.Program) {
					source = e.Unit
				}
				if e.PID != 0 {
					source = fmt.Sprintf("%s[%d]", source, e.PID)
				}
				return visit(logs.Entry{Time: e.Time.In(self.Zone), Level: stamp.FromPriority(e.Priority), Source: source, Text: e.Message})
			})
		},
		Candidates: func(ctx context.Context, w logs.Window, filter match.Filter, limit int) ([]time.Time, error) {
			q := within(w, limit)
			q.Words, q.FoldWords = filter.Sets[0], filter.Fold
			var times []time.Time
			err := h.Journal(ctx, q, func(e linux.JournalEntry) bool {
				times = append(times, e.Time.In(self.Zone))
				return true
			})
			return times, err
		},
	}
}

// isRuntime reports whether a program's name is one that any number of services share.
func isRuntime(program string) bool {
	return slices.Contains([]string{"python", "java", "node", "npm", "ruby", "bundle", "perl", "php", "dotnet", "sh", "bash", "env", "gunicorn", "uvicorn", "run"},
		strings.TrimRight(program, "0123456789."))
}

func (s logSource) journalName() string {
	name := "the journal"
	if s.Unit != "" {
		name += " of " + string(s.Unit)
	} else if s.Kernel {
		name = "the kernel's messages in the journal"
	}
	if s.Boot != "" {
		name += ", boot " + string(s.Boot)
	}
	return name
}

// checkJournal tells an empty answer from a source that is not there.
func (s logSource) checkJournal(ctx context.Context, h host.Host) error {
	if s.Unit == "" && !s.Kernel {
		return nil
	}
	shows := func(q host.JournalQuery) (found bool, err error) {
		q.Boot, q.Limit = "", 1
		err = h.Journal(ctx, q, func(linux.JournalEntry) bool { found = true; return true })
		return found, err
	}
	if logged, err := shows(s.journal()); err != nil || logged {
		return err
	}
	// Whoever cannot see systemd's own entries has been told so in a gap.
	open, err := shows(host.JournalQuery{Matches: []string{"_PID=1"}})
	if err != nil || s.Kernel {
		if open {
			h.Missed("the kernel's messages", errors.New("the journal holds none, as in a container"))
		}
		return err
	}
	units, err := collect.Units(ctx, h, host.Manager{}, string(s.Unit))
	if err != nil || len(units) == 0 || units[0].Load != "not-found" {
		h.Missed("whether "+string(s.Unit)+" exists", err)
		return nil
	}
	if err = noSuchUnit(ctx, h, host.Manager{}, string(s.Unit)); !open {
		err = fmt.Errorf("%w; if it has ended, reading what it logged needs the systemd-journal group", err)
	}
	return err
}
