package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/auscult/auscult/test/lab"
)

// peer is another MCP server, which answers by running the classic command. The flags describe its fields.
type peer struct {
	Command, Local, SSH, Run, OK string
}

func (p peer) install(h *lab.Host) error {
	if p.Command == "" {
		return nil
	}
	if !strings.Contains(p.Run, ".") {
		return errors.New("-peer needs -peer-run TOOL.ARGUMENT, to say what takes a command line")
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
	return exec.Command(filepath.Base(words[0]), words[1:]...)
}

// join adds the peer to a race, and returns how to stop it. If the peer cannot answer the case,
// f says why and the race goes on without it.
func (p peer) join(ctx context.Context, runners []runner, server *exec.Cmd, setUp string, c benchCase, f *figures) ([]runner, func()) {
	s, err := lab.Connect(ctx, server)
	if err != nil {
		f.PeerFailure = err.Error()
		return runners, func() {}
	}
	tool, argument, _ := strings.Cut(p.Run, ".")
	r := call(ctx, "peer", &f.Peer, s, tool, lab.Args{argument: cmp.Or(c.PeerClassic, c.Classic)})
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
