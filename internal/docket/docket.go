// Package docket is the life of a proposal: it is made, shown, approved or rejected, settled and rechecked.
// It reaches no host and writes no record itself. Every step is a call through the engine's one pipeline.
package docket

import (
	"context"
	"time"

	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/proposal"
	"github.com/auscult/auscult/internal/tool"
	"github.com/auscult/auscult/internal/wire"
)

// StepTimeout is the least time that a step gets: a package manager's simulation alone can outlast a usual call.
const StepTimeout = time.Minute

// Docket is the proposals as one caller may see and decide them.
type Docket struct {
	Pipeline Pipeline
	Store    proposal.Store
	// User owns what the caller proposes, and Who is the caller's name in records.
	User, Who string
	// Team is set where each person has a name of their own.
	Team bool
}

// Pipeline is the engine, in the name of that caller.
type Pipeline interface {
	// Policy and OtherApprover are those in force now.
	Policy() *policy.Policy
	OtherApprover() bool
	// ProposingTool is nil for a name that no such tool has.
	ProposingTool(name string) *tool.Tool
	// Hold keeps the engine open for Call. A call that is under way does so already, and so does Act.
	Hold() (release func())
	// Call runs a tool on one host or, given a step, takes that step of the proposal that the tool and its arguments word.
	Call(ctx context.Context, name string, args []tool.Field, step *wire.Step) tool.Result
	// Act records what a person does, and runs it only once that is recorded.
	Act(ctx context.Context, name, host string, args []tool.Field, do func() (summary string, err error)) error
}
