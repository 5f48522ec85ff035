package engine

import (
	"cmp"
	"context"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/ssh"
)

// certified gives a server's login to its authority, unless the host or the role names a key or a password.
func (e *Engine) certified(s *state, t *policy.Target, c ssh.Client) ssh.Client {
	sign, authority := e.machines.Sign, s.config.Server.SSH
	if sign == nil || !authority.IsSet() || t.Mode == config.ModeLocal || c.Key != "" || c.PasswordEnv != "" {
		return c
	}
	c.Claim = ssh.Claim{Caller: ssh.CallerName(e.user()), Gate: t.Mode == config.ModeGate}
	if c.Claim.Gate {
		c.User = cmp.Or(c.User, config.GateAccount)
	}
	c.Authority = func(ctx context.Context, claim ssh.Claim) (ssh.Credential, error) { return sign(ctx, authority, claim) }
	return c
}
