package server_test

import (
	"database/sql"
	"path/filepath"
	"testing"
)

func TestReadinessWaitsForNoStuckAuditWriter(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	token := f.Token("alice", "viewer")
	db, err := sql.Open("sqlite", "file:"+filepath.Join(f.Options().StateDir, "audit.db")+"?_txlock=immediate&_pragma=busy_timeout(5000)")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	lock, err := db.BeginTx(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	call := make(chan answer, 1)
	go func() { call <- f.post(t, token, listHosts) }()
	eventually(t, "it said that the log is slow", func() bool { return f.get(t, "/readyz", "").body == "the audit log is too slow\n" })
	if err := lock.Rollback(); err != nil {
		t.Fatal(err)
	}
	(<-call).want(t, 200, "web1")
	eventually(t, "it was ready again", func() bool { return f.get(t, "/readyz", "").status == 200 })
}
