package server_test

import (
	"context"
	"regexp"
	"slices"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/proposal"
	"github.com/auscult/auscult/internal/server"
	"github.com/auscult/auscult/internal/server/servertest"
	"github.com/auscult/auscult/internal/tool"
)

const roles = `
[roles.web-logs]
hosts = ["@web"]
tools = ["file_read", "file_list", "log_search"]
paths = ["/var/log/nginx", "/srv"]
ssh_user = "weblog"

[roles.db-state]
hosts = ["db1"]
tools = ["system_info"]

[roles.not-web2]
deny = true
users = ["alice"]
hosts = ["web2"]
`

func listed(t *testing.T, s servertest.Session) (names []string) {
	for each, err := range s.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		names = append(names, each.Name)
	}
	return names
}

func TestACallerSeesAndDoesWhatItsRolesAllow(t *testing.T) {
	eachRevision(t, func(t *testing.T, revision string) {
		f := start(t, roles)
		s := f.Connect(f.Token("alice", "web-logs", "db-state"), revision, nil)
		if got := listed(t, s); !slices.Equal(got, []string{"file_list", "file_read", "host_list", "log_search", "system_info"}) {
			t.Error(got)
		}
		read := func(host, path string) string { return s.Ask(t.Context(), "file_read", "host", host, "path", path) }
		wantText(t, s.Ask(t.Context(), "host_list"), "web1", "db1", "!web2")
		wantText(t, read("web2", "/var/log/nginx/access.log"), "denied", "allowed: db1, web1")
		wantText(t, read("db1", "/var/log/nginx/access.log"), "none of this caller's roles allows file_read on db1")
		wantText(t, read("web1", "/var/log/payroll/run.log"), "outside the paths of this caller's role")
		wantText(t, read("web1", "/srv/x"), "outside what the standard profile reads") // a role only narrows
		wantText(t, s.Ask(t.Context(), "process_list", "host", "web1"), "none of this caller's roles")
		if n := f.open.Load(); n != 0 {
			t.Errorf("denied calls made %d connections", n)
		}
		wantText(t, read("web1", "/var/log/nginx/other.log"), "denied", "!salaries")
		wantText(t, s.Ask(t.Context(), "log_search", "host", "web1", "unit", "nginx"), "denied", "no journal")
		wantText(t, read("web1,db1", "/var/log/nginx/access.log"), "from-nginx", "denied")
		if _, ok := f.logins.Load("weblog@web1"); !ok {
			t.Error("the role's login was not used")
		}
		r := f.Records(audit.Filter{User: "alice", Outcome: "ok"})[0]
		wantText(t, r.Rule+" as "+r.Identity, "role web-logs; ", "as weblog@web1")
	})
}

func TestChangedRolesHoldForOpenSessions(t *testing.T) {
	eachRevision(t, func(t *testing.T, revision string) {
		f := start(t, roles)
		changed := make(chan struct{}, 100)
		s := f.Connect(f.Token("bob", "web-logs"), revision, &sdk.ClientOptions{
			ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { changed <- struct{}{} },
		})
		read := func() string {
			return s.Ask(t.Context(), "file_read", "host", "web1", "path", "/var/log/nginx/access.log")
		}
		wantText(t, read(), "from-nginx")
		deny := roles + inventory + "[roles.no]\ndeny = true\nusers = ['bob']\n"

		if err := f.Configure(deny + "tools = ['file_raed']"); err == nil {
			t.Error("a misspelt denial was taken up")
		}
		wantText(t, read(), "from-nginx", "!file_raed")
		wantText(t, f.get(t, "/metrics", f.Token("prometheus", "viewer")).body, "auscult_config_last_reload_successful 0")

		if err := f.Configure(deny + "tools = ['file_read']"); err != nil {
			t.Fatal(err)
		}
		wantText(t, read(), "the role no denies file_read")
		eventually(t, "the client was told", func() bool { return len(changed) > 0 && !slices.Contains(listed(t, s), "file_read") })

		if err := f.Configure(deny); err != nil {
			t.Fatal(err)
		}
		wantText(t, s.Ask(t.Context(), "host_list"), "error: ", "!web1")
	})
}

