package install

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/auscult/auscult/internal/child"
)

// CheckURL refuses an address that holds a secret, or would send one in the clear. Its errors do not repeat the address.
func CheckURL(address string) error {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return errors.New("--url takes the server's address, as in https://auscult.example.com/mcp")
	}
	if u.User != nil || strings.ContainsAny(address, "?#") {
		return errors.New("--url takes no login, query or fragment; put the token in the variable that --token-env names")
	}
	if ip, _ := netip.ParseAddr(u.Hostname()); u.Scheme == "http" && u.Hostname() != "localhost" && !ip.IsLoopback() {
		return errors.New("http would send the token in the clear; use https")
	}
	return nil
}

// Prove reaches the server as a client would, makes one call, and gives its answer. The host may be empty.
func (s Server) Prove(ctx context.Context, tool, host string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	stderr := child.Buffer{Limit: 4 << 10}
	var transport mcp.Transport
	if s.URL != "" {
		transport = &mcp.StreamableClientTransport{Endpoint: s.URL, MaxRetries: -1, DisableStandaloneSSE: true, HTTPClient: &http.Client{
			Transport:     withToken(strings.TrimSpace(os.Getenv(s.TokenEnv))),
			CheckRedirect: func(*http.Request, []*http.Request) error { return errors.New("it redirects; give the final address") },
		}}
	} else {
		cmd := exec.CommandContext(ctx, s.Command, s.Args...)
		cmd.Dir, cmd.Env, cmd.Stderr, cmd.SysProcAttr = string(os.PathSeparator), s.bareEnvironment(), &stderr, child.Attributes(true)
		transport = &mcp.CommandTransport{Command: cmd}
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "auscult install"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return "", fmt.Errorf("%s", strings.TrimSpace(err.Error()+" "+stderr.String()))
	}
	defer session.Close()
	args := map[string]string{}
	if host != "" {
		args["host"] = host
	}
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		return "", err
	}
	var answer strings.Builder
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			answer.WriteString(text.Text)
		}
	}
	if result.IsError {
		return "", errors.New(strings.TrimSpace(answer.String()))
	}
	return answer.String(), nil
}

// bareEnvironment is the least that a client gives: what the MCP SDKs pass on, without a login shell's PATH, and the entry's own.
func (s Server) bareEnvironment() []string {
	env, names := []string{"PATH=/usr/bin:/bin:/usr/sbin:/sbin"}, []string{"HOME", "LOGNAME", "SHELL", "USER"}
	if runtime.GOOS == "windows" {
		env, names = nil, []string{"APPDATA", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATH", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "USERNAME", "USERPROFILE"}
	}
	for _, name := range append(names, s.Pass...) {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	for name, value := range s.Env {
		env = append(env, name+"="+value)
	}
	return env
}

type withToken string

func (token withToken) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}
