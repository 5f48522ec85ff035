package web_test

import (
	"fmt"
	"html"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/door/web/webtest"
	"github.com/auscult/auscult/internal/server/servertest"
)

const refused = http.StatusBadRequest

func wantFile(t *testing.T, r *webtest.Rig, want string) {
	t.Helper()
	if got, err := os.ReadFile(r.ConfigFile()); string(got) != want {
		t.Errorf("want the file %q, got %q, %v", want, got, err)
	}
}

func TestPolicyIsCheckedShownAndThenSaved(t *testing.T) {
	t.Parallel()
	const was = "# ours\r\n[hosts.web1]\r\n"
	r := start(t, was)
	ada := r.Person("ada", "admin")
	base := ada.Get("/settings/policy").Want(ok, "# ours").Find(`name="base" value="(\w+)"`)
	check := func(text string) webtest.Page { return ada.Post("/settings/policy/check", "base", base, "text", text) }
	check("[hosts.web1]\nprot = 22").Want(refused, ":2", "prot")
	check("tools.deny = ['file_raed']").Want(refused, "file_read")
	check("server.database = 'postgres://localhost/x'").Want(refused, "restart")
	check("roles.admin.may = ['history']").Want(refused, "no longer administer")

	const text = "# ours\n[hosts.web2]"
	seal := check(text).Want(ok, "-[hosts.web1]", "&#43;[hosts.web2]").Lacks("-# ours").Find(`name="seal" value="(.*?)"`)
	ada.Post("/settings/policy/save", "base", base, "text", text+"\n[hosts.web3]", "seal", seal).Want(refused, "since its diff")
	wantFile(t, r, was)
	ada.Post("/settings/policy/save", "base", base, "text", text, "seal", seal).Want(done)
	wantFile(t, r, "# ours\r\n[hosts.web2]\r\n")
	ada.Get("/").Want(ok, "web2").Lacks("web1")
	ada.Get("/history?tool=policy+edit").Want(ok, "removed=[hosts.web1] added=[hosts.web2]")
	check(text).Want(refused, "has changed since you opened it")

	for text, want := range map[string]string{was: "differs from the policy in force", "prot = 22": "mended by hand"} {
		if err := os.WriteFile(r.ConfigFile(), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		ada.Get("/settings/policy").Want(ok, want)
	}
}

func TestPolicyKeepsTheDatabasesPasswordUnseen(t *testing.T) {
	t.Parallel()
	// The file's database is not in force, since this test has none.
	const was = "[server]\r\n# database = 'postgres://auscult:hunter2hunter2@db/auscult'\r\n"
	r := start(t, was)
	ada := r.Person("ada", "admin")
	page := ada.Get("/settings/policy").Want(ok, "postgres://auscult:").Lacks("hunter2")
	base, text := page.Find(`name="base" value="(\w+)"`), html.UnescapeString(page.Find(`(?s)<textarea.*?>\n(.*)</textarea>`))
	ada.Post("/settings/policy/check", "base", base, "text", strings.Replace(text, "@db", "@db2", 1)).Want(refused, "line 2 would be saved without its password")

	more := strings.Repeat("# more\r\n", 70)
	seal := ada.Post("/settings/policy/check", "base", base, "text", text+more).Want(ok, "@db").Lacks("hunter2").Find(`name="seal" value="(.*?)"`)
	ada.Post("/settings/policy/save", "base", base, "text", text+more, "seal", seal).Want(done)
	wantFile(t, r, was+more)
	ada.Get("/history?tool=policy+edit").Want(ok, "… 6 more")
}

func TestInventory(t *testing.T) {
	t.Parallel()
	var settings strings.Builder
	for n := range 45 {
		fmt.Fprintf(&settings, "[hosts.web%02d]\n", n)
	}
	r := start(t, settings.String())
	ada := r.Person("ada", "admin")
	for _, secret := range [][2]string{
		{"password_env", "hunter2!"}, {"password_env", "HUNTER2"}, {"key", "-----BEGIN hunter2"}, {"address", "root:hunter2@web1"}, {"user", "root:hunter2"},
	} {
		ada.Post("/settings/hosts/add", "name", "local", secret[0], secret[1]).Want(refused).Lacks(secret[1])
	}
	if records := r.Records(audit.Filter{Text: "hunter2"}); len(records) > 0 {
		t.Errorf("recorded: %v", records)
	}
	ada.Post("/settings/hosts/add", "name", "-oProxyCommand=x").Want(refused, "not a name")
	ada.Post("/settings/hosts/add", "name", "web01").Want(refused, "already")
	ada.Post("/settings/hosts/add", "name", "local", "port", "70000").Want(refused, "65535")
	wantFile(t, r, settings.String())

	ada.Post("/settings/hosts/add", "name", "local", "read", " /srv/a \r\n\r\n/srv/b", "groups", "x, y").Want(done)
	wantFile(t, r, settings.String()+"\n[hosts.local]\ngroups = ['x', 'y']\nread = ['/srv/a', '/srv/b']\n")
	ada.Post("/settings/hosts/remove", "name", "local").Want(done)
	wantFile(t, r, settings.String())

	next := ada.Get("/settings").Want(ok, "20 of 45", "web00", "web19").Lacks("web20").Find(`href="([^"]+)">Next`)
	ada.Get(html.UnescapeString(next)).Want(ok, "web20", "web39").Lacks("web19<", "web40")
	ada.Get("/settings?q=web4").Want(ok, "5 of 5").Lacks("Next")
}

func TestUsersAndTokens(t *testing.T) {
	t.Parallel()
	r := start(t, "[hosts.web1]")
	ada, bob := r.Person("ada", "admin"), r.User("bob", "viewer")
	ada.Post("/settings/users/add", "name", "cy", "role", "veiwer").Want(refused, "no role")
	link := ada.Post("/settings/users/add", "name", "cy", "role", "viewer").Want(ok, "no password yet").Find(`/welcome#(\w+)`)
	r.Stranger().Post("/welcome/form", "token", link).Want(ok, `value="cy"`)
	ada.Post("/settings/users/remove", "name", "ada").Want(refused, "shut you out")
	ada.Post("/settings/users/roles", "name", "ada", "role", "viewer").Want(refused, "shut you out")

	bob.Get("/history").Want(http.StatusForbidden)
	ada.Post("/settings/users/roles", "name", "bob", "role", "admin").Want(done)
	bob.Get("/history").Want(ok)
	ada.Post("/settings/users/reset", "name", "bob").Want(ok, "/welcome#")
	bob.Get("/").Want(http.StatusSeeOther)

	token := func() servertest.Session {
		secret := ada.Post("/settings/tokens/create", "name", "bob", "role", "viewer", "life", "1h").Want(ok).Find(`(auscult_\w+)`)
		ada.Get("/settings/tokens").Lacks(secret)
		return r.Connect(secret, servertest.Stateless, nil)
	}
	works := func(s servertest.Session, want bool) {
		t.Helper()
		if text := s.Ask(t.Context(), "host_list"); strings.Contains(text, "web1") != want {
			t.Errorf("the token should work: %t; got %s", want, text)
		}
	}
	first := token()
	works(first, true)
	ada.Post("/settings/tokens/revoke", "id", ada.Get("/settings/tokens").Find(`name="id" value="(\w+)"`)).Want(done)
	works(first, false)
	second := token()
	ada.Post("/settings/users/remove", "name", "bob").Want(done)
	works(second, false)
}
