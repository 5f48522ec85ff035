package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/auscult/auscult/test/lab"
)

// forks is Auscult's default for hosts at once, which the others get too.
const forks = "32"

// fleetFigures are those of system_info on every host.
type fleetFigures struct {
	Cold, ColdSSH, Ansible, Warm, WarmSSH time.Duration
	PeakMB, ChildrenMB                    float64
	Children                              int
}

type fleetBench struct {
	*lab.Fleet
	fleetFigures
	hosts []string
}

func runFleet(ctx context.Context, o options, size int) error {
	return withFleet(size, nil, func(fleet *lab.Fleet) error {
		b := fleetBench{Fleet: fleet, hosts: lab.Names("node", size)}
		if err := b.Inventory("", b.hosts...); err != nil {
			return err
		}
		defer b.print(os.Stdout)
		return errors.Join(b.raceCold(o), b.raceWarm(ctx, o), b.timeAnsible(o))
	})
}

func (b *fleetBench) allAnswered() string { return fmt.Sprintf("%d hosts: %[1]d answered", b.Size) }

// xargs runs ssh on every host. It fails if any ssh does.
func (b *fleetBench) xargs(name string, median *time.Duration, ssh string) runner {
	return program(name, median, func() *exec.Cmd {
		cmd := exec.Command("sh", "-c", "xargs -P"+forks+` -I{} ssh -F "$0" `+ssh+` && echo "$1"`, b.SSHConfig, b.allAnswered())
		cmd.Stdin, cmd.Dir = strings.NewReader(strings.Join(b.hosts, "\n")), b.Scratch
		return cmd
	})
}

func (b *fleetBench) raceCold(o options) error {
	log.Print("cold")
	o.Rounds, o.NoWarmUp = min(o.Rounds, 3), true
	if err := b.Auscult("host-list").Run(); err != nil { // builds the program, and creates its audit log
		return err
	}
	return race(o, b.allAnswered(), b.xargs("ssh", &b.ColdSSH, "{} true"),
		program("CLI", &b.Cold, func() *exec.Cmd { return b.Auscult("system-info", "--host", "@all") }))
}

func (b *fleetBench) raceWarm(ctx context.Context, o options) error {
	log.Print("warm")
	s, err := lab.Connect(ctx, b.Auscult("mcp"))
	if err != nil {
		return err
	}
	defer s.Close()
	const shared = "-S master-%n "
	// The masters also end with the host.
	defer func() { _, _ = b.xargs("", nil, shared+"-O exit {}").ask() }()
	if _, err := b.xargs("", nil, shared+"-MNf {} >/dev/null 2>&1").ask(); err != nil {
		return fmt.Errorf("starting ControlMasters: %w", err)
	}
	err = race(o, b.allAnswered(), b.xargs("ControlMasters", &b.WarmSSH, shared+"{} true"),
		call(ctx, "MCP", &b.Warm, s, "system_info", lab.Args{"host": "@all"}))
	if err != nil {
		return err
	}
	for _, pid := range lab.Children(s.Cmd.Process.Pid) {
		// The proportional size counts once what the processes share.
		mb, err := procMegabytes(pid, "smaps_rollup", "\nPss")
		if err != nil {
			return err
		}
		b.Children, b.ChildrenMB = b.Children+1, b.ChildrenMB+mb
	}
	b.PeakMB, err = megabytes(s, "VmHWM")
	return err
}

// timeAnsible gives Ansible its fastest cold settings: pipelining and a known interpreter make one login a host.
func (b *fleetBench) timeAnsible(o options) error {
	if _, missing := exec.LookPath("ansible"); missing != nil {
		log.Print("ansible-core is not installed, so its row is empty")
		return nil //nolint:nilerr // the peer is optional
	}
	log.Print("ansible")
	o.Rounds, o.NoWarmUp = 1, true
	return race(o, "rc=0", program("ansible", &b.Ansible, func() *exec.Cmd {
		cmd := exec.Command("ansible", "all", "-i", strings.Join(b.hosts, ",")+",", "-f", forks, "-m", "command", "-a", "true")
		cmd.Env = append(b.Environ(), "LC_ALL=C.UTF-8", "ANSIBLE_SSH_ARGS=-F "+b.SSHConfig,
			"ANSIBLE_PIPELINING=1", "ANSIBLE_PYTHON_INTERPRETER=/usr/bin/python3")
		return cmd
	}))
}

func (b *fleetBench) print(w io.Writer) {
	fmt.Fprintf(w, "`system_info` on %d hosts, which share this machine's %d cores. Medians in ms; goals are in brackets, and a miss is bold.\n",
		b.Size, runtime.NumCPU())
	header(w, "Fleet", "Against", "Auscult", "Other", "Auscult ÷ other")
	line(w, "Cold, CLI", "`xargs -P32 ssh HOST true`", millis(b.Cold), millis(b.ColdSSH), ratio(b.Cold, b.ColdSSH, 1.1))
	line(w, "Cold, CLI", "`ansible -f 32 -m command -a true`", millis(b.Cold), millis(b.Ansible), ratio(b.Cold, b.Ansible, 0.5))
	line(w, "Warm, MCP", "the same `xargs`, with ControlMasters", millis(b.Warm), millis(b.WarmSSH), ratio(b.Warm, b.WarmSSH, 0.25))
	header(w, "Memory", "MB")
	line(w, "The server, at its peak", atMost(b.PeakMB, 0, 100))
	line(w, fmt.Sprintf("Its %d `ssh` processes, proportional size", b.Children), atMost(b.ChildrenMB, 0, 0))
}
