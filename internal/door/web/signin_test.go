package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/door/web/webtest"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/login/logintest"
)

func TestEveryRouteIsGuarded(t *testing.T) {
	t.Parallel()
	r := start(t, "[hosts.web1]")
	stranger, viewer, roleless, forger, other := r.Stranger(), r.Person("vera", "viewer"), r.Person("nobody"), r.Person("ada", "admin"), r.Person("ada", "admin")
	forger.CSRF = viewer.CSRF
	other.Header.Set("Sec-Fetch-Site", "same-site")
	var open []string
	for _, route := range r.Console.Routes() {
		method, path, _ := strings.Cut(route.Pattern, " ")
		path = regexp.MustCompile(`\{.*?\}`).ReplaceAllString(strings.TrimSuffix(path, "{$}"), "web1")
		want := func(who string, v *webtest.Visitor, codes ...int) {
			resp := v.Do(method, path)
			defer resp.Body.Close()
			if policy := resp.Header.Get("Content-Security-Policy"); !slices.Contains(codes, resp.StatusCode) ||
				!strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") || resp.Header.Get("Cache-Control") != "no-store" {
				t.Errorf("%s by %s: %s with %v", route.Pattern, who, resp.Status, resp.Header)
			}
		}
		if method == http.MethodPost {
			want("another site's page", other, http.StatusForbidden)
		}
		if route.Need == "nothing" {
			open = append(open, path)
			continue
		}
		if want("a stranger", stranger, http.StatusSeeOther, http.StatusUnauthorized); method == http.MethodPost {
			want("a form with another session's token", forger, http.StatusForbidden)
		}
		if route.Need != "a session" {
			want("a person with no role", roleless, http.StatusForbidden)
		}
		if strings.HasPrefix(path, "/settings") || strings.HasPrefix(path, "/history") {
			want("a viewer", viewer, http.StatusForbidden)
		}
	}
	if got := strings.Join(open, " "); got != "/signin /signin /signin/provider /signin/callback /welcome /welcome/form /welcome" {
		t.Errorf("open to anyone: %s", got)
	}
}

