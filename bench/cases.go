package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/auscult/auscult/test/lab"
)

// allCases lists the families, one file each.
func allCases() []benchCase {
	return slices.Concat(
		simpleCases(),
		processCases(),
		serviceCases(),
		hostCases(),
		summaryCases(),
		searchCases(),
		inventoryCases(),
		containerCases(),
		devCases(),
		commandCases(),
		probeCases(),
		scriptCases(),
		changeCases(),
	)
}

func matching(cases []benchCase, pattern string) ([]benchCase, error) {
	selected, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("-run: %w", err)
	}
	if cases = slices.DeleteFunc(cases, func(c benchCase) bool { return !selected.MatchString(c.Name) }); len(cases) == 0 {
		return nil, fmt.Errorf("no case matches %q; see bench/cases.go", pattern)
	}
	return cases, nil
}

func imageFor(cases []benchCase) lab.Image {
	if slices.ContainsFunc(cases, func(c benchCase) bool { return c.Load.Full }) {
		return lab.FullImage
	}
	return lab.BaseImage
}

// eachStaged measures each case under its load. One that fails does not stop the others.
func eachStaged(ctx context.Context, cases []benchCase, scale int,
	run func(script string) (string, error), configure func(settings string) error, measure func(benchCase) error,
) error {
	var failures []error
	var staged load
	var said string
	for _, c := range cases {
		err := ctx.Err()
		if err == nil && c.Load != staged {
			said, err = run(fmt.Sprintf("SCALE=%d\n%s\n%s", scale, staged.Down, c.Load.Up))
			staged, err = c.Load, errors.Join(err, configure(c.Load.Settings))
		}
		if err != nil {
			return errors.Join(append(failures, err)...)
		}
		for name, value := range c.Args {
			if value == printed {
				c.Args[name] = json.Number(strings.TrimSpace(said))
			}
		}
		failures = append(failures, measure(c))
	}
	return errors.Join(failures...)
}

// printed, as an argument, stands for the number that the load printed as it was staged.
const printed = "$PRINTED"

// benchCase is one question, put to Auscult, the classic command and the peer.
type benchCase struct {
	Name string
	Tool string
	Args lab.Args
	// Classic is a command line. SSHClassic and PeerClassic, if set, replace it over SSH and for the peer.
	Classic, SSHClassic, PeerClassic string
	// Want is text that every answer must hold, or its time does not count.
	Want string
	// Load is staged once for the neighbouring cases that share it.
	Load       load
	Local, SSH goal
	// NoSSH marks a tool that plain SSH does not serve.
	NoSSH bool
}

// load is a pair of scripts that root runs in the host, with $SCALE set to the -scale flag.
type load struct {
	Up, Down string
	// Full asks for the full image.
	Full bool
	// Settings is Auscult's configuration meanwhile.
	Settings string
}

// goal is the most that a call through MCP should take, as a share of the others' time. Zero is no goal.
type goal struct {
	Classic, Peer float64
	Trips         int
}

// cliArgs is the same call as a command line.
func (c benchCase) cliArgs() []string {
	args := []string{strings.ReplaceAll(c.Tool, "_", "-")}
	for _, name := range slices.Sorted(maps.Keys(c.Args)) {
		args = append(args, fmt.Sprintf("--%s=%v", strings.ReplaceAll(name, "_", "-"), c.Args[name]))
	}
	return args
}

func (c benchCase) overSSH() string { return cmp.Or(c.SSHClassic, c.Classic) }
