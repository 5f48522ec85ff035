package account

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/store"
)

// How long a session lasts without use, and at most.
const (
	idleLife = 30 * time.Minute
	maxLife  = 8 * time.Hour
)

// ErrNoSession covers one that never was, has expired or was ended.
var ErrNoSession = errors.New("you are not signed in, or your session has ended; sign in again")

// Session is one signed-in browser.
type Session struct {
	Identity policy.Identity
	// Local is set for a user with a password here. Others were vouched for by the identity provider.
	Local bool
	// Proved is when the person last proved who they are.
	Proved time.Time
	// Ends is when it ends even if it is used.
	Ends time.Time
}

// SignIn checks a password and returns a new session's token.
func (b *Book) SignIn(ctx context.Context, g Guess) (token string, err error) {
	hash, err := b.check(ctx, g)
	if err != nil {
		return "", err
	}
	token = newToken()
	return token, b.topic.Write(ctx, func(tx store.Querier) error {
		if err := stillHas(ctx, tx, g.Name, hash); err != nil {
			return err
		}
		return b.begin(ctx, tx, token, g.Name, "", b.Now())
	})
}

// Vouch returns the token of a new session for a person whom the identity provider saw at that time.
func (b *Book) Vouch(ctx context.Context, id policy.Identity, proved time.Time) (token string, err error) {
	vouched, err := json.Marshal(id)
	if err != nil {
		return "", err
	}
	token = newToken()
	return token, b.topic.Write(ctx, func(tx store.Querier) error { return b.begin(ctx, tx, token, id.User, string(vouched), proved) })
}

func (b *Book) begin(ctx context.Context, tx store.Querier, token, name, vouched string, proved time.Time) error {
	now := b.Now()
	_, err := tx.Exec(ctx, "DELETE FROM sessions WHERE seen <= $1", now.Add(-idleLife).UnixMilli())
	if err == nil {
		_, err = tx.Exec(ctx, "INSERT INTO sessions VALUES ($1, $2, $3, $4, $4, $5)", digest(token), name, vouched, now.UnixMilli(), proved.UnixMilli())
	}
	return err
}

// Session asks the database about a real one each time, so that a sign-out or a change of roles holds at once on every server.
// Only an active use, and not a page refreshing itself, keeps the session alive.
func (b *Book) Session(ctx context.Context, token string, active bool) (s Session, err error) {
	const noteEvery = 30 * time.Second // a write for each request would be slow
	if listed, err := b.sessions.Holds(ctx, digest(token)); !listed {
		return s, cmp.Or(err, ErrNoSession)
	}
	var vouched, roles string
	var created, seen, proved int64
	now := b.Now()
	err = b.topic.Row(ctx, `SELECT s.name, vouched, COALESCE(roles, ''), s.created, seen, proved FROM sessions s LEFT JOIN users u ON u.name = s.name
		WHERE hash = $1 AND seen > $2 AND s.created > $3`, digest(token), now.Add(-idleLife).UnixMilli(), now.Add(-maxLife).UnixMilli()).
		Scan(&s.Identity.User, &vouched, &roles, &created, &seen, &proved)
	if errors.Is(err, store.ErrNoRows) {
		return s, ErrNoSession
	} else if err != nil {
		return s, err
	}
	if s.Local, s.Proved, s.Ends = vouched == "", time.UnixMilli(proved), time.UnixMilli(created).Add(maxLife); s.Local {
		s.Identity.Roles = strings.Fields(roles)
	} else if err := json.Unmarshal([]byte(vouched), &s.Identity); err != nil {
		return s, err
	}
	if active && now.Sub(time.UnixMilli(seen)) > noteEvery {
		// A full disk must not lock out those who came to look at it; the session then only ends sooner.
		_, _ = b.topic.Exec(ctx, "UPDATE sessions SET seen = $1 WHERE hash = $2", now.UnixMilli(), digest(token))
	}
	return s, nil
}

// SignOut ends one session.
func (b *Book) SignOut(ctx context.Context, token string) error {
	_, err := b.topic.Exec(ctx, "DELETE FROM sessions WHERE hash = $1", digest(token))
	return err
}

// SignOutAll ends every session of a person.
func (b *Book) SignOutAll(ctx context.Context, name string) error {
	return forget(ctx, b.topic, name, "sessions")
}
