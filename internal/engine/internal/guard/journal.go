package guard

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/mask"
	"github.com/auscult/auscult/internal/redact"
	"github.com/auscult/auscult/internal/status"
)

// Journal implements host.Host.
func (h *Host) Journal(ctx context.Context, q host.JournalQuery, visit func(linux.JournalEntry) bool) error {
	if err := h.judged(h.rules().MayShowText()); err != nil {
		return err
	}
	if h.Mask != nil {
		q.Words = mask.Outside(q.Words)
	}
	var beside sync.WaitGroup
	var hidden error
	beside.Go(func() { hidden = h.journalAccess(ctx) })
	err := h.readOthers(ctx, q, visit)
	beside.Wait()
	if exit, ok := errors.AsType[*host.ExitError](err); ok && hidden != nil && strings.Contains(exit.Stderr, "ermission") {
		err = nil // none of the files is ours, which the gap explains
	} else if ok && len(q.Words) > 0 && exit.Status == 1 && exit.Stderr == "" {
		err = nil // like grep, it fails when nothing matches
	}
	if err == nil {
		h.Missed("the system journal", hidden)
	}
	return late(err, "journalctl")
}

// journalAccess tells whether the system's journal can be read. In its machine formats, journalctl
// shows an outsider just their own entries and says nothing of the rest.
func (h *Host) journalAccess(ctx context.Context) error {
	files, err := h.system.Readable(ctx, "/var/log/journal/*/system.journal", "/run/log/journal/*/system.journal")
	if err != nil {
		return err
	}
	for _, f := range files {
		if f.Err == nil {
			return nil
		}
	}
	self, err := h.Self(ctx)
	if err != nil {
		return err
	}
	if self.UID == 0 {
		return status.Errorf(status.Unavailable, "journald keeps no files on this host")
	}
	return status.Errorf(status.Denied, "needs the systemd-journal group: usermod -aG systemd-journal %s", self.User)
}

// readOthers leaves out our own records. journalctl counts them towards the limit, and a short batch
// would read as the journal's end, so it is asked for more until the limit is met.
func (h *Host) readOthers(ctx context.Context, q host.JournalQuery, visit func(linux.JournalEntry) bool) error {
	wanted, given := q.Limit, 0
	var last time.Time
	for atLast, stopped := 0, false; ; q.Until, q.Limit = last, atLast+2*q.Limit {
		read, again := 0, atLast
		err := h.readJournal(ctx, q.Command(), func(e linux.JournalEntry) bool {
			switch read++; {
			case !e.Time.Equal(last):
				last, atLast, again = e.Time, 1, 0
			case again > 0:
				again--
				return true
			default:
				atLast++
			}
			if !strings.HasPrefix(e.Message, redact.AuditMark) && (wanted == 0 || given < wanted) {
				given, stopped = given+1, !visit(e)
			}
			return !stopped
		})
		if err != nil || stopped || given >= wanted || read < q.Limit {
			return err
		}
	}
}

// readJournal holds each entry until the one before it is known: a key that a program prints becomes
// one entry for each line, and is recognised by its neighbours.
func (h *Host) readJournal(ctx context.Context, cmd host.Command, visit func(linux.JournalEntry) bool) error {
	stream, err := h.start(ctx, cmd)
	if err != nil {
		return err
	}
	defer stream.Close()
	entries := linux.NewJournalReader(stream)
	var newer linux.JournalEntry
	// A colour code between a name and its value would defeat redaction.
	next := func() (linux.JournalEntry, error) {
		e, err := entries.Next()
		e.Message = logs.WithoutColour(e.Message)
		return e, err
	}
	entry, err := next()
	for err == nil {
		var older linux.JournalEntry
		older, err = next()
		if !visit(h.redacted(older, entry, newer)) {
			return nil
		}
		newer, entry = entry, older
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (h *Host) redacted(older, e, newer linux.JournalEntry) linux.JournalEntry {
	// On a gate, most of the journal may be our own records, which are only counted.
	if strings.HasPrefix(e.Message, redact.AuditMark) {
		return linux.JournalEntry{Time: e.Time, Message: redact.AuditMark}
	}
	beside := func(other linux.JournalEntry) string {
		if other.PID == e.PID {
			return other.Message
		}
		return ""
	}
	e.Message, e.Program = h.Mask.ScreenLine(beside(older), e.Message, beside(newer)), h.Mask.Screen(e.Program)
	for name, value := range e.Fields {
		e.Fields[name] = redactedValue(name, value)
	}
	return e
}

// redactedValue lets a value's name mark it as secret.
func redactedValue(name, value string) string {
	return strings.TrimPrefix(redact.String(name+"="+value), name+"=")
}
