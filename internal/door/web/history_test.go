package web_test

import (
	"encoding/csv"
	"fmt"
	"html"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/store"
)

const twoLogs = "-- /var/log/app/a.log --\nalpha-line\n-- /var/log/pay/b.log --\nbravo-line\n-- /var/log/app/link.log -> /var/log/pay/b.log --\n"

func TestHistoryHidesWhatARoleCouldNotFetch(t *testing.T) {
	t.Parallel()
	r := start(t, `[hosts.web1]
		[hosts.db1]
		[roles]
		auditor = {may = ["history"]}
		db = {hosts = ["db1"]}
		app = {hosts = ["*"], paths = ["/var/log/app"]}
		no-pay = {deny = true, paths = ["/var/log/pay"]}
		root = {hosts = ["*"], sudo = true}
		dba = {hosts = ["*"], ssh_user = "postgres"}`, twoLogs, "-- /var/log/c.log --\ncharlie-line\n-- /var/log/d.log --\ndelta-line")
	read := func(role, path, text string) {
		r.Person(role+"-user", role).Post("/call", "tool", "file_read", "arg.host", "web1", "arg.path", path).Want(ok, text)
	}
	read("viewer", "/var/log/app/a.log", "alpha-line")
	read("viewer", "/var/log/app/link.log", "bravo-line")
	read("root", "/var/log/c.log", "charlie-line")
	read("dba", "/var/log/d.log", "delta-line")
	r.Person("vera", "viewer").Post("/call", "tool", "service_status", "arg.host", "web1", "arg.unit", "nginx").Want(ok, "/usr/sbin/nginx")

	for roles, visible := range map[string]string{
		"": "", "db": "", "app": "alpha-line", "viewer no-pay": "", "viewer": "alpha-line bravo-line /usr/sbin/nginx",
		"dba": "delta-line", "root": "alpha-line bravo-line charlie-line delta-line /usr/sbin/nginx",
	} {
		v := r.Person("reader", append(strings.Fields(roles), "auditor")...)
		page, export := v.Get("/history").Want(ok, "/var/log/c.log"), v.Post("/history/export")
		for text := range strings.FieldsSeq("alpha-line bravo-line charlie-line delta-line /usr/sbin/nginx") {
			found := strings.Contains(v.Get("/history/rows?tool=file_read&text="+text).Body+v.Get("/history/rows?tool=service_status&text="+text).Body, "<details>")
			if want := strings.Contains(visible, text); strings.Contains(page.Body, text) != want || strings.Contains(export.Body, text) != want || found != want {
				t.Errorf("with the roles %q, %s should be visible: %t", roles, text, want)
			}
		}
	}
}

func TestHistoryHidesProgramsChangesAndThePolicy(t *testing.T) {
	t.Parallel()
	r := start(t, `[hosts.web1]
		[hosts.db1]
		[roles]
		auditor = {may = ["history"]}
		web = {hosts = ["web*"], may = ["approve"]}
		no-pay = {deny = true, paths = ["/etc/pay"]}`)
	record := func(name, host, arg, value string) audit.Record {
		return audit.Record{Kind: audit.Outcome, User: "bob", Tool: name, Host: host, Decision: "allow", Args: []audit.Arg{{Name: arg, Value: value}}}
	}
	status, show := record("service_status", "db1", "unit", "nginx"), record("change show", "web1", "id", someProposal)
	status.Identity, status.Programs, show.Excerpt = "db1", []string{"journalctl --unit in-program"}, "-in-diff"
	log := audit.Open(r.Options().StateDir)
	_, err := log.Append(t.Context(), status, show, record("propose_file_edit", "web1", "old_text", "in-edit"),
		record("propose_file_edit", "web1,db1", "old_text", "in-refused"), record("policy edit", "", "added", "in-policy"))
	if err != nil || log.Close() != nil {
		t.Fatal(err)
	}
	for roles, visible := range map[string]string{"": "", "web": "in-diff in-edit", "web no-pay": "", "admin": "in-program in-diff in-edit in-policy"} {
		v := r.Person("reader", append(strings.Fields(roles), "auditor")...)
		page := v.Get("/history").Want(ok, "policy edit")
		for text := range strings.FieldsSeq("in-program in-diff in-edit in-refused in-policy") {
			found := strings.Contains(v.Get("/history/rows?text="+text).Body, "<details>")
			if want := strings.Contains(visible, text); strings.Contains(page.Body, text) != want || found != want {
				t.Errorf("with the roles %q, %s should be visible: %t", roles, text, want)
			}
		}
	}
}

