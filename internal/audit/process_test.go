package audit

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/store"
	"github.com/auscult/auscult/internal/store/postgres"
)

// TestMain lets the test binary stand in for a server: it appends until killed, and prints each call
// once Append has returned.
func TestMain(m *testing.M) {
	dir := os.Getenv("AUDIT_TEST_DIR")
	if dir == "" {
		os.Exit(m.Run())
	}
	for n := 0; ; {
		l, db := Open(dir), store.SQLite(dir)
		if shared(dir) {
			db, _ = postgres.Open(dir)
			l = OpenIn(db, "")
		}
		var when time.Time
		if strings.HasSuffix(dir, expiring) {
			l.Configure(Settings{MaxAge: day})
			when = time.Now().Add(-2 * day)
		}
		if n%2 == 1 {
			l.Warm()
		}
		for range 7 { // then it reopens, so that opens and closes meet writes too
			call := fmt.Sprint(os.Args[1], "-", n)
			if _, err := l.Append(context.Background(), Record{Call: call, Time: when}); err != nil {
				panic(err)
			}
			fmt.Println(call) // dies of SIGPIPE if the test has gone
			n++
		}
		if err := errors.Join(l.Close(), db.Close()); err != nil {
			panic(err)
		}
	}
}

type writer struct {
	cmd   *exec.Cmd
	calls *bufio.Scanner
}

func startWriter(t *testing.T, dir, name string) *writer {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0], name)
	cmd.Env, cmd.Stderr = append(os.Environ(), "AUDIT_TEST_DIR="+dir), os.Stderr
	out, err := cmd.StdoutPipe()
	must(t, err)
	if err = cmd.Start(); errors.Is(err, syscall.ENOEXEC) {
		t.Skip("under an emulator, the test cannot start its own binary")
	}
	must(t, err)
	return &writer{cmd, bufio.NewScanner(out)}
}

// kill returns the calls that were acknowledged and not yet read.
func (w *writer) kill() (calls []string) {
	_ = w.cmd.Process.Kill()
	for w.calls.Scan() {
		calls = append(calls, w.calls.Text())
	}
	_ = w.cmd.Wait()
	return calls
}

// writeAndKill starts four writers together, and kills each in mid-stride once it has written enough.
func writeAndKill(t *testing.T, dir string, enough int) (acknowledged []string) {
	t.Helper()
	const writers = 4
	results := make(chan []string)
	for i := range writers {
		w := startWriter(t, dir, fmt.Sprint(enough, "-", i))
		go func() {
			var calls []string
			for len(calls) < enough && w.calls.Scan() {
				calls = append(calls, w.calls.Text())
			}
			results <- append(calls, w.kill()...)
		}()
	}
	for range writers {
		calls := <-results
		if len(calls) < enough {
			t.Error("a writer failed")
		}
		acknowledged = append(acknowledged, calls...)
	}
	return acknowledged
}

func wantEachOnce(t *testing.T, records []Record, acknowledged []string) {
	t.Helper()
	count := map[string]int{}
	for _, r := range records {
		count[r.Call]++
	}
	for _, call := range acknowledged {
		if count[call] != 1 {
			t.Errorf("call %s was acknowledged, and has %d records", call, count[call])
		}
	}
}

func TestProcessesCreateOneLogTogether(t *testing.T) {
	onBoth(t, func(t *testing.T) {
		for range 5 {
			dir := newPlace(t)
			acknowledged := writeAndKill(t, dir, 1)
			wantEachOnce(t, verified(t, dir), acknowledged)
		}
	})
}

func TestKilledWritersLoseNothingAcknowledged(t *testing.T) {
	onBoth(t, func(t *testing.T) {
		dir := newPlace(t)
		var acknowledged []string
		for _, enough := range []int{3, 20, 50} {
			acknowledged = append(acknowledged, writeAndKill(t, dir, enough)...)
		}
		wantEachOnce(t, verified(t, dir), acknowledged)
	})
}
