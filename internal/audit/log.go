package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/auscult/auscult/internal/store"
)

// The WAL is tidied once tidyCommits commits are followed by a pause of idleAfter.
const (
	tidyCommits = tidyFrames / 2
	idleAfter   = 50 * time.Millisecond
)

var errClosed = errors.New("it is closed")

// Log appends to the audit log of one state directory, or of one PostgreSQL database. Any number of goroutines and processes may.
type Log struct {
	path     string // or the name of the database
	open     func(context.Context) (backend, error)
	spools   []string
	settings atomic.Pointer[Settings]

	mu      sync.Mutex
	waiting *group // gathers records while another group is being committed

	writer    sync.Mutex  // held through each use of what follows
	ledger    *ledger     // nil until first used, and after a failure
	idle      *time.Timer // tidies the WAL
	closed    bool
	forwarder forwarder
}

// group is the records that share one commit, and so one sync.
type group struct {
	entries []entry
	done    chan struct{}
	receipt Receipt
	err     error
	full    error // why its attempts were left out
}

// Open does no I/O: the database in dir is opened, or created, on first use.
func Open(dir string) *Log {
	path := filepath.Join(dir, fileName)
	l := newLog(path, func(ctx context.Context) (backend, error) { return openFile(ctx, path) })
	l.spools = spoolDirs(dir)
	return l
}

func newLog(path string, open func(context.Context) (backend, error)) *Log {
	l := &Log{path: path, open: open}
	l.Configure(Settings{})
	return l
}

// Configure applies to later commits.
func (l *Log) Configure(s Settings) { l.settings.Store(&s) }

// Warm readies the log for a long run: it opens the database, merges any spool, and reserves the space
// that makes commits cheap. If it fails, the first Append says why.
func (l *Log) Warm() {
	l.writer.Lock()
	defer l.writer.Unlock()
	ctx := context.Background()
	_ = l.withLedger(ctx, func(s *ledger) error {
		if err := l.merge(ctx, s); err != nil {
			return err
		}
		return s.db.warm(ctx)
	})
}

// Append adds records, next to each other; at the size limit, if the first is an attempt, it fails with ErrFull.
// When it returns nil they are on stable storage,
// unless the receipt says that they are spooled. Cancelling ctx does not stop it: a cancelled call is recorded too.
func (l *Log) Append(ctx context.Context, records ...Record) (Receipt, error) {
	entries, err := encodeNew(records, "", "")
	if err != nil || len(entries) == 0 {
		return Receipt{}, explain(l.path, err)
	}
	return l.submit(context.WithoutCancel(ctx), entries)
}

// NoteConfig appends r, as a Config record, unless digest is the one last recorded for source.
func (l *Log) NoteConfig(ctx context.Context, source, digest string, r Record) error {
	ctx = context.WithoutCancel(ctx)
	r.Kind = Config
	entries, err := encodeNew([]Record{r}, cmp.Or(source, "defaults"), digest)
	if err != nil {
		return explain(l.path, err)
	}
	var known bool
	l.writer.Lock()
	err = l.withLedger(ctx, func(s *ledger) (err error) {
		if err = l.merge(ctx, s); err == nil { // the spool may hold a later digest
			known, err = s.knows(ctx, entries[0])
		}
		return err
	})
	l.writer.Unlock()
	if err == nil && known {
		return nil
	}
	_, err = l.submit(ctx, entries)
	return err
}

// submit joins the waiting group. Whoever starts a group commits it, so a lone caller changes no goroutine.
func (l *Log) submit(ctx context.Context, entries []entry) (Receipt, error) {
	l.mu.Lock()
	leads := l.waiting == nil
	if leads {
		l.waiting = &group{done: make(chan struct{})}
	}
	g := l.waiting
	g.entries = append(g.entries, entries...)
	l.mu.Unlock()

	if leads {
		l.writer.Lock()
		l.mu.Lock()
		l.waiting = nil
		l.mu.Unlock()
		g.receipt, g.err = l.commit(ctx, g)
		l.writer.Unlock()
		close(g.done)
	}
	<-g.done
	if g.full != nil && entries[0].opens {
		return Receipt{}, explain(l.path, g.full)
	}
	return g.receipt, explain(l.path, g.err)
}

