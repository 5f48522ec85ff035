package login

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/login/logintest"
	"github.com/auscult/auscult/internal/store"
	"github.com/auscult/auscult/internal/store/roll"
	"github.com/auscult/auscult/internal/store/storetest"
)

// watched calls before ahead of each reading.
type watched struct {
	store.Querier
	before func()
}

func (w *watched) Each(ctx context.Context, visit func(store.Row) error, query string, args ...any) error {
	w.before()
	return w.Querier.Each(ctx, visit, query, args...)
}

func TestMadeUpTokensLeaveTheDatabaseAlone(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		ctx, ts := t.Context(), OpenTokens(db)
		table := &watched{Querier: ts.Topic, before: func() {}}
		ts.roll = roll.Of(table, "tokens")
		signIn := func(name string) string {
			t.Helper()
			secret, _, err := OpenTokens(db).Create(ctx, name, nil, time.Hour) // as another process would
			if id, refused := ts.Verify(ctx, secret); err != nil || refused != nil || id.User != name {
				t.Fatal(id, err, refused)
			}
			return secret
		}
		alice := signIn("alice")
		pool, err := db.Pool(ctx)
		if err != nil {
			t.Fatal(err)
		}
		var readings atomic.Int64
		stuck := make(chan struct{})
		table.before = func() {
			readings.Add(1)
			<-stuck
		}
		start, queued := time.Now(), pool.Stats().WaitCount
		var flood sync.WaitGroup
		for i := range 2000 {
			flood.Go(func() {
				if _, err := ts.Verify(ctx, tokenPrefix+strconv.Itoa(i)); !errors.As(err, new(*Refused)) {
					t.Error(err)
				}
			})
		}
		if _, err := ts.Verify(ctx, alice); err != nil {
			t.Errorf("while the flood waits: %v", err)
		}
		close(stuck)
		flood.Wait()
		most := 1 + int64(time.Since(start)/(50*time.Millisecond))
		if n, queued := readings.Load(), pool.Stats().WaitCount-queued; n < 1 || n > most || queued > 0 {
			t.Errorf("%d readings where %d may be, and %d waits for a connection", n, most, queued)
		}
		signIn("bob")
	})
}

func TestMadeUpOpaqueTokensQueueApart(t *testing.T) {
	idp := logintest.New(t)
	t.Setenv("SECRET", logintest.ClientSecret)
	p, err := NewProvider(config.OAuth{Issuer: idp.URL, Audience: "us", ClientID: logintest.ClientID, ClientSecretEnv: "SECRET"})
	if err != nil {
		t.Fatal(err)
	}
	token := idp.Opaque("us", nil)
	if _, err := p.Verify(t.Context(), token); err != nil {
		t.Fatal(err)
	}
	for i := range mostAnswers + 1 {
		p.opaque.keep(strconv.Itoa(i), []byte(`{"active":false}`))
	}
	for range mostAsking {
		p.opaque.other.asking <- struct{}{}
	}
	p.opaque.active.known[hash(token)] = answer{} // too old to be believed
	if _, err := p.Verify(t.Context(), token); err != nil {
		t.Error(err)
	}
	p.opaque.keep(hash(token), []byte(`{"active":false}`))
	if _, err := p.Verify(t.Context(), token); !errors.As(err, new(*Refused)) {
		t.Errorf("once revoked: %v", err)
	}
}
