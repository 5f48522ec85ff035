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
	// A token that was active when last asked about has a queue and a memory of its own, which made-up ones cannot fill.
	active, other lane
}

type lane struct {
	asking chan struct{}

	mu    sync.Mutex
	known map[string]answer
}

type answer struct {
	claims json.RawMessage
	at     time.Time
}

// recall gives the last answer, if there is one, and the queue in which to ask for another.
func (a *answers) recall(key string) (answer, chan struct{}) {
	if last, ok := a.active.find(key); ok {
		return last, a.active.asking
	}
	last, _ := a.other.find(key)
	return last, a.other.asking
}

func (a *answers) keep(key string, claims json.RawMessage) {
	var said struct {
		Active bool `json:"active"`
	}
	into, from := &a.other, &a.active
	if json.Unmarshal(claims, &said) == nil && said.Active {
		into, from = from, into
	}
	into.put(key, answer{claims, time.Now()})
	from.drop(key)
}

func (l *lane) find(key string) (answer, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	last, ok := l.known[key]
	return last, ok
}

func (l *lane) put(key string, a answer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.known == nil || len(l.known) >= mostAnswers {
		l.known = map[string]answer{}
	}
	l.known[key] = a
}

func (l *lane) drop(key string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.known, key)
}

// introspect gives what the provider says of a token, as RFC 7662 describes.
func (p *Provider) introspect(ctx context.Context, token string) (claims json.RawMessage, err error) {
	key := hash(token)
	last, asking := p.opaque.recall(key)
	if time.Since(last.at) < answerMaxAge {
		return last.claims, nil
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
	case asking <- struct{}{}:
		defer func() { <-asking }()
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
