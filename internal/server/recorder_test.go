package server_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"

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
