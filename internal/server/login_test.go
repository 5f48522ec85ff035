package server_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/login/logintest"
	"github.com/auscult/auscult/internal/server"
	"github.com/auscult/auscult/internal/server/servertest"
)

type claims = logintest.Claims

func oauth(p *logintest.Provider, more string) string {
	return fmt.Sprintf("[server.oauth]\nissuer = %q\nscopes = ['openid', 'email']\n%s\n[roles.viewer]\ngroups = ['oncall']\n", p.URL, more)
}

func TestLocalTokens(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	token := f.Token("alice", "viewer")
	brief, err := f.CreateToken(t.Context(), engine.Caller{}, "bob", []string{"viewer"}, time.Second)
	if err != nil {
		t.Fatal(err)
	}
	f.post(t, token, listHosts).want(t, 200, "web1")
	f.post(t, "", listHosts).want(t, 401, "login is required")
	wantText(t, f.post(t, "", listHosts).header.Get("WWW-Authenticate"), "Bearer realm=", "!resource_metadata")
	f.get(t, "/.well-known/oauth-protected-resource/mcp", "").want(t, 404, "")
	f.post(t, token+"A", listHosts).want(t, 401, "not known")
	f.post(t, "", listHosts, "Authorization", "Basic "+token).want(t, 401, "")
	f.send(t, f.request(t, http.MethodPost, "/mcp?access_token="+token, "", initialize)).want(t, 401, "")
	eventually(t, "the token expired", func() bool { return strings.Contains(f.post(t, brief, listHosts).body, "is expired") })

	// A token that is pasted where a name belongs must not reach the audit log.
	if _, err := f.RevokeToken(t.Context(), engine.Caller{}, token); err == nil {
		t.Error("a secret was taken for a name")
	}
	names, _ := filepath.Glob(filepath.Join(f.Options().StateDir, "*"))
	for _, name := range names {
		if stored, _ := os.ReadFile(name); bytes.Contains(stored, []byte(token[len(token)-20:])) {
			t.Errorf("%s holds the token", name)
		}
	}
	if len(names) < 2 {
		t.Errorf("the state is just %q", names)
	}
}

func TestRevokingEndsWhatIsOpen(t *testing.T) {
	eachRevision(t, func(t *testing.T, revision string) {
		f := start(t, `limits.timeout = "5m"`)
		token := f.Token("alice", "viewer")
		s, ended := f.Connect(token, revision, nil), make(chan string)
		go func() { ended <- s.Ask(t.Context(), "wait", "host", "web1") }()
		eventually(t, "the call began", func() bool { return f.waiting.Load() == 1 })
		if _, err := f.RevokeToken(t.Context(), engine.Caller{}, "alice"); err != nil {
			t.Fatal(err)
		}
		f.post(t, token, listHosts).want(t, 401, "is revoked")
		wantText(t, <-ended, "!done")
		eventually(t, "the work on the host ended", func() bool { return f.cancelled.Load() == 1 })
		wantText(t, s.Ask(t.Context(), "host_list"), "error: ", "!web1")
	})
}

func TestJWTs(t *testing.T) {
	t.Parallel()
	p, stranger := logintest.New(t), logintest.New(t)
	f := start(t, oauth(p, "[roles.admin]\nusers = ['root@example.com']"))
	us := f.URL() + "/mcp"
	good := strings.Split(p.JWT(us, nil), ".")
	header := func(json string) string { return base64.RawURLEncoding.EncodeToString([]byte(json)) }
	for _, c := range []struct {
		token  string
		status int
		text   string
	}{
		{p.JWT(us, nil), 200, "web1"},
		{p.JWT("", claims{"aud": []string{"other", us}}), 200, "web1"},
		{p.JWT(us, claims{"email": "Root@Example.com", "groups": nil}), 200, "web1"},
		{p.JWT(us, claims{"email": "root@example.com", "email_verified": false, "groups": nil}), 403, "1001: this account has no role"},
		{p.JWT(us, claims{"email": "root@example.com", "email_verified": nil, "groups": nil}), 403, "no role"},
		{p.JWT(us, claims{"groups": nil, "roles": "admin"}), 403, "no role"},
		{p.JWT(strings.ToUpper(f.URL())+"/mcp", nil), 200, "web1"},
		{p.JWT(strings.ToUpper(us), nil), 401, "another audience"},
		{p.JWT("https://other.example/mcp", nil), 401, "another audience"},
		{p.JWT(us, claims{"aud": nil}), 401, "another audience"},
		{p.JWT(us, claims{"iss": stranger.URL}), 401, "another issuer"},
		{p.JWT(us, claims{"iss": nil}), 401, "another issuer"},
		{p.JWT(us, claims{"exp": time.Now().Unix() - 1}), 401, "expired"},
		{p.JWT(us, claims{"exp": nil}), 401, "no expiry"},
		{p.JWT(us, claims{"nbf": time.Now().Unix() + 3600}), 401, "not valid yet"},
		{p.JWT(us, claims{"sub": nil, "email": nil}), 401, "no usable sub"},
		{p.JWT(us, claims{"email": "a\nb"}), 401, "no usable"},
		{p.JWT(us, claims{"typ": "Refresh"}), 401, "refresh token"},
		{p.JWT(us, claims{"cnf": claims{"jkt": "a"}}), 401, "bound to a key"},
		{p.JWT(us, claims{"cnf": claims{"x5t#S256": "a"}}), 401, "bound to a key"},
		{stranger.JWT(us, claims{"iss": p.URL}), 401, "not signed by"},
		{good[0] + "." + strings.Split(p.JWT(us, nil), ".")[1] + "." + good[2], 401, "not signed by"},
		{header(`{"alg":"none"}`) + "." + good[1] + ".", 401, "nor a JWT signed"},
		{header(`{"alg":"HS256"}`) + "." + good[1] + "." + good[2], 401, "nor a JWT signed"},
		{p.Opaque(us, nil), 401, "nor a JWT signed"},
	} {
		f.post(t, c.token, listHosts).want(t, c.status, c.text)
	}
	if stranger.Requests.Load() != 0 {
		t.Error("a token chose whom the server asks")
	}

	challenge := f.post(t, "x", listHosts).header.Get("WWW-Authenticate")
	wantText(t, challenge, `Bearer error="invalid_token"`, `resource_metadata="`+f.URL()+`/.well-known/oauth-protected-resource/mcp"`, `scope="openid email"`)
	for _, path := range []string{"", "/mcp"} {
		wantText(t, f.get(t, "/.well-known/oauth-protected-resource"+path, "").body, `"resource":"`+us+`"`, `"authorization_servers":["`+p.URL+`"]`)
	}

	p.Rotate()
	eventually(t, "the new key was accepted", func() bool { return f.post(t, p.JWT(us, nil), listHosts).status == 200 })
	f.post(t, strings.Join(good, "."), listHosts).want(t, 401, "not signed by")
}