// commit tries the database every time, so the spool is left as soon as there is room.
func (l *Log) commit(ctx context.Context, g *group) (Receipt, error) {
	var warning string
	err := l.withLedger(ctx, func(s *ledger) error {
		if err := l.merge(ctx, s); err != nil {
			return err
		}
		room, err := s.retain(ctx, *l.settings.Load(), time.Now())
		if err != nil {
			return err
		}
		// A call that has run gets its outcome recorded, whatever the size.
		if g.full, warning = room.full, room.warning; g.full != nil {
			if g.entries = slices.DeleteFunc(g.entries, func(e entry) bool { return e.opens }); len(g.entries) == 0 {
				return nil
			}
		}
		return s.write(ctx, func() error { return s.extend(ctx, g.entries) })
	})
	if err == nil {
		l.tidyWhenIdle()
		if err := l.forwarder.failure; err != nil && l.ledger.chained != nil {
			warning = strings.TrimPrefix(warning+"; this call is in the audit log, but was not forwarded: "+err.Error(), "; ")
		}
		return Receipt{Warning: warning}, nil
	}
	if errors.As(err, new(*store.Error)) { // PostgreSQL's
		return Receipt{}, err
	}
	dir := filepath.Dir(l.path)
	fault := store.Unwritable(dir, err)
	if fault == "" { // the spool must hide no other failure
		return Receipt{}, err
	}
	if err := divert(l.spools, g.entries); err != nil {
		return Receipt{}, fmt.Errorf("its directory %s, and %w; free some space, or set XDG_STATE_HOME to another place", fault, err)
	}
	return Receipt{Spooled: true, Why: dir + " " + fault}, nil
}

func (l *Log) merge(ctx context.Context, s *ledger) error {
	return eachSpool(l.spools, func(sp *spool) error { return sp.mergeInto(ctx, s) })
}

func (l *Log) tidyWhenIdle() {
	switch {
	case l.ledger.commits < tidyCommits:
	case l.idle != nil:
		l.idle.Reset(idleAfter)
	default:
		l.idle = time.AfterFunc(idleAfter, func() {
			l.writer.Lock()
			defer l.writer.Unlock()
			l.tidy()
		})
	}
}

// tidy may fail without harm: the records are safe in the WAL.
func (l *Log) tidy() {
	if l.ledger != nil && l.ledger.commits > 0 {
		l.ledger.commits = 0
		_ = l.ledger.db.tidy(context.Background())
	}
}

// withLedger runs work on the open database. After a failure, the next use starts afresh.
func (l *Log) withLedger(ctx context.Context, work func(*ledger) error) (err error) {
	if l.closed {
		return errClosed
	}
	if l.ledger != nil && l.ledger.db.moved() {
		_ = l.release()
	}
	if l.ledger == nil {
		db, err := l.open(ctx)
		if err != nil {
			return err
		}
		l.ledger = &ledger{db: db, q: db}
	}
	if l.ledger.chained = nil; l.settings.Load().Forward {
		l.ledger.chained = l.forwarder.send
	}
	if err = work(l.ledger); err != nil {
		_ = l.release()
	}
	return err
}

func (l *Log) release() error {
	s := l.ledger
	if s == nil {
		return nil
	}
	l.ledger = nil
	return s.db.close()
}

// Close waits for the commit under way. Later Appends fail.
func (l *Log) Close() error {
	l.writer.Lock()
	defer l.writer.Unlock()
	l.closed = true
	if l.idle != nil {
		l.idle.Stop()
	}
	l.tidy()
	return explain(l.path, errors.Join(l.release(), l.forwarder.Close()))
}
