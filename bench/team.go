package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/auscult/auscult/test/lab"
)

// team times auscult-server under many clients, each a caller of its own.
type team struct {
	clients  int
	soak     time.Duration
	postgres bool
	revision string
	// The peer is a server over HTTP.
	peer, peerCall string
	bare           string
}

const (
	teamRounds = 3
	teamRound  = 2 * time.Second
)

func (t *team) register() {
	flag.IntVar(&t.clients, "team", 0, "instead of the cases, time auscult-server under this many `clients`")
	flag.DurationVar(&t.soak, "soak", 0, "with -team, watch the server's memory under load for this `long`")
	flag.BoolVar(&t.postgres, "postgres", false, "with -team, keep the server's state in PostgreSQL")
	flag.StringVar(&t.revision, "revision", "", "with -team, the clients speak this MCP `revision`; default the newest")
	flag.StringVar(&t.peer, "peer-http", "", "with -team, the `command line` of another MCP server, which listens on $PORT at /mcp")
	flag.StringVar(&t.peerCall, "peer-call", "", "its simple local `call`, as 'TOOL JSON'")
	flag.StringVar(&t.bare, "bare", "", "serve one tool that does nothing at this `address` (bench does this itself)")
}

func (t *team) wanted() bool { return t.clients > 0 || t.soak > 0 || t.bare != "" }

func (t *team) run(ctx context.Context, inside bool, p peer) error {
	switch {
	case t.bare != "":
		return serveBare(t.bare, t.revision)
	case t.clients < 1 || t.soak != 0 && t.soak < 20*time.Second:
		return errors.New("-soak takes 20s or more, and needs -team CLIENTS")
	case t.peer != "" && t.peerCall == "":
		return errors.New("-peer-http needs -peer-call 'TOOL JSON'")
	case !inside && t.postgres:
		return enter(lab.FullImage, p)
	case !inside:
		return enter(lab.BaseImage, p)
	}
	debug.SetGCPercent(800) // the clients share the cores, so they should cost little
	ours, err := t.startOurs(ctx)
	if err != nil {
		return err
	}
	if t.soak > 0 {
		err = t.runSoak(ctx, ours)
	} else {
		err = t.compare(ctx, ours, p.OK)
	}
	if err != nil {
		return err
	}
	return ours.checkAudit()
}

// entrant is one call on one server.
type entrant struct {
	name string
	*service
	call   teamCall
	rounds []tally
}

func (e *entrant) median() tally {
	slices.SortFunc(e.rounds, func(a, b tally) int { return int(a.rate - b.rate) })
	return e.rounds[len(e.rounds)/2]
}

func (t *team) compare(ctx context.Context, ours *service, peerOK string) error {
	bare, err := t.start(ctx, 8001, "exec bench -revision='"+t.revision+"' -bare 127.0.0.1:$PORT", nil)
	if err != nil {
		return err
	}
	entrants := []*entrant{{name: "Bare go-sdk server", service: bare, call: teamCall{tool: "nothing", want: "done"}}}
	if t.peer != "" {
		e := &entrant{name: "Peer", call: teamCall{want: peerOK}}
		if e.call.tool, e.call.args, err = parseCall(t.peerCall); err != nil {
			return err
		}
		if e.service, err = t.start(ctx, 8002, t.peer, nil); err != nil {
			return err
		}
		entrants = append(entrants, e)
	}
	others := len(entrants)
	for _, call := range ourCalls() {
		entrants = append(entrants, &entrant{name: "Auscult", service: ours, call: call})
	}
	for round := -1; round < teamRounds; round++ { // in turn, so that all meet the same noise
		for _, e := range entrants {
			got, err := e.load(ctx, teamRound, e.call)
			if err != nil {
				return fmt.Errorf("%s, %s: %w", e.name, e.call.tool, err)
			}
			if round >= 0 {
				e.rounds = append(e.rounds, got)
			}
		}
	}
	t.print(os.Stdout, entrants, others)
	return nil
}

func (t *team) print(w io.Writer, entrants []*entrant, others int) {
	fmt.Fprintf(w, "%d clients, which share %d cores with the server. The median of %d rounds of %v. Goals are in brackets, and a miss is bold.\n",
		t.clients, runtime.NumCPU(), teamRounds, teamRound)
	header(w, "Server", "Call", "Calls a second", "÷ bare", "÷ peer", "Median ms", "99th percentile ms", "Server's CPU a call, ms")
	for i, e := range entrants {
		got, ratios := e.median(), []string{none, none}
		for other, goal := range []float64{0.2, 10}[:others] {
			if times := got.rate / entrants[other].median().rate; i >= others {
				ratios[other] = judge(fmt.Sprintf("%.2f", times), fmt.Sprint("≥ ", goal), times >= goal)
			}
		}
		line(w, e.name, "`"+e.call.tool+"`", atMost(got.rate, 0, 0), ratios[0], ratios[1], millis(got.median), millis(got.slow), millis(got.cpu))
	}
}

// runSoak compares the last quarter with the second, since the first holds the warming up.
func (t *team) runSoak(ctx context.Context, ours *service) error {
	const samples = 20
	header(os.Stdout, "After", "Calls a second", "Resident MB", "Open files")
	var quarters [4]float64
	for i := range samples {
		got, err := ours.load(ctx, t.soak/samples, ourCalls()...)
		if err != nil {
			return err
		}
		megabytes, err := procMegabytes(ours.pid, "status", "VmRSS")
		files, failure := os.ReadDir(fmt.Sprintf("/proc/%d/fd", ours.pid))
		if err := errors.Join(err, failure); err != nil {
			return err
		}
		quarters[i*4/samples] += megabytes
		line(os.Stdout, (t.soak / samples * time.Duration(i+1)).String(), atMost(got.rate, 0, 0), atMost(megabytes, 1, 0), fmt.Sprint(len(files)))
	}
	fmt.Println("\nMemory in the last quarter ÷ the second:", atMost(quarters[3]/quarters[1], 2, 1.1))
	return nil
}
