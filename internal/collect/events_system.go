package collect

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs"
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
	ask := func(into *[]message, what string, q host.JournalQuery) func() error {
		return func() error { *into = c.journal(ctx, what, q); return nil }
	}
	var loginPrograms []string
	for _, program := range linux.LoginPrograms() {
		loginPrograms = append(loginPrograms, "SYSLOG_IDENTIFIER="+program)
	}
	_ = Together( // each reports its own gaps
		func() error { own = c.standing(ctx); return nil },
		func() error { errorsSeen = c.journalErrors(ctx); return nil },
		ask(&manager, "boots and units", host.JournalQuery{Matches: []string{"_PID=1"}}),
		ask(&kernel, "OOM kills", host.JournalQuery{Matches: []string{"_TRANSPORT=kernel"}, Priority: "err"}),
		ask(&logins, "logins and sudo", host.JournalQuery{Matches: loginPrograms}),
	)

	messages := slices.Concat(manager, kernel, logins)
	if events = errorsSeen.events; !errorsSeen.reachesBack {
		journalBegins = errorsSeen.oldest
		earlier := c.window
		if !journalBegins.IsZero() {
			earlier.Until = journalBegins.Add(-time.Second) // a file's times may be whole seconds
		}
		lines, covered := c.syslog(ctx, earlier)
		if covered {
			messages, events = append(messages, lines...), append(events, c.syslogErrors(ctx, earlier)...)
		} else if journalBegins.IsZero() {
			c.h.Missed("boots, units, OOM kills, logins and errors", errors.New("no journal or syslog file that could be read covers this time"))
		}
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

// standing is what the processes that now run say about the past.
type standing struct {
	boot time.Time // when PID 1 started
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
		s.boot = first.Started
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
