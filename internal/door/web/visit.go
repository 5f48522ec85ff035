package web

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/auscult/auscult/internal/account"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/render"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/store"
	"github.com/auscult/auscult/internal/tool"
)

// The headers that app.js and the server exchange.
const (
	// fetchHeader marks a request of the script's. Its value is "background" if the person did not cause it.
	fetchHeader  = "Auscult-Fetch"
	goToHeader   = "Auscult-Go-To"
	noticeHeader = "Auscult-Notice"
)

// How large a form may be. A policy is the largest, and grows when it is encoded.
const strangersBytes, membersBytes = 16 << 10, 4 << 20

// visit is one request, and who makes it.
type visit struct {
	console *Console
	w       http.ResponseWriter
	r       *http.Request
	ctx     context.Context

	// These are set unless the route is for anyone.
	token   string
	session account.Session
	caller  engine.Caller
	roles   policy.Roles
	// engine is set for a member.
	engine *engine.Engine
}

func (c *Console) serve(r route, w http.ResponseWriter, req *http.Request) {
	v := &visit{console: c, w: w, r: req, ctx: req.Context()}
	if err := v.run(r); err != nil && v.ctx.Err() == nil {
		v.fail(err)
	}
}

func (v *visit) run(r route) error {
	if r.need == anyone {
		if err := v.readForm(strangersBytes); err != nil {
			return err
		}
		return r.serve(v)
	}
	if err := v.identify(); err != nil {
		return err
	}
	if err := v.readForm(membersBytes); err != nil {
		return err
	}
	safe := v.r.Method == http.MethodGet || v.r.Method == http.MethodHead
	if !safe && !same(v.r.PostFormValue("csrf"), v.csrf()) {
		return status.Errorf(status.Denied, "this page belongs to another session; reload it")
	}
	if r.need == signedIn {
		return r.serve(v)
	}
	caller, err := v.console.server.Caller(v.session.Identity)
	if err != nil {
		return err
	}
	defer caller.Release()
	if v.engine = caller.Engine; r.need != member && !v.roles.May(r.need) {
		return status.Errorf(status.Denied, "none of your roles has the permission %q; an administrator can give you one that does", r.need)
	}
	return r.serve(v)
}

func (v *visit) readForm(most int64) error {
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, most)
	if err := v.r.ParseForm(); err != nil {
		return errors.New("the form is malformed or too large")
	}
	return nil
}

func (v *visit) identify() (err error) {
	v.token = v.cookie(sessionCookie)
	if v.session, err = v.console.session(v.ctx, v.token, v.r.Header.Get(fetchHeader) != "background"); err != nil {
		return err
	}
	v.caller, v.roles = engine.Caller{Door: Door, User: v.session.Identity.User}, v.console.server.Roles(v.session.Identity)
	return nil
}

// derive makes a value from a secret, which it does not give away.
func derive(purpose, secret string) string {
	sum := sha256.Sum256([]byte(purpose + " " + secret))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

func (v *visit) csrf() string { return derive("csrf", v.token) }

const sessionCookie = "auscult"

// cookieNamed is bound to this host wherever the browser reaches us over TLS, which is everywhere but on loopback.
func (v *visit) cookieNamed(name string) *http.Cookie {
	s := v.console.server
	c := &http.Cookie{Name: name, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode}
	if c.Secure = v.r.TLS != nil || s.Options().Flags.BehindProxy || s.Config().Server.BehindProxy || !config.IsLoopback((&url.URL{Host: v.r.Host}).Hostname()); c.Secure {
		c.Name = "__Host-" + name
	}
	return c
}

func (v *visit) cookie(name string) string {
	if c, err := v.r.Cookie(v.cookieNamed(name).Name); err == nil {
		return c.Value
	}
	return ""
}

// setCookie removes one that is empty.
func (v *visit) setCookie(name, value string) {
	c := v.cookieNamed(name)
	if c.Value = value; value == "" {
		c.MaxAge = -1
	}
	http.SetCookie(v.w, c)
}

// field is a value of the form or the query, without the spaces that pasting adds.
func (v *visit) field(name string) string { return strings.TrimSpace(v.r.FormValue(name)) }

// guess is the signed-in person's try at one of their secrets.
func (v *visit) guess(field string) account.Guess {
	return account.Guess{Name: v.caller.User, Secret: v.r.PostFormValue(field), From: v.console.server.ClientAddress(v.r)}
}

// call takes a tool through the person's engine.
func (v *visit) call(name string, args ...tool.Field) engine.Reply {
	return v.engine.Call(v.ctx, engine.Request{Caller: v.caller, Tool: name, Args: args, Style: render.Style{Person: true}})
}

// act does something on the record, and then sends the browser to a page with the summary as its notice.
func (v *visit) act(a engine.Action, then string, do func() (summary string, err error)) error {
	summary, err := v.record(a, do)
	if err != nil {
		return err
	}
	return v.goTo(then, summary)
}

func (v *visit) record(a engine.Action, do func() (string, error)) (summary string, err error) {
	a.Caller = v.caller
	err = v.console.server.Act(v.ctx, a, func() (string, error) {
		summary, err = do()
		return summary, err
	})
	return summary, err
}

// goTo sends the browser to one of our pages, which shows the notice if there is one.
func (v *visit) goTo(path, notice string) error {
	if v.r.Header.Get(fetchHeader) == "" {
		http.Redirect(v.w, v.r, path, http.StatusSeeOther)
		return nil
	}
	v.w.Header().Set(goToHeader, path)
	v.w.Header().Set(noticeHeader, url.PathEscape(sentence(notice)))
	v.w.WriteHeader(http.StatusNoContent)
	return nil
}

func noSuchPage(v *visit) error {
	_ = v.identify() // only for the menu
	return status.Errorf(status.NotFound, "there is no such page")
}

// fail answers the script with text, which it shows beside the form, and anyone else with a page.
func (v *visit) fail(err error) {
	code, scripted := http.StatusBadRequest, v.r.Header.Get(fetchHeader) != ""
	switch throttled, isThrottled := errors.AsType[*account.Throttled](err); {
	case errors.Is(err, account.ErrNoSession) && !scripted && v.r.Method == http.MethodGet:
		_ = v.goTo(link("/signin", "next", strings.TrimSuffix(v.r.URL.RequestURI(), "/")), "")
		return
	case errors.Is(err, account.ErrNoSession):
		code = http.StatusUnauthorized
	case isThrottled:
		code = http.StatusTooManyRequests
		v.w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(throttled.Wait.Seconds()))))
	case errors.As(err, new(*store.Error)):
		v.console.server.Options().Log.Error("the console cannot use the database", "error", err)
		code, err = http.StatusServiceUnavailable, errors.New("the database does not answer; try again, and the server's log says why")
	case status.Of(err) == status.Denied:
		code = http.StatusForbidden
	case status.Of(err) == status.NotFound:
		code = http.StatusNotFound
	}
	if text := sentence(err.Error()); scripted || v.pageWith(code, "problem", http.StatusText(code), text) != nil {
		http.Error(v.w, text, code)
	}
}

// sentence makes one safe line of a summary or an error. It leaves the case alone, since the first word may be a name.
func sentence(text string) string {
	return engine.Clean(strings.ReplaceAll(strings.TrimSpace(text), "\n", "; "))
}
