package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	"log"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/tool"
	"github.com/auscult/auscult/internal/tools"
	"github.com/auscult/auscult/test/lab"
)

// notByDefault are the cases that -doors leaves to -run: those that take seconds, and near copies of others.
const notByDefault = `^diagnose$|^log_search [^,]|1 GB|100,000 files|100000 commits, diff|code_scan, 200|by CPU|many connections|one port|by size|` +
	`^run_command [^up]|^net_probe (dns|tls|ping|trace|http, 500)|2,000 files|upgradable`

// hostKinds name the lab host three times, since it logs in to itself.
func hostKinds() []string { return []string{"local", "ssh", "gate"} }

const (
	doorLogins = `mkdir -p /etc/auscult /root/.ssh; cd /root/.ssh
ssh-keygen -qt ed25519 -N '' -f id_ed25519; ssh-keygen -qt ed25519 -N '' -f gate
{ cat id_ed25519.pub; echo "restrict,command=\"/usr/local/bin/auscult gate --caller bench\" $(cat gate.pub)"; } >authorized_keys
echo "127.0.0.1 $(cat /etc/ssh/ssh_host_ed25519_key.pub)" >known_hosts`
	doorHosts = `[hosts.local]
[hosts.ssh]
ssh = 'root@127.0.0.1'
[hosts.gate]
ssh = 'root@127.0.0.1'
mode = 'gate'
key = '/root/.ssh/gate'
`
)

// doorCases picks the cases of a run. Whichever those are, every tool must have one that runs by default.
func doorCases(all []benchCase, pattern string) ([]benchCase, error) {
	skipped := regexp.MustCompile(notByDefault)
	usual := slices.DeleteFunc(slices.Clone(all), func(c benchCase) bool { return skipped.MatchString(c.Name) })
	for _, t := range tools.All() {
		if !slices.ContainsFunc(usual, func(c benchCase) bool { return c.Tool == t.Name }) {
			return nil, fmt.Errorf("%s has no case; see bench/cases.go", t.Name)
		}
	}
	if pattern == "" {
		return usual, nil
	}
	return matching(all, pattern)
}

// doors are the ways in that stay open from case to case. They take up each case's settings as they run.
type doors struct {
	stdio, http *lab.Session
	console     *consoleServer
}

// runDoors times each case through every door, on every kind of host.
func runDoors(ctx context.Context, o options, pattern string, inside bool) error {
	cases, err := doorCases(allCases(), pattern)
	if err != nil {
		return err
	}
	if !inside {
		return enter(imageFor(cases), peer{})
	}
	d, err := openDoors(ctx)
	if err != nil {
		return err
	}
	// There are several hundred figures, so each gets a small part of a case's time.
	o.Budget, o.MinRounds, o.NoWarmUp = o.Budget/25, 1, true
	var login time.Duration
	if err := race(o, "Linux", program("ssh", &login, func() *exec.Cmd { return commandLine("ssh 127.0.0.1 uname") })); err != nil {
		return err
	}
	fmt.Printf("Medians on %d cores, at scale %d: ms through stdio, then HTTP, the console and the CLI as multiples of that.\n"+
		"Off the local host, each run of the CLI logs in, for which a bare ssh takes %s ms.\n", runtime.NumCPU(), o.Scale, millis(login))
	header(os.Stdout, "Case", "Local", "HTTP, console, CLI", "SSH", "HTTP, console, CLI", "Gate", "HTTP, console, CLI")
	configure := func(settings string) error { return errors.Join(configureDoors(settings), d.console.reload(ctx)) }
	return eachStaged(ctx, cases, o.Scale, shell, configure, func(c benchCase) error {
		onHost := slices.ContainsFunc(tools.All(), func(t *tool.Tool) bool { return t.Name == c.Tool && t.OnHost })
		cells := []string{c.Name}
		var failures []error
		for _, kind := range hostKinds() {
			figures := []string{none, none}
			if onHost && (kind != "ssh" || !c.NoSSH) || kind == "local" {
				var err error
				if figures, err = d.race(ctx, o, c, kind, onHost); err != nil {
					failures = append(failures, fmt.Errorf("%s, %s: %w", c.Name, kind, err))
				}
			}
			cells = append(cells, figures...)
		}
		line(os.Stdout, cells...)
		return errors.Join(failures...)
	})
}