func TestAQueuedCallMeetsTheRolesOfItsTurn(t *testing.T) {
	t.Parallel()
	const settings = "limits = {timeout = '5m', calls_at_once = 1, calls_per_minute = 1, burst = 2}\n"
	f := start(t, settings)
	c, err := f.Caller(policy.Identity{User: "bob", Roles: []string{"viewer"}})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Release()
	ended := make(chan string, 3)
	for range 3 {
		go func() {
			ended <- c.Engine.Call(t.Context(), engine.Request{Tool: "wait", Args: []tool.Field{{Name: "host", Value: "web1"}}}).Text()
		}()
	}
	wantText(t, <-ended, "calls a minute") // so the other two have been admitted
	eventually(t, "one began", func() bool { return f.waiting.Load() == 1 })
	if err := f.Configure(settings + inventory + "[roles.no]\ndeny = true\nusers = ['bob']\ntools = ['wait']"); err != nil {
		t.Fatal(err)
	}
	close(f.release)
	wantText(t, <-ended+<-ended, "done", "the role no denies wait")
}

func TestADeniedFilesProposalIsHiddenFromAnApprover(t *testing.T) {
	t.Parallel()
	f := start(t, "[roles.no-payroll]\ndeny = true\nusers = ['bob']\npaths = ['/etc/payroll']")
	ids := map[string]change.ID{"/etc/motd": change.NewID(), "/etc/payroll/rates": change.NewID()}
	for path, id := range ids {
		err := proposal.In(f.DB()).Add(t.Context(), proposal.Proposal{
			ID: id, Owner: "carol", Host: "web1", Created: time.Now(), Outcome: change.Outcome{State: change.Pending}, Tool: "propose_file_edit",
			Args: []tool.Field{{Name: "path", Value: path}, {Name: "old_text", Value: "a"}, {Name: "new_text", Value: "b"}},
		}, 10)
		if err != nil {
			t.Fatal(err)
		}
	}
	for who, want := range map[string]int{"alice": 2, "bob": 1} {
		c, err := f.Caller(policy.Identity{User: who, Roles: []string{"approver"}})
		if err != nil {
			t.Fatal(err)
		}
		found, err := c.Engine.Docket(engine.Caller{}).Proposals(t.Context(), proposal.Filter{})
		_, hidden := c.Engine.Docket(engine.Caller{}).Proposal(t.Context(), ids["/etc/payroll/rates"])
		if c.Release(); err != nil || len(found) != want || (hidden != nil) != (who == "bob") {
			t.Errorf("%s sees %d: %v, %v", who, len(found), err, hidden)
		}
	}
}

func TestThisMachineIsNoHostUnlessListed(t *testing.T) {
	t.Parallel()
	r := servertest.Start(t, "", server.Options{})
	s := r.Connect(r.Token("alice", "admin"), servertest.Stateless, nil)
	for _, settings := range []string{"", "profile = 'standard'"} {
		if err := r.Configure(settings); err != nil {
			t.Fatal(err)
		}
		wantText(t, s.Ask(t.Context(), "host_list"), "!local")
		wantText(t, s.Ask(t.Context(), "system_info"), "denied", "the inventory is empty")
		wantText(t, s.Ask(t.Context(), "system_info", "host", "local"), "denied")
	}
	if err := r.Configure("[hosts.local]"); err != nil {
		t.Fatal(err)
	}
	wantText(t, s.Ask(t.Context(), "host_list"), "local")
}

func TestACursorIsItsCallers(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	page := func(who, cursor string) string {
		s := f.Connect(f.Token(who, "viewer"), servertest.Stateless, nil)
		return s.Ask(t.Context(), "file_list", "host", "web1", "path", "/var/log/nginx", "limit", "1", "cursor", cursor)
	}
	first := page("alice", "")
	cursor := regexp.MustCompile(`cursor\W+([\w.]+)`).FindStringSubmatch(first)
	if cursor == nil {
		t.Fatal(first)
	}
	wantText(t, page("alice", cursor[1]), "error.log", "!access.log")
	wantText(t, page("bob", cursor[1]), "not from an answer to this caller")
}
