package lab

import (
	"context"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Args are a tool's arguments, as JSON values.
type Args map[string]any

// Session is the official Go client, connected to a server over stdio.
type Session struct {
	*mcp.ClientSession
	// Cmd is the server; for one inside a host, the process that entered the host.
	Cmd *exec.Cmd
}

// Reply is a tool's answer.
type Reply struct {
	*mcp.CallToolResult
	Text string
}

// Connect starts a server and shakes hands with it.
func Connect(ctx context.Context, server *exec.Cmd) (*Session, error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "lab", Version: "1"}, nil)
	session, err := client.Connect(ctx, &mcp.CommandTransport{Command: server}, nil)
	return &Session{ClientSession: session, Cmd: server}, err
}

// MCP starts "auscult mcp", which allows just this host, and ends it with the test.
func (h *Host) MCP(t testing.TB, way Way, flags ...string) *Session {
	t.Helper()
	server := h.Auscult(way, append([]string{"mcp"}, flags...)...)
	server.Stderr = t.Output()
	server.WaitDelay = pipeGrace
	s, err := Connect(t.Context(), server)
	check(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

// Try calls a tool. The error is the protocol's; a tool's own failure is in IsError.
func (s *Session) Try(ctx context.Context, name string, args Args) (Reply, error) {
	if args == nil {
		args = Args{}
	}
	result, err := s.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: args})
	if err != nil {
		return Reply{}, err
	}
	var text strings.Builder
	for _, content := range result.Content {
		if c, ok := content.(*mcp.TextContent); ok {
			text.WriteString(c.Text)
		}
	}
	return Reply{result, text.String()}, nil
}

// Call returns the text of a call that must succeed.
func (s *Session) Call(t testing.TB, name string, args Args) string {
	t.Helper()
	reply, err := s.Try(t.Context(), name, args)
	check(t, err)
	if reply.IsError {
		t.Fatalf("%s failed: %s", name, reply.Text)
	}
	return reply.Text
}
