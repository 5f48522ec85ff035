// Bench times each tool in a lab host, through MCP and the CLI, locally and over SSH, beside the classic
// command and any other MCP server. It prints Markdown. docs/testing.md describes the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"time"

	"github.com/auscult/auscult/test/lab"
)

// options go whole to the copy of this program inside the host.
type options struct {
	// A race ends after Rounds, or after its Budget if MinRounds are done.
	Rounds, MinRounds int
	Budget            time.Duration
	Scale             int
	Peer              peer
	Gate              bool
	// NoWarmUp is for runs that are long, and cold by design.
	NoWarmUp bool
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	o := options{MinRounds: 5}
	pattern := flag.String("run", "", "run the cases whose names match this `regexp`; \""+serverCase+"\" is start-up, memory and redaction")
	inside := flag.Bool("inside", false, "serve one request inside a lab host (bench does this itself)")
	fleet := flag.Int("fleet", 0, "instead of the cases, time one call on this many light `hosts`")
	console := flag.Int("console", 0, "instead of the cases, time the console's pages with this many `hosts`, 4,000 records for each, and with a tenth")
	doors := flag.Bool("doors", false, "time the cases through every door, on every kind of host, instead")
	flag.IntVar(&o.Rounds, "rounds", 41, "timed calls for each figure")
	flag.DurationVar(&o.Budget, "budget", 5*time.Second, "stop a case's rounds after this long, if 5 are done")
	flag.IntVar(&o.Scale, "scale", 1, "multiply each staged load by this")
	flag.BoolVar(&o.Gate, "gate", false, "time the cases through a gate instead")
	o.Peer.register()
	var team team
	team.register()
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	switch {
	case o.Rounds < 1 || o.Rounds > maxRounds || o.Scale < 1:
		err = fmt.Errorf("-rounds must be 1 to %d, and -scale 1 or more", maxRounds)
	case team.wanted():
		err = team.run(ctx, *inside, o.Peer)
	case *doors:
		err = runDoors(ctx, o, *pattern, *inside)
	case *inside:
		err = serveInside(ctx)
	case *console != 0:
		err = runConsole(ctx, o, *console)
	case *fleet != 0:
		err = runFleet(ctx, o, *fleet)
	default:
		err = run(ctx, o, *pattern)
	}
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, o options, pattern string) error {
	server, _ := regexp.MatchString(pattern, serverCase) // matching reports a bad pattern
	cases, err := matching(allCases(), pattern)
	if err != nil && !server {
		return err
	}
	return withHost(imageFor(cases), func(h *lab.Host) (err error) {
		if err := equip(h, o.Peer); err != nil {
			return err
		}
		var r report
		defer func() { r.print(os.Stdout, o) }()
		if server {
			if r.Server, err = askInside[serverFigures](h, request{Options: o}); err != nil {
				return err
			}
		}
		asRoot := func(script string) (string, error) { return h.Try(lab.Root, script) }
		return eachStaged(ctx, cases, o.Scale, asRoot, h.SetConfiguration, func(c benchCase) error { return r.measure(ctx, h, o, c) })
	})
}

// measure adds a case's rows.
func (r *report) measure(ctx context.Context, h *lab.Host, o options, c benchCase) error {
	log.Print(c.Name)
	if o.Gate {
		f, err := measureGate(ctx, h, o, c)
		r.Gate = append(r.Gate, gateRow{c.Name, f})
		return err
	}
	keep := func(rows *[]row, where string, f *figures, err error) error {
		if err != nil {
			return fmt.Errorf("%s, %s: %w", c.Name, where, err)
		}
		*rows = append(*rows, row{c, *f})
		return nil
	}
	f, err := askInside[figures](h, request{Options: o, Case: &c})
	failure := keep(&r.Local, "local", f, err)
	if c.NoSSH {
		return failure
	}
	f, err = measureSSH(ctx, h, o, c)
	return errors.Join(failure, keep(&r.SSH, "over SSH", f, err))
}
