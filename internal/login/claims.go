package login

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/render"
)

// skew is how far the provider's clock may be ahead of ours.
const skew = time.Minute

// claims holds each claim's values as text. One inside an object is named with dots, as realm_access.roles.
type claims map[string][]string

func (c claims) add(name string, value any, depth int) {
	const mostDepth = 4
	switch value := value.(type) {
	case nil:
	case []any:
		for _, each := range value {
			c.add(name, each, depth)
		}
	case map[string]any:
		for key, each := range value {
			if depth < mostDepth {
				c.add(name+"."+key, each, depth+1)
			}
		}
	default:
		c[name] = append(c[name], fmt.Sprint(value))
	}
}

// one is a claim's value, if it has exactly one.
func (c claims) one(name string) string {
	if len(c[name]) != 1 {
		return ""
	}
	return c[name][0]
}

func readClaims(payload []byte) (claims, error) {
	var fields map[string]any
	d := json.NewDecoder(bytes.NewReader(payload))
	if d.UseNumber(); d.Decode(&fields) != nil {
		return nil, refuse("the token's claims are not a JSON object")
	}
	c := claims{}
	for name, value := range fields {
		c.add(name, value, 0)
	}
	c["scope"] = strings.Fields(strings.Join(c["scope"], " "))
	return c, nil
}

// identify judges the payload of a JWT whose signature holds, or the provider's answer about an opaque token.
func (p *Provider) identify(payload []byte, audience string, opaque bool) (policy.Identity, error) {
	c, err := readClaims(payload)
	if err != nil {
		return policy.Identity{}, err
	}
	return p.judge(c, audience, opaque)
}

func (p *Provider) userClaim() string   { return cmp.Or(p.settings.UserClaim, "email") }
func (p *Provider) groupsClaim() string { return cmp.Or(p.settings.GroupsClaim, "groups") }

func (p *Provider) judge(c claims, audience string, opaque bool) (id policy.Identity, err error) {
	// Anyone can type an address into a profile.
	if verified := c.one("email_verified"); verified != "true" && (verified != "" || p.settings.UserClaim != "email") {
		delete(c, "email")
	}
	user, subject := c.one(p.userClaim()), ""
	if user == "" && p.settings.UserClaim == "" {
		user, subject = c.one("sub"), c.one("sub")
	}
	if why := c.fault(p.settings.Issuer, audience, opaque); why != "" {
		return id, &Refused{User: user, Why: why}
	}
	if user == "" || len(user) > 256 || render.Escape(user) != user {
		return id, refuse("the token has no usable %s claim; check [server.oauth] user_claim and scopes", cmp.Or(p.settings.UserClaim, "sub"))
	}
	return policy.Identity{User: user, Subject: subject, Groups: c[p.groupsClaim()], Claims: c}, nil
}

// fault says why the claims are not to be accepted. The provider's own answer need not repeat the issuer or an expiry.
func (c claims) fault(issuer, audience string, opaque bool) string {
	now := float64(time.Now().UnixMilli()) / 1000
	expires, _ := strconv.ParseFloat(c.one("exp"), 64) // none, or a malformed one, is long past
	starts, _ := strconv.ParseFloat(c.one("nbf"), 64)
	kind := strings.ToLower(c.one("token_type") + c.one("token_use") + c.one("typ"))
	switch {
	case opaque && c.one("active") != "true":
		return "the provider says that the token is not active; log in again"
	case c.one("iss") != issuer && (!opaque || c["iss"] != nil):
		return "the token is from another issuer"
	case !slices.ContainsFunc(c["aud"], func(named string) bool { return sameAudience(named, audience) }):
		return "the token is for another audience; ask the provider for one for " + audience
	case !(expires > now) && (!opaque || c["exp"] != nil):
		return "the token has expired, or has no expiry; log in again"
	case starts > now+skew.Seconds():
		return "the token is not valid yet; check the clocks"
	case strings.Contains(kind, "refresh"):
		return "that is a refresh token; send the access token"
	case c["cnf.jkt"] != nil || c["cnf.x5t#S256"] != nil: // as a bearer token it would serve a thief too
		return "the token is bound to a key or certificate, which this server cannot check; ask the provider for a bearer token"
	}
	return ""
}

// sameAudience ignores case in an address's scheme and host, which MCP lets a client write in capitals.
func sameAudience(named, ours string) bool {
	u, err := url.Parse(ours)
	if err != nil || u.Scheme == "" || u.Host == "" || len(named) != len(ours) {
		return named == ours
	}
	site := len(u.Scheme + "://" + u.Host)
	return strings.EqualFold(named[:site], ours[:site]) && named[site:] == ours[site:]
}
