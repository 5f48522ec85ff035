package store_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/auscult/auscult/internal/store"
	"github.com/auscult/auscult/internal/store/postgres"
	"github.com/auscult/auscult/internal/store/storetest"
)

func schema(more ...string) store.Schema {
	return store.Schema{Topic: "things", Migrations: append([]string{
		`CREATE TABLE things (name TEXT PRIMARY KEY, n BIGINT NOT NULL, flag BOOLEAN, raw BYTEA);
		INSERT INTO things (name, n) VALUES ('counter', 0)`,
	}, more...)}
}

func count(t *testing.T, q store.Querier) (n int) {
	t.Helper()
	if err := q.Row(t.Context(), "SELECT n FROM things WHERE name = $1", "counter").Scan(&n); err != nil {
		t.Error(err)
	}
	return n
}

func TestValuesComeBackAlike(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		things, ctx := db.Topic(schema()), t.Context()
		const insert = "INSERT INTO things VALUES ($4, $2, $3, $1) ON CONFLICT DO NOTHING"
		for _, want := range []int64{1, 0} {
			if n, err := things.Exec(ctx, insert, []byte("007\x00\xff"), int64(1)<<62, true, "é'; --"); n != want || err != nil {
				t.Fatalf("changed %d rows, want %d: %v", n, want, err)
			}
		}
		var n int64
		var flag bool
		var raw []byte
		err := things.Row(ctx, "SELECT n, flag, raw FROM things WHERE name = $1 AND name = $1", "é'; --").Scan(&n, &flag, &raw)
		if err != nil || n != 1<<62 || !flag || !bytes.Equal(raw, []byte("007\x00\xff")) {
			t.Errorf("got %d, %t, %q, %v", n, flag, raw, err)
		}
		names, err := store.All(ctx, things, func(row store.Row) (name string, err error) {
			err = row.Scan(&name)
			return name, err
		}, "SELECT name FROM things ORDER BY n")
		if err != nil || !slices.Equal(names, []string{"counter", "é'; --"}) {
			t.Errorf("got %q, %v", names, err)
		}
		for name, want := range map[string]error{"none": store.ErrNoRows, "a\x00": store.ErrNotText, "\xff": store.ErrNotText} {
			if err := things.Row(ctx, "SELECT n FROM things WHERE name = $1", name).Scan(&n); !errors.Is(err, want) {
				t.Errorf("%q: got %v, want %v", name, err, want)
			}
		}
	})
}

func TestServersStartTogetherAndTakeTurns(t *testing.T) {
	storetest.EachShared(t, func(t *testing.T, open func() *store.DB) {
		const servers, rounds = 6, 10
		var wg sync.WaitGroup
		for range servers {
			things := open().Topic(schema("UPDATE things SET n = n + 1000"))
			wg.Go(func() {
				for range rounds {
					err := things.Write(t.Context(), func(tx store.Querier) error {
						_, err := tx.Exec(t.Context(), "UPDATE things SET n = $1", count(t, tx)+1)
						return err
					})
					if err != nil {
						t.Error(err)
					}
				}
			})
		}
		wg.Wait()
		if n := count(t, open().Topic(schema(""))); n != 1000+servers*rounds {
			t.Errorf("the counter is %d", n)
		}
	})
}

func TestFailureUndoesAll(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		things, refusal := db.Topic(schema()), errors.New("no")
		err := things.Write(t.Context(), func(tx store.Querier) error {
			if _, err := tx.Exec(t.Context(), "UPDATE things SET n = 5"); err != nil {
				return err
			}
			return refusal
		})
		if !errors.Is(err, refusal) || count(t, things) != 0 {
			t.Errorf("the transaction was kept: %v", err)
		}
		err = db.Topic(schema("UPDATE things SET n = 7", "NONSENSE")).Ready(t.Context())
		if err == nil || !strings.Contains(err.Error(), "things tables to version 3") || count(t, db.Topic(schema())) != 0 {
			t.Errorf("the migration was kept: %v", err)
		}
	})
}

func TestNewerVersionIsRefused(t *testing.T) {
	storetest.EachShared(t, func(t *testing.T, open func() *store.DB) {
		running := open().Topic(schema())
		count(t, running)
		count(t, open().Topic(schema("ALTER TABLE things ADD COLUMN more TEXT")))
		_, err := running.Exec(t.Context(), "DELETE FROM things")
		for _, err := range []error{err, open().Topic(schema()).Ready(t.Context())} {
			if err == nil || !strings.Contains(err.Error(), "have version 2, and this version of auscult knows version 1; upgrade") {
				t.Errorf("got %v", err)
			}
		}
	})
}

func TestSQLiteIsLazyAndPrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state ?#%")
	db := store.SQLite(dir)
	defer db.Close()
	things := db.Topic(schema())
	if _, err := os.Stat(dir); err == nil {
		t.Error("the directory was made before its use")
	}
	count(t, things)
	for _, name := range []string{".", "state.db", "state.db-wal"} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode()&0o077 != 0 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}

func TestErrorsHoldNoPassword(t *testing.T) {
	_, malformed := postgres.Open("postgres://u:hunter2%zz@/db")
	absent := storetest.Open(t, "postgres://u:hunter2@/db?host="+t.TempDir()).Ping(t.Context())
	for _, err := range []error{malformed, absent} {
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v", err)
		}
	}
}
