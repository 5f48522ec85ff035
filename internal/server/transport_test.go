package server_test

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/server"
	"github.com/auscult/auscult/internal/server/servertest"
)

func TestProgressAndCancellation(t *testing.T) {
	eachRevision(t, func(t *testing.T, revision string) {
		f := start(t, `limits.timeout = "5m"`)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		s := f.Connect(f.Token("alice", "viewer"), revision, &sdk.ClientOptions{
			ProgressNotificationHandler: func(context.Context, *sdk.ProgressNotificationClientRequest) { cancel() },
		})
		call := &sdk.CallToolParams{Name: "wait", Arguments: map[string]string{"host": "web1"}}
		call.SetProgressToken("p")
		if _, err := s.CallTool(ctx, call); !errors.Is(err, context.Canceled) {
			t.Fatal("no progress came:", err)
		}
		eventually(t, "the call was cancelled and recorded", func() bool {
			return f.cancelled.Load() == 1 && len(f.Records(audit.Filter{User: "alice"})) == 2
		})
		if r := f.Records(audit.Filter{User: "alice"})[0]; r.Door != "http" || r.Client != "probe 1" || r.Rule != "role viewer; profile standard" {
			t.Errorf("%+v", r)
		}
		wantText(t, s.Ask(t.Context(), "host_list"), "web1")
	})
}

func TestHostOriginAndContentType(t *testing.T) {
	t.Parallel()
	f := start(t, "[server]\nurl = 'https://Auscult.example.com:443/'\nbehind_proxy = true\norigins = ['https://app.example.com']")
	f.Handle("/page", http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	token := f.Token("alice", "viewer")
	for _, c := range []struct {
		headers   []string
		mcp, page int
	}{
		{nil, 200, 200},
		{[]string{"Host", "localhost:9", "Origin", "http://localhost:9"}, 200, 200},
		{[]string{"Host", "auscult.example.com", "Origin", "https://auscult.example.com"}, 200, 200},
		{[]string{"Origin", "https://auscult.example.com"}, 200, 200}, // a proxy that rewrites Host
		{[]string{"Origin", "https://app.example.com"}, 200, 403},
		{[]string{"Host", "auscult.example.com", "Origin", "http://auscult.example.com"}, 403, 403},
		{[]string{"Host", "other.example", "Origin", "https://other.example"}, 403, 403},
		{[]string{"Host", "other.example", "X-Forwarded-Host", "auscult.example.com"}, 403, 403},
		{[]string{"Host", "localhost.other.example"}, 403, 403},
		{[]string{"Origin", "http://localhost:9"}, 403, 403},
		{[]string{"Origin", "null"}, 403, 403},
		{[]string{"Content-Type", "text/plain"}, 415, 200},
	} {
		old := f.send(t, f.request(t, http.MethodPost, "/mcp", token, initialize, c.headers...))
		if mcp, page := f.post(t, token, listHosts, c.headers...), f.get(t, "/page", "", c.headers...); mcp.status != c.mcp || old.status != c.mcp || page.status != c.page {
			t.Errorf("%q: got %d, %d and %d", c.headers, mcp.status, old.status, page.status)
		}
	}
	preflight := f.send(t, f.request(t, http.MethodOptions, "/mcp", "", "", "Origin", "https://app.example.com"))
	if preflight.want(t, 204, ""); preflight.header.Get("Access-Control-Allow-Origin") != "https://app.example.com" {
		t.Error(preflight)
	}
	f.get(t, "/healthz", "", "Host", "192.0.2.7").want(t, 200, "ok")
	f.get(t, "/readyz", "", "Host", "192.0.2.7").want(t, 200, "ready")

	f.post(t, "", listHosts, "X-Forwarded-For", "198.51.100.1, 192.0.2.9").want(t, 401, "")
	if from := f.Records(audit.Filter{})[0].Args[0].Value; from != "192.0.2.9" {
		t.Errorf("the client is %s, which the proxy did not say", from)
	}
}

func TestTokensNeverCrossTheNetworkInTheClear(t *testing.T) {
	t.Parallel()
	for flags, want := range map[*config.Server]string{
		{Listen: "0.0.0.0:8000"}: "is not loopback", {Listen: ":8000"}: "is not loopback", {Listen: "example.com:8000"}: "is not loopback",
		{Listen: "8000"}: "an address and a port", {TLSCert: "x"}: "both", {TLSCert: "/none", TLSKey: "/none"}: "no such file",
		{Listen: "0.0.0.0:8000", BehindProxy: true}: "", {Listen: "[::1]:8000"}: "", {}: "",
	} {
		s, err := server.New(server.Options{ConfigFile: os.DevNull, Flags: *flags, StateDir: t.TempDir()})
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(s.Validate(s.Config()), s.Close()); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v", *flags, err)
		}
	}
}

