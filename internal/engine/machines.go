package engine

import (
	"cmp"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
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
	// quiet hears when a login is only waiting for the host.
	quiet chan struct{}

	key     machineKey
	users   int
	used    time.Time
	retired bool
}

// machineKey is all that a connection depends on, so that a changed login never rides the old one.
type machineKey struct {
	name  string
	route policy.Route
	ssh   string
}

func (s *state) keyOf(t *policy.Target) machineKey {
	return machineKey{t.Name, t.Route, s.config.SSH.Config + "\x00" + strings.Join(s.config.SSH.Env, "\x00")}
}

// machines holds the open connections, and closes the least recently used beyond their limit.
type machines struct {
	crowd   link.Crowd
	closing sync.WaitGroup

	mu   sync.Mutex
	open map[machineKey]*machine
}

// take returns a host's machine, which stays open until it is put back.
func (ms *machines) take(key machineKey, connect func() (*machine, error)) (*machine, error) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	m := ms.open[key]
	if m == nil {
		var err error
		if m, err = connect(); err != nil {
			return nil, err
		}
		if ms.open == nil {
			ms.open = map[machineKey]*machine{}
		}
		m.key, ms.open[key] = key, m
	}
	m.users++
	return m, nil
}

func (ms *machines) put(m *machine, limit int) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	if m.users, m.used = m.users-1, time.Now(); m.retired {
		ms.retire(m)
	}
	if len(ms.open) <= limit {
		return
	}
	oldest := m
	for _, other := range ms.open {
		if other.users == 0 && other.used.Before(oldest.used) {
			oldest = other
		}
	}
	ms.retire(oldest)
}

// keep closes the connections that a new configuration no longer makes.
func (ms *machines) keep(s *state) {
	wanted := map[machineKey]bool{}
	for _, t := range s.policy.Inventory() {
		wanted[s.keyOf(t)] = true
	}
	ms.mu.Lock()
	defer ms.mu.Unlock()
	for key, m := range ms.open {
		if !wanted[key] {
			ms.retire(m)
		}
	}
}

// retire closes a machine once its last user has put it back.
func (ms *machines) retire(m *machine) {
	if !m.retired {
		m.retired = true
		delete(ms.open, m.key)
	}
	if closer := m.closer; m.users == 0 && closer != nil {
		m.closer = nil
		ms.closing.Go(func() { _ = closer.Close() }) // nobody is left to tell
	}
}

func (ms *machines) close() error {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	failures := make(chan error, len(ms.open))
	for _, m := range ms.open {
		ms.closing.Go(func() { failures <- m.closer.Close() })
	}
	ms.closing.Wait()
	var err error
	for range len(ms.open) {
		err = errors.Join(err, <-failures)
	}
	clear(ms.open)
	return err
}

func (e *Engine) connect(j *job, t *policy.Target) (*machine, error) {
	o, m := e.options, &machine{quiet: make(chan struct{}, 1)}
	d := link.Dialer{Client: e.client(j.state, t.Name, t.Login), Quiet: func() {
		select {
		case m.quiet <- struct{}{}:
		default:
		}
	}}
	// Several ssh at once cannot share a terminal.
	d.Prompt = d.Prompt && len(j.targets) == 1
	many := len(j.targets) > fewHosts || !o.Flags.Person && len(j.policy.Inventory()) > fewHosts
	if many {
		d.Crowd = &e.machines.crowd
	}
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
		Login: login, Name: name, Prompt: e.options.Terminal != nil,
		ConfigFile: cmp.Or(e.options.SSHConfig, s.config.SSH.Config), PassEnv: slices.Clone(s.config.SSH.Env),
		// ssh gives up before the call does, because it knows at which step.
		ConnectTimeout: min(10*time.Second, s.policy.Limits.Timeout.Value()*2/3),
	}
}
