package shell

import (
	"bytes"
	"io/fs"
	"strconv"
	"strings"
	"syscall"

	"github.com/auscult/auscult/internal/host"
)

// record is what the loop said about one path.
type record struct {
	path string
	// data is a file's content or stat's fields, and link is stat's %N.
	data, link []byte
	err        error
}

// parseRecords reads the output of the loop's operations on paths. Each kind of record starts with a letter.
func parseRecords(res result) ([]record, error) {
	var records []record
	for out := res.output; len(out) > 0; {
		var r record
		var ok bool
		switch kind := out[0]; kind {
		case 'B':
			records, out, ok = parseBatch(records, out, res.sep)
		case 'S':
			if r, out, ok = parseStat(out, res.sep); ok {
				records = append(records, r)
			}
		case 'Y', 'N', 'P', 'X':
			var path []byte
			path, out, ok = bytes.Cut(out[1:], []byte{0})
			r.path = strings.Replace(string(path), pidGlob, "/proc/*", 1)
			r.err = pathError("open", r.path, missing(kind))
			records = append(records, r)
		}
		if !ok {
			return nil, errGarbled
		}
	}
	return records, nil
}

func missing(kind byte) error {
	switch kind {
	case 'N':
		return syscall.ENOENT
	case 'P':
		return syscall.EACCES
	case 'X':
		return host.ErrNotRegular
	}
	return nil
}

// parseBatch reads one run of head: its arguments, its environment twice, then each file and the environment.
func parseBatch(records []record, out, nonce []byte) (_ []record, rest []byte, ok bool) {
	names, out, ok := bytes.Cut(out, []byte{0, 0})
	first := bytes.Index(out, nonce)
	if !ok || first < 0 {
		return nil, nil, false
	}
	size := bytes.Index(out[first+1:], nonce) + 1
	if size < first+len(nonce) || len(out) < 2*size {
		return nil, nil, false
	}
	out = out[2*size:]
	args := strings.Split(string(names), "\x00")
	for i := 1; i < len(args); i += 2 {
		end := bytes.Index(out, nonce) - first
		if end < 0 || len(out) < end+size {
			return nil, nil, false
		}
		records = append(records, record{path: args[i], data: out[:end:end]})
		out = out[end+size:]
	}
	return records, out, true
}

// parseStat reads one line of stat: fields, name and link, each ended by the nonce.
func parseStat(out, nonce []byte) (r record, rest []byte, ok bool) {
	var path []byte
	r.data, out, _ = bytes.Cut(out[1:], nonce)
	path, out, _ = bytes.Cut(out, nonce)
	r.link, out, _ = bytes.Cut(out, nonce)
	r.path = string(path)
	rest, ok = bytes.CutPrefix(out, []byte("\n"))
	return r, rest, ok
}

// info decodes the loop's INFO format.
func (r record) info() host.Info {
	if r.err != nil {
		return host.Info{Path: r.path, Err: r.err}
	}
	var n [9]uint64
	i, base := 0, 16
	for field := range bytes.FieldsSeq(r.data) {
		// A time before 1970 is negative, and reads as 1970.
		value, err := strconv.ParseUint(string(field), base, 64)
		if i == len(n) || err != nil && field[0] != '-' {
			i = -1
			break
		}
		n[i], i, base = value, i+1, 10
	}
	if i != len(n) {
		return host.Info{Path: r.path, Err: errGarbled}
	}
	info := infoOf(r.path, n)
	if info.Mode&fs.ModeSymlink != 0 {
		info.Target = r.target()
	}
	return info
}

// target reads %N: GNU prints "name -> target" in our quoting style, and BusyBox always quotes both.
func (r record) target() string {
	if target, ok := strings.CutPrefix(string(r.link), r.path+" -> "); ok {
		return target
	}
	if target, ok := strings.CutPrefix(string(r.link), "'"+r.path+"' -> '"); ok {
		return strings.TrimSuffix(target, "'")
	}
	return ""
}
