package lab

import (
	"context"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"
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
		Endpoint: url, HTTPClient: &http.Client{Transport: Bearer(token, new(http.Transport))}, DisableStandaloneSSE: true, MaxRetries: -1,
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "lab", Version: "1"}, nil)
	session, err := client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	return &Session{ClientSession: session}, err
}

// Bearer adds a token to each request, unless it is empty.
func Bearer(token string, over http.RoundTripper) http.RoundTripper {
	if token == "" {
		return over
	}
	return &oauth2.Transport{Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}), Base: over}
}
