package audit

import (
	"bytes"
	"hash/maphash"
	"iter"
	"math"
	"strings"
	"time"
)

// A block is 64 records and a segment 64 blocks, so that one word holds a bit for each.
const (
	blockBits   = 6
	segmentBits = 2 * blockBits
	slotBits    = 14
)

// segment summarises the records whose Seq differ only in the last segmentBits. It may take a record
// for a match that is none, but never the other way round.
type segment struct {
	number int64
	// slots is a Bloom filter for each block, one to a bit, of every three and four bytes of text, and of whole ids.
	slots  [1 << slotBits]uint64
	blocks [1 << blockBits]block
}

type block struct {
	present, manyHosts                       uint64
	earliest, latest                         int64 // in seconds
	kind, user, tool, host, decision, status column
}

// column holds a short hash of one field of each record: a word for each of its bits.
type column [12]uint64

func (c *column) set(record, hash uint64) {
	for bit := range c {
		c[bit] |= record & -(hash >> bit & 1)
	}
}

// anyOf returns the records that have one of the hashes. With none given, that is all.
func (c *column) anyOf(hashes []uint64) (records uint64) {
	if len(hashes) == 0 {
		return math.MaxUint64
	}
	for _, hash := range hashes {
		equal := uint64(math.MaxUint64)
		for bit := range c {
			equal &= c[bit] ^ (hash>>bit&1 - 1)
		}
		records |= equal
	}
	return records
}

// hasher turns lines and filters into the same hashes.
type hasher struct{ seed maphash.Seed }

func newHasher() hasher { return hasher{maphash.MakeSeed()} }

func (h hasher) add(s *segment, seq int64, line []byte) {
	number := seq >> blockBits & (1<<blockBits - 1)
	b, record := &s.blocks[number], uint64(1)<<(seq&(1<<blockBits-1))
	mark := func(slot uint32) { s.slots[slot] |= 1 << number }

	when := timeOf(line).Unix()
	if b.present == 0 {
		b.earliest, b.latest = when, when
	}
	b.present, b.earliest, b.latest = b.present|record, min(b.earliest, when), max(b.latest, when)

	for key, value := range stringFields(line) {
		var c *column
		switch string(key) {
		case "prev", "hash", "time":
			continue
		case "call", "output_hash", "digest": // being random, they would soon hold every three letters
			h.whole(bytes.ToLower(value), mark)
			continue
		case "kind":
			c = &b.kind
		case "user":
			c = &b.user
		case "tool":
			c = &b.tool
		case "decision":
			c = &b.decision
		case "status":
			c = &b.status
		case "host":
			if c = &b.host; !bytes.Contains(value, []byte(",")) {
				break
			}
			b.manyHosts |= record
			for name := range bytes.SplitSeq(value, []byte(",")) {
				h.whole(name, mark)
			}
		}
		if c != nil {
			c.set(record, maphash.Bytes(h.seed, value))
		}
		grams(value, mark)
	}
}

// stringFields yields each string value in a line as it is spelled there, with the key before it.
func stringFields(line []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		var key []byte
		for {
			_, rest, _ := bytes.Cut(line, []byte(`"`))
			end := 0
			for ; end < len(rest) && rest[end] != '"'; end++ {
				if rest[end] == '\\' {
					end++
				}
			}
			if end+1 >= len(rest) {
				return
			}
			if line = rest[end+1:]; line[0] == ':' {
				key = rest[:end]
			} else if !yield(key, rest[:end]) {
				return
			}
		}
	}
}

// grams gives the slot of every three and four bytes of text, in either case.
func grams(text []byte, slot func(uint32)) {
	const spread = 0x9e3779b1
	for _, c := range text {
		if c >= 0x80 {
			text = bytes.ToLower(text)
			break
		}
	}
	var last uint32
	for i, c := range text {
		if last = last<<8 | uint32(c|0x20); i >= 2 {
			slot(last << 8 * spread >> (32 - slotBits))
		}
		if i >= 3 {
			slot(last * spread >> (32 - slotBits))
		}
	}
}

// whole gives the slots of a name that is only looked for in full.
func (h hasher) whole(name []byte, slot func(uint32)) {
	sum := maphash.Bytes(h.seed, name)
	for i := range 8 {
		slot((uint32(sum) + uint32(i)*uint32(sum>>32)) >> (32 - slotBits))
	}
}

// choices is lists of slots.
type choices [][]uint32

// in returns the blocks that have every slot of some list.
func (c choices) in(s *segment) (blocks uint64) {
	for _, slots := range c {
		all := uint64(math.MaxUint64)
		for i := 0; i < len(slots) && all != 0; i++ {
			all &= s.slots[slots[i]]
		}
		blocks |= all
	}
	return blocks
}

// query is a filter, as an index knows it.
type query struct {
	// A block must pass each of needs. One that passes among may have the host in a list of several.
	needs                          []choices
	among                          choices
	since, until                   int64
	kind, user, tool, host, ending []uint64
}

func (h hasher) query(f Filter) *query {
	slots := func(each func([]byte, func(uint32)), text string) (all []uint32) {
		each(escape(text), func(slot uint32) { all = append(all, slot) })
		return all
	}
	hashes := func(values ...string) (all []uint64) {
		for _, value := range values {
			if value == "" { // a field that is left out has no hash
				return nil
			}
			all = append(all, maphash.Bytes(h.seed, escape(value)))
		}
		return all
	}
	q := &query{
		since: seconds(f.Since, math.MinInt64), until: seconds(f.Until, math.MaxInt64),
		kind: hashes(string(f.Kind)), user: hashes(f.User), tool: hashes(f.Tools...), host: hashes(f.Hosts...), ending: hashes(f.Outcome),
		needs: []choices{{slots(grams, f.Text), slots(h.whole, f.Text)}, {slots(grams, f.Caller)}, {slots(grams, f.User)}},
	}
	if f.Call != "" {
		q.needs = append(q.needs, choices{slots(h.whole, strings.ToLower(f.Call))})
	}
	for _, name := range f.Hosts {
		q.among = append(q.among, slots(h.whole, name))
	}
	return q
}

func seconds(t time.Time, unset int64) int64 {
	if t.IsZero() {
		return unset
	}
	return t.Unix()
}

// candidates returns, for each block of s, the records that may match.
func (q *query) candidates(s *segment) (records [1 << blockBits]uint64) {
	blocks := uint64(math.MaxUint64)
	for _, need := range q.needs {
		blocks &= need.in(s)
	}
	among := q.among.in(s)
	for i := 0; blocks != 0; i, blocks = i+1, blocks>>1 {
		b := &s.blocks[i]
		if blocks&1 == 0 || b.latest < q.since || b.earliest > q.until {
			continue
		}
		if records[i] = b.present & (b.host.anyOf(q.host) | b.manyHosts&-(among>>i&1)) & b.user.anyOf(q.user); records[i] != 0 {
			records[i] &= b.tool.anyOf(q.tool) & b.kind.anyOf(q.kind) & (b.status.anyOf(q.ending) | b.decision.anyOf(q.ending))
		}
	}
	return records
}
