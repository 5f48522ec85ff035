package engine

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/docket"
	"github.com/auscult/auscult/internal/mask"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/tool"
	"github.com/auscult/auscult/internal/wire"
)

// An approver gets as much of a preview as any answer may hold.
const stepBytes, stepLines = 256 << 10, 2000

// admitProposal adds what only a proposal must pass.
func (j *job) admitProposal(r change.Request) error {
	switch j.timeout, j.proposed = max(j.timeout, docket.StepTimeout), j.Args; {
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
