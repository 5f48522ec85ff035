package engine

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/auscult/auscult/internal/render"
	"github.com/auscult/auscult/internal/tool"
)

// Progress is news of a call that takes a while.
type Progress struct {
	Message string
	// Done of Total hosts have ended. Both are 0 for a call on one host.
	Done, Total int
}

// fanOut runs the call on several hosts, each of which fails alone. Each result is merged as it arrives,
// so that only what hosts do not share is held in full.
func (e *Engine) fanOut(ctx context.Context, j *job) []outcome {
	names := make([]string, len(j.targets))
	for i, target := range j.targets {
		names[i] = clean(j.mask, target.Name)
	}
	j.fleet, j.asked = render.NewFleet(names), j.call.Widen(math.MaxInt)
	outcomes := make([]outcome, len(j.targets))
	slots := make(chan struct{}, j.policy.Limits.HostsAtOnce)
	var wg sync.WaitGroup
	var merging sync.Mutex
	done := 0
	for i, target := range j.targets {
		slots <- struct{}{}
		wg.Go(func() {
			// A host that does not answer gives up its place, so that dead ones do not starve the rest.
			yield := sync.OnceFunc(func() { <-slots })
			defer yield()
			outcomes[i] = e.runOn(ctx, j, target, yield)
			e.handOver(ctx, j, &outcomes[i])
			merging.Lock()
			defer merging.Unlock()
			j.fleet.Add(i, outcomes[i].sheet)
			outcomes[i].sheet = nil
			if done++; j.Progress != nil {
				j.Progress(Progress{fmt.Sprintf("%d of %d hosts", done, len(names)), done, len(names)})
			}
		})
	}
	wg.Wait()
	return outcomes
}

// bound fits a redacted result to its budget, and returns its text. In a fan-out, all of it is first set
// aside for merging, and the host's own result keeps just the rows that were asked for.
func (j *job) bound(o *outcome, r *tool.Result) string {
	if j.fleet == nil {
		return j.budget.fit(r, j.Style)
	}
	o.sheet = render.NewSheet(*r)
	if table, paged := r.Data.(tool.Paged); paged && j.asked > 0 {
		table.Keep(min(table.Page().Shown, j.asked))
	}
	text := j.budget.fit(r, j.Style)
	if table, ok := r.Data.(interface{ Release() }); ok {
		table.Release()
	}
	return text
}

// text is the answer as a door shows it.
func (j *job) text(outcomes []outcome) string {
	if len(outcomes) == 1 {
		return outcomes[0].text
	}
	return j.fleet.Text(j.Style, j.asked, j.budgetFor(j.call.Large, 1).holds)
}
