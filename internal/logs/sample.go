package logs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
)

const (
	// smallFile is read whole, in one round trip.
	smallFile = 256 << 10
	// startSize is enough of a text to tell its kind, its first lines and their time.
	startSize = 16 << 10
	// longestHole is how many NULs are worth reading to see whether a file has any text.
	longestHole = 256 << 20
)

// errBinary marks a file that is not text.
var errBinary = errors.New("not text")

// sample reads both ends of the file at once, and learns from them how to read the rest.
func (f *File) sample(ctx context.Context, head, tail int64) error {
	readAt := func(into *[]byte, off, size int64) error {
		buf := make([]byte, size)
		n, err := f.raw.ReadAt(ctx, buf, off)
		if *into = buf[:n]; errors.Is(err, io.EOF) {
			return nil
		}
		return err
	}
	switch {
	case f.Size == 0: // as files in /proc claim
		head, tail = smallFile, 0
	case f.Size <= smallFile:
		head, tail = f.Size, 0
	}
	var both group
	if tail > 0 {
		both.Go(func() error { return readAt(&f.tail, f.Size-tail, tail) })
	}
	if err := errors.Join(readAt(&f.head, 0, head), both.Wait()); err != nil {
		return err
	}
	switch n := int64(len(f.head)); {
	case n < head || n == f.Size:
		f.Size, f.tail = n, f.head
	case f.Size == 0:
		f.Size, f.codec = endless, unsized
	case int64(len(f.tail)) < tail:
		return errShrank
	}
	if codec := codecOf(f.head); codec != Plain {
		f.codec = codec
	}
	return f.sampleText(ctx)
}

func (f *File) sampleText(ctx context.Context) error {
	f.start = f.head[:min(len(f.head), startSize)]
	if f.codec != Plain {
		text, err := f.text(ctx)
		if err != nil {
			return err
		}
		defer text.Close()
		// Damage further on is met, and reported, by whatever reads that far.
		if f.start, err = io.ReadAll(io.LimitReader(text, startSize)); len(f.start) == 0 {
			return err
		}
		// A copy of a truncated log starts with its hole.
		for skipped := 0; len(f.start) == startSize && f.start[startSize/2] == 0 && allNUL(f.start[:startSize/2]) && skipped < longestHole; skipped += startSize / 2 {
			n, _ := io.ReadFull(text, f.start[copy(f.start, f.start[startSize/2:]):])
			f.start = f.start[:startSize/2+n]
		}
	}
	kind := binaryKind(f.start)
	if len(f.start) > 0 && allNUL(f.start) && allNUL(f.tail) && (f.Size > longestHole || f.Size == int64(len(f.head))) {
		kind = "a file with only NUL bytes at both ends (sparse or preallocated)"
	}
	if kind != "" {
		return fmt.Errorf("%s is %s, %w", f.Path, kind, errBinary)
	}
	return nil
}

func allNUL(b []byte) bool { return bytes.Count(b, []byte{0}) == len(b) }

// binaryKind names what a file is, given its start, or is empty for text.
func binaryKind(start []byte) string {
	for _, known := range [...]struct {
		at          int
		magic, name string
	}{
		{0, "\x7fELF", "an ELF program or library"},
		{0, "LPKSHHRH", "a systemd journal, which log_search reads when given no path"},
		{0, "SQLite format 3\x00", "an SQLite database"},
		{0, "PK\x03\x04", "a zip archive"},
		{0, "\x04\x22\x4d\x18", "an LZ4 archive"},
		{0, "\x89PNG", "a PNG image"},
		{0, "\xff\xd8\xff", "a JPEG image"},
		{0, "%PDF-", "a PDF document"},
		{0, "TZif", "a time zone"},
		{257, "ustar", "a tar archive"},
	} {
		if bytes.HasPrefix(start[min(known.at, len(start)):], []byte(known.magic)) {
			return known.name
		}
	}
	// A crash or copytruncate leaves a log a run of NULs, so a run counts once.
	odd, text := 0, 0
	for i, c := range start {
		switch {
		case c == 0 && i > 0 && start[i-1] == 0:
		case c < '\a' || '\r' < c && c < escape:
			odd++
		default:
			text++
		}
	}
	if odd > 3 && odd*32 > text {
		return "binary data"
	}
	return ""
}
