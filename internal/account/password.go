package account

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/store"
)

// The length of a password, in characters.
const (
	MinPassword = 12
	maxPassword = 256
)

// The cost is RFC 9106's second recommendation. The prefix is that of the PHC string format, and is the hash's version.
const (
	passes, memoryKiB, lanes = 3, 64 << 10, 4
	hashPrefix               = "$argon2id$v=19$m=65536,t=3,p=4$"
	saltBytes, keyBytes      = 16, 32
)

// ErrWrong does not say whether there is such a user.
var ErrWrong = errors.New("the name or the password is wrong")

// hash normalises, since keyboards differ in how they compose an accent.
func (b *Book) hash(ctx context.Context, password string, salt []byte) (string, error) {
	select {
	case b.hashing <- struct{}{}:
		defer func() { <-b.hashing }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	key := argon2.IDKey([]byte(norm.NFKC.String(password)), salt, passes, memoryKiB, lanes, keyBytes)
	return hashPrefix + base64.RawStdEncoding.EncodeToString(salt) + "$" + base64.RawStdEncoding.EncodeToString(key), nil
}

func (b *Book) hashNew(ctx context.Context, password string) (string, error) {
	if n := utf8.RuneCountInString(norm.NFC.String(password)); n < MinPassword || n > maxPassword {
		return "", fmt.Errorf("a password has %d to %d characters; several unrelated words make a good one", MinPassword, maxPassword)
	}
	salt := make([]byte, saltBytes)
	_, _ = rand.Read(salt) // it never fails
	return b.hash(ctx, password, salt)
}

// Guess is somebody's try at a user's secret.
type Guess struct {
	Name, Secret string
	// From is the client's IP address.
	From string
}

// Check verifies a password. It takes as long for a user who does not exist.
func (b *Book) Check(ctx context.Context, g Guess) error {
	_, err := b.check(ctx, g)
	return err
}

func (b *Book) check(ctx context.Context, g Guess) (stored string, err error) {
	err = b.throttled(ctx, "password", g, func() error {
		err := b.topic.Row(ctx, "SELECT password FROM users WHERE name = $1", g.Name).Scan(&stored)
		if err != nil && !errors.Is(err, store.ErrNoRows) && !errors.Is(err, store.ErrNotText) {
			return err
		}
		encoded, _, _ := strings.Cut(strings.TrimPrefix(stored, hashPrefix), "$")
		salt, _ := base64.RawStdEncoding.DecodeString(encoded) // a damaged hash matches nothing
		hash, err := b.hash(ctx, g.Secret, salt)
		if err == nil && subtle.ConstantTimeCompare([]byte(hash), []byte(stored)) != 1 {
			err = status.Errorf(status.Denied, "%w", ErrWrong)
		}
		return err
	})
	return stored, err
}

// ChangePassword ends all of the user's sessions.
func (b *Book) ChangePassword(ctx context.Context, g Guess, next string) error {
	was, err := b.check(ctx, g)
	if err != nil {
		return err
	}
	hash, err := b.hashNew(ctx, next)
	if err != nil {
		return err
	}
	return b.topic.Write(ctx, func(tx store.Querier) error {
		if err := stillHas(ctx, tx, g.Name, was); err != nil {
			return err
		}
		return setPassword(ctx, tx, g.Name, hash)
	})
}

// stillHas keeps a password that was reset while it was being checked from having any effect.
func stillHas(ctx context.Context, tx store.Querier, name, hash string) error {
	err := tx.Row(ctx, "SELECT name FROM users WHERE name = $1 AND password = $2", name, hash).Scan(&name)
	if errors.Is(err, store.ErrNoRows) {
		return status.Errorf(status.Denied, "%w", ErrWrong)
	}
	return err
}

func setPassword(ctx context.Context, tx store.Querier, name, hash string) error {
	if err := found(tx.Exec(ctx, "UPDATE users SET password = $1 WHERE name = $2", hash, name)); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, "DELETE FROM guesses WHERE subject LIKE $1", subjectOf("password", name)+"%"); err != nil {
		return err
	}
	return forget(ctx, tx, name, "sessions", "links")
}
