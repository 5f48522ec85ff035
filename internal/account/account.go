// Package account keeps who may sign in to the console, in the store that all servers share: users, sessions,
// one-time links and approver keys. No password, token or passphrase is stored, and every guess is counted.
package account

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/store"
	"github.com/auscult/auscult/internal/store/roll"
)

// Book is the accounts of one database.
type Book struct {
	// Now is the clock.
	Now func() time.Time

	topic    *store.Topic
	sessions *roll.Roll
	// hashing bounds the memory that guesses can take.
	hashing chan struct{}
}

// In does no I/O.
func In(db *store.DB) *Book {
	b := &Book{Now: time.Now, hashing: make(chan struct{}, 2), topic: db.Topic(store.Schema{Topic: "accounts", Migrations: []string{`
		CREATE TABLE users (name TEXT PRIMARY KEY, password TEXT NOT NULL, roles TEXT NOT NULL, created BIGINT NOT NULL);
		CREATE TABLE links (hash TEXT PRIMARY KEY, name TEXT NOT NULL, expires BIGINT NOT NULL);
		CREATE TABLE sessions (hash TEXT PRIMARY KEY, name TEXT NOT NULL, vouched TEXT NOT NULL,
			created BIGINT NOT NULL, seen BIGINT NOT NULL, proved BIGINT NOT NULL);
		CREATE TABLE guesses (subject TEXT PRIMARY KEY, made BIGINT NOT NULL, ends BIGINT NOT NULL);
		CREATE INDEX guesses_by_end ON guesses (ends);
		CREATE TABLE approver_keys (name TEXT PRIMARY KEY, private BYTEA NOT NULL, public TEXT NOT NULL, created BIGINT NOT NULL)`,
	}})}
	b.sessions = roll.Of(b.topic, "sessions")
	return b
}

// newToken has the prefix by which redaction knows it, since a set-up link lands in the journal, which tools can read.
func newToken() string { return "auscult_" + rand.Text() + rand.Text() }

// digest is enough for a token, which is random.
func digest(token string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(token))) }

// User is a local account.
type User struct {
	Name  string   `json:"name"`
	Roles []string `json:"roles"`
	// Active is false until the person has followed their link and chosen a password.
	Active  bool      `json:"active"`
	Created time.Time `json:"created"`
}

// Users lists them by name.
func (b *Book) Users(ctx context.Context) ([]User, error) {
	return store.All(ctx, b.topic, func(row store.Row) (u User, err error) {
		var roles string
		var created int64
		err = row.Scan(&u.Name, &roles, &u.Active, &created)
		u.Roles, u.Created = strings.Fields(roles), time.UnixMilli(created)
		return u, err
	}, "SELECT name, roles, password <> '', created FROM users ORDER BY name")
}

// Add makes a user, and returns the token of the link at which they choose their password.
func (b *Book) Add(ctx context.Context, name string, roles []string) (token string, err error) {
	err = b.topic.Write(ctx, func(tx store.Querier) error {
		if err := b.insert(ctx, tx, name, "", roles); err != nil {
			return err
		}
		token, err = b.link(ctx, tx, name)
		return err
	})
	return token, err
}

func (b *Book) insert(ctx context.Context, tx store.Querier, name, hash string, roles []string) error {
	if err := config.CheckHostName(name); err != nil {
		return err
	}
	var taken int
	if err := tx.Row(ctx, "SELECT COUNT(*) FROM users WHERE LOWER(name) = $1", strings.ToLower(name)).Scan(&taken); err != nil {
		return err
	}
	if taken > 0 {
		return errors.New("there is a user of that name already; choose another, or reset their password")
	}
	_, err := tx.Exec(ctx, "INSERT INTO users VALUES ($1, $2, $3, $4)", name, hash, strings.Join(roles, " "), b.Now().UnixMilli())
	return err
}

// SetRoles holds from the user's next request.
func (b *Book) SetRoles(ctx context.Context, name string, roles []string) error {
	return found(b.topic.Exec(ctx, "UPDATE users SET roles = $1 WHERE name = $2", strings.Join(roles, " "), name))
}

// Remove deletes a user with their sessions, links and approver key.
func (b *Book) Remove(ctx context.Context, name string) error {
	return b.topic.Write(ctx, func(tx store.Querier) error {
		if err := found(tx.Exec(ctx, "DELETE FROM users WHERE name = $1", name)); err != nil {
			return err
		}
		return forget(ctx, tx, name, "sessions", "links", "approver_keys")
	})
}

func forget(ctx context.Context, tx store.Querier, name string, tables ...string) error {
	for _, table := range tables {
		if _, err := tx.Exec(ctx, "DELETE FROM "+table+" WHERE name = $1", name); err != nil {
			return err
		}
	}
	return nil
}

func found(changed int64, err error) error {
	if err == nil && changed == 0 {
		return status.Errorf(status.NotFound, "no user has that name")
	}
	return err
}
