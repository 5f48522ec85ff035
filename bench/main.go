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
	"slices"
	"time"

	"github.com/auscult/auscult/test/lab"
)

// options go whole to the copy of this program inside the host.
type options struct {
	Rounds int
	Budget time.Duration
	Scale  int
	Peer   peer
	Gate   bool
	// NoWarmUp is for runs that are long, and cold by design.
	NoWarmUp bool
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	var o options
	pattern := flag.String("run", "", "run the cases whose names match this `regexp`; \""+serverCase+"\" is start-up, memory and redaction")
	inside := flag.Bool("inside", false, "serve one request inside a lab host (bench does this itself)")
	fleet := flag.Int("fleet", 0, "instead of the cases, time one call on this many light `hosts`")
	console := flag.Int("console", 0, "instead of the cases, time the console's pages with this many `hosts`, 4,000 records for each, and with a tenth")
	flag.IntVar(&o.Rounds, "rounds", 41, "timed calls for each figure")
	flag.DurationVar(&o.Budget, "budget", 5*time.Second, "stop a case's rounds after this long, if 5 are done")
	flag.IntVar(&o.Scale, "scale", 1, "multiply each staged load by this")
	flag.BoolVar(&o.Gate, "gate", false, "time the cases through a gate instead")
	flag.StringVar(&o.Peer.Command, "peer", "", "`command line` of another stdio MCP server; its program is copied into the host")
	flag.StringVar(&o.Peer.Local, "peer-local", "", "the peer's set-up `call` for its own machine, as 'TOOL JSON'")
	flag.StringVar(&o.Peer.SSH, "peer-ssh", "", "the peer's set-up `call` for SSH as root, as 'TOOL JSON' with $ADDR and $KEY")
	flag.StringVar(&o.Peer.Run, "peer-run", "", "the peer's `tool.argument` that takes a command line")
	flag.StringVar(&o.Peer.OK, "peer-ok", "", "`text` in every successful answer of the peer")
	var team team
	team.register()
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	switch {
	case team.wanted():
		err = team.run(ctx, *inside, o.Peer.OK)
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

func run(ctx context.Context, o options, pattern string) (err error) {
	selected, err := regexp.Compile(pattern)
	if err != nil {
		return fmt.Errorf("-run: %w", err)
	}
	cases := slices.DeleteFunc(allCases(), func(c benchCase) bool { return !selected.MatchString(c.Name) })
	switch {
	case len(cases) == 0 && !selected.MatchString(serverCase):
		return fmt.Errorf("no case matches %q; see bench/cases.go", pattern)
	case o.Rounds < 1 || o.Rounds > maxRounds || o.Scale < 1:
		return fmt.Errorf("-rounds must be 1 to %d, and -scale 1 or more", maxRounds)
	}
	if err := lab.Available(); err != nil {
		return err
	}
	image := lab.BaseImage
	if slices.ContainsFunc(cases, func(c benchCase) bool { return c.Load.Full }) {
		image = lab.FullImage
	}
	h, err := lab.Boot(image)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, h.Close()) }()
	if err := equip(h, o.Peer); err != nil {
		return err
	}

	var r report
	defer func() { r.print(os.Stdout, o) }()
	if selected.MatchString(serverCase) {
		if r.Server, err = askInside[serverFigures](h, request{Options: o}); err != nil {
			return err
		}
	}
	return r.measure(ctx, h, o, cases)
}

// equip installs Auscult, this program and the peer in the host.
func equip(h *lab.Host, p peer) error {
	self, err := lab.Build("./bench")
	if err != nil {
		return err
	}
	return errors.Join(h.Install(), h.Copy(self), p.install(h))
}

// measure runs every case. One that fails does not stop the others.
func (r *report) measure(ctx context.Context, h *lab.Host, o options, cases []benchCase) error {
	var failures []error
	var staged load
	for _, c := range cases {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		log.Print(c.Name)
		if c.Load != staged {
			if _, err := h.Try(lab.Root, fmt.Sprintf("SCALE=%d\n%s\n%s", o.Scale, staged.Down, c.Load.Up)); err != nil {
				return errors.Join(append(failures, err)...)
			}
			if err := h.SetConfiguration(c.Load.Settings); err != nil {
				return errors.Join(append(failures, err)...)
			}
			staged = c.Load
		}
		if o.Gate {
			f, err := measureGate(ctx, h, o, c)
			r.Gate, failures = append(r.Gate, gateRow{c.Name, f}), append(failures, err)
			continue
		}
		keep := func(rows *[]row, where string, f *figures, err error) {
			if err != nil {
				failures = append(failures, fmt.Errorf("%s, %s: %w", c.Name, where, err))
				return
			}
			*rows = append(*rows, row{c, *f})
		}
		f, err := askInside[figures](h, request{Options: o, Case: &c})
		keep(&r.Local, "local", f, err)
		if !c.NoSSH {
			f, err = measureSSH(ctx, h, o, c)
			keep(&r.SSH, "over SSH", f, err)
		}
	}
	return errors.Join(failures...)
}
