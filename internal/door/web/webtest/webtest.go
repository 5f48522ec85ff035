// Package webtest runs a server with its console in the test's own process, and visits it as a person would.
package webtest

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/door/web"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/server"
	"github.com/auscult/auscult/internal/server/servertest"
)

// Password is that of every User.
const Password = "correct horse battery"

// Rig is a server and its console.
type Rig struct {
	*servertest.Rig
	Console *web.Console
	t       testing.TB
}

// Start takes what servertest.Start does.
func Start(t testing.TB, settings string, o server.Options) *Rig {
	t.Helper()
	r := &Rig{Rig: servertest.Start(t, settings, o), t: t}
	var err error
	r.Console, err = web.Mount(r.Server)
	must(t, err)
	t.Cleanup(r.Console.Close)
	return r
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Visitor asks as app.js does, and keeps its cookies.
type Visitor struct {
	Client *http.Client
	// URL is the server's. Header goes with every request, and CSRF with every form.
	URL, CSRF string
	Header    http.Header
	t         testing.TB
}

// Stranger has not signed in.
func (r *Rig) Stranger() *Visitor {
	jar, _ := cookiejar.New(nil) // it never fails
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Visitor{Client: &http.Client{Jar: jar, Transport: r.Transport, CheckRedirect: stay}, URL: r.URL(), Header: http.Header{}, t: r.t}
}

// Person has a session with these roles, as if from an identity provider just now. That is quicker than a User.
func (r *Rig) Person(name string, roles ...string) *Visitor {
	r.t.Helper()
	token, err := r.Console.Accounts.Vouch(r.t.Context(), policy.Identity{User: name, Roles: roles}, time.Now())
	must(r.t, err)
	v := r.Stranger()
	v.Client.Jar.SetCookies(v.address(), []*http.Cookie{{Name: "auscult", Value: token}})
	v.Get("/account")
	return v
}

// User is a new local user, signed in with Password.
func (r *Rig) User(name string, roles ...string) *Visitor {
	r.t.Helper()
	token, err := r.Console.Accounts.Add(r.t.Context(), name, roles)
	must(r.t, err)
	must(r.t, r.Console.Accounts.Redeem(r.t.Context(), token, "", Password))
	v := r.Stranger()
	v.Post("/signin", "name", name, "password", Password).Want(http.StatusNoContent)
	v.Get("/account")
	return v
}

func (v *Visitor) address() *url.URL {
	u, err := url.Parse(v.URL)
	must(v.t, err)
	return u
}

// Page is a whole answer.
type Page struct {
	Code   int
	Header http.Header
	Body   string
	t      testing.TB
}

// Get opens a page, and takes its CSRF token.
func (v *Visitor) Get(path string) Page {
	v.t.Helper()
	page := v.read(http.MethodGet, path)
	if token := regexp.MustCompile(`name="csrf" content="([^"]+)"`).FindStringSubmatch(page.Body); token != nil {
		v.CSRF = token[1]
	}
	return page
}

// Post sends a form of names and values in turn.
func (v *Visitor) Post(path string, fields ...string) Page {
	v.t.Helper()
	return v.read(http.MethodPost, path, fields...)
}

// Do leaves the body for the test to read and close.
func (v *Visitor) Do(method, path string, fields ...string) *http.Response {
	v.t.Helper()
	form := url.Values{"csrf": {v.CSRF}}
	for pair := range slices.Chunk(fields, 2) {
		form.Add(pair[0], pair[1])
	}
	var body io.Reader
	header := v.Header.Clone()
	if method == http.MethodPost {
		body = strings.NewReader(form.Encode())
		header.Set("Content-Type", "application/x-www-form-urlencoded")
		header.Add("Auscult-Fetch", "yes")
	}
	req, err := http.NewRequestWithContext(v.t.Context(), method, v.URL+path, body)
	must(v.t, err)
	req.Header = header
	resp, err := v.Client.Do(req)
	must(v.t, err)
	return resp
}

func (v *Visitor) read(method, path string, fields ...string) Page {
	v.t.Helper()
	resp := v.Do(method, path, fields...)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	must(v.t, err)
	return Page{resp.StatusCode, resp.Header, string(body), v.t}
}

// Want ends the test unless the page has the status and each text in its markup.
func (p Page) Want(code int, texts ...string) Page {
	p.t.Helper()
	if p.Code != code {
		p.t.Fatalf("want status %d, got %d:\n%s", code, p.Code, p.Body)
	}
	for _, text := range texts {
		if !strings.Contains(p.Body, text) {
			p.t.Fatalf("want %q in:\n%s", text, p.Body)
		}
	}
	return p
}

// Lacks ends the test if the markup has one of the texts.
func (p Page) Lacks(texts ...string) Page {
	p.t.Helper()
	for _, text := range texts {
		if strings.Contains(p.Body, text) {
			p.t.Fatalf("want no %q in:\n%s", text, p.Body)
		}
	}
	return p
}

// Find gives the first group of a regular expression.
func (p Page) Find(expression string) string {
	p.t.Helper()
	found := regexp.MustCompile(expression).FindStringSubmatch(p.Body)
	if found == nil {
		p.t.Fatalf("nothing matches %s in:\n%s", expression, p.Body)
	}
	return found[1]
}
