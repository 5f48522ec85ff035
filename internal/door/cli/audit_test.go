package cli_test

import (
	"database/sql"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/door/cli"
)

func wantAudit(t *testing.T, args string, status int, want string, unwanted ...string) {
	t.Helper()
	var out strings.Builder
	got := cli.Program{Stdout: &out, Stderr: &out}.Run(t.Context(), strings.Fields("audit "+args))
	text := out.String()
	if got != status || !strings.Contains(text, want) {
		t.Errorf("audit %s: want status %d and %q, got %d and:\n%s", args, status, want, got, text)
	}
	for _, word := range unwanted {
		if strings.Contains(text, word) {
			t.Errorf("audit %s shows %q:\n%s", args, word, text)
		}
	}
}

func TestAuditCommands(t *testing.T) {
	state := t.TempDir()
	t.Setenv("XDG_STATE_HOME", state)
	for _, command := range []string{"list", "verify", "export"} {
		wantAudit(t, command, 1, "the first call starts it")
	}

	log := audit.Open(filepath.Join(state, "auscult"))
	_, err := log.Append(t.Context(),
		audit.Record{Time: time.Now().Add(-3 * time.Hour), Kind: audit.Attempt, User: "ann", Tool: "file_read", Host: "web1",
			Decision: "deny", Rule: "shadow files", Args: []audit.Arg{{Name: "path", Value: "/etc/shadow\n\x1b[2J"}}},
		audit.Record{Kind: audit.Outcome, User: "bob", Client: "editor", Tool: "log_search", Host: "db1", Status: "ok", Duration: time.Second},
	)
	if err := errors.Join(err, log.Close()); err != nil {
		t.Fatal(err)
	}
	wantAudit(t, "list", 0, "bob via editor  db1   log_search  ok       1s", "older")
	for _, filter := range []string{"--host web1,web2", "--tool file-read", "--outcome deny", "--caller ann", "--until 2h", "--text SHADOW"} {
		wantAudit(t, "list "+filter, 0, `[shadow files] path=/etc/shadow\n\x1b[2J`, "db1")
	}
	wantAudit(t, "list --since 2h", 0, "db1", "web1")
	wantAudit(t, "list --limit 1", 0, "older records match too", "web1")
	wantAudit(t, "list --host none --json", 0, `{"records":[],"more":false,"spooled":0}`)
	wantAudit(t, "export", 0, "\"}\n"+`{"v":1,"seq":2,`)
	wantAudit(t, "verify", 0, "ok: 2 records")
	wantAudit(t, "verify --head "+strings.Repeat("a", 64), 1, "cut, rewritten or replaced", "ok:")
	for args, want := range map[string]string{
		"list --limit 0": "1 to 10000", "list --outcome fine": "use one of", "list --since 1h --until 2h": "swap them",
		"list --since soon": "must be an age", "verify --head=": "64 hex digits", "export --host web1": "whole chain", "lst": "closest is list",
	} {
		wantAudit(t, args, 2, want)
	}

	db, err := sql.Open("sqlite", filepath.Join(state, "auscult", "audit.db"))
	if err != nil {
		t.Fatal(err)
	}
	_, err = db.ExecContext(t.Context(), "DROP TRIGGER no_update; UPDATE records SET line = replace(line, 'bob', 'eve')")
	if err := errors.Join(err, db.Close()); err != nil {
		t.Fatal(err)
	}
	wantAudit(t, "verify", 1, "record 2 was altered", "ok:")
	wantAudit(t, "verify --json", 1, `"bad_record":2`, `"ok":true`)
}
