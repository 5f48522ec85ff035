package web

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/auscult/auscult/internal/account"
	"github.com/auscult/auscult/internal/login"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/status"
)

const (
	callbackPath = "/signin/callback"
	// flowCookie holds a secret from which the state, the nonce and the PKCE verifier follow, so any server can finish a sign-in.
	flowCookie = "auscult-flow"
)

func (c *Console) hasProvider() bool { return c.server.Config().Server.OAuth.ConsoleClientID != "" }

// session takes a provider's word only for as long as people can sign in through it.
func (c *Console) session(ctx context.Context, token string, active bool) (account.Session, error) {
	s, err := c.Accounts.Session(ctx, token, active)
	if issuer := s.Identity.Claims["iss"]; issuer != nil && !(c.hasProvider() && slices.Contains(issuer, c.server.Config().Server.OAuth.Issuer)) {
		return account.Session{}, account.ErrNoSession
	}
	return s, err
}

func (c *Console) client(ctx context.Context) (*login.Provider, *oauth2.Config, error) {
	provider, settings := c.server.Provider(), c.server.Config().Server.OAuth
	if provider == nil || settings.ConsoleClientID == "" {
		return nil, nil, status.Errorf(status.NotFound, "there is no single sign-on here; the operator can set [server.oauth] console_client_id")
	}
	secret := login.Secret(settings.ConsoleSecretEnv)
	if secret == "" && settings.ConsoleSecretEnv != "" {
		return nil, nil, errors.New("the variable that [server.oauth] console_secret_env names is empty; the operator can set it")
	}
	m, err := provider.Metadata(ctx)
	if err != nil {
		return nil, nil, c.providerFault(err)
	}
	scopes := settings.ConsoleScopes
	if scopes == nil {
		scopes = []string{"email", "profile"}
	}
	endpoint := oauth2.Endpoint{AuthURL: m.AuthURL, TokenURL: m.TokenURL}
	if secret == "" { // or the library would first offer an empty password, which can use the code up
		endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	return provider, &oauth2.Config{
		ClientID: settings.ConsoleClientID, ClientSecret: secret, RedirectURL: c.server.URL() + callbackPath,
		Scopes:   slices.Compact(append([]string{"openid"}, scopes...)),
		Endpoint: endpoint,
	}, nil
}

// providerFault keeps the cause for the operator, since a stranger can get here.
func (c *Console) providerFault(err error) error {
	c.server.Options().Log.Error("single sign-on failed", "error", err)
	return errors.New("the identity provider did not complete the sign-in; try again, and the server's log says why")
}

func (c *Console) toProvider(v *visit) error {
	_, client, err := c.client(v.ctx)
	if err != nil {
		return err
	}
	// The cookie must be set under the name to which the provider sends the browser back.
	if _, public, _ := strings.Cut(c.server.URL(), "://"); !strings.EqualFold(v.r.Host, public) && v.field("moved") == "" {
		http.Redirect(v.w, v.r, link(c.server.URL()+v.r.URL.Path, "next", v.field("next"), "again", v.field("again"), "moved", "yes"), http.StatusSeeOther)
		return nil
	}
	secret := rand.Text()
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(derive("verifier", secret)), oauth2.SetAuthURLParam("nonce", derive("nonce", secret))}
	if v.field("again") != "" {
		options = append(options, oauth2.SetAuthURLParam("prompt", "login"), oauth2.SetAuthURLParam("max_age", "0"))
	}
	v.setCookie(flowCookie, secret+"."+url.QueryEscape(ownPath(v.field("next"))))
	http.Redirect(v.w, v.r, client.AuthCodeURL(derive("state", secret), options...), http.StatusSeeOther)
	return nil
}

func (c *Console) fromProvider(v *visit) error {
	secret, next, _ := strings.Cut(v.cookie(flowCookie), ".")
	if secret == "" || !same(v.field("state"), derive("state", secret)) {
		return status.Errorf(status.Denied, "this sign-in did not start in this browser, or another has started since; sign in again")
	}
	v.setCookie(flowCookie, "")
	id, err := c.exchange(v, secret)
	if err != nil {
		c.server.LoginFailed(v.r, Door, id.User, err)
		return err
	}
	// Without auth_time the provider may only have remembered the browser, which proves nothing anew.
	seconds, _ := strconv.ParseFloat(strings.Join(id.Claims["auth_time"], " "), 64)
	token, err := c.Accounts.Vouch(v.ctx, id, time.Unix(min(int64(seconds), time.Now().Unix()), 0))
	if err != nil {
		return err
	}
	next, _ = url.QueryUnescape(next) // a damaged one leads to the first page
	return v.enter(token, id.User, next)
}

func (c *Console) exchange(v *visit, secret string) (id policy.Identity, err error) {
	provider, client, err := c.client(v.ctx)
	if err != nil {
		return id, err
	}
	switch m, err := provider.Metadata(v.ctx); {
	case err != nil:
		return id, c.providerFault(err)
	case v.field("iss") != m.IssuerURL && (v.field("iss") != "" || m.NamesItself):
		return id, status.Errorf(status.Denied, "this answer is not from the configured identity provider; sign in again")
	case v.field("error") != "":
		return id, status.Errorf(status.Denied, "the identity provider refused the sign-in (%.40q)", v.field("error"))
	}
	ctx := context.WithValue(v.ctx, oauth2.HTTPClient, provider.Client())
	tokens, err := client.Exchange(ctx, v.field("code"), oauth2.VerifierOption(derive("verifier", secret)))
	if err != nil {
		return id, c.providerFault(err)
	}
	idToken, _ := tokens.Extra("id_token").(string)
	switch id, err = provider.SignIn(ctx, idToken, tokens.AccessToken, client.ClientID); {
	case errors.As(err, new(*login.Refused)):
		return id, status.Errorf(status.Denied, "%w", err)
	case err != nil:
		return id, c.providerFault(err)
	case !same(strings.Join(id.Claims["nonce"], " "), derive("nonce", secret)):
		return id, status.Errorf(status.Denied, "the provider's token belongs to another sign-in; sign in again")
	}
	if err := c.server.Roles(id).Admit(); err != nil {
		return id, fmt.Errorf("%s: %w", id.User, err)
	}
	return id, nil
}
