package link

import (
	"errors"
	"io"
)

// A reply is always read up to freeBytes. Past that, all of a crowd's replies share sharedBytes.
const freeBytes, sharedBytes = 4 << 20, 128 << 20

// errBulk is a large reply that came while others filled the memory that they share.
var errBulk = errors.New("the reply is too large to hold beside those of other hosts; ask this host alone")

// ReadAll is io.ReadAll within the crowd's share of memory, so that giant replies do not add up.
// It never waits for room: a host that stalls in a large reply would hold up the others.
func (c *Crowd) ReadAll(r io.Reader) ([]byte, error) {
	if c == nil {
		return io.ReadAll(r)
	}
	m := &metered{Reader: r, crowd: c}
	defer func() { c.held.Add(-m.read) }()
	return io.ReadAll(m)
}

type metered struct {
	io.Reader
	crowd *Crowd
	read  int64
}

func (m *metered) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.read += int64(n)
	if m.crowd.held.Add(int64(n)) > sharedBytes && m.read > freeBytes {
		return n, errBulk
	}
	return n, err
}
