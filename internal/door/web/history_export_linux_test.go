package web

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/auscult/auscult/internal/audit"
)

func TestExportHoldsAllOfTheSpool(t *testing.T) {
	t.Setenv("XDG_RUNTIME_DIR", t.TempDir())
	obstacle := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(obstacle, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	log := audit.Open(obstacle + "/state")
	defer log.Close()
	if receipt, err := log.Append(t.Context(), slices.Repeat([]audit.Record{{Kind: audit.Outcome}}, 2100)...); err != nil || !receipt.Spooled {
		t.Fatal(receipt, err)
	}
	reader, err := audit.Read(t.Context(), obstacle+"/state")
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	if rows, err := new(Console).writeCSV(&visit{ctx: t.Context(), w: httptest.NewRecorder()}, reader, audit.Filter{}); rows != 2100 || err != nil {
		t.Errorf("exported %d rows: %v", rows, err)
	}
}