// certify writes a certificate for localhost and its key, and gives a transport that trusts just that.
func certify(t *testing.T, file string) *http.Transport {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{DNSNames: []string{"localhost", "auscult.example.com"}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, _ := x509.MarshalPKCS8PrivateKey(key)
	public := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	if err := errors.Join(err, os.WriteFile(file, append(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), public...), 0o600)); err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(public)
	return &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}
}

func TestTLSTakesUpARenewedCertificate(t *testing.T) {
	eachRevision(t, func(t *testing.T, revision string) {
		file := filepath.Join(t.TempDir(), "tls.pem")
		first := certify(t, file)
		f := startWith(t, "", server.Options{Flags: config.Server{TLSCert: file, TLSKey: file}})
		token := f.Token("alice", "viewer")
		f.post(t, token, listHosts).want(t, 400, "HTTPS")
		f.Transport = first
		old := f.Connect(token, revision, nil)
		f.Transport = certify(t, file)
		if err := f.Configure(inventory); err != nil {
			t.Fatal(err)
		}
		wantText(t, old.Ask(t.Context(), "host_list"), "web1")
		wantText(t, f.Connect(token, revision, nil).Ask(t.Context(), "host_list"), "web1")
	})
}

func TestBadBodiesAreRefusedAndRecorded(t *testing.T) {
	t.Parallel()
	f := start(t, "limits.request_kib = 4")
	token, large := f.Token("alice", "viewer"), listHosts+strings.Repeat(" ", 4<<10)
	f.post(t, token, large).want(t, 413, "larger than 4 KiB")
	chunked := f.request(t, http.MethodPost, "/mcp", token, "")
	chunked.Body, chunked.ContentLength = io.NopCloser(strings.NewReader(large)), -1
	f.send(t, chunked).want(t, 413, "larger than 4 KiB")
	f.post(t, token, `{"jsonrpc":`).want(t, 400, "-32700")
	f.post(t, token, strings.Replace(listHosts, `"host_list",`, `"host_list","arguments":{"limit":1,"limit":2},`, 1)).want(t, 200, "twice")
	if records := f.Records(audit.Filter{User: "alice"}); len(records) != 8 || records[7].Decision != "invalid" {
		t.Errorf("%+v", records)
	}
	f.post(t, token, listHosts, "X-Large", strings.Repeat("x", 100<<10)).want(t, 431, "")
	f.post(t, token, "\ufeff"+listHosts+"\r\n").want(t, 200, "web1")
}

