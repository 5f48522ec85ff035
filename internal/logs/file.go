// Package logs reads, searches and summarises text. Raw bytes go in, and only redacted lines come out.
package logs

import (
	"context"
	"time"
)

// Raw is the unredacted bytes of one regular file that policy has allowed.
type Raw interface {
	// ReadAt is io.ReaderAt with a context. On a remote host each call is one round trip.
	ReadAt(ctx context.Context, p []byte, off int64) (int, error)
	Close() error
}

// Meta describes a file at the moment that it was opened.
type Meta struct {
	Path       string
	Size       int64
	Modified   time.Time
	Dev, Inode uint64
	// Zone is the host's, for times that name none.
	Zone *time.Location
}

// File keeps a Raw out of the tools' reach.
type File struct {
	Meta
	raw Raw
}

// NewFile takes ownership of raw.
func NewFile(meta Meta, raw Raw) *File { return &File{meta, raw} }

// Close releases the file.
func (f *File) Close() error { return f.raw.Close() }
