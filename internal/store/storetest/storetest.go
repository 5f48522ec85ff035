// Package storetest runs a test on both databases.
package storetest

import (
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/store"
	"github.com/auscult/auscult/internal/store/postgres"
)

// Each runs test on an empty SQLite database, and on an empty PostgreSQL one.
func Each(t *testing.T, test func(t *testing.T, db *store.DB)) {
	t.Helper()
	EachShared(t, func(t *testing.T, open func() *store.DB) { test(t, open()) })
}

// EachShared is Each for several servers: every call of open connects to the same database anew.
func EachShared(t *testing.T, test func(t *testing.T, open func() *store.DB)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) {
		dir := t.TempDir()
		test(t, func() *store.DB { return closing(t, store.SQLite(dir)) })
	})
	t.Run("postgres", func(t *testing.T) {
		url := URL(t)
		test(t, func() *store.DB { return Open(t, url) })
	})
}

// Open connects to PostgreSQL until the test ends.
func Open(t testing.TB, url string) *store.DB {
	t.Helper()
	db, err := postgres.Open(url)
	if err != nil {
		t.Fatal(err)
	}
	return closing(t, db)
}

func closing(t testing.TB, db *store.DB) *store.DB {
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// URL names an empty schema in this process's own PostgreSQL. Without PostgreSQL the test is skipped; in CI it fails.
func URL(t testing.TB) string {
	t.Helper()
	if programs() == "" && os.Getenv("CI") != "true" {
		t.Skip("PostgreSQL is not installed")
	}
	c, err := sharedCluster()
	if err != nil {
		t.Fatal(err)
	}
	schema := "test_" + strings.ToLower(rand.Text())
	db := Open(t, c.url)
	defer db.Close()
	pool, err := db.Pool(t.Context())
	if err == nil {
		_, err = pool.ExecContext(t.Context(), "CREATE SCHEMA "+schema)
	}
	if err != nil {
		t.Fatal(err)
	}
	return c.url + "&search_path=" + schema
}
