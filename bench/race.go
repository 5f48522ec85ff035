package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/test/lab"
)

const (
	warmUps = 2
	// maxRounds keeps a session within the default burst of calls.
	maxRounds = 190
)

// runner is one way to get an answer.
type runner struct {
	name   string
	median *time.Duration
	ask    func() (string, error)
	// after, if set, runs untimed after each answer.
	after func()
}

// race times the runners in turn, in a new order each round, so that all meet the same noise.
// Any failure, or an answer without want, ends it.
func race(o options, want string, runners ...runner) error {
	times := make([][]time.Duration, len(runners))
	order := rand.New(rand.NewPCG(1, 1))
	deadline := time.Now().Add(o.Budget)
	first := -warmUps
	if o.NoWarmUp {
		first = 0
	}
	for round := first; round < o.Rounds && (round < o.MinRounds || time.Now().Before(deadline)); round++ {
		if round == -1 && time.Now().After(deadline) { // what is so slow needs one warm-up
			continue
		}
		for _, i := range order.Perm(len(runners)) {
			took, err := runners[i].once(want)
			if err != nil {
				return err
			}
			if round >= 0 {
				times[i] = append(times[i], took)
			}
		}
	}
	for i, r := range runners {
		slices.Sort(times[i])
		*r.median = times[i][len(times[i])/2]
	}
	return nil
}

func (r runner) once(want string) (time.Duration, error) {
	start := time.Now()
	answer, err := r.ask()
	took := time.Since(start)
	switch {
	case err != nil:
		return 0, fmt.Errorf("%s: %w", r.name, err)
	case answer == "" || !strings.Contains(answer, want):
		return 0, fmt.Errorf("%s: the answer lacks %q: %.300q", r.name, want, answer)
	}
	if r.after != nil {
		r.after()
	}
	return took, nil
}

// program times a process, reading its output through a pipe: grep stops early when given /dev/null.
func program(name string, median *time.Duration, prepare func() *exec.Cmd) runner {
	return runner{name: name, median: median, ask: func() (string, error) {
		out, err := prepare().Output()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			err = fmt.Errorf("%w: %.300q", err, slices.Concat(exit.Stderr, out))
		}
		return string(out), err
	}}
}

// call times a tool of an MCP server.
func call(ctx context.Context, name string, median *time.Duration, s *lab.Session, tool string, args lab.Args) runner {
	return runner{name: name, median: median, ask: func() (string, error) {
		reply, err := s.Try(ctx, tool, args)
		if err == nil && reply.IsError {
			err = fmt.Errorf("%.300q", reply.Text)
		}
		return reply.Text, err
	}}
}

// commandLine starts no shell for a line that needs none, since the shell's time would flatter us.
func commandLine(line string) *exec.Cmd {
	if strings.ContainsAny(line, "|&;<>()$`\\\"'*?[") {
		return exec.Command("sh", "-c", line)
	}
	words := strings.Fields(line)
	return exec.Command(words[0], words[1:]...)
}
