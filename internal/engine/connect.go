package engine

import (
	"cmp"
	"os"
	"time"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/engine/internal/guard"
	"github.com/auscult/auscult/internal/engine/internal/local"
	"github.com/auscult/auscult/internal/engine/internal/shell"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/policy"
)

// machine returns the one connection to a host, which dials at its first use.
func (e *Engine) machine(t *policy.Target) (*guard.Machine, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if m := e.machines[t.Name]; m != nil {
		return m, nil
	}
	system, err := e.connect(t)
	if err != nil {
		return nil, err
	}
	e.machines[t.Name] = &guard.Machine{System: system}
	return e.machines[t.Name], nil
}

func (e *Engine) connect(t *policy.Target) (host.System, error) {
	o := e.options
	if o.Connect != nil {
		return o.Connect(t)
	}
	if t.Mode == config.ModeLocal {
		if here, err := local.New(); err != nil || !t.Sudo || os.Geteuid() == 0 {
			return here, err
		}
	}
	return shell.New(shell.Dialer{
		Name: t.Name, Destination: t.Destination, Sudo: t.Sudo, Terminal: o.Terminal, Spare: !o.Flags.Person,
		ConfigFile: cmp.Or(o.SSHConfig, o.Config.SSH.Config), PassEnv: o.Config.SSH.Env,
		// ssh gives up before the call does, because it knows at which step.
		ConnectTimeout: min(10*time.Second, e.policy.Limits.Timeout.Value()*2/3),
	}), nil
}
