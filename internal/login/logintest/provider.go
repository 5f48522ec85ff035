// Package logintest is an identity provider on loopback, for tests. It logs in whoever asks, without a page.
package logintest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
)

// The client that may introspect.
const (
	ClientID     = "auscult-server"
	ClientSecret = "s3cret with+signs"
)

// Claims are a token's. Laid over the usual ones, a nil removes its claim.
type Claims map[string]any

// Provider follows OpenID Connect discovery, PKCE, and RFCs 7591, 7662, 8707 and 9207.
type Provider struct {
	URL string
	// Down makes it hang up on every request, and Requests counts them.
	Down     atomic.Bool
	Requests atomic.Int64

	t      testing.TB
	mu     sync.Mutex
	key    jose.JSONWebKey
	person Claims
	opaque map[string]Claims
	codes  map[string]url.Values
	// lastAccess is the access token of the last sign-in.
	lastAccess             string
	idChanges, infoChanges Claims
}

// New starts one, until the test ends. Its person is alice@example.com, in the group oncall.
func New(t testing.TB) *Provider {
	p := &Provider{t: t, opaque: map[string]Claims{}, codes: map[string]url.Values{}}
	p.person = Claims{"sub": "1001", "email": "alice@example.com", "email_verified": true, "groups": []string{"oncall"}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /authorize", p.authorize)
	for pattern, answer := range map[string]func(*http.Request) Claims{
		"GET /.well-known/openid-configuration": p.metadata, "POST /token": p.token, "POST /introspect": p.introspect, "POST /register": register,
		"GET /userinfo": p.userInfo,
		"GET /keys":     func(*http.Request) Claims { return Claims{"keys": []any{Claims{"kty": "unheard-of"}, p.key.Public()}} },
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			body := answer(r)
			if body["error"] != nil {
				w.WriteHeader(http.StatusBadRequest)
			}
			_ = json.NewEncoder(w).Encode(body)
		})
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if p.Requests.Add(1); p.Down.Load() {
			panic(http.ErrAbortHandler)
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	p.URL = server.URL
	p.Rotate()
	return p
}

// Rotate replaces the signing key, and withdraws the old one.
func (p *Provider) Rotate() {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		p.t.Fatal(err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.key = jose.JSONWebKey{Key: key, KeyID: rand.Text(), Use: "sig"}
}

// Reserve publishes the key as one for an algorithm. Tokens are still signed with ES256.
func (p *Provider) Reserve(algorithm string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.key.Algorithm = algorithm
}

// Alter lays changes over the ID token of later sign-ins, and over the UserInfo endpoint's answer.
func (p *Provider) Alter(idToken, userInfo Claims) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idChanges, p.infoChanges = idToken, userInfo
}

// JWT signs a token for an audience, with changes to the usual claims.
func (p *Provider) JWT(audience string, changes Claims) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.sign(p.claims(audience, changes))
}

// Opaque makes a token that only introspection explains.
func (p *Provider) Opaque(audience string, changes Claims) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	token := rand.Text()
	p.opaque[token] = p.claims(audience, changes)
	return token
}

func (p *Provider) claims(audience string, changes Claims) Claims {
	now := time.Now().Unix()
	c := Claims{"iss": p.URL, "aud": audience, "iat": now, "auth_time": now, "exp": now + 600, "jti": rand.Text()}
	maps.Copy(c, p.person)
	maps.Copy(c, changes)
	maps.DeleteFunc(c, func(_ string, value any) bool { return value == nil })
	return c
}

func (p *Provider) sign(c Claims) string {
	payload, _ := json.Marshal(c)
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: p.key}, nil)
	if err != nil {
		panic(err)
	}
	signed, err := signer.Sign(payload)
	if err != nil {
		panic(err)
	}
	token, _ := signed.CompactSerialize() // it has one signature
	return token
}

func (p *Provider) metadata(*http.Request) Claims {
	return Claims{
		"issuer": p.URL, "jwks_uri": p.URL + "/keys", "authorization_endpoint": p.URL + "/authorize", "token_endpoint": p.URL + "/token",
		"introspection_endpoint": p.URL + "/introspect", "registration_endpoint": p.URL + "/register",
		"userinfo_endpoint": p.URL + "/userinfo", "authorization_response_iss_parameter_supported": true,
		"response_types_supported": []string{"code"}, "code_challenge_methods_supported": []string{"S256"},
		"subject_types_supported": []string{"public"}, "id_token_signing_alg_values_supported": []string{"ES256"},
	}
}

func register(r *http.Request) Claims {
	var client Claims
	if json.NewDecoder(r.Body).Decode(&client) != nil {
		return Claims{"error": "invalid_client_metadata"}
	}
	client["client_id"] = rand.Text()
	return client
}

func (p *Provider) authorize(w http.ResponseWriter, r *http.Request) {
	asked, code := r.URL.Query(), rand.Text()
	p.codes[code] = asked
	http.Redirect(w, r, asked.Get("redirect_uri")+"?"+url.Values{"code": {code}, "state": {asked.Get("state")}, "iss": {p.URL}}.Encode(), http.StatusFound)
}

func (p *Provider) token(r *http.Request) Claims {
	asked, proof := p.codes[r.FormValue("code")], sha256.Sum256([]byte(r.FormValue("code_verifier")))
	if delete(p.codes, r.FormValue("code")); asked.Get("code_challenge") != base64.RawURLEncoding.EncodeToString(proof[:]) {
		return Claims{"error": "invalid_grant"}
	}
	if _, secret, offered := r.BasicAuth(); offered && secret == "" {
		return Claims{"error": "invalid_client"}
	}
	id := Claims{"nonce": asked.Get("nonce")}
	maps.Copy(id, p.idChanges)
	p.lastAccess = p.sign(p.claims(asked.Get("resource"), Claims{"scope": asked.Get("scope")}))
	return Claims{"token_type": "Bearer", "expires_in": 600, "access_token": p.lastAccess, "id_token": p.sign(p.claims(asked.Get("client_id"), id))}
}

func (p *Provider) userInfo(r *http.Request) Claims {
	if r.Header.Get("Authorization") != "Bearer "+p.lastAccess {
		return Claims{"error": "invalid_token"}
	}
	info := maps.Clone(p.person)
	maps.Copy(info, p.infoChanges)
	return info
}

func (p *Provider) introspect(r *http.Request) Claims {
	if id, secret, _ := r.BasicAuth(); id != ClientID || secret != url.QueryEscape(ClientSecret) {
		return Claims{"error": "invalid_client"}
	}
	known, active := p.opaque[r.FormValue("token")]
	answer := Claims{"active": active}
	maps.Copy(answer, known)
	return answer
}
