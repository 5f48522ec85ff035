package web_test

import (
	"net/http"
	"os"
	"testing"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/door/web/webtest"
	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/server"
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
