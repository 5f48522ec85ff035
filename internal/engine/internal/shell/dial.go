package shell

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/status"
)

//go:embed loop.sh
var loop string

// dial starts a stream. Only the first may ask a person anything, since the rest start behind their back.
func (h *Host) dial(first bool) (*stream, error) {
	d := h.dialer
	if !first {
		d.Terminal = nil
	}
	for try := 1; ; try++ {
		s, err := d.open(h.life, h.password)
		switch {
		case errors.Is(err, errNeedsPassword) && d.Terminal != nil && h.password == nil:
			h.password = sync.OnceValues(func() (string, error) { return d.Terminal.Password("sudo password on " + d.Name + ": ") })
		case errors.Is(err, errDropped) && try < 4 && h.life.Err() == nil:
			time.Sleep(time.Duration(try) * 100 * time.Millisecond)
		default:
			return s, err
		}
	}
}

func (d Dialer) open(ctx context.Context, password func() (string, error)) (*stream, error) {
	limit := 2 * d.ConnectTimeout
	if d.Terminal != nil {
		limit = PersonTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	token := rand.Text()
	cmd, err := d.command(d.remoteCommand(token, password != nil))
	if err != nil {
		return nil, err
	}
	s, err := startStream(cmd, token)
	if err != nil {
		return nil, err
	}
	release := context.AfterFunc(ctx, func() {
		s.close()
		s.kill()
	})
	err = s.greet(d.Sudo, password)
	if release() && err == nil {
		if d.Destination == "" {
			s.self.PID = os.Getpid()
		}
		return s, nil
	}
	s.close()
	select {
	case <-s.exited:
	case <-time.After(2 * time.Second): // sudo cannot be killed by us
	}
	if ctx.Err() != nil {
		return nil, d.interrupted(ctx.Err())
	}
	if status.Of(err) == status.Denied {
		return nil, err
	}
	return nil, d.explain(s.stderr.String())
}

// remoteCommand is all that the login shell parses, in a form that sh, fish and tcsh agree on.
// The variable marks the login as ours in sudo's log.
func (d Dialer) remoteCommand(prompt string, askPassword bool) string {
	const sh = "env -i AUSCULT=1 /bin/sh"
	switch {
	case askPassword:
		// The loop is sent only once sudo has stopped reading, or it would be taken for a password.
		return "echo; id -un; exec sudo -S -p " + prompt + " " + sh + " -c 'echo auscult sudo; exec /bin/sh'"
	case d.Sudo:
		return "echo; id -un; exec sudo -n " + sh
	}
	return "exec " + sh
}

// greet starts the loop and reads its account of the host. What a start-up file printed is skipped.
func (s *stream) greet(sudo bool, password func() (string, error)) error {
	var before []byte
	if password != nil {
		refused := make(chan error, 1)
		go func() { refused <- s.answerSudo(password) }()
		var err error
		if before, err = readUntil(s.reader, "auscult sudo\n"); err != nil {
			s.close()
			if cause := <-refused; cause != nil {
				return cause
			}
			return err
		}
	}
	if _, err := io.WriteString(s.stdin, loop); err != nil {
		return err
	}
	more, err := readUntil(s.reader, "\nauscult ready\n")
	if err != nil {
		return err
	}
	greeted := time.Now()
	hello, err := readUntil(s.reader, "auscult listens\n")
	if err != nil {
		return err
	}
	if s.self, err = parseHello(hello, greeted); err != nil {
		return err
	}
	if lines := strings.Fields(string(before) + string(more)); sudo && len(lines) > 0 {
		s.self.User = lines[len(lines)-1]
	}
	return nil
}

// answerSudo gives the password once. A second prompt means that it was wrong.
func (s *stream) answerSudo(password func() (string, error)) error {
	for asked := false; ; asked = true {
		select {
		case <-s.closed:
			return nil
		case <-s.prompts:
		}
		secret, err := password()
		if asked {
			err = errors.New("sudo refused the password")
		}
		if err == nil {
			_, err = io.WriteString(s.stdin, secret+"\n")
		}
		if err != nil {
			s.close()
			return status.Errorf(status.Denied, "%w", err)
		}
	}
}

func readUntil(r *bufio.Reader, marker string) ([]byte, error) {
	var seen []byte
	for len(seen) < 1<<20 {
		line, err := r.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
		seen = append(seen, line...)
		if before, found := bytes.CutSuffix(seen, []byte(marker)); found {
			return before, nil
		}
	}
	return nil, errGarbled
}

// parseHello reads the loop's stat line, time, uid and user; the start of smaps; and the zone file.
func parseHello(hello []byte, at time.Time) (host.Self, error) {
	text, rest, _ := bytes.Cut(hello, []byte{0})
	smaps, zone, _ := bytes.Cut(rest, []byte{0})
	lines := strings.Split(string(text), "\n")
	stat := strings.Fields(lines[0][strings.LastIndexByte(lines[0], ')')+1:])
	if len(lines) < 4 || len(stat) < 4 {
		return host.Self{}, errGarbled
	}
	session, badSession := strconv.Atoi(stat[3])
	uid, badUID := strconv.Atoi(lines[2])
	clock, badClock := strconv.ParseFloat(strings.TrimRight(lines[1], ".%N"), 64) // BusyBox may lack %N
	if errors.Join(badSession, badUID, badClock) != nil {
		return host.Self{}, errGarbled
	}
	self := host.Self{
		UID: uid, User: lines[3], PageSize: 4096, Zone: time.UTC, Sessions: []int{session},
		Skew: time.UnixMicro(int64(clock * 1e6)).Sub(at),
	}
	if _, size, found := bytes.Cut(smaps, []byte("KernelPageSize:")); found {
		kib, _, _ := bytes.Cut(size, []byte("kB"))
		if n, err := strconv.Atoi(string(bytes.TrimSpace(kib))); err == nil && n > 0 {
			self.PageSize = n << 10
		}
	}
	if location, err := time.LoadLocationFromTZData("host", zone); err == nil {
		self.Zone = location
	}
	return self, nil
}
