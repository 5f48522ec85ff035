package login

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"github.com/auscult/auscult/internal/policy"
)

// SignIn finds who has signed in to a client, from the two tokens that their code gave. The nonce is among the identity's claims.
func (p *Provider) SignIn(ctx context.Context, idToken, accessToken, client string) (id policy.Identity, err error) {
	payload, err := p.signed(ctx, idToken)
	if err != nil {
		return id, err
	}
	c, err := readClaims(payload)
	if err != nil {
		return id, err
	}
	// OpenID Connect promises the claims of a scope only at the UserInfo endpoint.
	thin := c[p.userClaim()] == nil || c[p.groupsClaim()] == nil || p.settings.UserClaim == "" && c["email_verified"] == nil
	if thin && c.fault(p.settings.Issuer, client, false) == "" {
		if err := p.complete(ctx, c, accessToken); err != nil {
			return id, err
		}
	}
	// Of several audiences, azp must say which one asked.
	if id, err = p.judge(c, client, false); err == nil && (c["azp"] != nil || len(c["aud"]) > 1) && c.one("azp") != client {
		return policy.Identity{}, &Refused{User: id.User, Why: "the token may have been issued to another client; its azp claim must name this one"}
	}
	return id, err
}

// complete adds what the UserInfo endpoint says of the person, and the ID token does not.
func (p *Provider) complete(ctx context.Context, c claims, accessToken string) error {
	m, err := p.Metadata(ctx)
	if err != nil || m.UserInfoURL == "" {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, m.UserInfoURL, nil)
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+accessToken)
	var answer json.RawMessage
	if err := p.do(req, &answer); errors.As(err, new(declined)) {
		return nil // the endpoint is not for this client, so the ID token is all that there is
	} else if err != nil {
		return err
	}
	info, err := readClaims(answer)
	if err != nil || info.one("sub") == "" || info.one("sub") != c.one("sub") {
		return errors.New("the identity provider's UserInfo endpoint does not describe the person who signed in")
	}
	// The mark of one address must not vouch for another.
	if c["email"] == nil {
		delete(c, "email_verified")
	} else if c.one("email") != info.one("email") {
		delete(info, "email_verified")
	}
	ofTheSignIn := []string{"nonce", "auth_time", "acr", "amr", "azp"}
	for name, values := range info {
		if c[name] == nil && !slices.Contains(ofTheSignIn, name) {
			c[name] = values
		}
	}
	return nil
}
