package engine

import (
	"cmp"
	"io"
	"os"
	"slices"
	"time"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/engine/internal/gated"
	"github.com/auscult/auscult/internal/engine/internal/guard"
	"github.com/auscult/auscult/internal/engine/internal/link"
	"github.com/auscult/auscult/internal/engine/internal/local"
	"github.com/auscult/auscult/internal/engine/internal/shell"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/ssh"
)

// fewHosts is the most hosts that each get a spare stream, and that are dialled without pacing.
const fewHosts = 4

// machine is the connection to one host, which dials at its first use: a system to guard, or a gate.
type machine struct {
	guarded *guard.Machine
	gate    *gated.Gate
	closer  io.Closer
	dialer  link.Dialer

	key     machineKey
	users   int
	used    time.Time
	retired bool
}

func (e *Engine) connect(j *job, t *policy.Target) (*machine, error) {
	o := e.options
	d := link.Dialer{Client: e.certified(j.state, t, e.client(j.state, t.Name, t.Login)), Seat: link.NewSeat()}
	// Several ssh at once cannot share a terminal.
	d.Prompt = d.Prompt && len(j.targets) == 1
	many := len(j.targets) > fewHosts || !o.Flags.Person && len(j.policy.Inventory()) > fewHosts
	if o.Connect == nil && (many || o.Connections != nil) { // a server's callers may all log in to one host at once
		d.Crowd = &e.machines.crowd
	}
	m := &machine{dialer: d}
	var system host.System
	var err error
	switch {
	case o.Connect != nil:
		system, err = o.Connect(t)
	case t.Mode == config.ModeGate:
		m.gate = gated.New(d)
		m.closer = m.gate
		return m, nil
	case t.Mode == config.ModeLocal:
		if system, err = local.New(); err != nil || !t.Sudo || os.Geteuid() == 0 {
			break
		}
		fallthrough
	default:
		system = shell.New(shell.Dialer{Dialer: d, Sudo: t.Sudo, Terminal: o.Terminal, Spare: !o.Flags.Person && !many})
	}
	m.guarded, m.closer = &guard.Machine{System: system}, system
	return m, err
}

// SSH is how a host is logged in to, for a person's commands that set hosts up.
func (e *Engine) SSH(name string, login ssh.Login) ssh.Client {
	return e.client(e.current(), name, login)
}

func (e *Engine) client(s *state, name string, login ssh.Login) ssh.Client {
	return ssh.Client{
		Login: login, Name: name, Prompt: e.options.Terminal != nil, Private: e.options.Flags.Identity != nil,
		ConfigFile: cmp.Or(e.options.SSHConfig, s.config.SSH.Config), PassEnv: slices.Clone(s.config.SSH.Env),
		// ssh gives up before the call does, because it knows at which step.
		ConnectTimeout: min(10*time.Second, s.policy.Limits.Timeout.Value()*2/3),
	}
}