func TestCallsThatTheProtocolRefusesAreRecorded(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	token := f.Token("alice", "viewer")
	const call = `{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"host_list"}}`
	old := func(body, session string) answer {
		return f.send(t, f.request(t, http.MethodPost, "/mcp", token, body, "Mcp-Session-Id", session))
	}
	session := old(initialize, "").header.Get("Mcp-Session-Id")
	f.post(t, token, listHosts, "Mcp-Name", "other").want(t, 400, "error")
	f.post(t, token, call).want(t, 400, "_meta")
	old(call, "").want(t, 200, "initialization")
	old(call, "gone").want(t, 404, "")
	old("["+call+`,{"jsonrpc":"2.0","id":8,"method":"tools/call","params":{"name":8}}]`, session).want(t, 200, "web1")
	f.post(t, token, listHosts).want(t, 200, "web1")
	old(ping, "gone").want(t, 404, "")
	old("["+strings.Repeat(ping+",", 64)+ping+"]", session).want(t, 400, "more than 64 messages")
	got := map[string]int{}
	for _, r := range f.Records(audit.Filter{User: "alice", Kind: audit.Attempt}) {
		got[r.Decision+" "+r.Tool]++
	}
	if want := map[string]int{"allow host_list": 2, "invalid host_list": 4, "invalid ": 2}; !maps.Equal(got, want) {
		t.Error(got)
	}
}

func TestASessionIsItsCallers(t *testing.T) {
	t.Parallel()
	f := start(t, "limits.timeout = '5m'")
	alice, bob := f.Token("alice", "viewer"), f.Token("bob", "admin")
	// An older session that is busy must not keep the others open.
	go f.Connect(alice, servertest.Stateful, nil).Ask(t.Context(), "wait", "host", "web1")
	defer close(f.release)
	eventually(t, "the call began", func() bool { return f.waiting.Load() == 1 })
	send := func(method, token, body, id string) answer {
		return f.send(t, f.request(t, method, "/mcp", token, body, "Mcp-Session-Id", id))
	}
	id := send(http.MethodPost, alice, initialize, "").header.Get("Mcp-Session-Id")
	for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodDelete} {
		send(method, bob, ping, id).want(t, 404, "")
		send(method, "", ping, id).want(t, 401, "")
	}
	send(http.MethodPost, f.Token("alice", "viewer"), ping, id).want(t, 200, "result") // as after a renewal

	for range 256 {
		send(http.MethodPost, alice, initialize, "")
	}
	eventually(t, "the oldest session was closed", func() bool { return send(http.MethodPost, alice, ping, id).status == 404 })
}

func TestAFloodHoldsUpOnlyItsCaller(t *testing.T) {
	t.Parallel()
	f := start(t, "limits = {timeout = '5m', calls_at_once = 2, burst = 1000}")
	const open, more = 2 + 256, 40
	mallory, answers := f.Token("mallory", "viewer"), make(chan answer, open+more)
	for range open + more {
		go func() {
			answers <- f.post(t, mallory, strings.Replace(listHosts, `"host_list",`, `"wait","arguments":{"host":"web1"},`, 1), "Mcp-Name", "wait")
		}()
	}
	for range more {
		(<-answers).want(t, 429, "requests open")
	}
	wantText(t, f.Connect(f.Token("alice", "viewer"), servertest.Stateless, nil).Ask(t.Context(), "file_read", "host", "web1", "path", "/var/log/nginx/access.log"), "from-nginx")
	close(f.release)
	for range open {
		(<-answers).want(t, 200, "done")
	}
}

func TestTheRateLimitIsEachCallers(t *testing.T) {
	t.Parallel()
	f := start(t, "limits = {calls_per_minute = 1, burst = 1}")
	f.post(t, f.Token("mallory", "viewer"), listHosts).want(t, 200, "web1")
	again := f.Token("mallory", "viewer")
	for range 200 {
		f.post(t, again, listHosts).want(t, 200, "calls a minute")
		f.post(t, again, "{").want(t, 400, "not valid JSON")
	}
	f.post(t, f.Token("alice", "viewer"), listHosts).want(t, 200, "web1")
	if n := len(f.Records(audit.Filter{User: "mallory", Kind: audit.Attempt})); n < 32 || n > 40 {
		t.Errorf("the flood left %d attempts in the audit log", n)
	}
}
