package server_test

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/server"
	"github.com/auscult/auscult/internal/store"
	"github.com/auscult/auscult/internal/store/storetest"
)

func TestADatabasesErrorIsForTheOperator(t *testing.T) {
	t.Parallel()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = log.Close() })
	f := startWith(t, "", server.Options{Flags: config.Server{Database: storetest.URL(t)}, Log: slog.New(slog.NewTextHandler(log, nil))})
	token := f.Token("alice", "viewer")
	if err := f.DB().Topic(store.Schema{Topic: "fault", Migrations: []string{"ALTER TABLE records RENAME TO away"}}).Ready(t.Context()); err != nil {
		t.Fatal(err)
	}
	wantText(t, f.post(t, token, listHosts).body, "nothing was run", "!web1", "!postgres://", "!SQLSTATE")
	logged, _ := os.ReadFile(log.Name())
	wantText(t, string(logged), "the audit log cannot be written", "SQLSTATE")
}

func TestAFullAuditLogIsNotReady(t *testing.T) {
	t.Parallel()
	for name, database := range map[string]func(*testing.T) string{
		"SQLite": func(*testing.T) string { return "" }, "PostgreSQL": func(t *testing.T) string { return storetest.URL(t) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := startWith(t, "audit.max_mib = 8", server.Options{Flags: config.Server{Database: database(t)}})
			token := f.Token("alice", "viewer")
			f.get(t, "/readyz", "").want(t, 200, "ready")
			log := audit.OpenIn(f.DB(), f.Options().StateDir)
			filler := audit.Record{Kind: audit.Outcome, Excerpt: strings.Repeat("a", 4<<10)}
			if _, err := log.Append(t.Context(), slices.Repeat([]audit.Record{filler}, 2100)...); errors.Join(err, log.Close()) != nil {
				t.Fatal(err)
			}
			f.post(t, token, listHosts) // by which the server learns what another process has written
			wantText(t, f.post(t, token, listHosts).body, "size limit", "!web1")
			eventually(t, "it was not ready", func() bool { return f.get(t, "/readyz", "").status == 503 })
			wantText(t, f.get(t, "/readyz", "").body, "size limit", "!/")
			f.get(t, "/healthz", "").want(t, 200, "ok")

			if err := f.Configure("audit.max_mib = 64\n" + inventory); err != nil {
				t.Fatal(err)
			}
			eventually(t, "it was ready again, with no call to tell it", func() bool { return f.get(t, "/readyz", "").status == 200 })
			f.post(t, token, listHosts).want(t, 200, "web1")
		})
	}
}
