package server

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/auscult/auscult/internal/door/mcp"
	"github.com/auscult/auscult/internal/login"
	"github.com/auscult/auscult/internal/policy"
)

// recheckEvery is how long an open request outlives its token, or its last role.
const recheckEvery = 2 * time.Second

// withLogin lets through only a bearer token whose holder has a role. The handler never sees the token.
func (s *Server) withLogin(next func(http.ResponseWriter, *http.Request, *Caller)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if token = strings.TrimSpace(token); !strings.EqualFold(scheme, "Bearer") || token == "" {
			why := errors.New("login is required; send an access token in the Authorization header")
			s.LoginFailed(r, mcp.HTTPDoor, "", why)
			s.challenge(w)
			mcp.Fail(w, http.StatusUnauthorized, why.Error())
			return
		}
		id, err := login.Verify(r.Context(), token, s.tokens, s.Provider())
		var c *Caller
		if err == nil {
			c, err = s.Caller(id)
		}
		if err != nil {
			s.refuse(w, r, id, err)
			return
		}
		defer c.Release()
		ctx, cancel := context.WithCancelCause(r.Context())
		defer cancel(nil)
		defer time.AfterFunc(recheckEvery, func() { s.recheck(ctx, token, cancel) }).Stop()
		r.Header.Del("Authorization")
		next(w, r.WithContext(ctx), c)
	})
}

// recheck ends an open request once its login is refused. One that merely cannot be checked runs on.
func (s *Server) recheck(ctx context.Context, token string, cancel context.CancelCauseFunc) {
	for ticks := time.Tick(recheckEvery); ; {
		id, err := login.Verify(ctx, token, s.tokens, s.Provider())
		if errors.As(err, new(*login.Refused)) || err == nil && s.Roles(id).Admit() != nil {
			cancel(mcp.ErrLoggedOut)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}

func (s *Server) refuse(w http.ResponseWriter, r *http.Request, id policy.Identity, why error) {
	switch refused, ok := errors.AsType[*login.Refused](why); {
	case ok:
		s.LoginFailed(r, mcp.HTTPDoor, refused.User, why)
		s.challenge(w, `error="invalid_token"`)
		mcp.Fail(w, http.StatusUnauthorized, why.Error())
	case errors.As(why, new(*policy.Refusal)):
		s.LoginFailed(r, mcp.HTTPDoor, id.User, why)
		if s.lacksScopes(id) {
			s.challenge(w, `error="insufficient_scope"`)
		}
		mcp.Fail(w, http.StatusForbidden, fmt.Sprintf("%s: %v", id.User, why))
	case r.Context().Err() == nil:
		// Not 401, on which a client would throw a good token away. The cause is for the operator alone.
		s.metrics.turnedAway.WithLabelValues("unavailable").Inc()
		s.readiness.complain.Do(func() { s.options.Log.Error("a login could not be checked", "error", why) })
		w.Header().Set("Retry-After", "1")
		mcp.Fail(w, http.StatusServiceUnavailable, "the login cannot be checked just now; try again, and the server's log says why")
	}
}

// lacksScopes reports whether a provider's token would have a role with the scopes that clients are told to ask for.
func (s *Server) lacksScopes(id policy.Identity) bool {
	if id.Claims = maps.Clone(id.Claims); id.Claims == nil {
		return false
	}
	id.Claims["scope"] = slices.Concat(id.Claims["scope"], s.settings.Load().OAuth.Scopes)
	return s.Roles(id).Admit() == nil
}

// challenge says how to log in, as RFC 6750 describes.
func (s *Server) challenge(w http.ResponseWriter, params ...string) {
	v := s.settings.Load()
	if params = append(params, `realm="Auscult"`); v.OAuth.Issuer != "" {
		params = append(params, fmt.Sprintf("resource_metadata=%q", v.url()+metadataPath+mcpPath))
	}
	if len(v.OAuth.Scopes) > 0 {
		params = append(params, fmt.Sprintf("scope=%q", strings.Join(v.OAuth.Scopes, " ")))
	}
	w.Header().Set("WWW-Authenticate", "Bearer "+strings.Join(params, ", "))
}

// serveMetadata tells clients where to log in, as RFC 9728 describes. MCP forbids the document without a provider.
func (s *Server) serveMetadata(w http.ResponseWriter, r *http.Request) {
	v := s.settings.Load()
	if v.OAuth.Issuer == "" {
		http.NotFound(w, r)
		return
	}
	auth.ProtectedResourceMetadataHandler(&oauthex.ProtectedResourceMetadata{
		Resource: v.url() + mcpPath, ResourceName: "Auscult", BearerMethodsSupported: []string{"header"},
		AuthorizationServers: []string{v.OAuth.Issuer}, ScopesSupported: v.OAuth.Scopes,
	}).ServeHTTP(w, r)
}

func (s *Server) serveMCP(w http.ResponseWriter, r *http.Request, c *Caller) {
	if mcp.IsStanding(r) {
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(s.draining, cancel)()
		r = r.WithContext(ctx)
	}
	c.endpoint().ServeHTTP(w, r)
}
