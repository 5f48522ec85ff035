package logs

import (
	"bytes"
	"maps"
	"slices"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs/stamp"
)

// JournalOrigin is the Origin of the patterns that came from the journal.
const JournalOrigin = "journal"

// journalTraces holds, for each process, the lines of a stack trace whose first line is yet to come.
// The journal makes an entry of each line, and is read backwards.
type journalTraces struct {
	parser  *stamp.Parser
	waiting map[int]*summaryRecord
}

// Entry takes one redacted entry of the journal. Entries come newest first.
func (s *Summariser) Entry(e linux.JournalEntry) {
	j, l := &s.journal, s.lanes[0]
	if j.parser == nil {
		j.parser, j.waiting = stamp.NewParser(s.query.Now.Location(), s.query.Now), map[int]*summaryRecord{}
	}
	first, rest, _ := bytes.Cut(bytes.TrimLeft([]byte(e.Message), "\n"), []byte("\n"))
	h := j.parser.ParseMessage(first)
	if h.Kind == stamp.Preamble || len(first) == 0 {
		return
	}
	h.Time = e.Time.UnixNano()
	// Whatever a service prints gets the priority "info", which says nothing unless systemd itself chose it.
	if stated := stamp.FromPriority(e.Priority); stated != stamp.Info || e.PID == 1 && e.Program == "systemd" {
		h.Level = max(h.Level, stated)
	}
	r := l.start(j.parser, first, &h)
	r.Origin = JournalOrigin
	if !r.Path && e.Program != "" {
		r.Label = []byte(e.Program)
	}
	r.traced = l.trace(first, &h)
	for line := range bytes.SplitSeq(rest, []byte("\n")) {
		more := j.parser.ParseMessage(line)
		r.then(l.trace(line, &more))
	}
	if later := j.waiting[e.PID]; later != nil {
		r.then(later.traced)
		delete(j.waiting, e.PID)
	}
	if !h.Continues() {
		s.foldEntry(r)
		return
	}
	const mostProcesses = 256
	if len(j.waiting) == mostProcesses {
		s.flushJournal()
	}
	j.waiting[e.PID] = r.clone()
}

func (s *Summariser) foldEntry(r *summaryRecord) {
	l := s.lanes[0]
	l.fold(r, l.log(JournalOrigin), r.Time < l.since)
}

// flushJournal counts the traces whose first line was not seen.
func (s *Summariser) flushJournal() {
	waiting := s.journal.waiting
	for _, pid := range slices.Sorted(maps.Keys(waiting)) {
		r := waiting[pid]
		if r.exception != nil {
			r.Level = stamp.None
		}
		s.foldEntry(r)
	}
	clear(waiting)
}
