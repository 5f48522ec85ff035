package account

import (
	"context"
	"errors"
	"time"

	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/store"
)

// How long a link to choose a password lasts. The set-up link is printed where others may come to read it.
const (
	LinkLife  = 24 * time.Hour
	setupLife = time.Hour
)

// firstRole is the role of whoever follows the set-up link.
const firstRole = "admin"

// link makes a one-time token. One for no name sets up the first administrator.
func (b *Book) link(ctx context.Context, tx store.Querier, name string) (string, error) {
	token, now, life := newToken(), b.Now(), LinkLife
	if name == "" {
		life = setupLife
	}
	_, err := tx.Exec(ctx, "DELETE FROM links WHERE expires <= $1", now.UnixMilli())
	if err == nil {
		_, err = tx.Exec(ctx, "INSERT INTO links VALUES ($1, $2, $3)", digest(token), name, now.Add(life).UnixMilli())
	}
	return token, err
}

// SetupToken returns the token of a set-up link, or none if there is a user.
func (b *Book) SetupToken(ctx context.Context) (token string, err error) {
	err = b.topic.Write(ctx, func(tx store.Querier) error {
		empty, err := isEmpty(ctx, tx)
		if empty {
			token, err = b.link(ctx, tx, "")
		}
		return err
	})
	return token, err
}

// Empty reports whether there is no user yet.
func (b *Book) Empty(ctx context.Context) (bool, error) { return isEmpty(ctx, b.topic) }

func isEmpty(ctx context.Context, q store.Querier) (bool, error) {
	var users int
	err := q.Row(ctx, "SELECT COUNT(*) FROM users").Scan(&users)
	return err == nil && users == 0, err
}

// Reset takes away a user's password and sessions, and returns the token of a link to choose another.
func (b *Book) Reset(ctx context.Context, name string) (token string, err error) {
	err = b.topic.Write(ctx, func(tx store.Querier) error {
		if err := setPassword(ctx, tx, name, ""); err != nil {
			return err
		}
		token, err = b.link(ctx, tx, name)
		return err
	})
	return token, err
}

// Invited gives the user of a link, who is empty for the set-up link.
func (b *Book) Invited(ctx context.Context, token string) (name string, err error) {
	return b.invited(ctx, b.topic, token)
}

func (b *Book) invited(ctx context.Context, q store.Querier, token string) (name string, err error) {
	err = q.Row(ctx, `SELECT name FROM links WHERE hash = $1 AND expires > $2 AND (name <> '' OR NOT EXISTS (SELECT 1 FROM users))`,
		digest(token), b.Now().UnixMilli()).Scan(&name)
	if errors.Is(err, store.ErrNoRows) {
		err = status.Errorf(status.Denied, "this link was used, has expired or is incomplete; an administrator can make another")
	}
	return name, err
}

// Redeem uses up a link to set a password. The name counts only for the set-up link.
func (b *Book) Redeem(ctx context.Context, token, name, password string) error {
	if _, err := b.Invited(ctx, token); err != nil {
		return err
	}
	hash, err := b.hashNew(ctx, password)
	if err != nil {
		return err
	}
	return b.topic.Write(ctx, func(tx store.Querier) error {
		invited, err := b.invited(ctx, tx, token)
		switch {
		case err != nil:
			return err
		case invited != "":
			return setPassword(ctx, tx, invited, hash)
		}
		if err := b.insert(ctx, tx, name, hash, []string{firstRole}); err != nil {
			return err
		}
		return forget(ctx, tx, "", "links")
	})
}
