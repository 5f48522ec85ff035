// Package logs reads, searches and summarises text. Raw bytes go in, and only redacted lines come out.
package logs

import (
	"context"
	"errors"
	"io"
	"math"
	"time"

	"github.com/auscult/auscult/internal/logs/match"
	"github.com/auscult/auscult/internal/mask"
	"github.com/auscult/auscult/internal/redact"
)

// Raw is the unredacted bytes of one regular file that policy has allowed.
type Raw interface {
	// ReadAt is io.ReaderAt with a context. On a remote host each call is one round trip.
	ReadAt(ctx context.Context, p []byte, off int64) (int, error)
	Close() error
}

// Remote is a Raw on another machine, which does there what would be costly to bring here.
// With a codec, offsets are those of the expanded content.
type Remote interface {
	Raw
	// Find visits, in order, spans that cover every line in the span that passes the filter once
	// colour codes are removed. They may cover more.
	Find(ctx context.Context, codec Codec, in Span, filter match.Filter, visit func(Span)) error
	// Extract gives the bytes of ascending spans one after another, compressed in transit.
	Extract(ctx context.Context, codec Codec, spans []Span) (io.ReadCloser, error)
	// CountLines counts the line breaks in a span.
	CountLines(ctx context.Context, in Span) (int, error)
}

// Span is the bytes from one offset up to another.
type Span struct{ From, To int64 }

// Len is its length.
func (s Span) Len() int64 { return s.To - s.From }

func (s Span) within(bounds Span) Span { return Span{max(s.From, bounds.From), min(s.To, bounds.To)} }

// endless stands for the size of content that must be read to be measured.
const endless = math.MaxInt64 / 2

// Meta describes a file at the moment that it was opened.
type Meta struct {
	Path     string
	Size     int64
	Modified time.Time
	// Zone is the host's, for times that name none.
	Zone *time.Location
}

// File keeps a Raw out of the tools' reach.
type File struct {
	Meta
	raw  Raw
	mask *mask.Masker

	// The rest is set by sample.
	head, tail []byte // the file's first and last bytes; one and the same if that is all of it
	codec      Codec
	start      []byte // the first bytes of its text
}

// NewFile takes ownership of raw.
func NewFile(meta Meta, raw Raw) *File { return &File{Meta: meta, raw: raw} }

// Masked makes the file's lines masked as well as redacted, before anything is matched or counted.
func (f *File) Masked(m *mask.Masker) *File {
	f.mask = m
	return f
}

// screened gives the whole lines buf[from:to] as they may be seen.
func screened(m *mask.Masker, buf []byte, from, to int) []byte {
	return m.Bytes(redact.Window(buf, from, to))
}

// Close releases the file.
func (f *File) Close() error { return f.raw.Close() }

// remote is nil unless reading the span would cross a network.
func (f *File) remote(s Span) Remote {
	if r, ok := f.raw.(Remote); ok && f.sampled(s.within(Span{0, f.Size})) == nil {
		return r
	}
	return nil
}

// sampled returns the span if it has been read already.
func (f *File) sampled(s Span) []byte {
	if tailAt := f.Size - int64(len(f.tail)); s.From >= tailAt && s.To <= f.Size && s.From <= s.To {
		return f.tail[s.From-tailAt : s.To-tailAt]
	}
	if s.From <= s.To && s.To <= int64(len(f.head)) {
		return f.head[s.From:s.To]
	}
	return nil
}

// read fills buf from off, or as much of it as the file had when it was opened.
func (f *File) read(ctx context.Context, buf []byte, off int64) ([]byte, error) {
	buf = buf[:max(0, min(int64(len(buf)), f.Size-off))]
	if known := f.sampled(Span{off, off + int64(len(buf))}); known != nil || len(buf) == 0 {
		return buf[:copy(buf, known)], nil
	}
	n, err := f.raw.ReadAt(ctx, buf, off)
	if n == len(buf) || errors.Is(err, io.EOF) && f.Size == endless {
		err = nil
	} else if errors.Is(err, io.EOF) {
		err = errShrank
	}
	return buf[:n], err
}

var errShrank = errors.New("it was truncated while it was being read; ask again")

// section reads a span of the file's own bytes in order.
type section struct {
	ctx  context.Context
	file *File
	left Span
}

func (s *section) Read(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	got, err := s.file.read(s.ctx, p[:max(0, min(int64(len(p)), s.left.Len()))], s.left.From)
	if s.left.From += int64(len(got)); err == nil && len(got) == 0 {
		err = io.EOF
	}
	return len(got), err
}
