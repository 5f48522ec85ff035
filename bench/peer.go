package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/auscult/auscult/test/lab"
)

// peer is another MCP server, which answers with a tool of its own or by running the classic command.
// The flags describe its fields.
type peer struct {
	Command, Dir, Local, SSH, Run, Host, OK string
	// Calls are by the name of their case.
	Calls map[string]string
	// addr is the host's, when the peer reaches it over SSH.
	addr string
}

func (p *peer) register() {
	flag.StringVar(&p.Command, "peer", "", "`command line` of another stdio MCP server; its program is copied into the host")
	flag.StringVar(&p.Dir, "peer-dir", "", "a `directory` that holds the peer and all it needs, copied to the same place in the host")
	flag.StringVar(&p.Local, "peer-local", "", "the peer's set-up `call` for its own machine, as 'TOOL JSON'")
	flag.StringVar(&p.SSH, "peer-ssh", "", "the peer's set-up `call` for SSH as root, as 'TOOL JSON' with $ADDR and $KEY")
	flag.StringVar(&p.Host, "peer-host", "", "the `argument` that sends a call of the peer over SSH; $KEY and $KNOWN_HOSTS are in its environment")
	flag.StringVar(&p.Run, "peer-run", "", "the peer's `tool.argument` that takes a command line")
	flag.StringVar(&p.OK, "peer-ok", "", "`text` in every successful answer of the peer")
	p.Calls = map[string]string{}
	flag.Func("peer-case", "the peer's own call for one case, as '`CASE=TOOL JSON`'; repeats", func(text string) error {
		name, call, _ := strings.Cut(text, "=")
		if !slices.ContainsFunc(allCases(), func(c benchCase) bool { return c.Name == name }) {
			return fmt.Errorf("no case is named %q; see bench/cases.go", name)
		}
		p.Calls[name] = call
		_, _, err := parseCall(call)
		return err
	})
}

func (p peer) install(h *lab.Host) error {
	switch {
	case p.Command != "" && !strings.Contains(p.Run, ".") && len(p.Calls) == 0:
		return errors.New("-peer needs -peer-run TOOL.ARGUMENT or -peer-case, to say what to call")
	case p.Dir != "":
		return copyTree(h, p.Dir)
	case p.Command == "":
		return nil
	}
	path, err := exec.LookPath(strings.Fields(p.Command)[0])
	if err != nil {
		return err
	}
	return h.Copy(path)
}

// inside is the command that starts the installed copy.
func (p peer) inside() *exec.Cmd {
	words := strings.Fields(p.Command)
	if p.Dir == "" {
		words[0] = filepath.Base(words[0])
	}
	return exec.Command(words[0], words[1:]...)
}

// outside is the peer as it reaches a host from this machine, and the command that starts it.
func (p peer) outside(h *lab.Host) (peer, *exec.Cmd) {
	server := commandLine(p.Command)
	server.Env = append(h.Environ(), "KEY="+h.Key, "KNOWN_HOSTS="+h.KnownHosts)
	p.addr, p.SSH = h.Addr, strings.NewReplacer("$ADDR", h.Addr, "$KEY", h.Key).Replace(p.SSH)
	return p, server
}

// callFor has no tool if the peer was given none for the case.
func (p peer) callFor(c benchCase) (tool string, args lab.Args) {
	tool, argument, _ := strings.Cut(p.Run, ".")
	args = lab.Args{argument: cmp.Or(c.PeerClassic, c.Classic)}
	if own, named := p.Calls[c.Name]; named {
		tool, args, _ = parseCall(own) // the flag has checked it
	}
	if p.addr != "" && p.Host != "" {
		args[p.Host] = p.addr
	}
	return tool, args
}

// join adds the peer to a race, and returns how to stop it. If the peer cannot answer the case,
// f says why and the race goes on without it.
func (p peer) join(ctx context.Context, runners []runner, server *exec.Cmd, setUp string, c benchCase, f *figures) ([]runner, func()) {
	tool, args := p.callFor(c)
	if tool == "" {
		return runners, func() {}
	}
	s, err := lab.Connect(ctx, server)
	if err != nil {
		f.PeerFailure = err.Error()
		return runners, func() {}
	}
	r := call(ctx, "peer", &f.Peer, s, tool, args)
	ask := r.ask
	r.ask = func() (string, error) {
		answer, err := ask()
		if err == nil && !strings.Contains(answer, p.OK) {
			err = fmt.Errorf("the answer lacks %q: %.300q", p.OK, answer)
		}
		return answer, err
	}
	if err = prepare(ctx, s, setUp); err == nil {
		_, err = r.once(c.Want)
	}
	if err != nil {
		f.PeerFailure = err.Error()
	} else {
		runners = append(runners, r)
	}
	return runners, func() { s.Close() }
}

// prepare makes a call written as "TOOL JSON", if there is one.
func prepare(ctx context.Context, s *lab.Session, setUp string) error {
	if setUp == "" {
		return nil
	}
	tool, args, err := parseCall(setUp)
	if err == nil {
		_, err = call(ctx, "peer", nil, s, tool, args).once("")
	}
	return err
}

func parseCall(call string) (tool string, args lab.Args, _ error) {
	tool, text, _ := strings.Cut(call, " ")
	if err := json.Unmarshal([]byte(text), &args); err != nil {
		return "", nil, fmt.Errorf("the arguments of %s: %w", tool, err)
	}
	return tool, args, nil
}
