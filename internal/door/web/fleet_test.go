package web_test

import (
	"context"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/door/web/webtest"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/server"
	"github.com/auscult/auscult/internal/status"
)

// slow answers once its channel is closed.
type slow struct {
	host.System
	release chan struct{}
}

func (s slow) Self(ctx context.Context) (host.Self, error) {
	select {
	case <-s.release:
		return s.System.Self(ctx)
	case <-ctx.Done():
		return host.Self{}, ctx.Err()
	}
}

// await polls a fragment until it has the text.
func await(t *testing.T, v *webtest.Visitor, path, text string) webtest.Page {
	t.Helper()
	for end := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if page := v.Get(path); strings.Contains(page.Body, text) || time.Now().After(end) {
			return page.Want(ok, text)
		}
	}
}

func wantRows(t *testing.T, page webtest.Page, want string) {
	t.Helper()
	var got []string
	for _, row := range regexp.MustCompile(`<tr class="(\w+)">.*id="host-(\w+)"`).FindAllStringSubmatch(page.Body, -1) {
		got = append(got, row[2]+":"+row[1])
	}
	if strings.Join(got, " ") != want {
		t.Errorf("want the rows %s, got %v", want, got)
	}
}

const settled = `data-every="10"`

func TestFleetFillsInAndNeverGuesses(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	r := webtest.Start(t, "limits.timeout = '5m'\n[hosts.web10]\ngroups = ['web']\n[hosts.web2]\n[hosts.down]\n[hosts.slow]",
		server.Options{Connect: func(target *policy.Target) (host.System, error) {
			switch target.Name {
			case "down":
				return nil, status.Errorf(status.Unavailable, "it refuses connections")
			case "slow":
				return slow{machine(t), release}, nil
			}
			return machine(t), nil
		}})
	v := r.Person("ada", "viewer")
	wantRows(t, v.Get("/").Want(ok, "data-due"), "down:waiting slow:waiting web2:waiting web10:waiting")
	v.Get("/hosts/slow").Want(ok)
	if records := r.Records(audit.Filter{Tools: []string{"diagnose"}}); len(records) > 0 {
		t.Errorf("opening pages made calls: %v", records)
	}

	v.Post("/fleet/check").Want(done)
	v.Post("/fleet/check").Want(done)
	wantRows(t, await(t, v, "/fleet/rows", "3 of 4 answered").Want(ok, "it refuses connections", "s ago"), "web2:critical web10:critical down:unseen slow:waiting")
	if n := len(r.Records(audit.Filter{Kind: audit.Outcome, Tools: []string{"diagnose"}})); n != 3 {
		t.Errorf("three answers are shown, and %d recorded", n)
	}
	close(release)
	await(t, v, "/fleet/rows", settled)
	if n := len(r.Records(audit.Filter{Tools: []string{"diagnose"}})); n != 5 {
		t.Errorf("want one attempt and four outcomes, got %d records", n)
	}
	wantRows(t, v.Get("/?sort=-host"), "web10:critical web2:critical slow:critical down:unseen")
	wantRows(t, v.Get("/?q=@web"), "web10:critical")
	wantRows(t, v.Get("/?q=REFUSES"), "down:unseen")
	wantRows(t, v.Get("/?state=critical&q=web"), "web2:critical web10:critical")

	r.Console.Accounts.Now = func() time.Time { return time.Now().Add(16 * time.Minute) }
	wantRows(t, v.Get("/?q=web2").Want(ok, "data-due"), "web2:waiting")
}

func TestFleetIsEachPersonsOwn(t *testing.T) {
	t.Parallel()
	const settings = "[hosts.web1]\n[hosts.db1]\n[roles.web]\nhosts = ['web1']\ntools = ['system_info']\n"
	r := start(t, settings)
	ada, bob := r.Person("ada", "admin"), r.Person("bob", "web")
	ada.Post("/fleet/check")
	wantRows(t, await(t, ada, "/fleet/rows", settled), "db1:critical web1:critical")
	wantRows(t, bob.Get("/").Lacks("db1"), "web1:waiting")
	wantRows(t, r.Person("ada", "web").Get("/"), "web1:waiting")
	bob.Get("/hosts/db1").Want(http.StatusNotFound)
	bob.Post("/hosts/db1/use").Want(ok, "not allowed").Lacks("gauge")
	bob.Post("/fleet/check")
	wantRows(t, await(t, bob, "/fleet/rows", settled).Want(ok, "roles allows diagnose"), "web1:unseen")

	if err := r.Configure("profile = 'restricted'\n" + settings); err != nil {
		t.Fatal(err)
	}
	wantRows(t, ada.Get("/"), "db1:waiting web1:waiting")
}
