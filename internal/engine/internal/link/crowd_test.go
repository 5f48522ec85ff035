package link

import (
	"bytes"
	"errors"
	"io"
	"strconv"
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
		{"debug1: Remote protocol version 2.0\n", 4 * time.Second, 0},
		{"debug1: Connecting\n", 10 * time.Second, hosts},
	} {
		synctest.Test(t, func(t *testing.T) {
			door := new(Crowd).door("jump")
			var wg sync.WaitGroup
			var inside, quiet atomic.Int32
			for range hosts {
				wg.Go(func() {
					yield := sync.OnceFunc(func() { quiet.Add(1) })
					l, err := door.enter(t.Context(), yield, yield)
					if err != nil || inside.Add(1) > lanes {
						t.Errorf("%d logins at once, %v", inside.Load(), err)
						return
					}
					defer l.end()
					l.begin()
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

// sharedWork takes as long as so much work would on a processor that all its callers share.
type sharedWork struct {
	cores   float64
	running atomic.Int32
}

func (w *sharedWork) do(work time.Duration) {
	const tick = 5 * time.Millisecond
	w.running.Add(1)
	defer w.running.Add(-1)
	for work > 0 {
		time.Sleep(tick)
		work -= time.Duration(float64(tick) * min(1, w.cores/float64(w.running.Load())))
	}
}

func TestLoginsKeepToWhatTheProcessorsCanDo(t *testing.T) {
	const silent, live = 50, 250
	for _, c := range []struct {
		name         string
		ours, theirs float64       // cores
		trip, most   time.Duration // on the network, and for all logins
	}{
		{"we are busy", 0.25, 250, 0, 110 * time.Second},
		{"the hosts share a busy machine", 2, 0.25, 0, 90 * time.Second},
		{"nobody is", 2, 250, 0, 18 * time.Second},
		{"the hosts are far", 16, 250, 200 * time.Millisecond, 20 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			var crowd Crowd
			var wg sync.WaitGroup
			ours, theirs, start := sharedWork{cores: c.ours}, sharedWork{cores: c.theirs}, time.Now()
			for n := range silent + live {
				wg.Go(func() {
					l, _ := crowd.door(strconv.Itoa(n)).enter(t.Context(), nil, func() {})
					defer l.end()
					turn := time.Now()
					l.begin()
					ours.do(5 * time.Millisecond)
					_, _ = io.WriteString(l, "OpenSSH_9.2p1\ndebug1: Connecting to web\n")
					time.Sleep(c.trip)
					_, _ = io.WriteString(l, "debug1: Connection established.\n")
					if n < silent {
						time.Sleep(time.Hour)
						return
					}
					if n == silent && time.Since(start) > 6*time.Second {
						t.Errorf("%s: the first live host waited for %v", c.name, time.Since(start))
					}
					theirs.do(10 * time.Millisecond)
					time.Sleep(c.trip)
					_, _ = io.WriteString(l, "debug1: Remote protocol version 2.0\n")
					ours.do(80 * time.Millisecond)
					theirs.do(60 * time.Millisecond)
					time.Sleep(6 * c.trip)
					if took, all := time.Since(turn), time.Since(start); took > 7*time.Second || all > c.most {
						t.Errorf("%s: a login took %v, and ended after %v", c.name, took, all)
					}
				})
				synctest.Wait()
			}
			wg.Wait()
			if held := len(crowd.cpu.places) + crowd.cpu.owed; held != 0 {
				t.Errorf("%s: %d places stay held", c.name, held)
			}
		})
	}
}

func TestOnlyLargeRepliesShareMemory(t *testing.T) {
	var c Crowd
	c.held.Store(sharedBytes)
	if _, err := c.ReadAll(bytes.NewReader(make([]byte, freeBytes))); err != nil {
		t.Errorf("a usual reply: %v", err)
	}
	if _, err := c.ReadAll(bytes.NewReader(make([]byte, freeBytes+1))); !errors.Is(err, errBulk) || c.held.Load() != sharedBytes {
		t.Errorf("a large reply: %v, and %d bytes stay held", err, c.held.Load()-sharedBytes)
	}
}
