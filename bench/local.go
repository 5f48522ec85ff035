package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"

	"github.com/auscult/auscult/test/lab"
)

// request goes to the copy of this program in the host, which keeps the cost of entering it out of the figures.
type request struct {
	Options options
	// Case is nil to ask for the server's own figures.
	Case *benchCase
}

func askInside[T figures | serverFigures](h *lab.Host, req request) (*T, error) {
	input, err := json.Marshal(req)
	if err != nil {
		return nil, err
	}
	cmd := h.Command(lab.Root, "bench", "-inside")
	cmd.Stdin = bytes.NewReader(input)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	answer := new(T)
	return answer, json.Unmarshal(out, answer)
}

func serveInside(ctx context.Context) error {
	var req request
	decoder := json.NewDecoder(os.Stdin)
	decoder.UseNumber()
	err := decoder.Decode(&req)
	if err != nil {
		return err
	}
	var answer any
	if req.Case == nil {
		answer, err = measureServer(ctx, req.Options)
	} else {
		answer, err = measureLocal(ctx, req.Options, *req.Case)
	}
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(answer)
}

func measureLocal(ctx context.Context, o options, c benchCase) (*figures, error) {
	s, err := lab.Connect(ctx, exec.Command("auscult", "mcp"))
	if err != nil {
		return nil, err
	}
	defer s.Close()
	var f figures
	runners := []runner{
		call(ctx, "MCP", &f.MCP, s, c.Tool, c.Args),
		program("CLI", &f.CLI, func() *exec.Cmd { return exec.Command("auscult", c.cliArgs()...) }),
		program("classic", &f.Classic, func() *exec.Cmd { return commandLine(c.Classic) }),
	}
	if o.Peer.Command != "" {
		var stop func()
		runners, stop = o.Peer.join(ctx, runners, o.Peer.inside(), o.Peer.Local, c, &f)
		defer stop()
	}
	if err := race(o, c.Want, runners...); err != nil {
		return nil, err
	}
	f.PeakMB, err = megabytes(s, "VmHWM")
	return &f, err
}
