package engine

import "context"

// handOver gives one host's result to a caller who does not wait for the others, once it is on the record.
// If that fails, it waits for the call's end like the rest.
func (e *Engine) handOver(ctx context.Context, j *job, o *outcome) {
	if j.Early == nil {
		return
	}
	_, err := e.audit.Append(context.WithoutCancel(ctx), e.outcome(j, *o))
	if o.recorded = err == nil; o.recorded {
		j.Early(o.target.Name, o.result)
	}
}
