package engine

import "context"

// handsOver reports whether the call is a fan-out under way, whose caller takes each host's result as it comes.
func (j *job) handsOver() bool { return j.Early != nil && j.fleet != nil }

// handOver gives the caller one host's result, once it is on the record. If that fails, it waits for the call's end like the rest.
func (e *Engine) handOver(ctx context.Context, j *job, o *outcome) {
	if !j.handsOver() {
		return
	}
	_, err := e.record(ctx, j, e.outcome(j, *o))
	if o.recorded = err == nil; o.recorded {
		j.Early(o.target.Name, o.result)
	}
}
