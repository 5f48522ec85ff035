package link

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os/exec"
	"time"

	"github.com/auscult/auscult/internal/child"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/ssh"
	"github.com/auscult/auscult/internal/status"
)

// PersonTimeout is how long a login may wait for someone to type a passphrase or touch a key.
const PersonTimeout = 3 * time.Minute

// ErrLost is a link that failed while a call was using it.
var ErrLost = status.Errorf(status.Unavailable, "the SSH connection was lost; the next call reconnects")

// Dialer opens links to one host. Without a Destination, they run on this machine.
type Dialer struct {
	ssh.Client
	// Crowd is set when many hosts are dialled together, and needs a Seat.
	Crowd *Crowd
	Seat  *Seat
}

// Session is what runs on a link.
type Session struct {
	// Command is parsed by the login shell.
	Command string
	Stderr  io.Writer
	// Greet completes the start. If the link ends under it, the error output explains why.
	Greet func(*Link) error
	// Explain, if set, may know what the error output means.
	Explain func(stderr string) error
}

// Dial opens a link. The context bounds the login, not the link.
func (d Dialer) Dial(ctx context.Context, s Session) (l *Link, err error) {
	if d.paced() {
		d.Seat.links.Add(1)
		defer func() {
			if l == nil {
				d.Seat.links.Add(-1)
				return
			}
			go func() {
				<-l.Closed
				d.Seat.links.Add(-1)
			}()
		}()
	}
	for try := 1; ; try++ {
		l, err = d.dial(ctx, s)
		if !errors.Is(err, ssh.ErrDropped) || try == 4 {
			return l, err
		}
		select {
		case <-time.After(time.Duration(try) * 100 * time.Millisecond):
		case <-ctx.Done():
			return nil, err
		}
	}
}

func (d Dialer) dial(ctx context.Context, s Session) (*Link, error) {
	login, err := d.admit(ctx)
	if err != nil {
		return nil, d.Interrupted(err)
	}
	defer login.end()
	ctx, cancel := context.WithTimeout(ctx, d.patience())
	defer cancel()
	certified, forget, err := d.Certify(ctx)
	if err != nil {
		return nil, err
	}
	defer forget()
	cmd, err := Dialer{Client: certified, Crowd: d.Crowd}.command(context.WithoutCancel(ctx), s.Command)
	if err != nil {
		return nil, err
	}
	login.begin()
	l, err := start(cmd, io.MultiWriter(login, s.Stderr))
	if err != nil {
		return nil, err
	}
	release := context.AfterFunc(ctx, func() {
		l.Close()
		l.kill()
	})
	err = s.Greet(l)
	if release() && err == nil {
		return l, nil
	}
	l.Close()
	select {
	case <-l.Exited:
	case <-time.After(2 * time.Second): // sudo cannot be killed by us
	}
	switch {
	case ctx.Err() != nil:
		return nil, d.Interrupted(ctx.Err())
	case !errors.Is(err, io.EOF) && !errors.As(err, new(*fs.PathError)):
		return nil, err
	}
	if s.Explain != nil {
		if err := s.Explain(ssh.WithoutDebug(login.said())); err != nil {
			return nil, err
		}
	}
	return nil, d.Explain(ctx, login.said())
}

// patience is how long a login may take.
func (d Dialer) patience() time.Duration {
	if d.Prompt {
		return PersonTimeout
	}
	return 2 * d.ConnectTimeout
}

func (d Dialer) command(ctx context.Context, remote string) (*exec.Cmd, error) {
	switch {
	case d.Destination == "":
		cmd := exec.CommandContext(ctx, "/bin/sh", "-c", remote)
		cmd.Env, cmd.SysProcAttr = host.Environment(), child.Attributes(true)
		return cmd, nil
	case d.Crowd != nil:
		return d.Command(ctx, remote, "-v")
	}
	return d.Command(ctx, remote)
}

// Interrupted names the step at which a deadline passed.
func (d Dialer) Interrupted(err error) error {
	if !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return status.Errorf(status.Timeout, "%s did not answer while connecting and logging in; check it with: %s", d.Name, d.Check())
}
