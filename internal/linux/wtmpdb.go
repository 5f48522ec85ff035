package linux

import (
	"bytes"
	"encoding/binary"
)

// ParseWtmpdb reads wtmpdb's SQLite file, oldest login first, and reports whether it was whole. Reading the bytes
// takes no lock, starts no wtmpdbd, and keeps a host's file away from a real SQL engine.
//
// Its one table is wtmp(ID, Type, User, Login, Logout, TTY, RemoteHost, Service), with times in microseconds.
func ParseWtmpdb(data []byte) (logins []Login, ok bool) {
	const boot, user = 1, 3
	if len(data) < 512 || !bytes.HasPrefix(data, []byte("SQLite format 3\x00")) {
		return nil, len(data) == 0
	}
	db := sqliteFile{data: data, pageSize: int(binary.BigEndian.Uint16(data[16:])), seen: map[int64]bool{}}
	if db.pageSize == 1 {
		db.pageSize = 65536
	}
	db.usable = db.pageSize - int(data[20])
	var root int64
	ok = db.pageSize >= 512 && db.walk(1, 0, func(row []sqliteValue) {
		if len(row) >= 4 && string(row[0].text) == "table" && string(row[1].text) == "wtmp" {
			root = row[3].number
		}
	})
	if root == 0 {
		return nil, false
	}
	thisBoot, ended := 0, false
	whole := db.walk(root, 0, func(row []sqliteValue) {
		switch {
		case len(row) < 8:
		case row[1].number == user:
			logins = append(logins, Login{
				User: string(row[2].text), Start: fromMicros(row[3].number), End: fromMicros(row[4].number),
				Terminal: string(row[5].text), From: string(row[6].text), Via: string(row[7].text),
			})
		case row[1].number == boot:
			for i := thisBoot; i < len(logins); i++ {
				if l := &logins[i]; l.End.IsZero() && ended {
					l.Ending = "shutdown"
				} else if l.End.IsZero() {
					l.Ending = "crash"
				}
			}
			thisBoot, ended = len(logins), row[4].number != 0
		}
	})
	return logins, whole && ok
}

// sqliteFile reads the table b-trees of https://sqlite.org/fileformat.html.
type sqliteFile struct {
	data             []byte
	pageSize, usable int
	seen             map[int64]bool
	row              []sqliteValue
}

type sqliteValue struct {
	number int64
	text   []byte
}

// walk visits rows in the order of their ids, and reports whether it could read them all.
func (f *sqliteFile) walk(number int64, depth int, visit func([]sqliteValue)) bool {
	const interior, leaf, deepest = 5, 13, 20
	if number < 1 || number > int64(len(f.data)/f.pageSize) || f.seen[number] || depth > deepest {
		return false
	}
	f.seen[number] = true
	be, page := binary.BigEndian, f.data[int(number-1)*f.pageSize:][:f.usable]
	header := page
	if number == 1 {
		header = page[100:]
	}
	cells, pointers := int(be.Uint16(header[3:])), header[8:]
	if header[0] == interior {
		pointers = header[12:]
	}
	if header[0] != interior && header[0] != leaf || 2*cells > len(pointers) {
		return false
	}
	whole, left := true, len(page)
	for i := range cells {
		cell := page[min(int(be.Uint16(pointers[2*i:])), len(page)):]
		if header[0] == interior {
			whole = len(cell) >= 4 && f.walk(int64(be.Uint32(cell)), depth+1, visit) && whole
			continue
		}
		size, cell := sqliteVarint(cell)
		_, cell = sqliteVarint(cell)
		// A row that overflows its page holds kilobytes, which no login does; and no two cells share bytes.
		if size > uint64(min(len(cell), f.usable-35, left)) || !f.decode(cell[:size]) {
			whole = false
			continue
		}
		left -= int(size)
		visit(f.row)
	}
	return (header[0] == leaf || f.walk(int64(be.Uint32(header[8:])), depth+1, visit)) && whole
}

func (f *sqliteFile) decode(record []byte) bool {
	size, rest := sqliteVarint(record)
	start := len(record) - len(rest)
	if size > uint64(len(record)) || int(size) < start {
		return false
	}
	f.row = f.row[:0]
	for types, body := record[start:size], record[size:]; len(types) > 0; {
		var kind, length uint64
		if kind, types = sqliteVarint(types); kind >= 12 {
			length = (kind - 12) / 2
		} else {
			length = [12]uint64{0, 1, 2, 3, 4, 6, 8, 8}[kind]
		}
		if length > uint64(len(body)) {
			return false
		}
		var v sqliteValue
		switch {
		case kind >= 12:
			v.text = body[:length]
		case kind == 9:
			v.number = 1
		case kind < 7: // no column here is negative
			for _, b := range body[:length] {
				v.number = v.number<<8 | int64(b)
			}
		}
		f.row, body = append(f.row, v), body[length:]
	}
	return true
}

func sqliteVarint(b []byte) (n uint64, rest []byte) {
	for i, c := range b {
		if i == 8 {
			return n<<8 | uint64(c), b[9:]
		}
		if n = n<<7 | uint64(c&0x7f); c < 0x80 {
			return n, b[i+1:]
		}
	}
	return n, nil
}
