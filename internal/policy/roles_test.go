package policy_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/tool"
	"github.com/auscult/auscult/internal/tools"
)

const fleet = "hosts = {web1.groups = ['web'], web2.groups = ['web'], db1 = {}, gated = {mode = 'gate', gate_key = '/k'}}\n"

func as(t *testing.T, settings string, id policy.Identity) (*policy.Policy, policy.Roles) {
	t.Helper()
	c, err := config.Parse("/config.toml", []byte(fleet+settings))
	if err != nil {
		t.Fatal(err, settings)
	}
	p, err := policy.New(c, policy.Flags{Identity: &id}, tools.All(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return p, policy.RolesOf(c, id)
}

// decide gives the target of an allowed call, or else nil.
func decide(t *testing.T, p *policy.Policy, name, host, path string) *policy.Target {
	t.Helper()
	all := tools.All()
	asked := all[slices.IndexFunc(all, func(t *tool.Tool) bool { return t.Name == name })]
	arg := map[string]string{"timeline": "repository"}[name]
	call, err := asked.Decode([]tool.Field{{Name: cmp.Or(arg, "path"), Value: path}}, 10)
	if err != nil {
		t.Fatal(err)
	}
	targets, err := p.Hosts(host)
	if err != nil || p.Tool(asked) != nil {
		return nil
	}
	if target := p.For(call, targets)[0]; target.Call(call) == nil {
		return target
	}
	return nil
}

// A call is allowed exactly when one rule alone holds its host, tool and path and none denies them, and then with that rule's login.
func TestRulesNeverCombine(t *testing.T) {
	hosts, names, dirs := []string{"web1", "web2", "db1"}, []string{"file_read", "file_list", "log_search"}, []string{"/var/log/a", "/var/log/b", "/var/log/c"}
	type rule struct {
		deny  bool
		lists [3][]string
	}
	random, allowed, denied := rand.New(rand.NewPCG(9, 9)), 0, 0
	for range 200 {
		var rules []rule
		settings := ""
		for i := range 1 + random.IntN(5) {
			r := rule{deny: random.IntN(4) == 0}
			settings += fmt.Sprintf("[roles.r%d]\nusers = ['alice']\ndeny = %t\n", 9-i, r.deny)
			if !r.deny {
				settings += fmt.Sprintf("ssh_user = 'u%d'\n", i)
			}
			for k, all := range [][]string{hosts, names, dirs} {
				if r.lists[k] = all; random.IntN(3) > 0 || k == 0 && !r.deny {
					from := random.IntN(3)
					r.lists[k] = all[from : from+1+random.IntN(3-from)]
					settings += fmt.Sprintf("%s = ['%s']\n", []string{"hosts", "tools", "paths"}[k], strings.Join(r.lists[k], "', '"))
				}
			}
			rules = append(rules, r)
		}
		p, _ := as(t, settings, policy.Identity{User: "alice"})
		for n := range 27 {
			host, name, dir := hosts[n%3], names[n/3%3], dirs[n/9]
			holds := func(deny bool) int {
				return slices.IndexFunc(rules, func(r rule) bool {
					return r.deny == deny && slices.Contains(r.lists[0], host) && slices.Contains(r.lists[1], name) && slices.Contains(r.lists[2], dir)
				})
			}
			got, want := "nobody", "nobody"
			if target := decide(t, p, name, host, dir+"/x"); target != nil {
				got = target.User
				allowed++
			} else {
				denied++
			}
			if holds(true) < 0 && holds(false) >= 0 {
				want = fmt.Sprint("u", holds(false))
			}
			if got != want {
				t.Fatalf("%s of %s on %s runs as %s, not %s, under:\n%s", name, dir, host, got, want, settings)
			}
		}
	}
	if allowed < 1000 || denied < 1000 {
		t.Errorf("%d were allowed and %d denied", allowed, denied)
	}
}

func TestOneRoleMustHoldABorrowedToolToo(t *testing.T) {
	const settings = `profile = 'developer'
		paths.read = ['/srv']
		roles.git = {hosts = ['web1'], tools = ['git_info']}
		roles.both = {hosts = ['@web'], tools = ['git_info', 'timeline']}
		roles.no-paths = {hosts = ['*'], tools = ['*'], paths = []}
		roles.no-git = {deny = true, hosts = ['web2'], tools = ['@dev']}`
	for given, want := range map[string]string{"viewer git": "", "no-paths": "", "viewer both": "web1 web2", "both no-git": "web1"} {
		p, _ := as(t, settings, policy.Identity{Roles: strings.Fields(given)})
		got := slices.DeleteFunc([]string{"web1", "web2", "db1"}, func(host string) bool { return decide(t, p, "timeline", host, "/srv/app") == nil })
		if strings.Join(got, " ") != want {
			t.Errorf("%s: %q", given, got)
		}
	}
}

func TestWhoIsInARole(t *testing.T) {
	const settings = `[roles]
		kate = {users = ['kate@example.com', 'root'], hosts = ['*']}
		ops = {groups = ['ops'], hosts = ['*']}
		both = {claims = {hd = 'example.com', 'realm.roles' = 'sre'}, hosts = ['*']}
		unclaimed = {claims = {}, hosts = ['*']}
		out = {users = ['Mallory'], deny = true}`
	for want, id := range map[string]policy.Identity{
		"kate":       {User: "Kate@Example.com"},
		"":           {User: "\u212aate@example.com", Groups: []string{"Ops", "admin"}, Claims: map[string][]string{"hd": {"example.com"}}},
		"ops viewer": {User: "Root", Groups: []string{"x", "ops"}, Roles: []string{"viewer", "gone"}},
		"both":       {Claims: map[string][]string{"hd": {"example.com"}, "realm.roles": {"dev", "sre"}}},
		"admin out":  {User: "mallory", Roles: []string{"admin"}},
	} {
		_, roles := as(t, settings, id)
		if got := strings.Join(roles.Names(), " "); got != want || (roles.Admit() == nil) != (want != "" && want != "admin out") {
			t.Errorf("%+v has %q: %v", id, got, roles.Admit())
		}
	}
}

func TestPermissionsAreSeparate(t *testing.T) {
	const settings = `[roles]
		auditor = {may = ['history']}
		web-approver = {hosts = ['@web'], tools = [], may = ['approve']}
		not-db = {deny = true, hosts = ['db*'], may = ['approve']}
		off-web2 = {deny = true, hosts = ['web2']}
		no-admin = {deny = true, may = ['administer']}
		out = {deny = true}`
	for given, want := range map[string]string{
		"viewer":                  "reads db1",
		"approver":                "approve web1 web2 db1 reads db1",
		"admin":                   "administer approve history web1 web2 db1 reads db1",
		"auditor":                 "history",
		"web-approver":            "approve web1 web2",
		"viewer web-approver":     "approve web1 web2 reads db1",
		"approver not-db":         "approve web1 web2 reads db1",
		"admin no-admin off-web2": "approve history web1 db1 reads db1",
		"admin out":               "",
	} {
		p, roles := as(t, settings, policy.Identity{Roles: strings.Fields(given)})
		var got []string
		for _, permission := range config.Permissions() {
			if roles.May(permission) {
				got = append(got, string(permission))
			}
		}
		for _, host := range []string{"web1", "web2", "db1"} {
			if _, err := p.Hosts(host); err == nil && p.MayApprove(host) == nil {
				got = append(got, host)
			}
		}
		if decide(t, p, "file_read", "db1", "/var/log/x") != nil {
			got = append(got, "reads db1")
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: %q", given, got)
		}
	}
}

func TestARoleKeepsAGatesLoginAndSendsItsPaths(t *testing.T) {
	p, _ := as(t, "roles.r = {hosts = ['*'], paths = ['/var/log/a'], ssh_user = 'root', ssh_key = '/root-key'}", policy.Identity{Roles: []string{"r"}})
	target := decide(t, p, "file_read", "gated", "/var/log/a/x")
	if target.User != config.GateAccount || target.Key != "/k" {
		t.Errorf("%+v", target.Login)
	}
	onGate := policy.Paths{Profile: config.Standard}.Narrowed(config.Standard, nil, nil, target.Paths.Only())
	if onGate.MayRead("/var/log/a/x") != nil || onGate.MayRead("/var/log/b") == nil || onGate.MayShowText() == nil || target.Paths.OnGate() || !onGate.OnGate() {
		t.Errorf("%+v", onGate)
	}
}

func TestWrongRolesAndServerSettings(t *testing.T) {
	for settings, want := range map[string]string{
		"roles.r = {hosts = ['wbe1']}":                         `:2: roles.r.hosts: no host or group "wbe1" in the inventory; closest is web1`,
		"roles.r = {deny = true, hosts = ['@wbe']}":            "no host or group",
		"roles.r = {hosts = ['*'], tools = ['file-read']}":     "closest is file_read",
		"roles.r = {users = ['a']}":                            "needs hosts",
		"roles.r = {may = ['approve']}":                        "needs hosts",
		"roles.r = {may = ['aprove']}":                         "no permission",
		"roles.r = {deny = true, tools = []}":                  "would deny nothing",
		"roles.r = {deny = true, ssh_user = 'a'}":              "has no login",
		"roles.admin = {deny = true}":                          "cannot deny",
		"roles.r = {hosts = ['*'], paths = ['logs']}":          "must start with /",
		"roles.r = {hosts = ['*'], ssh_user = '-oX'}":          "is not a name",
		"server.url = 'http://auscult.example.com'":            "must be an https://",
		"server.url = 'https://auscult.example.com/mcp'":       "must have no path",
		"server.origins = ['*']":                               "must be an https://",
		"server.oauth.audience = 'x'":                          "needs an issuer",
		"server.oauth.issuer = 'http://idp.example.com'":       "must be an https://",
		"server.oauth = {issuer = 'https://a', client_id='x'}": "needs both",
	} {
		c, err := config.Parse("/config.toml", []byte(fleet+settings))
		if err == nil {
			_, err = policy.New(c, policy.Flags{}, tools.All(), nil)
		}
		if err == nil || !strings.Contains(err.Error(), want) || errors.As(err, new(policy.FlagError)) {
			t.Errorf("%s: %v", settings, err)
		}
	}
}
