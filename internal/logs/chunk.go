package logs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/redact"
)

// What is said of a line depends only on the bytes near it, never on where reading began. That is why
// pages join exactly, and why hosts that read in different steps give the same answer.
const (
	// reach is how far apart the lines of one record, or a line and its context, may start.
	reach = 32 << 10
	// maxLine is the longest line that is handled whole. A longer one is handled a cell at a time.
	maxLine = 16 << 10
	cell    = 8 << 10

	marginBefore = reach + (redact.Context/cell+1)*cell
	marginAfter  = marginBefore + maxLine

	// step is how much is handled at a time. With its margins it stays in a core's cache.
	step = 256 << 10

	// workers is how many goroutines read one file.
	workers = 2
)

// chunk is a stretch of text with its margins. It answers for the lines that start in own.
type chunk struct {
	buf  []byte
	base int64 // the offset of buf
	own  Span
}

func withMargins(own Span) Span { return Span{max(0, own.From-marginBefore), own.To + marginAfter} }

// slider cuts text into chunks. One goroutine reuses it, with its buffer.
type slider struct{ buf []byte }

// slide visits the chunks of own, in order. The reader starts at the margin before own, and holds
// at most that many bytes. What was read before an error is still visited.
func (s *slider) slide(r io.Reader, most int64, own Span, visit func(chunk) error) error {
	if need := int(min(marginBefore+min(own.Len(), step)+marginAfter, most+1)); cap(s.buf) < need {
		s.buf = make([]byte, need)
	}
	c := chunk{buf: s.buf[:0], base: withMargins(own).From}
	var failed error
	for at := own.From; at < own.To; at = c.own.To {
		c.own = Span{at, min(own.To, (at+step)/cell*cell)}
		want := withMargins(c.own)
		c.buf, c.base = c.buf[:copy(c.buf, c.buf[want.From-c.base:])], want.From
		for failed == nil && int64(len(c.buf)) < want.Len() {
			var n int
			n, failed = r.Read(c.buf[len(c.buf):min(int(want.Len()), cap(c.buf))])
			c.buf = c.buf[:len(c.buf)+n]
		}
		if c.own.To = min(c.own.To, c.base+int64(len(c.buf))); c.own.Len() <= 0 {
			break
		}
		if err := visit(c); err != nil {
			return err
		}
	}
	if errors.Is(failed, io.EOF) {
		return nil
	}
	return failed
}

// regions visits the chunks of ascending spans, whose margins do not overlap, in one round trip.
func (s *slider) regions(ctx context.Context, f *File, codec Codec, regions []Span, visit func(chunk) error) error {
	spans := make([]Span, len(regions))
	for i, own := range regions {
		if spans[i] = withMargins(own); codec == Plain {
			spans[i].To = min(spans[i].To, f.Size)
		}
	}
	remote := f.remote(Span{spans[0].From, spans[len(spans)-1].To})
	if remote == nil && codec == Plain {
		for i, own := range regions {
			if err := s.slide(&section{ctx, f, spans[i]}, spans[i].Len(), own, visit); err != nil {
				return err
			}
		}
		return nil
	}
	remote, _ = f.raw.(Remote)
	stream, err := remote.Extract(ctx, codec, spans)
	if err != nil {
		return err
	}
	defer stream.Close()
	for i, own := range regions {
		part := &io.LimitedReader{R: stream, N: spans[i].Len()}
		if err := s.slide(part, part.N, own, visit); err != nil {
			return err
		}
		if part.N > 0 && codec == Plain {
			return errShrank
		}
	}
	_, err = io.Copy(io.Discard, stream) // a stream that is left unfinished costs a connection
	return err
}

// all visits the chunks of a file that can only be read from its start, up to an offset.
func (s *slider) all(ctx context.Context, f *File, upTo int64, visit func(chunk) error) error {
	text, err := f.text(ctx)
	if err != nil {
		return err
	}
	defer text.Close()
	return s.slide(text, endless, Span{0, upTo}, visit)
}

const (
	escape = 0x1b
	hole   = "\x00\x00\x00\x00" // the shortest
	bom    = "\xef\xbb\xbf"
)

// breakAtHoles turns each run of NULs, as a crash or copytruncate leaves, into line breaks.
func breakAtHoles(buf []byte) {
	if bytes.IndexByte(buf, 0) < 0 {
		return
	}
	for {
		i := bytes.Index(buf, []byte(hole))
		if i < 0 {
			return
		}
		for buf = buf[i:]; len(buf) > 0 && buf[0] == 0; buf = buf[1:] {
			buf[0] = '\n'
		}
	}
}

// blank reports whether the chunk answers for nothing but a hole.
func (c chunk) blank() bool {
	own := c.buf[c.own.From-c.base : c.own.To-c.base]
	return len(own) == 0 || own[0] == 0 && len(own) > 4 && allNUL(own)
}

// dressed reports whether any line has something for appendBare to remove.
func (c chunk) dressed() bool {
	return bytes.IndexByte(c.buf, escape) >= 0 || bytes.IndexByte(c.buf, '\r') >= 0 ||
		c.base == 0 && bytes.HasPrefix(c.buf, []byte(bom))
}

// appendBare appends a line without its BOM, colour codes and carriage return. They go before redaction,
// which a colour code between a name and its value would otherwise defeat.
func appendBare(dst, line []byte, first bool) []byte {
	if first {
		line = bytes.TrimPrefix(line, []byte(bom))
	}
	line = bytes.TrimRight(line, "\r")
	for {
		plain, code, found := bytes.Cut(line, []byte{escape, '['})
		if dst = append(dst, plain...); !found {
			return dst
		}
		end := slices.IndexFunc(code, func(c byte) bool { return c != ';' && (c < '0' || c > '9') })
		if end >= 0 && (code[end] == 'm' || code[end] == 'K') {
			line = code[end+1:]
		} else {
			dst, line = append(dst, escape, '['), code
		}
	}
}

// WithoutColour removes colour codes from a message that is yet to be redacted.
func WithoutColour(message string) string {
	if strings.IndexByte(message, escape) < 0 {
		return message
	}
	return string(appendBare(nil, []byte(message), false))
}
