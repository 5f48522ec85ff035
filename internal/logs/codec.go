package logs

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
	"golang.org/x/text/encoding/unicode"

	"github.com/auscult/auscult/internal/measure"
)

// Codec is how a file's text is stored. Only Plain can be read from the middle.
type Codec string

// An archive's codec is the name of the program that expands it.
const (
	Plain Codec = ""
	Gzip  Codec = "gzip"
	XZ    Codec = "xz"
	Zstd  Codec = "zstd"
	Bzip2 Codec = "bzip2"

	utf16   Codec = "UTF-16"
	unsized Codec = "unsized" // plain text that the kernel makes as it is read
)

func (c Codec) archive() bool { return c != Plain && c != utf16 && c != unsized }

// codecOf goes by content, since names lie.
func codecOf(head []byte) Codec {
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case starts("\x1f\x8b"):
		return Gzip
	case starts("\xfd7zXZ\x00"):
		return XZ
	case starts("\x28\xb5\x2f\xfd"), starts("\x50\x2a\x4d\x18"):
		return Zstd
	case starts("BZh") && len(head) > 4 && (head[4] == '1' || head[4] == 0x17):
		return Bzip2
	case starts("\xff\xfe"), starts("\xfe\xff"):
		return utf16
	}
	return Plain
}

// maxWindow bounds the memory that an archive can ask for. It is what zstd -22 takes, and twice xz -9.
const maxWindow = 128 << 20

// maxExpanded is where an archive stops being believed. Real logs shrink 10 to 50 times.
func (f *File) maxExpanded() int64 { return 256<<20 + 200*min(f.Size, 1<<40) }

// text reads the file from its start, decoded.
func (f *File) text(ctx context.Context) (io.ReadCloser, error) {
	// The first read is served from the sample; the rest are large, since each may be a round trip.
	stored := &storedReader{Reader: bytes.NewReader(f.head)}
	if n := int64(len(f.head)); n < f.Size {
		stored.Reader = io.MultiReader(stored.Reader, bufio.NewReaderSize(&section{ctx, f, Span{n, f.Size}}, 1<<20))
	}
	d := &decoder{ctx: ctx, file: f, stored: stored, text: stored, left: f.maxExpanded(), release: func() {}}
	var err error
	switch f.codec {
	case Gzip:
		d.text, err = gzip.NewReader(stored)
	case Bzip2:
		d.text = bzip2.NewReader(stored)
	case XZ:
		d.text, err = xz.NewReader(stored, maxWindow)
	case Zstd:
		var z *zstd.Decoder
		if z, err = zstd.NewReader(stored, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow)); err == nil {
			d.text, d.release = z, z.Close
		}
	case utf16:
		d.text = unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Reader(stored)
	case Plain, unsized:
	}
	if err != nil {
		return nil, d.explain(err)
	}
	return d, nil
}

// storedReader remembers a failure to read, to tell it from damage in what was read.
type storedReader struct {
	io.Reader
	err error
}

func (s *storedReader) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		s.err = err
	}
	return n, err
}

type decoder struct {
	ctx     context.Context
	file    *File
	stored  *storedReader
	text    io.Reader
	left    int64
	release func()
}

func (d *decoder) Read(p []byte) (int, error) {
	if err := d.ctx.Err(); err != nil {
		return 0, err
	}
	if d.left <= 0 {
		return 0, fmt.Errorf("it expands past %s, far more than a log of its size could; only that much was read",
			measure.Bytes(d.file.maxExpanded()))
	}
	n, err := d.text.Read(p[:min(int64(len(p)), d.left)])
	if d.left -= int64(n); err != nil && !errors.Is(err, io.EOF) {
		err = d.explain(err)
	}
	return n, err
}

func (d *decoder) explain(err error) error {
	if d.stored.err != nil {
		return d.stored.err
	}
	cause := err.Error()
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		cause = "it ends early"
	}
	return fmt.Errorf("the %s archive is damaged (%s); nothing past the damage was read", d.file.codec, cause)
}

func (d *decoder) Close() error {
	d.release()
	return nil
}
