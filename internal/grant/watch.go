package grant

import (
	"context"
	"time"
)

// pace is how often a running call looks for a stop. One that ends sooner never touches the store.
const pace = 250 * time.Millisecond

// Stopped is the cause of a context that a stop has cancelled.
type Stopped struct{ By string }

func (s Stopped) Error() string { return "the call was cancelled: " + s.By + " ran auscult stop" }

// Watch gives a context that the next stop cancels. Call done when the work has ended.
func (b *Book) Watch(ctx context.Context) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	start := time.Now()
	slow := time.AfterFunc(pace, func() {
		var first *reading
		for ticks := time.Tick(pace); ctx.Err() == nil; {
			if r := b.read(ctx, pace/2); r.err == nil {
				if first == nil {
					first = &r
				}
				// Clocks decide only until the first reading; after that, any new stop is one during the call.
				if r.stoppedAt != first.stoppedAt || start.UnixNano() <= r.stoppedAt && r.stoppedAt <= first.at.UnixNano() {
					cancel(Stopped{r.stoppedBy})
				}
			}
			select {
			case <-ticks:
			case <-ctx.Done():
			}
		}
	})
	return ctx, func() {
		slow.Stop()
		cancel(nil)
	}
}
