package engine

import (
	"context"

	"github.com/auscult/auscult/internal/tool"
)

// handOver gives one host's result to a caller who does not wait for the others, once it is on the record.
// If that fails, it waits for the call's end like the rest.
func (e *Engine) handOver(ctx context.Context, j *job, o *outcome) {
	if j.Early == nil {
		return
	}
	r := e.outcome(j, *o)
	for i, arg := range r.Args {
		if arg.Name == tool.HostArg { // the attempt lists them all; to repeat that for each would grow with the square
			r.Args[i].Value = r.Host
		}
	}
	_, err := e.audit.Append(context.WithoutCancel(ctx), r)
	if o.recorded = err == nil; o.recorded {
		j.Early(o.target.Name, o.result)
	}
}
