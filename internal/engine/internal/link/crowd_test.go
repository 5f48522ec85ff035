package link

import (
	"bytes"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyAQueueThatStandsStillGivesUpItsPlaces(t *testing.T) {
	const hosts = 32
	for _, c := range []struct {
		said      string
		takes     time.Duration
		wantQuiet int
	}{
		{"debug1: Remote protocol version 2.0\n", 2 * time.Second, 0},
		{"debug1: Connecting\n", 10 * time.Second, hosts},
	} {
		synctest.Test(t, func(t *testing.T) {
			door := new(Crowd).door("jump")
			var wg sync.WaitGroup
			var inside, quiet atomic.Int32
			for range hosts {
				wg.Go(func() {
					l, err := door.enter(t.Context(), sync.OnceFunc(func() { quiet.Add(1) }))
					if err != nil || inside.Add(1) > lanes {
						t.Errorf("%d logins at once, %v", inside.Load(), err)
						return
					}
					defer l.end()
					_, _ = io.WriteString(l, c.said)
					time.Sleep(c.takes)
					inside.Add(-1)
				})
			}
			time.Sleep(9 * time.Second)
			if got := int(quiet.Load()); got != c.wantQuiet {
				t.Errorf("after %q, %d hosts gave up their place, want %d", c.said, got, c.wantQuiet)
			}
			wg.Wait()
		})
	}
}

func TestOnlyLargeRepliesShareMemory(t *testing.T) {
	var c Crowd
	c.held.Store(sharedBytes)
	if _, err := c.ReadAll(bytes.NewReader(make([]byte, freeBytes))); err != nil {
		t.Errorf("a usual reply: %v", err)
	}
	if _, err := c.ReadAll(bytes.NewReader(make([]byte, freeBytes+1))); !errors.Is(err, ErrBulk) || c.held.Load() != sharedBytes {
		t.Errorf("a large reply: %v, and %d bytes stay held", err, c.held.Load()-sharedBytes)
	}
}
