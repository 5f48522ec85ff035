package web_test

import (
	"html"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/door/web/webtest"
	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/server"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tools"
)

const ok, done = http.StatusOK, http.StatusNoContent

// machine is the recorded web server, with more files.
func machine(t *testing.T, more ...string) *hosttest.Fake {
	archive, err := os.ReadFile("../../tools/testdata/web.txtar")
	if err != nil {
		t.Error(err)
	}
	return hosttest.New(append([]string{string(archive)}, more...)...)
}

// start serves a configuration in which every host is such a machine.
func start(t *testing.T, settings string, more ...string) *webtest.Rig {
	t.Helper()
	return webtest.Start(t, settings, server.Options{Connect: func(*policy.Target) (host.System, error) { return machine(t, more...), nil }})
}

func TestEveryToolHasAFormWithEachArgument(t *testing.T) {
	t.Parallel()
	alice := start(t, enginetest.EveryToolset(tools.All())+"\n[hosts.web1]").Person("alice", "admin")
	for _, each := range tools.All() {
		page := alice.Get("/console?tool="+each.Name).Want(ok, `name="tool" value="`+each.Name+`"`)
		for _, arg := range each.Args {
			if arg.Name != "cursor" {
				page.Want(ok, `name="arg.`+arg.Name+`"`)
			}
		}
	}
}

func TestCallsAreThePersonsOwn(t *testing.T) {
	t.Parallel()
	r := start(t, "[hosts.web1]\n[hosts.db1]\n[roles.web]\nhosts = ['web1']\ntools = ['system_info']")
	bob := r.Person("bob", "web")
	bob.Post("/call", "tool", "system_info", "arg.host", "web1").Want(ok, "kernel")
	bob.Post("/call", "tool", "system_info", "arg.host", "db1").Want(ok, "denied").Lacks("kernel")
	bob.Post("/call", "tool", "process_list", "arg.host", "web1").Want(ok, "denied")
	bob.Get("/console").Want(ok, "system_info").Lacks("process_list")
	bob.Get("/console?tool=process_list").Want(http.StatusNotFound)
	bob.Get("/console/hosts").Want(ok, "web1").Lacks("db1")
	records := r.Records(audit.Filter{Kind: audit.Outcome, User: "bob"})
	if len(records) != 3 || records[2].Door != "web" || records[2].Status != "ok" {
		t.Errorf("records: %+v", records)
	}
}

func TestEveryToolsAnswerIsShown(t *testing.T) {
	t.Parallel()
	alice := start(t, "[hosts.web1]\n[hosts.web2]").Person("alice", "viewer")
	for _, each := range enginetest.Default(tools.All()) {
		for _, hosts := range []string{"web1", "web1,web2"} {
			form := []string{"tool", each.Name}
			if each.OnHost {
				form = append(form, "arg.host", hosts)
			}
			for pair := range slices.Chunk(enginetest.Required(t, each), 2) {
				form = append(form, "arg."+pair[0], pair[1])
			}
			alice.Post("/call", form...).Want(ok, `class="result"`).Lacks("hunter2secret", "ZgotmplZ", "%!")
		}
	}
}

func TestAHostsTextStaysText(t *testing.T) {
	t.Parallel()
	const markup, shown = "<img src=x>", "&lt;img src=x&gt;"
	r := webtest.Start(t, "[hosts.web1]", server.Options{Connect: func(*policy.Target) (host.System, error) {
		return nil, status.Errorf(status.Unavailable, "its banner is %s", markup)
	}})
	ada := r.Person("ada", "admin")
	for part := range strings.FieldsSeq("findings use metrics patterns timeline") {
		ada.Post("/hosts/web1/"+part).Want(ok, shown).Lacks(markup, "healthy")
	}
	for _, path := range []string{"/", "/history", "/?q=" + url.QueryEscape(markup), "/console?tool=log_search&match=" + url.QueryEscape(markup)} {
		ada.Get(path).Want(ok, shown).Lacks(markup)
	}
}

func TestAListGoesOn(t *testing.T) {
	t.Parallel()
	alice := start(t, "[hosts.web1]", "-- /var/log/a.log --\none\ntwo\nthree").Person("alice", "viewer")
	first := alice.Post("/call", "tool", "file_read", "arg.path", "/var/log/a.log", "arg.limit", "2").Want(ok, "ok · 2 rows", "two").Lacks("three")
	more, err := url.ParseQuery(html.UnescapeString(first.Find(`data-body="(.*?)"><summary>More`)))
	if err != nil {
		t.Fatal(err)
	}
	var form []string
	for name := range more {
		form = append(form, name, more.Get(name))
	}
	alice.Post("/call", form...).Want(ok, "three").Lacks("two", "More")
}
