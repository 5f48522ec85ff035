package shell

import (
	"bufio"
	"context"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// unpack expands, to at most so many bytes, a reply that the loop has packed. It takes ownership of the reply.
// outcome words whatever ends the reading, io.EOF included.
func unpack(ctx context.Context, r *reply, most int64, outcome func(error) error) (io.ReadCloser, error) {
	u := &unpacked{left: most, reply: r, outcome: outcome, release: func() {}}
	packed := bufio.NewReaderSize(r, 64<<10)
	kind, err := packed.ReadByte()
	switch {
	case err != nil:
		err = errors.Join(ctx.Err(), errGarbled)
	case kind == 'z':
		var z *zstd.Decoder
		if z, err = zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(8<<20)); err == nil {
			u.text, u.release = z, z.Close
		}
	case kind == 'g':
		u.text, err = gzip.NewReader(packed)
	default:
		u.text = packed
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
