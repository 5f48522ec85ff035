package main

import (
	"cmp"
	"fmt"
	"maps"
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
	)
}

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