func shell(script string) (string, error) {
	return program("", nil, func() *exec.Cmd { return exec.Command("sh", "-ec", script) }).ask()
}

func configureDoors(settings string) error {
	settings += "\n" + liftedLimits
	return errors.Join(os.WriteFile(config.GatePolicy, []byte(settings), 0o644), os.WriteFile(serverConfig, []byte(settings+doorHosts), 0o644))
}

// openDoors leaves what it starts to end with the host.
func openDoors(ctx context.Context) (d doors, err error) {
	if _, err := shell(doorLogins); err != nil {
		return d, err
	}
	if err := configureDoors(""); err != nil {
		return d, err
	}
	token, err := shell("auscult-server token create --name client --role admin")
	if err != nil {
		return d, err
	}
	if d.console, err = serveConsole(ctx, "auscult-server", nil); err != nil {
		return d, err
	}
	if d.http, err = lab.Dial(ctx, d.console.url+"/mcp", strings.TrimSpace(token), ""); err != nil {
		return d, err
	}
	if d.stdio, err = lab.Connect(ctx, exec.Command("auscult", "mcp")); err != nil {
		return d, err
	}
	log.Print("logging in")
	for _, r := range d.runners(ctx, "system_info", lab.Args{"host": strings.Join(hostKinds(), ",")}, new([4]time.Duration)) {
		if _, err := r.once("3 answered"); err != nil {
			return d, err
		}
	}
	time.Sleep(time.Second) // for the spare streams
	return d, nil
}

// runners are stdio, HTTP, the console and the CLI.
func (d doors) runners(ctx context.Context, name string, args lab.Args, medians *[4]time.Duration) []runner {
	form := url.Values{"tool": {name}}
	for key, value := range args {
		form.Set("arg."+key, fmt.Sprint(value))
	}
	console := func() (string, error) {
		page, err := d.console.ask(ctx, "/call", form)
		_, page, _ = strings.Cut(page, "</header>") // which repeats the arguments
		if _, why, failed := strings.Cut(page, `class="failure"`); failed {
			err = fmt.Errorf("%.300q", why)
		}
		return html.UnescapeString(page), err
	}
	return []runner{
		call(ctx, "stdio", &medians[0], d.stdio, name, args), call(ctx, "HTTP", &medians[1], d.http, name, args),
		{name: "console", median: &medians[2], ask: console},
		program("CLI", &medians[3], func() *exec.Cmd { return exec.Command("auscult", benchCase{Tool: name, Args: args}.cliArgs()...) }),
	}
}

// race gives a case's two cells for one kind of host.
func (d doors) race(ctx context.Context, o options, c benchCase, kind string, onHost bool) ([]string, error) {
	args := lab.Args{}
	if maps.Copy(args, c.Args); onHost {
		args[tool.HostArg] = kind
	}
	var took [4]time.Duration
	runners := d.runners(ctx, c.Tool, args, &took)
	// The first call takes up new settings, and the second tells whether there is time for more.
	_, err := runners[0].once(c.Want)
	if err == nil {
		warm := o
		var usual time.Duration
		if usual, err = runners[1].once(c.Want); usual < 100*time.Millisecond {
			warm.MinRounds = 3
		}
		// The CLI goes apart: a login disturbs what follows it.
		err = cmp.Or(err, race(warm, c.Want, runners[:3]...))
	}
	if o.Budget /= 4; err == nil {
		err = race(o, c.Want, runners[3])
	}
	if err != nil {
		return []string{"failed", none}, err
	}
	var shares []string
	for _, other := range took[1:] {
		shares = append(shares, fmt.Sprintf("%.1f", float64(other)/float64(took[0])))
	}
	return []string{millis(took[0]), strings.Join(shares, ", ")}, nil
}
