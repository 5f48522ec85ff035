// Package inquiry runs the rules of diagnosis against a host. It fetches the facts that they ask for, all
// at once and each only once, and a fact that is slow or out of reach costs only the rules that need it.
package inquiry

import (
	"context"
	"fmt"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"github.com/auscult/auscult/internal/diagnose"
	"github.com/auscult/auscult/internal/host"
)

// patience is how long any one fact may take.
const patience = 7 * time.Second

// Outcome is what an inquiry found, and how much it could check.
type Outcome struct {
	Findings []diagnose.Finding
	// Checks counts the rules that had their facts, and Skipped names the others.
	Checks   int
	Skipped  []string
	Silenced int
	// Blind means that something could not be seen.
	Blind bool
}

type inquiry struct {
	host  *watchful
	facts *diagnose.Facts
	// sources each start fetching the keys that were asked for since the last round.
	sources []func(context.Context)
	// arrivals carries, from each fetch, the function that records its result. Only the rules' goroutine touches facts.
	arrivals chan func()
	underway map[*fetch]bool
}

type fetch struct {
	what     string
	deadline time.Time
	fail     func()
}

// watchful notices gaps.
type watchful struct {
	host.Host
	blind atomic.Bool
}

func (w *watchful) Missed(what string, why error) {
	if why != nil {
		w.blind.Store(true)
		w.Host.Missed(what, why)
	}
}

// Run diagnoses a host.
func Run(ctx context.Context, h host.Host, self host.Self, focus diagnose.Focus) (Outcome, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	q := &inquiry{host: &watchful{Host: h}, arrivals: make(chan func()), underway: map[*fetch]bool{}}
	q.facts = &diagnose.Facts{Focus: focus, Now: self.Now(), Self: self, Thresholds: h.Settings().Thresholds}
	q.bind()

	rules := diagnose.Rules()
	verdicts := make([]verdict, len(rules))
	for tally := &q.facts.Tally; ; tally.Round++ {
		settled := true
		for i, rule := range rules {
			if before := *tally; !verdicts[i].final {
				found := rule.Find(q.facts)
				verdicts[i] = verdict{found, tally.Pending == before.Pending, tally.Failed > before.Failed}
				settled = settled && verdicts[i].final
			}
		}
		if settled {
			before := tally.Pending
			if out := q.conclude(rules, verdicts); tally.Pending == before {
				return out, nil // what is still under way was asked for on the way, and is not needed
			}
		}
		for _, start := range q.sources {
			start(ctx)
		}
		if err := q.await(ctx); err != nil {
			return Outcome{}, err
		}
	}
}

// verdict is a rule's answer. It is final once none of its facts is pending, and hobbled if one was out of reach.
type verdict struct {
	found          []diagnose.Finding
	final, hobbled bool
}

func (q *inquiry) conclude(rules []diagnose.Rule, verdicts []verdict) (out Outcome) {
	var found []diagnose.Finding
	for i, v := range verdicts {
		if v.hobbled && len(v.found) == 0 {
			out.Skipped = append(out.Skipped, rules[i].ID)
		} else {
			out.Checks++
		}
		for _, n := range v.found {
			n.ID = rules[i].ID
			found = append(found, n)
		}
	}
	out.Findings, out.Silenced = diagnose.Conclude(q.facts, found, q.silence())
	out.Blind = q.host.blind.Load() || q.facts.Self.UID != 0
	return out
}

// silence is the operator's list, in the names that the rules know.
func (q *inquiry) silence() (entries []string) {
	for _, entry := range q.host.Settings().Silence {
		if id, culprit, named := strings.Cut(entry, ":"); named {
			entry = id + ":" + q.facts.Alias(culprit)
		}
		entries = append(entries, entry)
	}
	return entries
}

// await records the facts that arrive next. A fetch that the kernel holds past its deadline is left behind.
func (q *inquiry) await(ctx context.Context) error {
	const grace = 100 * time.Millisecond
	var first *fetch
	for f := range q.underway {
		if first == nil || f.deadline.Before(first.deadline) {
			first = f
		}
	}
	select {
	case record := <-q.arrivals:
		record()
	case <-time.After(time.Until(first.deadline) + grace):
		q.host.Missed(first.what, context.DeadlineExceeded)
		first.fail()
		delete(q.underway, first)
	case <-ctx.Done():
		return ctx.Err()
	}
	for {
		select {
		case record := <-q.arrivals:
			record()
		default:
			return nil
		}
	}
}

// start runs work beside the rules. What it returns is run among them.
func (q *inquiry) start(ctx context.Context, what string, fail func(), work func(context.Context) (record func())) {
	f := &fetch{what: what, deadline: time.Now().Add(patience), fail: fail}
	// The end of the call is kept free, to answer with what is known.
	if end, ok := ctx.Deadline(); ok && end.Add(-patience/10).Before(f.deadline) {
		f.deadline = end.Add(-patience / 10)
	}
	q.underway[f] = true
	go func() {
		var record func()
		defer func() {
			if cause := recover(); cause != nil {
				stack := debug.Stack()
				record = func() { panic(fmt.Sprintf("%v\n%s", cause, stack)) }
			}
			select {
			case q.arrivals <- func() {
				if q.underway[f] {
					delete(q.underway, f)
					record()
				}
			}:
			case <-ctx.Done():
			}
		}()
		patient, cancel := context.WithDeadline(ctx, f.deadline)
		defer cancel()
		record = work(patient)
	}()
}
