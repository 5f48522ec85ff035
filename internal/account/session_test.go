package account_test

import (
	"errors"
	"strconv"
	"sync"
	"testing"

	"github.com/auscult/auscult/internal/account"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/store"
	"github.com/auscult/auscult/internal/store/storetest"
)

func TestMadeUpSessionsLeaveTheDatabaseAlone(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		ctx, b := t.Context(), account.In(db)
		token := must(b.Vouch(ctx, policy.Identity{User: "ada"}, b.Now()))(t)
		pool := must(db.Pool(ctx))(t)
		queued := pool.Stats().WaitCount
		var flood sync.WaitGroup
		for i := range 2000 {
			flood.Go(func() {
				if _, err := b.Session(ctx, strconv.Itoa(i), true); !errors.Is(err, account.ErrNoSession) {
					t.Error(err)
				}
			})
		}
		must(b.Session(ctx, token, true))(t)
		flood.Wait()
		if queued = pool.Stats().WaitCount - queued; queued > 0 {
			t.Errorf("%d waits for a connection", queued)
		}
	})
}
