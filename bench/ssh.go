package main

import (
	"context"
	"math"
	"os/exec"
	"slices"
	"time"

	"github.com/auscult/auscult/test/lab"
)

func measureSSH(ctx context.Context, h *lab.Host, o options, c benchCase) (*figures, error) {
	c.Classic = c.overSSH()
	var f figures
	if err := raceWarm(ctx, h, o, c, &f); err != nil {
		return nil, err
	}
	// Each run of the CLI logs in, so it races a fresh ssh, and apart: a login disturbs what follows it.
	o.Rounds, o.NoWarmUp = min(o.Rounds, o.MinRounds), true
	err := race(o, c.Want,
		program("CLI", &f.CLI, func() *exec.Cmd { return h.Auscult(lab.SSHRoot, c.cliArgs()...) }),
		program("ssh", &f.ColdClassic, func() *exec.Cmd { return ssh(h, nil, c.Classic) }))
	if err != nil {
		return nil, err
	}
	// Counting is slow, and for a scan of a large file it depends on the link.
	if c.SSH.Trips > 0 {
		f.Trips, err = countTrips(ctx, h, lab.SSHRoot, c, f.MCP)
	}
	return &f, err
}

func ssh(h *lab.Host, flags []string, command ...string) *exec.Cmd {
	return exec.Command("ssh", slices.Concat([]string{"-F", h.SSHConfig}, flags, []string{h.Alias(lab.Root)}, command)...)
}

func raceWarm(ctx context.Context, h *lab.Host, o options, c benchCase, f *figures) error {
	s, err := lab.Connect(ctx, h.Auscult(lab.SSHRoot, "mcp"))
	if err != nil {
		return err
	}
	defer s.Close()
	shared := "-S" + h.Scratch + "/master"
	if err := ssh(h, []string{shared, "-MNf"}).Run(); err != nil {
		return err
	}
	defer func() { _ = ssh(h, []string{shared, "-Oexit"}).Run() }() // it also ends with the host

	runners := []runner{
		call(ctx, "MCP", &f.MCP, s, c.Tool, c.Args),
		program("classic", &f.Classic, func() *exec.Cmd { return ssh(h, []string{shared}, c.Classic) }),
	}
	if o.Peer.SSH != "" || o.Peer.Host != "" {
		var stop func()
		p, server := o.Peer.outside(h)
		runners, stop = p.join(ctx, runners, server, p.SSH, c, f)
		defer stop()
	}
	// Auscult opens spare streams after its first call; "warm" means after those logins.
	if _, err := runners[0].once(c.Want); err != nil {
		return err
	}
	time.Sleep(time.Second)
	if err := race(o, c.Want, runners...); err != nil {
		return err
	}
	f.PeakMB, err = megabytes(s, "VmHWM")
	return err
}

// countTrips takes the least of several warm calls, since a keep-alive can add one to any.
// The link must be slower than the work, or the acknowledgements of a long reply would count as requests.
func countTrips(ctx context.Context, h *lab.Host, way lab.Way, c benchCase, work time.Duration) (int, error) {
	roundTrip := min(max(40*time.Millisecond, 2*work), 400*time.Millisecond)
	relay, err := lab.NewRelay(h, roundTrip)
	if err != nil {
		return 0, err
	}
	defer relay.Stop()
	s, err := lab.Connect(ctx, relay.Auscult(way, "mcp"))
	if err != nil {
		return 0, err
	}
	defer s.Close()
	r := call(ctx, "MCP through the relay", nil, s, c.Tool, c.Args)
	if _, err := r.once(c.Want); err != nil {
		return 0, err
	}
	time.Sleep(time.Second/2 + 12*roundTrip) // for the spare stream's login
	least := math.MaxInt
	for i := 0; i < 3 && err == nil; i++ {
		least = min(least, relay.Trips(func() { _, err = r.once(c.Want) }))
	}
	return least, err
}
