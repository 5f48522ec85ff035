package engine

import (
	"context"
	"errors"
	"sync"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/tool"
)

// Submission is a script or a proposal, as a Reviewer gets it: whole, and redacted.
type Submission struct {
	Host, Tool string
	Args       []tool.Field
	// Proposal is false, and Preview empty, for a sandboxed script.
	Proposal bool
	Preview  change.Preview
}

// Reviewer gives a second opinion. Its error blocks, as its verdict may, and neither is shown to the requester.
type Reviewer func(context.Context, Submission) (change.Verdict, error)

// ErrNoReviewer is the one error that does not block. A Reviewer returns it while the configuration has it off.
var ErrNoReviewer = errors.New("no reviewer is configured")

// ErrHidden is the one error that the requester is told, since it speaks only of their own text.
var ErrHidden = errors.New("part of the script looks like a secret, which the reviewer may not see; leave it out, or rename what is called a token, a secret or a password")

// review returns nil if there is no reviewer.
func (e *Engine) review(ctx context.Context, j *job, t *policy.Target, preview change.Preview) (*change.Verdict, error) {
	if e.options.Reviewer == nil {
		return nil, nil
	}
	s := Submission{Host: t.Name, Tool: j.Tool, Proposal: j.call.Tool.Risk == tool.Change, Preview: preview}
	for _, f := range j.Args {
		s.Args = append(s.Args, tool.Field{Name: f.Name, Value: j.mask.Screen(f.Value)})
	}
	verdict, err := e.options.Reviewer(ctx, s)
	if errors.Is(err, ErrNoReviewer) {
		return nil, nil
	}
	if errors.Is(err, ErrHidden) {
		return nil, policy.Refuse("reviewer", "%v", ErrHidden)
	}
	why := "the reviewer blocked this"
	if err != nil {
		verdict, why = change.Verdict{Block: true, Text: "the review failed: " + err.Error()}, "the reviewer gave no verdict, which blocks this"
	}
	if verdict.Text = clean(j.mask, verdict.Text); verdict.Block {
		return &verdict, policy.Refuse("reviewer: "+verdict.Text, "%s; the operator can read why in the audit log", why)
	}
	return &verdict, nil
}

type scriptReview struct {
	once    sync.Once
	blocked error
}

func (e *Engine) reviewScript(ctx context.Context, j *job, t *policy.Target) error {
	if j.call.Tool.Toolset != "script" {
		return nil
	}
	j.review.once.Do(func() { _, j.review.blocked = e.review(ctx, j, t, change.Preview{}) })
	return j.review.blocked
}
