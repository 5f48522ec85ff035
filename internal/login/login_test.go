package login

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/login/logintest"
	"github.com/auscult/auscult/internal/store"
	"github.com/auscult/auscult/internal/store/storetest"
)

func TestTokensOnEachDatabase(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		ctx, ts := t.Context(), OpenTokens(db)
		var secrets, ids []string
		for _, name := range []string{"bob", "alice", "alice"} {
			secret, token, err := ts.Create(ctx, name, []string{"viewer", "web"}, time.Hour)
			if id, refused := ts.Verify(ctx, secret); err != nil || refused != nil || id.User != name || !slices.Equal(id.Roles, token.Roles) {
				t.Fatal(id, err, refused)
			}
			secrets, ids = append(secrets, secret), append(ids, token.ID)
		}
		for i, which := range []string{ids[1], "alice"} {
			if n, err := ts.Revoke(ctx, which); n != int64(i+1) || err != nil {
				t.Error(n, err)
			}
			for k, secret := range secrets {
				if _, err := ts.Verify(ctx, secret); errors.As(err, new(*Refused)) != (k > 0 && k <= i+1) {
					t.Errorf("after revoking %s, token %d: %v", which, k, err)
				}
			}
		}
		if list, err := ts.List(ctx); err != nil || len(list) != 3 || list[0].State() != "revoked" || list[2].State() != "valid" {
			t.Error(list, err)
		}
		for name, life := range map[string]time.Duration{"a b": time.Hour, "": time.Hour, "never": 0, "ever": maxLife + 1} {
			if _, _, err := ts.Create(ctx, name, nil, life); err == nil {
				t.Errorf("%q got a token for %s", name, life)
			}
		}
		if _, err := ts.Verify(ctx, secrets[0]); db.Close() != nil || err != nil {
			t.Fatal(err)
		}
		if _, err := ts.Verify(ctx, secrets[0]); err == nil || errors.As(err, new(*Refused)) {
			t.Errorf("without the database: %v", err)
		}
	})
}

func TestNothingStaleIsBelieved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var down error
		fetches := 0
		f := fresh[int]{fetch: func(context.Context) (int, error) {
			time.Sleep(time.Millisecond)
			fetches++
			return fetches, down
		}}
		crowd := func(want int) {
			t.Helper()
			var wg sync.WaitGroup
			for range 50 {
				wg.Go(func() {
					if got, err := f.get(t.Context(), keysMaxAge); got != want || (err != nil) != (want == 0) {
						t.Errorf("got %d, %v; want %d", got, err, want)
					}
				})
			}
			wg.Wait()
		}
		crowd(1)
		down = errors.New("gone")
		time.Sleep(keysMaxAge - time.Second)
		crowd(1)
		time.Sleep(time.Second)
		crowd(0)
		down = nil
		crowd(0) // too soon to ask again
		time.Sleep(retryAfter)
		crowd(3)
	})
}

func TestClaimsOfOtherShapes(t *testing.T) {
	idp := logintest.New(t)
	p, _ := NewProvider(config.OAuth{Issuer: idp.URL, Audience: "us", UserClaim: "preferred_username", GroupsClaim: "realm_access.roles"})
	id, err := p.Verify(t.Context(), idp.JWT("us", logintest.Claims{
		"preferred_username": "al", "realm_access": logintest.Claims{"roles": []string{"sre"}}, "scope": "a b", "uid": 12345678901234567,
	}))
	if err != nil || id.User != "al" || !slices.Equal(id.Groups, []string{"sre"}) || len(id.Claims["scope"]) != 2 || id.Claims["uid"][0] != "12345678901234567" {
		t.Error(id, err)
	}
	if _, err := p.Verify(t.Context(), idp.JWT("us", nil)); !errors.As(err, new(*Refused)) {
		t.Errorf("without the user's claim: %v", err)
	}
	other, _ := NewProvider(config.OAuth{Issuer: idp.URL + "/", Audience: "us"})
	if _, err := other.Verify(t.Context(), idp.JWT("us", logintest.Claims{"iss": idp.URL + "/"})); err == nil {
		t.Error("a provider with another name was believed")
	}
}

func FuzzClaims(f *testing.F) {
	f.Add([]byte(`{"iss":"i","aud":["us"],"exp":9e9,"sub":"a","email":"b","email_verified":true,"groups":[{"a":[null]}]}`))
	p := &Provider{settings: config.OAuth{Issuer: "i"}}
	f.Fuzz(func(t *testing.T, payload []byte) {
		id, err := p.identify(payload, "us", false)
		if c := claims(id.Claims); err == nil && (id.User == "" || c.one("iss") != "i" || c.one("exp") == "" || !slices.Contains(c["aud"], "us")) {
			t.Errorf("accepted %+v", id)
		}
	})
}
