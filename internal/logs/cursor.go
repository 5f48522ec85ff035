package logs

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
)

// position is a place in a log: what lies before the offset, and in older copies, is still to be read.
type position struct {
	copy   int // the file's place among the log's copies, which rotation raises
	file   fingerprint
	offset int64
}

// fingerprint knows a file by its first lines, which survive renaming, copying and compression.
// They are redacted first, so that a cursor is no help in guessing a secret.
type fingerprint struct {
	lines int
	sum   uint32
}

const fingerprintLines = 4

func (f *File) fingerprint(lines int) fingerprint {
	var p fingerprint
	var bare []byte
	for line := range bytes.Lines(f.start) {
		if p.lines < lines && line[len(line)-1] == '\n' {
			bare = append(appendBare(bare, unterminated(line), p.lines == 0), '\n')
			p.lines++
		}
	}
	p.sum = crc32.ChecksumIEEE(screened(f.mask, bare, 0, len(bare)))
	return p
}

// cursor is how far each log of a source has been read. A log that it does not name is yet to be begun.
type cursor struct {
	done []bool
	at   map[int]position
}

// These keep a cursor within the 512 characters that its argument takes.
const (
	// MaxLogs is the most logs that one source can have.
	MaxLogs      = 512
	maxPositions = 20
)

const cursorPrefix = "f."

// ErrCursor is a cursor that does not fit its call.
var ErrCursor = errors.New("the cursor is not from a search of this source, or its files have changed; leave it out to start again")

// identity tells whether a cursor's log numbers still mean the same logs.
func (s Files) identity() uint16 {
	var sum uint32
	for _, log := range s.Logs {
		sum = crc32.Update(sum, crc32.IEEETable, []byte(rotationOf(Name{Path: log[0]}).log))
	}
	return uint16(sum)
}

func (s Files) encode(c cursor) string {
	if !slices.Contains(c.done, false) {
		return ""
	}
	b := binary.BigEndian.AppendUint16(nil, s.identity())
	for eight := range slices.Chunk(c.done, 8) {
		b = append(b, 0)
		for i, done := range eight {
			if done {
				b[len(b)-1] |= 1 << i
			}
		}
	}
	for _, log := range slices.Sorted(maps.Keys(c.at)) {
		p := c.at[log]
		for _, n := range [...]int64{int64(log), int64(p.copy), int64(p.file.sum)<<3 | int64(p.file.lines), p.offset} {
			b = binary.AppendUvarint(b, uint64(n))
		}
	}
	return cursorPrefix + base64.RawURLEncoding.EncodeToString(b)
}

func (s Files) decode(text string) (cursor, error) {
	c := cursor{make([]bool, len(s.Logs)), map[int]position{}}
	if text == "" {
		return c, nil
	}
	text, ours := strings.CutPrefix(text, cursorPrefix)
	b, err := base64.RawURLEncoding.DecodeString(text)
	fixed := 2 + (len(s.Logs)+7)/8
	if !ours || err != nil || len(b) < fixed || binary.BigEndian.Uint16(b) != s.identity() {
		return c, ErrCursor
	}
	for i := range c.done {
		c.done[i] = b[2+i/8]&(1<<(i%8)) != 0
	}
	for r := bytes.NewReader(b[fixed:]); r.Len() > 0; {
		var n [4]uint64
		for i := range n {
			if n[i], err = binary.ReadUvarint(r); err != nil || n[i] > endless {
				return c, ErrCursor
			}
		}
		if n[0] >= uint64(len(s.Logs)) || n[1] > 1<<20 {
			return c, ErrCursor
		}
		c.at[int(n[0])] = position{int(n[1]), fingerprint{int(n[2] & 7), uint32(n[2] >> 3)}, int64(n[3])}
	}
	return c, nil
}
