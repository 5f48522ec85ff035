package lab

import (
	"context"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var serverBinary = sync.OnceValues(func() (string, error) { return Build("./cmd/auscult-server") })

// InstallServer puts auscult-server on the host's PATH.
func (h *Host) InstallServer() error {
	path, err := serverBinary()
	if err != nil {
		return err
	}
	return h.Copy(path)
}

// Dial connects the official Go client to a server over HTTP, on connections of its own. An empty revision is the newest.
func Dial(ctx context.Context, url, token, revision string) (*Session, error) {
	transport := &mcp.StreamableClientTransport{
		Endpoint: url, HTTPClient: &http.Client{Transport: bearer{token, new(http.Transport)}}, DisableStandaloneSSE: true, MaxRetries: -1,
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "lab", Version: "1"}, nil)
	session, err := client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	return &Session{ClientSession: session}, err
}

type bearer struct {
	token string
	next  http.RoundTripper
}

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	if b.token != "" {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+b.token)
	}
	return b.next.RoundTrip(r)
}