func TestSignInAndOut(t *testing.T) {
	t.Parallel()
	r := start(t, "")
	link, err := r.Console.SetupLink(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	_, token, _ := strings.Cut(link, "#")
	if seen := engine.Clean(link); strings.Contains(seen, token[len(token)-20:]) {
		t.Errorf("a tool that reads the server's journal would show %s", seen)
	}
	v := r.Stranger()
	v.Get("/signin").Want(ok, "no default password").Lacks(`name="password"`)
	v.Post("/welcome", "token", token, "name", "ada", "password", webtest.Password, "again", "a slip of the finger").Want(http.StatusBadRequest, "differ")
	v.Post("/welcome", "token", token, "name", "ada", "password", webtest.Password, "again", webtest.Password).Want(done)
	v.Post("/signin", "name", webtest.Password, "password", "ada").Want(http.StatusForbidden, "the name or the password is wrong")

	page := v.Post("/signin", "name", "ada", "password", webtest.Password, "next", "//example.com").Want(done)
	cookie := page.Header.Get("Set-Cookie")
	if !strings.Contains(cookie, "HttpOnly; SameSite=Lax") || page.Header.Get("Auscult-Go-To") != "/" {
		t.Errorf("headers: %v", page.Header)
	}
	copied := r.Stranger()
	copied.Header.Set("Cookie", strings.Split(cookie, ";")[0])
	copied.Get("/settings").Want(ok)
	v.Get("/")
	v.Post("/signout").Want(done)
	copied.Get("/settings").Want(http.StatusSeeOther)

	records := fmt.Sprint(r.Records(audit.Filter{}))
	for _, text := range []string{"set up", "sign in", "sign out", "is wrong"} {
		if !strings.Contains(records, text) || strings.Contains(records, webtest.Password) || strings.Contains(records, token) {
			t.Fatalf("want %q and no secret in %s", text, records)
		}
	}
}

func TestChangingAPasswordEndsItsSessions(t *testing.T) {
	t.Parallel()
	const next = "another long password"
	v := start(t, "").User("ada", "viewer")
	v.Post("/account/password", "password", "wrong", "next", next, "again", next).Want(http.StatusForbidden, "not your password")
	v.Post("/account/password", "password", webtest.Password, "next", next, "again", next).Want(done)
	v.Get("/").Want(http.StatusSeeOther)
	v.Post("/signin", "name", "ada", "password", next).Want(done)
}

func TestCookieIsSecureBehindAProxy(t *testing.T) {
	t.Parallel()
	r := start(t, "server.behind_proxy = true")
	token, _ := r.Console.Accounts.Add(t.Context(), "ada", []string{"viewer"})
	v := r.Stranger()
	v.Post("/welcome", "token", token, "password", webtest.Password, "again", webtest.Password).Want(done)
	cookie := v.Post("/signin", "name", "ada", "password", webtest.Password).Want(done).Header.Get("Set-Cookie")
	if !strings.HasPrefix(cookie, "__Host-") || !strings.Contains(cookie, "Secure") {
		t.Error(cookie)
	}
}

func TestSingleSignOn(t *testing.T) {
	t.Parallel()
	provider := logintest.New(t)
	settings := fmt.Sprintf("[server.oauth]\nissuer = %q\nconsole_client_id = 'console'\n", provider.URL)
	r := start(t, settings)
	if link, err := r.Console.SetupLink(t.Context()); link != "" || err != nil {
		t.Errorf("a set-up link beside a provider: %q, %v", link, err)
	}
	// back goes to the provider, with some of the request altered, and gives the address to which that returns.
	back := func(v *webtest.Visitor, path string, altered ...string) string {
		to, _ := url.Parse(v.Get(path).Want(http.StatusSeeOther).Header.Get("Location"))
		query := to.Query()
		if strings.Contains(path, "again") != (query.Get("prompt") == "login" && query.Get("max_age") == "0") {
			t.Errorf("%s asks for %v", path, query)
		}
		for pair := range slices.Chunk(altered, 2) {
			query.Set(pair[0], pair[1])
		}
		at := r.Stranger()
		at.URL = provider.URL
		return strings.TrimPrefix(at.Get(to.Path+"?"+query.Encode()).Header.Get("Location"), r.URL())
	}
	const begin = "/signin/provider?next=/console"
	v := r.Stranger()
	v.Get(back(v, begin)).Want(http.StatusForbidden, "alice@example.com: this account has no role")
	if err := r.Configure(settings + "[roles.approver]\ngroups = ['oncall']"); err != nil {
		t.Fatal(err)
	}
	r.Stranger().Get(back(v, begin)).Want(http.StatusForbidden, "did not start in this browser")
	v.Get(back(v, begin, "state", "other")).Want(http.StatusForbidden, "did not start in this browser")
	v.Get(back(v, begin, "nonce", "other")).Want(http.StatusForbidden, "another sign-in")
	v.Get(back(v, begin, "client_id", "other")).Want(http.StatusForbidden, "another audience")
	v.Get(back(v, begin, "code_challenge", "other")).Want(http.StatusBadRequest, "did not complete")
	for _, name := range []string{"iss=x", "none="} {
		v.Get(strings.Replace(back(v, begin), "iss=", name, 1)).Want(http.StatusForbidden, "not from the configured")
	}
	type claims = logintest.Claims
	thin := claims{"email": nil, "email_verified": nil, "groups": nil}
	for _, c := range []struct {
		idToken, userInfo claims
		status            int
		text              string
	}{
		{claims{"aud": []string{"console", "other"}, "azp": "other"}, nil, http.StatusForbidden, "another client"},
		{claims{"aud": []string{"console", "other"}}, nil, http.StatusForbidden, "another client"},
		{claims{"email_verified": nil, "groups": "guests"}, nil, http.StatusForbidden, "alice@example.com: this account"},
		{thin, claims{"sub": "1002"}, http.StatusBadRequest, "did not complete"},
		{claims{"email": "root@example.com", "email_verified": nil, "groups": nil}, claims{"groups": nil}, http.StatusForbidden, "1001: this account"},
		{claims{"email": nil, "groups": nil}, claims{"email_verified": nil, "groups": nil}, http.StatusForbidden, "1001: this account"},
	} {
		provider.Alter(c.idToken, c.userInfo)
		v.Get(back(v, begin)).Want(c.status, c.text)
	}
	provider.Alter(thin, nil) // the name and the role now come from the UserInfo endpoint
	v.Get("/").Want(http.StatusSeeOther)
	if to := v.Get(back(v, begin)).Want(http.StatusSeeOther).Header.Get("Location"); to != "/console" {
		t.Errorf("signed in, and sent to %s", to)
	}
	v.Get("/account").Want(ok, "alice@example.com", "Role approver", "just vouched")

	r.Console.Accounts.Now = func() time.Time { return time.Now().Add(6 * time.Minute) }
	v.Post("/account/key", "passphrase", webtest.Password, "again", webtest.Password).Want(http.StatusForbidden, "has not vouched")
	v.Post("/approvals/"+someProposal+"/approve", "passphrase", webtest.Password).Want(http.StatusForbidden, "has not vouched")
	v.Get("/account").Want(ok, "First confirm")
	v.Get(back(v, begin+"&again=yes")).Want(http.StatusSeeOther)
	if records := r.Records(audit.Filter{Text: "to sign for " + someProposal}); len(records) != 1 {
		t.Errorf("the refused approval is recorded as %v", records)
	}

	v.Get("/").Want(ok)
	if err := r.Configure("[roles.approver]\ngroups = ['oncall']"); err != nil {
		t.Fatal(err)
	}
	v.Get("/").Want(http.StatusSeeOther)
}
