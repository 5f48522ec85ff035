package login

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/policy"
)

const (
	// keysMaxAge is how long a key that the provider has withdrawn, or a provider that has gone, is still believed.
	keysMaxAge     = time.Minute
	metadataMaxAge = time.Hour
	askTimeout     = 5 * time.Second
)

// Provider is an OAuth or OpenID Connect provider. It is first asked when a token needs it, so the server starts without it.
type Provider struct {
	settings config.OAuth
	secret   string
	client   *http.Client
	metadata fresh[Metadata]
	keys     fresh[[]jose.JSONWebKey]
	opaque   answers
}

// Metadata is what a provider publishes about itself.
type Metadata struct {
	oidc.ProviderConfig
	IntrospectionURL string `json:"introspection_endpoint"`
	// NamesItself promises an iss parameter wherever it sends a browser back, as RFC 9207 describes.
	NamesItself bool `json:"authorization_response_iss_parameter_supported"`
}

// NewProvider does no I/O. The settings must have their audience.
func NewProvider(settings config.OAuth) (*Provider, error) {
	p := &Provider{settings: settings, secret: Secret(settings.ClientSecretEnv), client: &http.Client{
		Timeout: askTimeout,
		// A redirect could take a token elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	if settings.ClientID != "" && p.secret == "" {
		return nil, fmt.Errorf("$%s is empty; set it to the secret of the client %s", settings.ClientSecretEnv, settings.ClientID)
	}
	p.metadata.fetch, p.keys.fetch = p.discover, p.fetchKeys
	p.opaque.active.asking, p.opaque.other.asking = make(chan struct{}, mostAsking), make(chan struct{}, mostAsking)
	return p, nil
}

// Secret reads a client's secret from a variable. One that was filled from a file may have kept its line end.
func Secret(variable string) string { return strings.TrimRight(os.Getenv(variable), "\r\n") }

// Client is for other requests to the provider: it has a deadline and follows no redirect.
func (p *Provider) Client() *http.Client { return p.client }

// Metadata gives the provider's endpoints, each of which is https or on loopback.
func (p *Provider) Metadata(ctx context.Context) (Metadata, error) {
	return p.metadata.get(ctx, metadataMaxAge)
}

// Verify checks an access token that is meant for this server.
func (p *Provider) Verify(ctx context.Context, token string) (policy.Identity, error) {
	if p.settings.ClientID == "" || isJWT(token) {
		payload, err := p.signed(ctx, token)
		if err != nil {
			return policy.Identity{}, err
		}
		return p.identify(payload, p.settings.Audience, false)
	}
	claims, err := p.introspect(ctx, token)
	if err != nil {
		return policy.Identity{}, err
	}
	return p.identify(claims, p.settings.Audience, true)
}

// isJWT keeps another issuer's JWT from being shown to ours. An opaque token may hold dots too.
func isJWT(token string) bool {
	return strings.HasPrefix(token, "eyJ") && strings.Count(token, ".") == 2 // "eyJ" encodes `{"`
}

// algorithms has none whose key is shared, since the provider's keys are public.
func algorithms() []jose.SignatureAlgorithm {
	return []jose.SignatureAlgorithm{jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA}
}

// signed gives the payload of a JWT that one of the provider's keys has signed.
func (p *Provider) signed(ctx context.Context, token string) ([]byte, error) {
	signed, err := jose.ParseSignedCompact(token, algorithms())
	if err != nil {
		return nil, refuse("the token is neither a local one nor a JWT signed with a public key; log in again")
	}
	// A token that no known key has signed may be the first of a rotation.
	for _, maxAge := range []time.Duration{keysMaxAge, retryAfter} {
		keys, err := p.keys.get(ctx, maxAge)
		if err != nil {
			return nil, err
		}
		for _, key := range keys {
			if h := signed.Signatures[0].Header; h.KeyID != "" && h.KeyID != key.KeyID || key.Algorithm != "" && key.Algorithm != h.Algorithm {
				continue
			}
			if payload, err := signed.Verify(key); err == nil {
				return payload, nil
			}
		}
	}
	return nil, refuse("the token is not signed by a key of the provider; log in again")
}

// discover tries each address at which an MCP client would look. Sites differ in how they refuse one that they lack.
func (p *Provider) discover(ctx context.Context) (m Metadata, err error) {
	issuer, err := config.SecureURL(p.settings.Issuer)
	if err != nil {
		return m, err
	}
	path := strings.TrimSuffix(issuer.EscapedPath(), "/")
	site := issuer.Scheme + "://" + issuer.Host
	const openID, oauth = "/.well-known/openid-configuration", "/.well-known/oauth-authorization-server"
	var failures []error
	for _, address := range slices.Compact([]string{path + openID, openID + path, oauth + path}) {
		err = p.get(ctx, site+address, &m)
		if failures = append(failures, err); !errors.As(err, new(declined)) {
			break
		}
	}
	if err != nil {
		return m, errors.Join(failures...)
	}
	if m.IssuerURL != p.settings.Issuer {
		return m, fmt.Errorf("the provider calls itself %.200q; set [server.oauth] issuer to exactly that", m.IssuerURL)
	}
	for _, endpoint := range []string{m.JWKSURL, m.IntrospectionURL, m.AuthURL, m.TokenURL, m.UserInfoURL} {
		if _, err := config.SecureURL(endpoint); endpoint != "" && err != nil {
			return m, fmt.Errorf("the provider's endpoint %.200q %w", endpoint, err)
		}
	}
	return m, nil
}

func (p *Provider) fetchKeys(ctx context.Context) (keys []jose.JSONWebKey, err error) {
	m, err := p.Metadata(ctx)
	if err != nil {
		return nil, err
	}
	if m.JWKSURL == "" {
		return nil, refuse("the provider publishes no keys, so it cannot have signed this token")
	}
	var set struct {
		Keys []json.RawMessage `json:"keys"`
	}
	err = p.get(ctx, m.JWKSURL, &set)
	for _, text := range set.Keys {
		// A key of a kind that we do not know must not hide the others.
		if key := (jose.JSONWebKey{}); key.UnmarshalJSON(text) == nil && key.IsPublic() && key.Use != "enc" {
			keys = append(keys, key)
		}
	}
	return keys, err
}

// declined is the status of an answer that a later request would get too.
type declined string

func (d declined) Error() string { return string(d) }

func (p *Provider) get(ctx context.Context, address string, into any) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	return p.do(req, into)
}

func (p *Provider) do(req *http.Request, into any) error {
	const mostBytes = 1 << 20
	req.Header.Set("Accept", "application/json")
	resp, err := p.client.Do(req)
	if err != nil {
		return fmt.Errorf("the identity provider does not answer: %w", err)
	}
	defer resp.Body.Close()
	switch resp.StatusCode {
	case http.StatusOK:
		err = json.NewDecoder(io.LimitReader(resp.Body, mostBytes)).Decode(into)
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound:
		err = declined(resp.Status)
	default:
		err = errors.New(resp.Status)
	}
	if err != nil {
		return fmt.Errorf("the identity provider's answer from %s: %w", req.URL, err)
	}
	return nil
}
