package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/auscult/auscult/internal/approval"
	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/engine/internal/apply"
	"github.com/auscult/auscult/internal/engine/internal/guard"
	"github.com/auscult/auscult/internal/mask"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/reserve"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
	"github.com/auscult/auscult/internal/wire"
)

// stepTimeout is the least time that a step gets: a package manager's simulation alone can outlast a usual call.
const stepTimeout = time.Minute

// An approver gets as much of a preview as any answer may hold.
const stepBytes, stepLines = 256 << 10, 2000

// admitProposal adds what only a proposal must pass.
func (j *job) admitProposal(r change.Request) error {
	switch j.timeout, j.proposed = max(j.timeout, stepTimeout), j.Args; {
	case j.Scope != nil && j.Step == nil:
		return errors.New("a proposal reaches a gate only as a step")
	case len(j.targets) != 1:
		return errors.New("a proposal is for one host; name just one")
	case j.mask != nil && mask.HoldsStandIn(r.Text):
		return errors.New("the proposal holds a stand-in that cannot be turned back into its value; edit only the text around it")
	}
	return r.Check()
}

func (e *Engine) proposingTool(name string) *tool.Tool {
	for _, t := range e.options.Tools {
		if t.Name == name && t.Risk == tool.Change {
			return t
		}
	}
	return nil
}

// admitStep is admit for a step in a proposal's life. The request is decoded and judged again each time.
func (e *Engine) admitStep(j *job) (err error) {
	step, args := j.Step, j.Args
	t := e.proposingTool(j.Tool)
	if t == nil || new(change.ID).UnmarshalText([]byte(step.ID)) != nil {
		return fmt.Errorf("no proposal %.16q of the tool %.64q", step.ID, j.Tool)
	}
	if j.call, err = t.Decode(args, j.policy.Limits.Rows); err != nil {
		return err
	}
	if j.targets, err = j.policy.Hosts(j.call.Hosts); err != nil {
		return err
	}
	request, _ := j.call.Proposal()
	err = j.admitProposal(request)
	if j.describeStep(request); err != nil {
		return err
	}
	j.budget = budget{stepBytes, stepLines}
	if j.Scope != nil {
		err = j.narrow(j.Scope)
	} else if own := j.policy.For(j.call, j.targets); own[0].Call(j.call) == nil {
		j.targets = own // for the login that the caller's role names
	}
	switch target := j.targets[0]; {
	case err != nil || step.Op == wire.Status || step.Op == wire.Reject: // these two only ever take away
		return err
	case j.Scope == nil: // a person needs no toolset, which is there to restrain a model
		return target.MayPropose(request)
	case j.mask != nil && j.mask.ExceptHomes().Hides(request.Old+"\n"+request.Text): // its preview would confirm a guess
		return policy.Refuse("mask", "the proposal holds a value that the gate's [mask] hides; edit only the text before or after it")
	default:
		return cmp.Or(j.policy.Tool(j.call.Tool), target.Call(j.call))
	}
}

// describeStep words a step for the records.
func (j *job) describeStep(r change.Request) {
	step := j.Step
	about := []tool.Field{{Name: "id", Value: string(step.ID)}}
	if step.Op == wire.Propose {
		j.Args = append(about, j.Args...)
		return
	}
	about = append(about, tool.Field{Name: "request", Value: r.Title()}, tool.Field{Name: "undo", Value: strconv.FormatBool(step.Undo)})
	if step.Op == wire.Apply {
		about = append(about, tool.Field{Name: "statement", Value: step.Approval.Statement})
	}
	j.Tool, j.Args = "change "+string(step.Op), about
}

// within takes a call through the pipeline on behalf of one that is already under way, and so holds no second slot.
func (e *Engine) within(ctx context.Context, req Request) Reply {
	j := e.newJob(req)
	if refusal := e.admit(j); refusal != nil {
		return e.refuse(ctx, j, refusal)
	}
	if err := e.record(ctx, j, e.attempt(j, nil)); err != nil {
		return e.unrecorded(j, "nothing was run", err)
	}
	return e.conclude(ctx, j, e.runAll(ctx, j))
}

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
