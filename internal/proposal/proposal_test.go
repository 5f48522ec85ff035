package proposal

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/store"
	"github.com/auscult/auscult/internal/store/storetest"
)

func TestStore(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		s, ctx := In(db), t.Context()
		add := func(id change.ID, owner string, age time.Duration) error {
			return s.Add(ctx, Proposal{ID: (id + "aaaaaaaaaa")[:10], Title: string(id), Owner: owner, Created: time.Now().Add(-age), Outcome: change.Outcome{State: change.Pending}}, 1)
		}
		if err := errors.Join(add("forgotten", "a", 2*change.Memory), add("old", "a", 2*change.Lifetime), add("new", "a", time.Minute), add("other", "b", 0)); err != nil {
			t.Fatal(err)
		}
		if err := add("flood", "a", 0); status.Of(err) != status.Denied {
			t.Errorf("past the rate: %v", err)
		}
		for want, f := range map[string]Filter{
			"other new old": {}, "new old": {Owner: "a"}, "old": {State: change.Expired}, "other new": {State: change.Pending}, "other": {Limit: 1},
		} {
			found, err := s.List(ctx, f)
			var ids []string
			for _, p := range found {
				ids = append(ids, p.Title)
			}
			if got := strings.Join(ids, " "); got != want || err != nil {
				t.Errorf("%+v: %q, %v", f, got, err)
			}
		}
		var winners atomic.Int32
		var racers sync.WaitGroup
		for range 8 {
			racers.Go(func() {
				if _, err := s.Update(ctx, "newaaaaaaa", func(p *Proposal) error {
					if p.State != change.Pending {
						return errors.New("taken")
					}
					p.State = change.Applying
					return nil
				}); err == nil {
					winners.Add(1)
				}
			})
		}
		if racers.Wait(); winners.Load() != 1 {
			t.Errorf("%d writers took one proposal", winners.Load())
		}
	})
}
