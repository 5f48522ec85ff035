package linux

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"strconv"
	"time"
)

// JournalEntry is one record of the journal.
type JournalEntry struct {
	Cursor  string
	Time    time.Time
	Boot    string
	Message string
	// MessageID names the kind of a structured message, such as a unit's failure.
	MessageID string
	Priority  int // 0 (emerg) to 7 (debug)
	Program   string
	PID       int
	// Unit and Invocation are those that the entry is about, else those that wrote it.
	Unit, Invocation string
	// Fields holds the other fields that were asked for.
	Fields map[string]string
}

// maxJournalField bounds memory; the rest of a longer value is dropped.
const maxJournalField = 64 << 10

// JournalReader reads the output of journalctl -o export.
type JournalReader struct{ r *bufio.Reader }

// NewJournalReader starts reading.
func NewJournalReader(r io.Reader) *JournalReader {
	return &JournalReader{bufio.NewReaderSize(r, maxJournalField)}
}

// Next returns the next entry, or io.EOF. Of a field given twice, the first counts.
func (j *JournalReader) Next() (JournalEntry, error) {
	e := JournalEntry{Priority: -1}
	var comm, about, aboutInvocation string
	started := false
	for {
		name, value, err := j.field()
		if err != nil && (!started || !errors.Is(err, io.EOF)) {
			return JournalEntry{}, err
		}
		if started = started || len(name) > 0; !started {
			continue
		}
		first := func(s *string) {
			if *s == "" {
				*s = string(value)
			}
		}
		switch string(name) {
		case "":
			e.finish(comm, about, aboutInvocation)
			return e, nil
		case "__CURSOR":
			first(&e.Cursor)
		case "__REALTIME_TIMESTAMP":
			micros, _ := strconv.ParseInt(string(value), 10, 64)
			e.Time = time.UnixMicro(micros)
		case "_BOOT_ID":
			first(&e.Boot)
		case "MESSAGE":
			first(&e.Message)
		case "MESSAGE_ID":
			first(&e.MessageID)
		case "PRIORITY":
			if e.Priority < 0 && len(value) == 1 && value[0] >= '0' && value[0] <= '7' {
				e.Priority = int(value[0] - '0')
			}
		case "SYSLOG_IDENTIFIER":
			first(&e.Program)
		case "_COMM":
			first(&comm)
		case "_PID":
			e.PID, _ = strconv.Atoi(string(value))
		case "_SYSTEMD_UNIT":
			first(&e.Unit)
		case "UNIT":
			first(&about)
		case "_SYSTEMD_INVOCATION_ID":
			first(&e.Invocation)
		case "INVOCATION_ID":
			first(&aboutInvocation)
		default:
			if _, seen := e.Fields[string(name)]; !seen && !bytes.HasPrefix(name, []byte("__")) && len(e.Fields) < 64 {
				if e.Fields == nil {
					e.Fields = map[string]string{}
				}
				e.Fields[string(name)] = string(value)
			}
		}
	}
}

func (e *JournalEntry) finish(comm, about, aboutInvocation string) {
	const info = 6
	if e.Priority < 0 {
		e.Priority = info
	}
	if e.Program == "" {
		e.Program = comm
	}
	// Any program can set UNIT, so it is believed only from systemd, or from a child that it is starting.
	if about != "" && (e.PID == 1 || e.Unit == "" || e.Unit == "init.scope" || e.Unit == about) {
		e.Unit, e.Invocation = about, aboutInvocation
	}
}

// field reads "NAME=value\n", or "NAME\n", a 64-bit length, the value and "\n". An empty name ends the entry.
func (j *JournalReader) field() (name, value []byte, err error) {
	line, err := j.r.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		line = append(bytes.Clone(line), '\n')
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = j.r.ReadSlice('\n')
		}
	}
	if err != nil {
		return nil, nil, err
	}
	name, value, isText := bytes.Cut(line[:len(line)-1], []byte("="))
	if isText || len(name) == 0 {
		return name, value, nil
	}
	name = bytes.Clone(name)
	var size uint64
	if err := binary.Read(j.r, binary.LittleEndian, &size); err != nil {
		return nil, nil, cutShort(err)
	}
	value = make([]byte, min(size, maxJournalField))
	if _, err := io.ReadFull(j.r, value); err != nil {
		return nil, nil, cutShort(err)
	}
	_, err = io.CopyN(io.Discard, j.r, int64(min(size, math.MaxInt64-1))-int64(len(value))+1)
	return name, value, cutShort(err)
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
