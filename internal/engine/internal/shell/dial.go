package shell

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/auscult/auscult/internal/engine/internal/link"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/ssh"
	"github.com/auscult/auscult/internal/status"
)

// The loop comes last, since it ends by running.
var (
	//go:embed files.sh
	fileOperations string
	//go:embed scan.sh
	scanOperations string
	//go:embed find.sh
	findOperations string
	//go:embed get.sh
	getOperation string
	//go:embed loop.sh
	loop string
)

// Terminal is a person who can be asked.
type Terminal interface {
	Password(prompt string) (string, error)
}

// Dialer says how to reach a host's shell.
type Dialer struct {
	link.Dialer
	Sudo bool
	// Spare keeps a second stream ready, for a process that outlives its calls.
	Spare bool
	// Terminal is nil unless a person is there.
	Terminal Terminal
}

var errNeedsPassword = errors.New("sudo needs a password")

// dial starts a stream. Only the first may ask a person anything, since the rest start behind their back.
func (h *Host) dial(first bool) (*stream, error) {
	d := h.dialer
	d.Prompt = d.Prompt && first
	s, err := d.open(h.life, h.password)
	if errors.Is(err, errNeedsPassword) && first && d.Terminal != nil && h.password == nil {
		h.password = sync.OnceValues(func() (string, error) { return d.Terminal.Password("sudo password on " + d.Name + ": ") })
		if _, err := h.password(); err != nil {
			return nil, err
		}
		return d.open(h.life, h.password)
	}
	return s, err
}

func (d Dialer) open(ctx context.Context, password func() (string, error)) (*stream, error) {
	s := newStream()
	_, err := d.Dial(ctx, link.Session{
		Command: d.remoteCommand(s.token+s.token, password != nil), Stderr: s, Explain: d.explainSudo,
		Greet: func(l *link.Link) error {
			s.Link = l
			return s.greet(d.Sudo, password)
		},
	})
	if err != nil {
		return nil, err
	}
	if d.Destination == "" {
		s.self.PID = os.Getpid()
	}
	return s, nil
}

func (d Dialer) explainSudo(stderr string) error {
	said := ssh.Said(stderr)
	switch {
	case said("a password is required", "interactive authentication is required"):
		return status.Errorf(status.Denied, "%w on %s; give the account NOPASSWD sudo, since only the CLI at a terminal can ask for it", errNeedsPassword, d.Name)
	case said("sudo: not found", "sudo: command not found"):
		return status.Errorf(status.Unavailable, "sudo is not installed on %s; log in as root, or go without sudo", d.Name)
	case d.Destination == "", said("sudoers", "sudo:", "sudo-rs:", "not allowed to execute", "may not run sudo"):
		return status.Errorf(status.Denied, "%s; the account needs full sudo, or go without it", ssh.LastWords(stderr))
	}
	return nil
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

// maxGreeting bounds what a login may print before the loop answers.
const maxGreeting = 1 << 20

// greet starts the loop and reads its account of the host. What a start-up file printed is skipped.
func (s *stream) greet(sudo bool, password func() (string, error)) error {
	var before []byte
	if password != nil {
		refused := make(chan error, 1)
		go func(l *link.Link) { refused <- s.answerSudo(l, password) }(s.Link)
		var err error
		if before, err = s.ReadUntil("auscult sudo\n", maxGreeting); err != nil {
			s.Close()
			if cause := <-refused; cause != nil {
				return cause
			}
			return err
		}
	}
	if _, err := io.WriteString(s.In, fileOperations+findOperations+scanOperations+getOperation+loop); err != nil {
		return err
	}
	more, err := s.ReadUntil("\nauscult ready\n", maxGreeting)
	if err != nil {
		return err
	}
	greeted := time.Now()
	hello, err := s.ReadUntil("auscult listens\n", maxGreeting)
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
func (s *stream) answerSudo(l *link.Link, password func() (string, error)) error {
	for asked := false; ; asked = true {
		select {
		case <-l.Closed:
			return nil
		case <-s.prompts:
		}
		secret, err := password()
		if asked {
			err = errors.New("sudo refused the password")
		}
		if err == nil {
			_, err = io.WriteString(l.In, secret+"\n")
		}
		if err != nil {
			l.Close()
			return status.Errorf(status.Denied, "%w", err)
		}
	}
}

// parseHello reads the loop's stat line, time, uids, user and page size; then an auxiliary vector and the zone file.
func parseHello(hello []byte, at time.Time) (host.Self, error) {
	text, files, _ := bytes.Cut(hello, []byte{0})
	auxv, zone, _ := bytes.Cut(files, []byte("TZif"))
	lines := strings.Split(string(text), "\n")
	stat := strings.Fields(lines[0][strings.LastIndexByte(lines[0], ')')+1:])
	if len(lines) < 4 || len(stat) < 4 {
		return host.Self{}, errGarbled
	}
	session, badSession := strconv.Atoi(stat[3])
	var uid int // the second is the effective one
	_, badUID := fmt.Sscanf(lines[2], "Uid: %d %d", new(int), &uid)
	clock, badClock := strconv.ParseFloat(strings.TrimRight(lines[1], ".%N"), 64) // BusyBox may lack %N
	if errors.Join(badSession, badUID, badClock) != nil {
		return host.Self{}, errGarbled
	}
	self := host.Self{
		UID: uid, User: lines[3], PageSize: 4096, Zone: time.UTC, Sessions: []int{session},
		Skew: time.UnixMicro(int64(clock * 1e6)).Sub(at),
	}
	if len(auxv) > 0 && auxv[0] == 0 { // it starts with a word that holds a small number
		self.Order = linux.BigEndian
	}
	if _, size, found := bytes.Cut(text, []byte("KernelPageSize:")); found {
		kib, _, _ := bytes.Cut(size, []byte("kB"))
		if n, err := strconv.Atoi(string(bytes.TrimSpace(kib))); err == nil && n > 0 {
			self.PageSize = n << 10
		}
	}
	if location, err := time.LoadLocationFromTZData("host", append([]byte("TZif"), zone...)); err == nil {
		self.Zone = location
	}
	return self, nil
}
