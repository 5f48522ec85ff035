package login

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/store"
	"github.com/auscult/auscult/internal/store/roll"
)

// tokenPrefix keeps a local token from being sent to the provider, and lets scanners find a leaked one.
const tokenPrefix = "auscult_"

// How long a local token lasts.
const (
	defaultLife = 30 * 24 * time.Hour
	maxLife     = 366 * 24 * time.Hour
)

// Token describes a local token. It holds no secret.
type Token struct {
	ID string `json:"id"`
	// Name is the user as whom it logs in. Several tokens may share one.
	Name    string    `json:"name"`
	Roles   []string  `json:"roles"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires"`
	Revoked bool      `json:"revoked"`
}

// State is "valid", "revoked" or "expired".
func (t Token) State() string {
	switch {
	case t.Revoked:
		return "revoked"
	case !time.Now().Before(t.Expires):
		return "expired"
	}
	return "valid"
}

// Tokens keeps local tokens, as SHA-256 hashes: they are random, so a slower hash would add nothing.
type Tokens struct {
	*store.Topic
	roll *roll.Roll
}

// OpenTokens does no I/O.
func OpenTokens(db *store.DB) *Tokens {
	ts := &Tokens{Topic: db.Topic(store.Schema{Topic: "tokens", Migrations: []string{
		`CREATE TABLE tokens (hash TEXT PRIMARY KEY, id TEXT NOT NULL UNIQUE, name TEXT NOT NULL, roles TEXT NOT NULL,
			created BIGINT NOT NULL, expires BIGINT NOT NULL, revoked BOOLEAN NOT NULL)`,
	}})}
	ts.roll = roll.Of(ts.Topic, "tokens")
	return ts
}

const selectTokens = "SELECT id, name, roles, created, expires, revoked FROM tokens"

func scanToken(row store.Row) (t Token, err error) {
	var roles string
	var created, expires int64
	err = row.Scan(&t.ID, &t.Name, &roles, &created, &expires, &t.Revoked)
	t.Roles, t.Created, t.Expires = strings.Fields(roles), time.UnixMilli(created), time.UnixMilli(expires)
	return t, err
}

func hash(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret))) }

// Create returns a new token's secret, which cannot be had again.
func (ts *Tokens) Create(ctx context.Context, name string, roles []string, life time.Duration) (secret string, t Token, err error) {
	if err := config.CheckHostName(name); err != nil {
		return "", t, err
	}
	if life < time.Second || life > maxLife {
		return "", t, errors.New("a token lasts from 1s to 366d")
	}
	now := time.Now()
	secret = tokenPrefix + rand.Text() + rand.Text()
	t = Token{ID: strings.ToLower(rand.Text()[:10]), Name: name, Roles: roles, Created: now, Expires: now.Add(life)}
	return secret, t, ts.Write(ctx, func(tx store.Querier) error {
		// The audit log remembers those that ended long ago.
		if _, err := tx.Exec(ctx, "DELETE FROM tokens WHERE expires < $1", now.Add(-defaultLife).UnixMilli()); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, "INSERT INTO tokens VALUES ($1, $2, $3, $4, $5, $6, $7)",
			hash(secret), t.ID, name, strings.Join(roles, " "), now.UnixMilli(), t.Expires.UnixMilli(), false)
		return err
	})
}

// List gives them by name, and then by age.
func (ts *Tokens) List(ctx context.Context) ([]Token, error) {
	tokens, err := store.All(ctx, ts, scanToken, selectTokens)
	slices.SortFunc(tokens, func(a, b Token) int { return cmp.Or(cmp.Compare(a.Name, b.Name), a.Created.Compare(b.Created)) })
	return tokens, err
}

// Revoke ends the token with this id, or all with this name, and counts them.
func (ts *Tokens) Revoke(ctx context.Context, idOrName string) (int64, error) {
	n, err := ts.Exec(ctx, "UPDATE tokens SET revoked = $1 WHERE id = $2 OR name = $2", true, idOrName)
	if err == nil && n == 0 {
		err = status.Errorf(status.NotFound, "no token has that id or name; see auscult-server token list")
	}
	return n, err
}

// Verify asks the database about a real token each time, so that revoking holds at once, and on every server.
func (ts *Tokens) Verify(ctx context.Context, secret string) (policy.Identity, error) {
	var t Token
	key := hash(secret)
	listed, err := ts.roll.Holds(ctx, key)
	if listed {
		t, err = scanToken(ts.Row(ctx, selectTokens+" WHERE hash = $1", key))
	}
	switch {
	case !listed && err == nil, errors.Is(err, store.ErrNoRows):
		return policy.Identity{}, refuse("the token is not known; an administrator can make one with auscult-server token create")
	case err != nil:
		return policy.Identity{}, err
	case t.State() != "valid":
		return policy.Identity{}, &Refused{User: t.Name, Why: fmt.Sprintf("the token %s is %s; ask an administrator for a new one", t.ID, t.State())}
	}
	return policy.Identity{User: t.Name, Roles: t.Roles}, nil
}
