package linux

import (
	"bytes"
	"encoding/binary"
	"time"
)

// UtmpRecord is one record of utmp, wtmp or btmp.
type UtmpRecord struct {
	Type             int
	PID              int
	Line, User, Host string
	Time             time.Time
}

// The types of record that matter.
const (
	utmpRunLevel = 1
	utmpBoot     = 2
	UtmpUser     = 7
	utmpDead     = 8
	utmpLastType = 9
)

// A record is narrow where glibc keeps 32-bit times (x86-64 and ppc64le), and wide elsewhere (arm64, s390x, musl's utmps).
const utmpNarrow, utmpWide = 384, 400

// UtmpBlock is a whole number of records of either size, so a tail of so many bytes starts at a record.
const UtmpBlock = 9600

// ParseUtmp reads records. The file does not state their size, so the one that makes more sense of its start wins.
func ParseUtmp(order ByteOrder, data []byte) []UtmpRecord {
	size, start := utmpNarrow, data[:min(len(data), UtmpBlock)]
	if len(utmpRecords(order.codec(), start, utmpWide)) > len(utmpRecords(order.codec(), start, utmpNarrow)) || len(data) == utmpWide {
		size = utmpWide
	}
	return utmpRecords(order.codec(), data, size)
}

func utmpRecords(order binary.ByteOrder, data []byte, size int) []UtmpRecord {
	text := func(b []byte) string {
		b, _, _ = bytes.Cut(b, []byte{0})
		return string(b)
	}
	records := make([]UtmpRecord, 0, len(data)/size)
	for ; len(data) >= size; data = data[size:] {
		seconds, micros := uint64(order.Uint32(data[340:])), uint64(order.Uint32(data[344:]))
		if size == utmpWide {
			seconds, micros = order.Uint64(data[344:]), order.Uint64(data[352:])
		}
		if kind := int(order.Uint16(data)); kind > 0 && kind <= utmpLastType && seconds > 0 && seconds < 1<<33 && micros < 1e6 {
			records = append(records, UtmpRecord{
				Type: kind, PID: int(order.Uint32(data[4:])), Line: text(data[8:40]), User: text(data[44:76]), Host: text(data[76:332]),
				Time: time.Unix(int64(seconds), int64(micros)*1000),
			})
		}
	}
	return records
}

// Login is the session that a record of the type UtmpUser opens.
func (r UtmpRecord) Login() Login {
	return Login{User: r.User, From: r.Host, Terminal: r.Line, PID: r.PID, Start: r.Time}
}

// PairLogins joins the logins of wtmp, oldest first, with their ends.
func PairLogins(records []UtmpRecord) []Login {
	logins := make([]Login, 0, len(records))
	open := map[string]int{}
	for _, r := range records {
		switch {
		case r.Type == UtmpUser && r.User != "":
			open[r.Line], logins = len(logins), append(logins, r.Login())
		case r.Type == utmpDead || r.Type == UtmpUser:
			if i, ok := open[r.Line]; ok {
				logins[i].End = r.Time
				delete(open, r.Line)
			}
		case r.Type == utmpBoot || r.Type == utmpRunLevel && r.User == "shutdown":
			for _, i := range open {
				if logins[i].Ending = "crash"; r.Type != utmpBoot {
					logins[i].Ending, logins[i].End = "shutdown", r.Time
				}
			}
			clear(open)
		}
	}
	return logins
}
