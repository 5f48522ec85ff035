package engine

import (
	"context"
	"reflect"
	"time"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/docket"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/tool"
	"github.com/auscult/auscult/internal/wire"
)

// Docket is the proposals as a caller may see and decide them.
func (e *Engine) Docket(caller Caller) docket.Docket {
	return docket.Docket{
		Pipeline: pipeline{e, caller}, Store: e.proposals, User: e.user(), Who: e.who(caller), Team: e.options.Flags.Identity != nil,
	}
}

// pipeline implements docket.Pipeline.
type pipeline struct {
	e      *Engine
	caller Caller
}

func (p pipeline) Policy() *policy.Policy               { return p.e.Policy() }
func (p pipeline) OtherApprover() bool                  { return p.e.current().config.Change.OtherApprover }
func (p pipeline) ProposingTool(name string) *tool.Tool { return p.e.proposingTool(name) }

func (p pipeline) Hold() (release func()) {
	p.e.calls.RLock()
	return p.e.calls.RUnlock
}

// Call works on behalf of a call or an action that is already under way, and so takes no second slot.
func (p pipeline) Call(ctx context.Context, name string, args []tool.Field, step *wire.Step) tool.Result {
	j := p.e.newJob(Request{Caller: p.caller, Tool: name, Args: args, Step: step})
	if refusal := p.e.admit(j); refusal != nil {
		return p.e.refuse(ctx, j, refusal).Results[0]
	}
	return p.e.carryOut(ctx, j, p.e.attempt(j, nil)).Results[0]
}

func (p pipeline) Act(ctx context.Context, name, host string, args []tool.Field, do func() (string, error)) error {
	return p.e.Act(ctx, Action{Caller: p.caller, Name: name, Host: host, Args: args}, do)
}

func (s service) Changes(ctx context.Context, id change.ID) ([]tool.ChangeEntry, error) {
	return s.e.Docket(s.caller).Changes(ctx, id)
}

// reachChange is reach for a proposal's tool.
func (e *Engine) reachChange(ctx context.Context, j *job, m *machine, o *outcome) error {
	if j.Step != nil {
		return e.takeStep(ctx, j, m, o)
	}
	request, _ := j.call.Proposal()
	answer, err := e.Docket(j.Caller).Propose(ctx, docket.Draft{
		Target: o.target, Client: Clean(j.Caller.Client), Title: clean(j.mask, request.Title()), Tool: j.Tool, Args: j.Args,
		Preview: func(step wire.Step) (change.Preview, error) {
			j.Step = &step
			if err := e.takeStep(ctx, j, m, o); err != nil {
				return change.Preview{}, err
			}
			report, _ := o.data.(*change.Report)
			cleaner{zone: time.Local, mask: j.mask}.clean(reflect.ValueOf(report))
			o.data = nil
			return report.Preview, nil
		},
		Review: func(preview change.Preview) (*change.Verdict, error) { return e.review(ctx, j, o.target, preview) },
	})
	if err != nil {
		return err
	}
	if e.options.ApprovalURL != nil {
		answer.URL = e.options.ApprovalURL(answer.ID)
	}
	o.data = answer
	return nil
}
