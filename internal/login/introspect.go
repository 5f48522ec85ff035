package login

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
)

const (
	// answerMaxAge is how long an opaque token outlives its revocation at the provider.
	answerMaxAge = 5 * time.Second
	mostAnswers  = 4096
	// mostAsking keeps a flood of made-up tokens from becoming one at the provider.
	mostAsking = 16
)

// answers remembers what the provider said of opaque tokens, by their hashes.
type answers struct {
	asking chan struct{}

	mu    sync.Mutex
	known map[string]answer
}

type answer struct {
	claims json.RawMessage
	at     time.Time
}

func (a *answers) recall(key string) (json.RawMessage, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	known := a.known[key]
	return known.claims, time.Since(known.at) < answerMaxAge
}

func (a *answers) keep(key string, claims json.RawMessage) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.known == nil || len(a.known) >= mostAnswers {
		a.known = map[string]answer{}
	}
	a.known[key] = answer{claims, time.Now()}
}

// introspect gives what the provider says of a token, as RFC 7662 describes.
func (p *Provider) introspect(ctx context.Context, token string) (claims json.RawMessage, err error) {
	key := hash(token)
	if claims, ok := p.opaque.recall(key); ok {
		return claims, nil
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	m, err := p.Metadata(ctx)
	if err != nil {
		return nil, err
	}
	if m.IntrospectionURL == "" {
		return nil, errors.New("the identity provider has no introspection endpoint; remove [server.oauth] client_id")
	}
	select {
	case p.opaque.asking <- struct{}{}:
		defer func() { <-p.opaque.asking }()
	case <-ctx.Done():
		return nil, errors.New("the identity provider is too slow for the tokens that arrive")
	}
	form := url.Values{"token": {token}, "token_type_hint": {"access_token"}}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, m.IntrospectionURL, strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.SetBasicAuth(url.QueryEscape(p.settings.ClientID), url.QueryEscape(p.secret))
	if err = p.do(req, &claims); err == nil {
		p.opaque.keep(key, claims)
	}
	return claims, err
}
