package engine

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/engine/internal/link"
	"github.com/auscult/auscult/internal/github"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/ssh"
	"github.com/auscult/auscult/internal/status"
)

// machineKey is all that a connection depends on, so that a changed login, or another caller, never rides the old one.
type machineKey struct {
	owner *Engine
	name  string
	route policy.Route
	ssh   string
	ca    config.Authority
}

func (e *Engine) keyOf(s *state, t *policy.Target) machineKey {
	return machineKey{e, t.Name, t.Route, s.config.SSH.Config + "\x00" + strings.Join(s.config.SSH.Env, "\x00"), s.config.Server.SSH}
}

// Connections holds the open connections of one engine or of several, and closes the least recently used
// beyond their limits. The zero value bounds only each engine's own.
type Connections struct {
	// Sign, on a server, makes the certificates that the configuration asks for.
	Sign func(context.Context, config.Authority, ssh.Claim) (ssh.Credential, error)

	crowd link.Crowd
	// github is shared because the token is, and with it the rate limit.
	github github.Client

	mu   sync.Mutex
	most int
	open map[machineKey]*machine
	// freed, while a call waits for room, closes when a connection falls idle.
	freed chan struct{}
}

// Limit bounds the connections of all engines together. When all are busy, a call waits for one.
func (cs *Connections) Limit(most int) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.most = most
	cs.wake()
}

// Count is how many are open.
func (cs *Connections) Count() int {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return len(cs.open)
}

// take returns a host's machine, which stays open until it is put back.
func (cs *Connections) take(ctx context.Context, patience time.Duration, key machineKey, connect func() (*machine, error)) (*machine, error) {
	for deadline := time.Now().Add(patience); ; {
		m, freed, err := cs.tryTake(key, connect)
		if freed == nil {
			return m, err
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(time.Until(deadline)):
			return nil, status.Errorf(status.Unavailable, "all of the server's connections are busy; try again, or the operator can raise [server] connections")
		}
	}
}

func (cs *Connections) tryTake(key machineKey, connect func() (*machine, error)) (m *machine, freed chan struct{}, err error) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if m = cs.open[key]; m != nil {
		m.users++
		return m, nil, nil
	}
	for cs.most > 0 && len(cs.open) >= cs.most {
		idle, _ := cs.idlest(nil)
		if idle == nil {
			if cs.freed == nil {
				cs.freed = make(chan struct{})
			}
			return nil, cs.freed, nil
		}
		cs.retire(idle)
	}
	if m, err = connect(); err != nil {
		return nil, nil, err
	}
	if cs.open == nil {
		cs.open = map[machineKey]*machine{}
	}
	m.key, m.users, cs.open[key] = key, 1, m
	return m, nil, nil
}

// put gives a machine back, and holds its engine to a limit.
func (cs *Connections) put(m *machine, limit int) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if m.users, m.used = m.users-1, time.Now(); m.retired {
		cs.retire(m)
	}
	if m.users == 0 {
		cs.wake()
	}
	if len(cs.open) <= limit {
		return
	}
	if idle, owned := cs.idlest(m.key.owner); idle != nil && owned > limit {
		cs.retire(idle)
	}
}

// idlest finds the machine that has been unused for longest, among an engine's or, with nil, among all.
func (cs *Connections) idlest(owner *Engine) (idlest *machine, among int) {
	for key, m := range cs.open {
		if owner != nil && key.owner != owner {
			continue
		}
		if among++; m.users == 0 && (idlest == nil || m.used.Before(idlest.used)) {
			idlest = m
		}
	}
	return idlest, among
}

func (cs *Connections) wake() {
	if cs.freed != nil {
		close(cs.freed)
		cs.freed = nil
	}
}

// keep closes the connections that an engine's new configuration no longer makes.
func (cs *Connections) keep(e *Engine, s *state) {
	wanted := map[machineKey]bool{}
	for _, t := range s.policy.Inventory() {
		wanted[e.keyOf(s, t)] = true
	}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for key, m := range cs.open {
		if key.owner == e && !wanted[key] {
			cs.retire(m)
		}
	}
}

// retire closes a machine once its last user has put it back.
func (cs *Connections) retire(m *machine) {
	if !m.retired {
		m.retired = true
		delete(cs.open, m.key)
		cs.wake()
	}
	if closer := m.closer; m.users == 0 && closer != nil {
		m.closer = nil
		m.key.owner.closing.Go(func() { _ = closer.Close() }) // nobody is left to tell
	}
}

// close ends the connections of an engine that has no call under way.
func (cs *Connections) close(e *Engine) (err error) {
	cs.mu.Lock()
	failures := make(chan error, len(cs.open))
	for key, m := range cs.open {
		if key.owner == e {
			delete(cs.open, key)
			e.closing.Go(func() { failures <- m.closer.Close() })
		}
	}
	cs.wake()
	cs.mu.Unlock()
	e.closing.Wait()
	close(failures)
	for failure := range failures {
		err = errors.Join(err, failure)
	}
	return err
}
