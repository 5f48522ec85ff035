package collect

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/logs/stamp"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/status"
)

// mostEntries bounds each kind of message, and with it time and memory.
const mostEntries = 20000

// message is an entry of the journal, or a line of a syslog file in that form.
type message struct {
	linux.JournalEntry
	source string
}

// system gathers boots, units, OOM kills, logins and errors from the journal, and from syslog's files
// for the time that the journal does not cover.
func (c *chronicle) system(ctx context.Context) (events []linux.Event, journalBegins time.Time) {
	var own standing
	var manager, logins, kernel []message
	var errorsSeen journalErrors
	var all sync.WaitGroup
	all.Go(func() { own = c.standing(ctx) })
	all.Go(func() { manager = c.journal(ctx, "boots and units", host.JournalQuery{Matches: []string{"_PID=1"}}) })
	all.Go(func() {
		kernel = c.journal(ctx, "OOM kills", host.JournalQuery{Matches: []string{"_TRANSPORT=kernel"}, Priority: "err"})
	})
	all.Go(func() {
		var q host.JournalQuery
		for _, program := range linux.LoginPrograms() {
			q.Matches = append(q.Matches, "SYSLOG_IDENTIFIER="+program)
		}
		logins = c.journal(ctx, "logins and sudo", q)
	})
	all.Go(func() { errorsSeen = c.journalErrors(ctx) })
	all.Wait()

	messages := slices.Concat(manager, kernel, logins)
	if events = errorsSeen.events; !errorsSeen.reachesBack {
		journalBegins = errorsSeen.oldest
		earlier := c.window
		if !journalBegins.IsZero() {
			earlier.Until = journalBegins.Add(-time.Second) // a file's times may be whole seconds
		}
		files := c.logsNamed("syslog", "messages", "auth.log", "secure", "kern.log")
		if len(files.Logs) == 0 && journalBegins.IsZero() && !own.systemd {
			c.h.Missed("boots, OOM kills, logins and errors", errors.New("there is no journal, and no recent syslog or messages file in /var/log"))
		}
		lines, errorEvents := c.syslog(ctx, files, earlier)
		messages, events = append(messages, lines...), append(events, errorEvents...)
	}
	slices.SortStableFunc(messages, func(a, b message) int { return a.Time.Compare(b.Time) })
	return append(own.interpret(messages), events...), journalBegins
}

// journal gives the entries of the window, oldest first.
func (c *chronicle) journal(ctx context.Context, what string, q host.JournalQuery) (messages []message) {
	q.Since, q.Until, q.Limit = c.window.Since, c.window.Until, mostEntries
	q.Fields = []string{"_UID", "_TRANSPORT"}
	err := c.h.Journal(ctx, q, func(e linux.JournalEntry) bool {
		// Any account can write under any name. These are the ones that root or the kernel alone can be.
		posing := e.Program == "kernel" && e.Fields["_TRANSPORT"] != "kernel" ||
			e.Program != "kernel" && e.Program != "sudo" && e.Program != "su" && e.Fields["_UID"] != "0"
		if e.Fields, e.Cursor = nil, ""; posing {
			e.Message = ""
		}
		const enough = 1024
		e.Message = strings.Clone(e.Message[:min(len(e.Message), enough)])
		messages = append(messages, message{e, logs.JournalOrigin})
		return true
	})
	if status.Of(err) != status.Unavailable {
		c.missed(ctx, what, err)
	}
	slices.Reverse(messages)
	if len(messages) == mostEntries {
		c.h.Missed(what+" before "+measure.Clock(messages[0].Time.In(c.self.Zone)), errTooMany)
	}
	return messages
}

// syslog gives the lines that tell of events, and the errors among the rest.
func (c *chronicle) syslog(ctx context.Context, files logs.Files, w logs.Window) (messages []message, errorEvents []linux.Event) {
	if len(files.Logs) == 0 {
		return nil, nil
	}
	// One message can be in several of the files.
	seen := map[string]string{}
	err := files.Texts(ctx, w, func(file logs.Meta, text []byte) {
		parser := stamp.NewParser(file.Zone, file.Modified)
		for line := range bytes.Lines(text) {
			line = bytes.TrimSuffix(line, []byte("\n"))
			e, ok := syslogEntry(parser, line)
			if !ok || !w.Holds(e.Time) || len(messages) == 3*mostEntries {
				continue
			}
			if first := cmp.Or(seen[string(line)], file.Path); first == file.Path {
				seen[string(line)], messages = first, append(messages, message{e, file.Path})
			}
		}
	})
	c.missed(ctx, "boots, OOM kills and logins", err)
	if len(messages) == 3*mostEntries {
		c.h.Missed("some boots, OOM kills and logins", errTooMany)
	}
	general := c.logsNamed("syslog", "messages")
	general.Logs = general.Logs[:min(1, len(general.Logs))]
	errorEvents, err = c.logErrors(ctx, general, w, false)
	c.missed(ctx, "errors", err)
	return messages, errorEvents
}

// syslogEntry reads a line of systemd, or one that tells of an event.
func syslogEntry(parser *stamp.Parser, line []byte) (linux.JournalEntry, bool) {
	h := parser.Parse(line)
	program := string(h.Program.In(line))
	if h.Time == 0 || program != "systemd" && program != "kernel" && !slices.Contains(linux.LoginPrograms(), program) {
		return linux.JournalEntry{}, false
	}
	e := linux.JournalEntry{Time: time.Unix(0, h.Time), Program: program, Message: string(h.Message.In(line))}
	_, _ = fmt.Sscanf(string(line[h.Program.To:min(len(line), h.Program.To+12)]), "[%d]", &e.PID) // not every line has one
	_, ok := e.Event()
	return e, ok || e.PID == 1
}

// standing is what the processes that now run say about the past.
type standing struct {
	systemd bool
	boot    time.Time // when PID 1 started
	// ancestors holds the start of each process above our sessions, which includes the sshd that let us in.
	ancestors map[int]time.Time
}

func (c *chronicle) standing(ctx context.Context) standing {
	s := standing{ancestors: map[int]time.Time{}}
	processes, err := Processes(ctx, c.h)
	c.missed(ctx, "the time of this boot", err)
	byPID := map[int]*linux.Process{}
	for _, p := range processes {
		byPID[p.PID] = p
	}
	if first := byPID[1]; first != nil {
		s.systemd, s.boot = first.Name == "systemd", first.Started
	}
	if c.self.PID != 0 {
		return s // a local Auscult logs in nowhere
	}
	files, _ := Read(ctx, c.h, procPaths("stat", c.self.Sessions)...) // failing leaves our login unmarked
	for _, f := range files {
		if leader, ok := linux.ParseProcessStat(f.Data); ok && slices.Contains(c.self.Sessions, leader.PID) {
			for p := byPID[leader.Parent]; p != nil && s.ancestors[p.PID].IsZero() && !p.Started.IsZero(); p = byPID[p.Parent] {
				s.ancestors[p.PID] = p.Started
			}
		}
	}
	return s
}
