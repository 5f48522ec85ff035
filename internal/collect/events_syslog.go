package collect

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/logs/stamp"
)

// syslog gives the lines that tell of events, and whether any file reaches back to the window's end.
func (c *chronicle) syslog(ctx context.Context, w logs.Window) (messages []message, covered bool) {
	const what, most = "boots, OOM kills and logins", 3 * mostEntries
	files := c.logsNamed("syslog", "messages", "auth.log", "secure", "kern.log")
	// One message can be in several of the files.
	seen := map[string]string{}
	c.missed(ctx, what, files.Texts(ctx, w, func(file logs.Meta, text []byte) {
		parser := stamp.NewParser(file.Zone, file.Modified)
		for line := range bytes.Lines(text) {
			line = bytes.TrimSuffix(line, []byte("\n"))
			e, ok := syslogEntry(parser, line)
			covered = covered || !e.Time.IsZero() && !e.Time.After(w.Until)
			if !ok || !w.Holds(e.Time) || len(messages) == most {
				continue
			}
			if first := cmp.Or(seen[string(line)], file.Path); first == file.Path {
				seen[string(line)], messages = first, append(messages, message{e, file.Path})
			}
		}
	}))
	if len(messages) == most {
		c.h.Missed("some "+what, errTooMany)
	}
	return messages, covered
}

// syslogEntry dates any line. It reads the rest of one that is systemd's or tells of an event.
func syslogEntry(parser *stamp.Parser, line []byte) (e linux.JournalEntry, ok bool) {
	h := parser.Parse(line)
	if h.Time == 0 {
		return e, false
	}
	e.Time, e.Program = time.Unix(0, h.Time), string(h.Program.In(line))
	if e.Program != "systemd" && e.Program != "kernel" && !slices.Contains(linux.LoginPrograms(), e.Program) {
		return e, false
	}
	e.Message = string(h.Message.In(line))
	_, _ = fmt.Sscanf(string(line[h.Program.To:min(len(line), h.Program.To+12)]), "[%d]", &e.PID) // not every line has one
	_, ok = e.Event()
	return e, ok || e.PID == 1
}

// syslogErrors reads the one file that holds most messages.
func (c *chronicle) syslogErrors(ctx context.Context, w logs.Window) []linux.Event {
	files := c.logsNamed("syslog")
	if len(files.Logs) == 0 {
		if files = c.logsNamed("messages"); len(files.Logs) == 0 {
			return nil
		}
	}
	s, _, err := files.Summarise(ctx, logs.SummaryQuery{Window: w, Now: c.now})
	if c.missed(ctx, "errors in "+files.Logs[0][0], err); err != nil {
		return nil
	}
	parser := stamp.NewParser(c.self.Zone, c.now)
	s.Patterns = slices.DeleteFunc(s.Patterns, func(p logs.Pattern) bool {
		e, ok := syslogEntry(parser, []byte(p.Example))
		return ok && toldElsewhere(e)
	})
	return c.summaryEvents(s, files.Logs[0][0], false)
}
