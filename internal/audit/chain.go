package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strconv"
)

// Format is the version of the database and of its lines.
const Format = 1

// maxRecord is the most bytes that one stored or exported line takes, its line break included.
// With a syslog header it must fit in the 8,096 bytes that rsyslog keeps, or it would lose its hash.
const maxRecord = 7800

// A line is {"v":1,"seq":N,"prev":"HEX",FIELDS,"hash":"HEX"}, and its hash covers every byte before
// ,"hash":. The line is stored and exported as it was hashed, so no reader needs a canonical encoding.
const (
	genesis = "0000000000000000000000000000000000000000000000000000000000000000"
	sealLen = len(`,"hash":"` + genesis + `"}`)
	maxBody = maxRecord - len(`{"v":1,"seq":9223372036854775807,"prev":"`+genesis+`",`+`,"spooled":true`+"\n") - sealLen
)

// Head names the end of a chain. Kept elsewhere, it pins everything up to it.
type Head struct {
	Seq  int64  `json:"seq"`
	Hash string `json:"hash"`
}

// opening appends how the line after h must begin.
func (h Head) opening(line []byte) []byte {
	line = append(line, `{"v":`...)
	line = strconv.AppendInt(line, Format, 10)
	line = append(line, `,"seq":`...)
	line = strconv.AppendInt(line, h.Seq+1, 10)
	line = append(line, `,"prev":"`...)
	line = append(line, h.Hash...)
	return append(line, `",`...)
}

// seal appends to line the ending that signs off covered, and returns the hash in it.
func seal(line, covered []byte) (sealed []byte, hash string) {
	sum := sha256.Sum256(covered)
	hash = hex.EncodeToString(sum[:])
	line = append(line, `,"hash":"`...)
	line = append(line, hash...)
	return append(line, `"}`...), hash
}

// link makes the line that follows h from a record's JSON, and moves h to it.
func (h *Head) link(body []byte) []byte {
	line := h.opening(make([]byte, 0, len(body)+maxRecord-maxBody))
	line = append(line, body[1:len(body)-1]...)
	line, h.Hash = seal(line, line)
	h.Seq++
	return line
}

// entry is a record that is ready to be linked.
type entry struct {
	body           []byte // a JSON object of at most maxBody bytes, not counting the spool's mark
	source, digest string // of a change of configuration
	opens          bool   // it starts a call, so a full log refuses it
}

func encode(r *Record) (entry, error) {
	body, err := marshal(r)
	return entry{body: body, source: r.Source, digest: r.Digest}, err
}

func marshal[T *Record | string](v T) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return nil, fmt.Errorf("encode a record: %w", err)
	}
	return buf.Bytes()[:buf.Len()-1], nil
}
