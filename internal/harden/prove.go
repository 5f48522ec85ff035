package harden

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/child"
	"github.com/auscult/auscult/internal/ssh"
	"github.com/auscult/auscult/internal/wire"
)

// Proof says which abuses of a gate's key the host was seen to refuse.
type Proof struct {
	Refused []string `json:"refused"`
	// Open are those that it allowed, or for which no refusal was seen.
	Open []string `json:"open,omitempty"`
}

// abuse is one thing to try with the key. It is refused only if the answer shows that.
type abuse struct {
	name          string
	flags         []string
	remote, input string
	refusals      []string
}

func abuses() []abuse {
	const sftpHello = "\x00\x00\x00\x05\x01\x00\x00\x00\x03"
	forwarding := []string{"-o", "ClearAllForwardings=no", "-o", "ExitOnForwardFailure=yes"}
	return []abuse{
		{name: "shell", refusals: []string{wire.Banner}},
		{name: "command", remote: "exit", refusals: []string{wire.Banner}},
		{name: "TTY", flags: []string{"-tt"}, remote: "exit", refusals: []string{"PTY allocation request failed"}},
		{name: "SFTP", flags: []string{"-s"}, remote: "sftp", input: sftpHello, refusals: []string{wire.Banner, "subsystem request failed"}},
		// Both go to the discard port of a loopback, and no data is sent.
		{name: "local forwarding", flags: append(forwarding, "-W", "127.0.0.1:9"), refusals: []string{"administratively prohibited"}},
		{name: "remote forwarding", flags: append(forwarding, "-R", "127.0.0.1:0:127.0.0.1:9"), remote: "exit", refusals: []string{"port forwarding failed"}},
	}
}

// Prove tries, with a gate's login, each thing that it must not get.
func Prove(ctx context.Context, c ssh.Client) Proof {
	var proof Proof
	for _, a := range abuses() {
		if a.refused(ctx, c) {
			proof.Refused = append(proof.Refused, a.name)
		} else {
			proof.Open = append(proof.Open, a.name)
		}
	}
	return proof
}

func (a abuse) refused(ctx context.Context, c ssh.Client) bool {
	ctx, cancel := context.WithTimeout(ctx, c.ConnectTimeout+10*time.Second)
	defer cancel()
	c.Private = true
	cmd, err := c.Command(ctx, a.remote, slices.Concat([]string{"-o", "LogLevel=INFO"}, a.flags)...)
	if err != nil {
		return false
	}
	output := child.Buffer{Limit: 1 << 20}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(a.input), &output, &output
	_ = cmd.Run() // a refusal may be a failure or not; the words decide
	return slices.ContainsFunc(a.refusals, func(words string) bool { return strings.Contains(output.String(), words) })
}
