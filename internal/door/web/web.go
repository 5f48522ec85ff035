// Package web is the console of auscult-server. Every route states who may use it, and gets the same headers and
// the same check against forged requests. A GET touches no host, so no page waits for one;
// every call passes the engine of the person who is signed in; and templates are the only source of markup.
package web

import (
	"context"
	"html/template"
	"net/http"
	"slices"
	"sync"

	"github.com/auscult/auscult/internal/account"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/server"
)

// Door is the console's name in the audit log.
const Door = "web"

// Console is the pages of one server.
type Console struct {
	// Accounts is who may sign in.
	Accounts *account.Book

	server    *server.Server
	templates *template.Template
	assets    assets
	sightings sightings
	history   history
	chain     chain

	// life ends the work that outlasts a request.
	life       context.Context
	end        context.CancelFunc
	background sync.WaitGroup
}

// route is a pattern of http.ServeMux, who may use it, and what it does.
type route struct {
	pattern string
	need    config.Permission
	serve   func(*visit) error
}

// What a route can need, beside a permission.
const (
	anyone   config.Permission = "nothing"
	signedIn config.Permission = "a session"
	member   config.Permission = "a role"
)

func (c *Console) routes() []route {
	return slices.Concat(
		c.signInRoutes(),
		c.accountRoutes(),
		c.fleetRoutes(),
		c.hostRoutes(),
		c.toolRoutes(),
		c.chatRoutes(),
		c.approvalRoutes(),
		c.historyRoutes(),
		c.inventoryRoutes(),
		c.accessRoutes(),
		c.policyRoutes(),
	)
}

// Mount adds the console to a server. Close it before the server.
func Mount(s *server.Server) (*Console, error) {
	c := &Console{Accounts: account.In(s.DB()), server: s}
	if err := c.load(); err != nil {
		return nil, err
	}
	c.life, c.end = context.WithCancel(s.Draining())
	mux := http.NewServeMux()
	mux.Handle("GET /static/{name}", c.assets)
	for _, r := range append(c.routes(), route{"/", anyone, noSuchPage}) {
		mux.HandleFunc(r.pattern, func(w http.ResponseWriter, req *http.Request) { c.serve(r, w, req) })
	}
	s.Handle("/", protect(mux))
	return c, nil
}

// Close ends the work in the background, and waits for it.
func (c *Console) Close() {
	c.end()
	c.background.Wait()
}

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; frame-ancestors 'none'; base-uri 'none'; require-trusted-types-for 'script'; trusted-types fragment"

// protect also covers the forms that come before a session, and so have no token.
func protect(next http.Handler) http.Handler {
	next = http.NewCrossOriginProtection().Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}
