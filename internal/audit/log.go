package audit

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"sync"
	"time"
)

var errClosed = errors.New("it is closed")

// Log appends to the audit log of one state directory. Any number of goroutines and processes may.
type Log struct {
	path string

	mu      sync.Mutex
	waiting *group // gathers records while another group is being committed

	writer sync.Mutex // held through each use of what follows
	store  *store     // nil until first used, and after a failure
	closed bool
}

// group is the records that share one commit, and so one sync.
type group struct {
	entries []entry
	done    chan struct{}
	receipt Receipt
	err     error
}

// Open does no I/O: the database in dir is opened, or created, on first use.
func Open(dir string) *Log {
	return &Log{path: filepath.Join(dir, fileName)}
}

// Warm does now what the first Append would have to. If it fails, that Append will say why.
func (l *Log) Warm() {
	l.writer.Lock()
	defer l.writer.Unlock()
	_ = l.withStore(context.Background(), func(*store) error { return nil })
}

// Append adds records, all or none, next to each other. When it returns nil they are on stable storage,
// unless the receipt says that they are spooled. Cancelling ctx does not stop it: a cancelled call is recorded too.
func (l *Log) Append(ctx context.Context, records ...Record) (Receipt, error) {
	now := time.Now()
	entries := make([]entry, len(records))
	for i, r := range records {
		r.Source, r.Digest = "", ""
		var err error
		if entries[i], err = encode(r, now); err != nil {
			return Receipt{}, explain(l.path, err)
		}
	}
	return l.submit(context.WithoutCancel(ctx), entries...)
}

// NoteConfig appends r, as a Config record, unless digest is the one last recorded for source.
func (l *Log) NoteConfig(ctx context.Context, source, digest string, r Record) error {
	ctx = context.WithoutCancel(ctx)
	r.Kind, r.Source, r.Digest = Config, cmp.Or(source, "defaults"), digest
	e, err := encode(r, time.Now())
	if err != nil {
		return explain(l.path, err)
	}
	var known bool
	l.writer.Lock()
	err = l.withStore(ctx, func(s *store) (err error) {
		known, err = s.knows(ctx, e)
		return err
	})
	l.writer.Unlock()
	if err == nil && known {
		return nil
	}
	_, err = l.submit(ctx, e)
	return err
}

// submit joins the waiting group. Whoever starts a group commits it, so a lone caller changes no goroutine.
func (l *Log) submit(ctx context.Context, entries ...entry) (Receipt, error) {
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
		g.receipt, g.err = l.commit(ctx, g.entries)
		l.writer.Unlock()
		close(g.done)
	}
	<-g.done
	return g.receipt, explain(l.path, g.err)
}

func (l *Log) commit(ctx context.Context, entries []entry) (Receipt, error) {
	err := l.withStore(ctx, func(s *store) error {
		return s.write(ctx, func() error { return s.extend(ctx, entries) })
	})
	return Receipt{}, err
}

// withStore runs work on the open database. After a failure, the next use starts afresh.
func (l *Log) withStore(ctx context.Context, work func(*store) error) (err error) {
	if l.closed {
		return errClosed
	}
	if l.store != nil && l.store.moved() {
		_ = l.release()
	}
	if l.store == nil {
		if l.store, err = openStore(ctx, l.path); err != nil {
			return err
		}
	}
	if err = work(l.store); err != nil {
		_ = l.release()
	}
	return err
}

func (l *Log) release() error {
	s := l.store
	if s == nil {
		return nil
	}
	l.store = nil
	return s.close()
}

// Close waits for the commit under way. Later Appends fail.
func (l *Log) Close() error {
	l.writer.Lock()
	defer l.writer.Unlock()
	l.closed = true
	return explain(l.path, l.release())
}
