package logs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/status"
)

// Files is a source of lines: one log, or all those of a directory.
type Files struct {
	// Logs holds the paths of each log, newest first.
	Logs [][]string
	// Directory is false when the caller named Logs[0][0], so that failing to read it fails the call.
	Directory bool
	Open      func(ctx context.Context, path string) (*File, error)
	// Budget is the most text that a summary reads. If zero, that is 64 MiB of a remote host and all of the local one.
	Budget int64
	// Missed is told of each file that could not be read, or not in full.
	Missed func(what string, why error)
}

// Part says how much of a file was read.
type Part string

// The parts.
const (
	All      Part = "all"
	InWindow Part = "window" // all that lies in the time window
	Rest     Part = "rest"   // all that the cursor left
	Some     Part = "some"
	Binary   Part = "binary" // none, as it is not text
)

// Coverage is what was read of one file. An archive is measured as it is stored.
type Coverage struct {
	Path string        `json:"path"`
	Part Part          `json:"part"`
	Read measure.Bytes `json:"read"`
	Size measure.Bytes `json:"size"`
	// BackTo is the time of the oldest lines read, where older ones were left.
	BackTo time.Time `json:"back_to,omitzero"`
}

func (f *File) coverage(part Part, read int64) Coverage {
	if f.Size == endless {
		return Coverage{Path: f.Path, Part: part}
	}
	if part == All && read < f.Size {
		part = InWindow
	}
	return Coverage{Path: f.Path, Part: part, Read: measure.Bytes(read), Size: measure.Bytes(f.Size)}
}

// ErrOutOfTime is the cause of a gap that the deadline left.
var ErrOutOfTime = errors.New("the call's time ran out")

// Early ends a little before ctx, which leaves time to say what was covered.
func Early(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, ok := ctx.Deadline()
	if !ok {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, deadline.Add(-min(time.Until(deadline)/5, 1500*time.Millisecond)))
}

// grace outlives an early context by a moment, to finish a step.
func grace(early context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(early))
	stop := context.AfterFunc(early, func() {
		if errors.Is(early.Err(), context.Canceled) {
			cancel()
		}
		time.AfterFunc(300*time.Millisecond, cancel)
	})
	return ctx, func() { stop(); cancel() }
}

// firstSegment is how much of a file's end a search tries first. The sample holds it.
const firstSegment = 64 << 10

// open gives one file of a log, sampled.
func (s Files) open(ctx context.Context, path string) (*File, error) {
	f, err := s.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	if err := f.sample(ctx, startSize, firstSegment+marginBefore+cell); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// skip decides what a file that did not open means: the end of the call, or a line in the answer.
func (s Files) skip(path string, err error, covered *[]Coverage) error {
	named := !s.Directory && path == s.Logs[0][0]
	switch {
	case named && status.Of(err) == status.Failed && !errors.Is(err, errBinary):
		return fmt.Errorf("%s: %w", path, err)
	case named:
		return err
	case s.Directory && errors.Is(err, errBinary):
		*covered = append(*covered, Coverage{Path: path, Part: Binary})
	default:
		s.Missed(path, err)
	}
	return nil
}

// placing is where a file lies against a window.
type placing struct {
	// outside says that the file is not worth reading, and last that older copies end before the window.
	outside, last bool
}

func (s Files) place(f *File, w Window) placing {
	if w.IsZero() || f.Size == 0 {
		return placing{}
	}
	// A file's time of change bounds its lines', give or take the zone that they are in.
	if f.Modified.Before(w.Since.Add(-26*time.Hour)) && f.began().Before(w.Since) {
		return placing{outside: true, last: true}
	}
	if !f.dated() {
		s.Missed("the time window in "+f.Path, errors.New("its lines carry no time in a known format, so all of them count"))
	}
	began, w := f.began(), w.widened()
	return placing{
		outside: f.codec != Plain && !w.Until.IsZero() && began.After(w.Until),
		last:    !began.IsZero() && began.Before(w.Since),
	}
}
