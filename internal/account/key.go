package account

import (
	"context"
	"errors"
	"time"

	"github.com/auscult/auscult/internal/approval"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/store"
)

// Key is the public half of a person's approver key.
type Key struct {
	approval.Approver
	Created time.Time
}

// NewKey makes a person's approver key, in place of any earlier one. It is stored only under its passphrase.
func (b *Book) NewKey(ctx context.Context, name, passphrase string) (Key, error) {
	private, public, err := approval.NewKey(passphrase)
	if err != nil {
		return Key{}, err
	}
	key := Key{Created: b.Now()}
	if key.Approver, err = approval.NewApprover(name, public); err != nil {
		return Key{}, err
	}
	_, err = b.topic.Exec(ctx, `INSERT INTO approver_keys VALUES ($1, $2, $3, $4)
		ON CONFLICT (name) DO UPDATE SET private = $2, public = $3, created = $4`, name, private, public, key.Created.UnixMilli())
	return key, err
}

// Key is nil for a person who has none.
func (b *Book) Key(ctx context.Context, name string) (*Key, error) {
	var public string
	var created int64
	err := b.topic.Row(ctx, "SELECT public, created FROM approver_keys WHERE name = $1", name).Scan(&public, &created)
	if errors.Is(err, store.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	approver, err := approval.NewApprover(name, public)
	return &Key{approver, time.UnixMilli(created)}, err
}

// Unlock opens a person's key with the passphrase in the guess. Keep the signer for one signature only.
func (b *Book) Unlock(ctx context.Context, g Guess) (signer approval.Signer, err error) {
	var private []byte
	err = b.topic.Row(ctx, "SELECT private FROM approver_keys WHERE name = $1", g.Name).Scan(&private)
	if errors.Is(err, store.ErrNoRows) {
		return nil, status.Errorf(status.NotFound, "you have no approver key; make one on your account's page")
	} else if err != nil {
		return nil, err
	}
	err = b.throttled(ctx, "passphrase", g, func() error {
		signer, err = approval.Unlock(private, g.Secret)
		return err
	})
	return signer, err
}
