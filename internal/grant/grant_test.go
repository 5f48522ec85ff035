package grant_test

import (
	"context"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/approval"
	"github.com/auscult/auscult/internal/approval/approvaltest"
	"github.com/auscult/auscult/internal/grant"
	"github.com/auscult/auscult/internal/store"
	"github.com/auscult/auscult/internal/store/storetest"
)

func TestGrantsAndStops(t *testing.T) {
	alice, stranger := approvaltest.New(t, "alice"), approvaltest.New(t, "stranger")
	storetest.EachShared(t, func(t *testing.T, open func() *store.DB) {
		ctx, list := t.Context(), alice.List()
		process := func() *grant.Book { return grant.Open(open(), func() (approval.List, error) { return list, nil }) }
		person, server := process(), process()
		want := func(b *grant.Book, n int, when string) {
			t.Helper()
			if got, err := b.Active(ctx, 0); err != nil || len(got) != n {
				t.Fatalf("%s: %+v, %v", when, got, err)
			}
		}
		pool, err := open().Pool(ctx)
		exec := func(query string) {
			t.Helper()
			if _, err := pool.ExecContext(ctx, query); err != nil {
				t.Fatal(err)
			}
		}
		want(server, 0, "at first")
		if _, refused := person.Add(ctx, "script", []string{"web1"}, time.Hour, stranger.Signer); !errors.Is(refused, approval.ErrUnlisted) {
			t.Fatal("a stranger:", refused)
		}
		for range 2 { // the second replaces the first
			if _, failed := person.Add(ctx, "script", []string{"web1"}, time.Hour, alice.Signer); errors.Join(err, failed) != nil {
				t.Fatal(err, failed)
			}
		}
		want(server, 1, "granted")
		list = stranger.List()
		want(server, 0, "its approver was taken off the list")
		list = alice.List()

		exec("CREATE TABLE saved AS SELECT * FROM grants; CREATE TABLE saved_era AS SELECT * FROM grant_era")
		const restore = "DELETE FROM grants; INSERT INTO grants SELECT * FROM saved"
		for _, change := range []string{"toolset = 'change'", "hosts = 'web1,db1'", "signature = ''", "statement = replace(statement, '\"20', '\"21')"} {
			exec("UPDATE grants SET " + change)
			want(server, 0, change)
			exec(restore)
		}
		want(server, 1, "restored")

		running, done := server.Watch(ctx)
		defer done()
		if ended, err := person.Stop(ctx, "bob"); ended != 1 || err != nil {
			t.Fatal(ended, err)
		}
		if <-running.Done(); !errors.Is(context.Cause(running), grant.Stopped{By: "bob"}) {
			t.Error(context.Cause(running))
		}
		want(server, 0, "stopped")
		exec(restore)
		want(process(), 0, "put back after a stop")
		exec("DELETE FROM grant_era; INSERT INTO grant_era SELECT era.one, era.era, 'bob', 0 FROM saved_era era")
		want(server, 0, "wound back under a running process")
	})
}

func TestAStopSparesLaterCalls(t *testing.T) {
	t.Parallel()
	book := grant.Open(store.SQLite(t.TempDir()), nil)
	if _, err := book.Stop(t.Context(), "earlier"); err != nil {
		t.Fatal(err)
	}
	running, done := book.Watch(t.Context())
	defer done()
	time.Sleep(time.Second) // several looks at the store
	if _, err := book.Stop(t.Context(), "later"); err != nil {
		t.Fatal(err)
	}
	if <-running.Done(); !errors.Is(context.Cause(running), grant.Stopped{By: "later"}) {
		t.Error(context.Cause(running))
	}
}

func TestLookingMakesNoState(t *testing.T) {
	dir := t.TempDir()
	got, err := grant.Open(store.SQLite(dir), nil).Active(t.Context(), 0)
	if files, _ := os.ReadDir(dir); err != nil || len(got)+len(files) > 0 {
		t.Error(got, files, err)
	}
}
