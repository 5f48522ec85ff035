package shell

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/auscult/auscult/internal/engine/internal/link"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/logs/logstest"
	"github.com/auscult/auscult/internal/logs/match"
)

// parrot gives every request the same reply, in which ␞ stands for the request's separator.
type parrot struct {
	stream                 *stream
	out                    bytes.Buffer
	output, stderr, status string
}

func (p *parrot) Write(request []byte) (int, error) {
	head := strings.Fields(string(request))
	end, sep := head[1], head[2]
	p.out.WriteString(strings.ReplaceAll(p.output, "␞", sep) + end + p.status + "\n")
	_, err := io.Copy(p.stream, iotest.HalfReader(strings.NewReader(p.stderr+p.stream.token+end)))
	return len(request), err
}

// host has one stream, and can dial no other.
func (p *parrot) host() *Host {
	h, exited := New(Dialer{}), make(chan struct{})
	p.stream = newStream()
	p.stream.Link = &link.Link{In: p, Out: bufio.NewReaderSize(iotest.HalfReader(&p.out), 64), Closed: make(chan struct{}), Exited: exited}
	close(exited)
	h.streams, h.dialling, h.patience = []*stream{p.stream}, &attempt{}, time.Hour
	return h
}

// FuzzOperations gives each operation any reply.
func FuzzOperations(f *testing.F) {
	whole, stat := logs.Span{To: 1 << 20}, "S81a4 0 0 1 8 1 2 3 4␞/a␞/a␞\n"
	operations := []struct {
		reply string
		run   func(ctx context.Context, t *testing.T, h *Host, sent string) error
	}{
		{"any\nthing\x00", func(ctx context.Context, t *testing.T, h *Host, sent string) error {
			got, err := h.ask(ctx, "ping")
			if string(got.output) != strings.ReplaceAll(sent, "␞", string(got.sep)) {
				t.Errorf("got %q, %v", got.output, err)
			}
			return err
		}},
		{"B\x00/a\x00/e\x00\x00x␞yx␞ydatax␞yN/b\x00", func(ctx context.Context, _ *testing.T, h *Host, _ string) error {
			_, err := h.Read(ctx, "/a", "/b", "/proc/*/stat")
			return err
		}},
		{"S41ed 0 0 1 8 1 2 2 4␞/␞/␞\n" + stat, func(ctx context.Context, _ *testing.T, h *Host, _ string) error {
			_, err := h.Resolve(ctx, "/a")
			return err
		}},
		{"4096 10 5 5 10 5\n", func(ctx context.Context, _ *testing.T, h *Host, _ string) error {
			_, err := h.StatFS(ctx, "/", "/a")
			return err
		}},
		{"Ff644 0 0 1 8 1 2 3 4.5 a\x00\x00" + stat, func(ctx context.Context, _ *testing.T, h *Host, _ string) error {
			return h.Walk(ctx, "/a", 2, func(host.Info) error { return nil })
		}},
		{"/proc/1/fd/3 socket:[7]\x00", func(ctx context.Context, _ *testing.T, h *Host, _ string) error {
			_, err := h.Descriptors(ctx, host.DescriptorSearch{Sockets: []int64{7}})
			return err
		}},
		{"HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\n[]␞", func(ctx context.Context, _ *testing.T, h *Host, _ string) error {
			_, err := h.Get(ctx, "/run/a.sock", host.Request{})
			return err
		}},
		{"0:a\n20:a long line\n9000+\n", func(ctx context.Context, t *testing.T, h *Host, _ string) error {
			return raw{host: h}.Find(ctx, logs.Plain, whole, match.Filter{Sets: [][]string{{"a"}}}, func(s logs.Span) {
				if s.From < 0 {
					t.Errorf("the span %v", s)
				}
			})
		}},
		{"g" + string(logstest.Gzip([]byte("a\n"))), func(ctx context.Context, t *testing.T, h *Host, _ string) error {
			r, err := raw{host: h}.Extract(ctx, logs.Plain, []logs.Span{whole})
			if err != nil {
				return err
			}
			defer r.Close()
			n, err := io.Copy(io.Discard, r)
			if n > whole.Len() {
				t.Errorf("%d bytes", n)
			}
			return err
		}},
		{"12\n", func(ctx context.Context, _ *testing.T, h *Host, _ string) error {
			_, err := raw{host: h}.CountLines(ctx, whole)
			return err
		}},
	}
	for i, op := range operations {
		f.Add(uint8(i), op.reply, "find: './a': Permission denied\n", i%2 == 0)
	}
	f.Fuzz(func(t *testing.T, n uint8, output, stderr string, fails bool) {
		p := &parrot{output: output, stderr: stderr, status: map[bool]string{false: "0", true: "1"}[fails]}
		ctx, cancel := context.WithTimeout(t.Context(), 8*time.Second)
		defer cancel()
		if err := operations[int(n)%len(operations)].run(ctx, t, p.host(), output); ctx.Err() != nil {
			t.Errorf("no end: %v", err)
		}
	})
}
