package link

import (
	"bytes"
	"sync"
	"time"
)

const (
	// quietAfter is how long a login may wait for its host's first word before other hosts may take its turn.
	quietAfter = time.Second
	// slowAfter is the same for the later steps, in which a slow host is more likely busy than dead.
	slowAfter = 5 * quietAfter
	// busyAfter is how long ssh or sshd may take to start before its processor counts as busy. That is under 10 ms of
	// work, and the rest of a login is up to twenty times as much.
	busyAfter = 100 * time.Millisecond
	// bannerHold is how long a host that has accepted the connection keeps its place. One that is starved sounds just
	// like one that is dead, so those that may be either are taken on a few at a time.
	bannerHold = 3 * busyAfter
)

// login follows one login through ssh's error output, which with -v tells work from a wait. It holds a place while
// ssh and sshd start and, if either was slow, during the key exchange. The zero value only keeps the output.
type login struct {
	cpu   *processor
	quiet func()

	mu    sync.Mutex
	door  *door // until it is through
	timer *time.Timer
	// began is when the present step did, and trip is the network's part in the wait for the banner.
	began time.Time
	trip  time.Duration

	accepted, busy, working, silent, ended bool

	stderr []byte
	read   int
}

// newLogin takes over a lane and a place.
func newLogin(d *door, quiet func()) *login {
	l := &login{cpu: d.cpu, quiet: quiet, door: d, working: true}
	l.timer = time.AfterFunc(slowAfter, l.fallSilent)
	return l
}

// begin is called as ssh is started.
func (l *login) begin() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.began = time.Now()
}

func (l *login) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended || len(l.stderr) > 256<<10 {
		return len(p), nil
	}
	if l.timer != nil && len(l.stderr) == 0 { // ssh names its version before it reads or resolves anything
		l.busy = time.Since(l.began) > busyAfter
		l.step(false, quietAfter)
	}
	l.stderr = append(l.stderr, p...)
	for l.timer != nil {
		line, _, whole := bytes.Cut(l.stderr[l.read:], []byte("\n"))
		if !whole {
			break
		}
		switch l.read += len(line) + 1; {
		case bytes.HasPrefix(line, []byte("debug1: Connecting to ")):
			l.began = time.Now()
		case bytes.HasPrefix(line, []byte("debug1: Connection established")):
			l.accepted, l.trip = true, time.Since(l.began)
			l.step(true, quietAfter)
			time.AfterFunc(bannerHold, l.stopHolding)
		case bytes.HasPrefix(line, []byte("debug1: Remote protocol version")):
			l.busy, l.accepted = l.busy || l.accepted && time.Since(l.began)-l.trip > busyAfter, false
			l.step(l.busy, slowAfter)
		case bytes.HasPrefix(line, []byte("Authenticated to ")):
			l.step(false, slowAfter)
			l.leave()
		case bytes.HasPrefix(line, []byte("debug1: channel_connect_stdio_fwd")): // that was a jump host
			l.step(false, quietAfter)
		}
	}
	return len(p), nil
}

// step says whether the next step needs a place, and how long it may take.
func (l *login) step(working bool, patience time.Duration) {
	l.mark(working, false)
	l.began = time.Now()
	l.timer.Reset(patience)
}

func (l *login) stopHolding() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.accepted {
		l.mark(false, l.silent)
	}
}

func (l *login) fallSilent() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.ended {
		l.mark(false, true)
		l.quiet()
	}
}

// mark keeps the counts of the processor and the door true.
func (l *login) mark(working, silent bool) {
	switch {
	case working && !l.working:
		l.cpu.seize()
	case l.working && !working:
		l.cpu.release()
	}
	switch {
	case l.door == nil || silent == l.silent:
	case silent:
		l.door.silent.Add(1)
	default:
		l.door.silent.Add(-1)
	}
	l.working, l.silent = working, silent
}

func (l *login) leave() {
	if l.door != nil {
		<-l.door.lanes
		l.door = nil
	}
}

func (l *login) said() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return string(l.stderr)
}

func (l *login) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ended, l.stderr = true, nil
	l.mark(false, false)
	if l.leave(); l.timer != nil {
		l.timer.Stop()
	}
}
