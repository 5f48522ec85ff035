package shell

import (
	"bufio"
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/auscult/auscult/internal/host"
)

const opPacked = "packed"

// packed makes a request's output come compressed.
func packed(op string, args []string) (string, []string) {
	return opPacked, append([]string{op}, args...)
}

// bulky knows the files that grow to megabytes, where ssh would wait a round trip for each two.
func bulky(file string) bool {
	dir, name := path.Split(file)
	return strings.HasSuffix(dir, "/net/") && (name == "tcp" || name == "unix") || file == "/var/lib/dpkg/status" ||
		slices.Contains([]host.LoginRecords{host.Wtmp, host.Btmp}, host.LoginRecords(strings.TrimSuffix(file, ".1")))
}

// unpack expands, to at most so many bytes, a reply that the loop has packed. It takes ownership of the reply.
// outcome words whatever ends the reading, io.EOF included.
func unpack(ctx context.Context, r *reply, most int64, outcome func(error) error) (io.ReadCloser, error) {
	u := &unpacked{left: most, reply: r, outcome: outcome, release: func() {}}
	in := bufio.NewReaderSize(r, 64<<10)
	kind, err := in.ReadByte()
	switch {
	case err != nil:
		err = errors.Join(ctx.Err(), errGarbled)
	case kind == 'z':
		var z *zstd.Decoder
		if z, err = zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(8<<20)); err == nil {
			u.text, u.release = z, z.Close
		}
	case kind == 'g':
		u.text, err = gzip.NewReader(in)
	default:
		u.text = in
	}
	if err != nil {
		defer u.Close()
		return nil, outcome(err)
	}
	return u, nil
}

type unpacked struct {
	text    io.Reader
	left    int64
	reply   *reply
	outcome func(error) error
	release func()
}

func (u *unpacked) Read(p []byte) (int, error) {
	n, err := u.text.Read(p)
	if u.left -= int64(n); u.left < 0 {
		return 0, errGarbled
	}
	if err != nil {
		err = u.outcome(err)
	}
	return n, err
}

func (u *unpacked) Close() error {
	u.release()
	return u.reply.Close()
}
