// Package tool declares tools. One declaration gives the MCP schema, the CLI's flags, the reference
// page and the decoding of every call.
package tool

import (
	"context"
	"reflect"
	"slices"

	"github.com/auscult/auscult/internal/host"
)

// Risk is the most that a tool's answer can reveal.
type Risk string

const (
	// State is counters, states and names, and whatever text the profile allows beside them.
	State Risk = "state"
	// Content is the text of files or logs.
	Content Risk = "content"
)

// Spec describes a tool. Its words state facts and give the model no orders.
type Spec struct {
	Name    string
	Summary string // one sentence
	Details string // what else a caller must know; every byte is in the model's context
	Risk    Risk
	// Toolset is empty for a default tool.
	Toolset string
	// Borrows gives, for an argument that does the work of another tool, that tool, which must then be allowed too.
	Borrows map[string]*Tool
	// Rows is the default of the tool's limit.
	Rows int
	// FleetRows, if set, is how many rows of each host are merged in a call on several.
	FleetRows int
	// Examples are flags for the CLI's help, each with an optional "# comment".
	Examples []string
}

// Target is what a tool runs against: a Host or, for the few that take none, the Service.
type Target struct {
	Host    host.Host
	Service Service
}

// Tool is a declared tool.
type Tool struct {
	Spec
	// Args excludes host, which the engine handles.
	Args   []Arg
	OnHost bool
	// Result is the type of the answer's data.
	Result reflect.Type

	query reflect.Type
	run   func(ctx context.Context, t Target, query reflect.Value) (Data, error)
}

// Data is a pointer to a tool's result. The engine redacts and bounds it by reflection, so a result is
// plain data: exported fields with json tags, in structs, slices, pointers and maps of strings.
type Data any

// Define declares a tool that looks at a host. The fields of Q are its arguments (see Arg).
// If Q has a method "Check() error", that judges the arguments together before anything runs.
func Define[Q, R any](spec Spec, run func(context.Context, host.Host, Q) (R, error)) *Tool {
	t := define(spec, func(ctx context.Context, t Target, q Q) (R, error) { return run(ctx, t.Host, q) })
	t.OnHost = true
	return t
}

// DefineService declares a tool that looks at Auscult itself.
func DefineService[Q, R any](spec Spec, run func(context.Context, Service, Q) (R, error)) *Tool {
	return define(spec, func(ctx context.Context, t Target, q Q) (R, error) { return run(ctx, t.Service, q) })
}

func define[Q, R any](spec Spec, run func(context.Context, Target, Q) (R, error)) *Tool {
	query := reflect.TypeFor[Q]()
	return &Tool{
		Spec: spec, Args: describe(query, spec.Rows), Result: reflect.TypeFor[R](), query: query,
		run: func(ctx context.Context, t Target, q reflect.Value) (Data, error) {
			args, _ := reflect.TypeAssert[Q](q)
			result, err := run(ctx, t, args)
			return &result, err
		},
	}
}

// Arg finds an argument by name.
func (t *Tool) Arg(name string) (Arg, bool) {
	if i := slices.IndexFunc(t.Args, func(a Arg) bool { return a.Name == name }); i >= 0 {
		return t.Args[i], true
	}
	return Arg{}, false
}
