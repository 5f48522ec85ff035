package engine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/auscult/auscult/internal/approval"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/engine/internal/apply"
	"github.com/auscult/auscult/internal/engine/internal/guard"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/reserve"
	"github.com/auscult/auscult/internal/status"
)

// takeStep hands the job's step to the host's gate, or takes it on this machine.
func (e *Engine) takeStep(ctx context.Context, j *job, m *machine, o *outcome) error {
	if m.gate != nil {
		return e.askGate(ctx, j, m, o)
	}
	ctx, cancel := context.WithTimeout(ctx, j.timeout)
	defer cancel()
	h := guard.New(m.guarded, o.target)
	if _, err := h.Self(ctx); err != nil {
		return err
	}
	defer func() { o.trail = h.Trail() }()
	site, err := e.site(j, o.target)
	if err != nil {
		return err
	}
	own := e.ownFiles(j.state)
	site.MayWrite = func(name string) error {
		if err := o.target.MayWrite(name, own...); err != nil {
			return err
		}
		// The guard knows where denied folders lead, and which mounts hang.
		if _, err := h.Resolve(ctx, name); status.Of(err) != status.NotFound {
			return err
		}
		return nil
	}
	request, _ := j.call.Proposal()
	report, err := site.Take(ctx, *j.Step, request)
	if err == nil {
		o.data = &report
	}
	return err
}

func (e *Engine) site(j *job, t *policy.Target) (apply.Site, error) {
	site := apply.Site{
		Dir: filepath.Join(e.options.StateDir, "changes"), Caller: e.who(j.Caller), Rules: t.Changes,
		ShowText: t.Paths.MayShowText() == nil, Mask: j.mask, Approvers: approval.LocalList,
	}
	switch root := os.Geteuid() == 0; {
	case t.Mode != config.ModeLocal || e.options.Connect != nil:
		return site, status.Errorf(status.Unavailable, "only this machine and gated hosts can be changed")
	case j.Scope == nil && t.Sudo && !root:
		return site, policy.Refuse("sudo", "nothing is changed through sudo; run Auscult as root, or put this machine behind a gate")
	case j.Scope == nil:
		return site, nil
	case !root:
		return site, policy.Refuse("gate", "this gate does not run as root, so it changes nothing; a person can run: auscult harden %s --apply --root", t.Name)
	}
	site.Dir, site.Approvers = config.GateState+"/changes", approval.HostList
	if err := reserve.Try(config.GateState, reserve.NoSpace, func() error { return os.MkdirAll(site.Dir, 0o700) }); err != nil {
		return site, fmt.Errorf("the ledger of changes: %w", err)
	}
	_, err := config.RootOwned(site.Dir)
	return site, err
}

// ownFiles is what Auscult consists of on this machine, beyond what policy knows by name.
func (e *Engine) ownFiles(s *state) []string {
	program, _ := os.Executable() // either is empty if there is none
	key, approvers, _ := config.ApproverFiles()
	// A configuration that appeared beside the approvers would be the next run's.
	return ownPaths(program, key, approvers, filepath.Dir(approvers), filepath.Dir(config.GatePolicy), config.GatePolicy, config.HostApprovers, config.GateState,
		s.config.SSH.Config, e.options.SSHConfig)
}