func TestHistorySearchesPagesAndExports(t *testing.T) {
	t.Parallel()
	r := start(t, "[hosts.web1]\ngroups = ['web']\n[hosts.db1]")
	log := audit.Open(r.Options().StateDir)
	var records []audit.Record
	for n := range 2100 {
		records = append(records, audit.Record{Kind: audit.Outcome, User: "old", Tool: fmt.Sprint("t", n), Status: "ok"})
	}
	records = append(records, audit.Record{Kind: audit.Outcome, User: "=1+1", Client: ` "@SUM(A1)`, Tool: "a;-2", Excerpt: "x,+3", Status: "error"})
	if _, err := log.Append(t.Context(), records...); err != nil || log.Close() != nil {
		t.Fatal(err)
	}
	ada := r.Person("ada", "admin")
	ada.Post("/call", "tool", "system_info", "arg.host", "web1,db1")
	r.Person("bob", "viewer").Post("/call", "tool", "file_read", "arg.host", "db1", "arg.path", "/etc/shadow")
	await(t, ada, "/history", `data-indexed="true"`)
	for query, want := range map[string]int{
		"user=ada": 2, "user=ada&kind=all": 3, "host=db1": 2, "host=@web": 1, "tool=file_read": 1, "outcome=denied": 1, "text=SHADOW": 1,
		"user=bob&since=1h": 1, "until=1h": 0, "user=old": 50,
	} {
		if got := strings.Count(ada.Get("/history?"+query).Want(ok).Body, "<details>"); got != want {
			t.Errorf("%s finds %d records, not %d", query, got, want)
		}
	}
	ada.Get("/history/rows?since=soon").Want(http.StatusBadRequest, "since ")
	older := ada.Get("/history?user=old").Want(ok, ">t2050<").Find(`href="([^"]+)">Older`)
	ada.Get(html.UnescapeString(older)).Want(ok, ">t2049<", ">t2000<").Lacks(">t2050<")

	rows, err := csv.NewReader(strings.NewReader(ada.Post("/history/export?user=old").Want(ok).Body)).ReadAll()
	if err != nil || len(rows) != 2101 || rows[2100][7] != "t0" {
		t.Errorf("exported %d rows: %v", len(rows), err)
	}
	ada.Post("/history/export?outcome=error").Want(ok, `,'=1+1," ""'@SUM(A1)",`, `a;'-2`, `x,'+3`)
	ada.Get("/history?tool=audit+export").Want(ok, "exported 2100 records")
}

func TestHistoryShowsABrokenChain(t *testing.T) {
	t.Parallel()
	r := start(t, "[hosts.web1]")
	ada := r.Person("ada", "admin")
	ada.Post("/call", "tool", "system_info")
	ada.Get("/history").Want(ok, "checking the chain").Lacks("chain intact")
	ada.Post("/history/verify").Want(done)
	await(t, ada, "/history/chain", "chain intact").Want(ok, "3 records")

	db, err := store.OpenFile(filepath.Join(r.Options().StateDir, "audit.db"), "")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.ExecContext(t.Context(), "DROP TRIGGER no_update; UPDATE records SET line = replace(line, 'ada', 'eve') WHERE seq = 2"); err != nil {
		t.Fatal(err)
	}
	ada.Post("/history/verify").Want(done)
	await(t, ada, "/history/chain", "The chain is broken: record 2").Lacks("chain intact")
}