func TestAClientLearnsOfTheScopeThatItLacks(t *testing.T) {
	t.Parallel()
	p := logintest.New(t)
	f := start(t, oauth(p, "[roles.scoped]\nhosts = ['*']\nclaims = { scope = 'email', team = 'ops' }"))
	ask := func(scope, team string) answer {
		return f.post(t, p.JWT(f.URL()+"/mcp", claims{"groups": nil, "scope": scope, "team": team}), listHosts)
	}
	ask("openid email", "ops").want(t, 200, "web1")
	ask("openid", "ops").want(t, 403, "no role")
	wantText(t, ask("openid", "ops").header.Get("WWW-Authenticate"), `Bearer error="insufficient_scope"`, `scope="openid email"`, "resource_metadata")
	wantText(t, ask("openid", "sales").header.Get("WWW-Authenticate"), "!Bearer")
}

func TestLeavingTheAddressOutEscapesNoDenial(t *testing.T) {
	t.Parallel()
	p := logintest.New(t)
	f := start(t, oauth(p, "[roles.no-db]\ndeny = true\nusers = ['mallory@example.com']\nhosts = ['db1']"))
	hosts := func(c claims) string { return f.post(t, p.JWT(f.URL()+"/mcp", c), listHosts).body }
	wantText(t, hosts(nil), "web1", "db1")
	wantText(t, f.post(t, f.Token("bob", "viewer"), listHosts).body, "web1", "db1")
	for _, c := range []claims{{"email": "mallory@example.com"}, {"email": nil}, {"email": "mallory@example.com", "email_verified": false}} {
		wantText(t, hosts(c), "web1", "!db1")
	}
}

func TestOpaqueTokensAndAProviderThatGoesAway(t *testing.T) {
	t.Setenv("TEST_SECRET", logintest.ClientSecret+"\r\n")
	p := logintest.New(t)
	p.Down.Store(true)
	f := start(t, oauth(p, "audience = 'auscult'\nclient_secret_env = 'TEST_SECRET'\nclient_id = '"+logintest.ClientID+"'"))
	local := f.Token("bob", "viewer")
	f.post(t, local, listHosts).want(t, 200, "web1")
	f.post(t, local+"A", listHosts).want(t, 401, "not known")
	if p.Requests.Load() != 0 {
		t.Error("a local token went to the provider")
	}
	for _, token := range []string{p.JWT("auscult", nil), p.Opaque("auscult", nil)} {
		p.Down.Store(true)
		f.post(t, token, listHosts).want(t, 503, "cannot be checked")
		f.get(t, "/readyz", "").want(t, 200, "")
		p.Down.Store(false)
		eventually(t, "the server recovered", func() bool { return f.post(t, token, listHosts).status == 200 })
	}
	f.post(t, p.Opaque("auscult", claims{"iss": nil, "exp": nil}), listHosts).want(t, 200, "web1")
	f.post(t, "made-up", listHosts).want(t, 401, "not active")
	f.post(t, p.Opaque("other", nil), listHosts).want(t, 401, "another audience")
	f.post(t, p.Opaque("auscult", claims{"exp": 1}), listHosts).want(t, 401, "expired")
	f.post(t, p.Opaque("auscult", claims{"iss": "https://other.example"}), listHosts).want(t, 401, "another issuer")
	f.post(t, p.Opaque("auscult", claims{"token_type": "refresh_token"}), listHosts).want(t, 401, "refresh token")
}

func TestFailedLoginsAreCountedBeyondAFew(t *testing.T) {
	t.Parallel()
	const tries = 300
	f := start(t, "")
	for range tries {
		f.post(t, "wrong", listHosts, "X-Forwarded-For", "192.0.2.9").want(t, 401, "")
	}
	f.post(t, f.Token("alice", "viewer"), listHosts).want(t, 200, "web1")
	f.Stop()
	each, counted := 0, 0
	for _, r := range servertest.Start(t, "", server.Options{StateDir: f.Options().StateDir}).Records(audit.Filter{Kind: audit.Outcome}) {
		switch {
		case r.Tool != "login":
		case r.Args[0] == audit.Arg{Name: "from", Value: "127.0.0.1"}:
			each++
		default:
			n, _ := strconv.Atoi(r.Args[0].Value)
			counted += n
		}
	}
	if each < 30 || each > 40 || each+counted != tries {
		t.Errorf("%d have a record, and %d were counted", each, counted)
	}
}
