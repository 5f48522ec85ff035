package policy_test

import (
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/tool"
)

func load(t *testing.T, settings string, flags policy.Flags, tools ...*tool.Tool) *policy.Policy {
	t.Helper()
	c, err := config.Parse("/c.toml", []byte(settings))
	if err != nil {
		t.Fatal(err)
	}
	p, err := policy.New(c, flags, tools, nil)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

const inventory = `
hosts.web1 = {groups = ["web"], ssh = "ops@192.0.2.1"}
hosts.web2 = {groups = ["web"], profile = "restricted"}
hosts.db1 = {profile = "developer"}`

func TestWhichHostsAreReached(t *testing.T) {
	person := policy.Flags{Person: true}
	for _, c := range []struct {
		settings   string
		flags      policy.Flags
		host, want string
	}{
		{"", policy.Flags{}, "", "local>"},
		{"", policy.Flags{}, "web1", "not allowed"},
		{inventory, policy.Flags{}, "@web,db1,web1", "web1>ops@192.0.2.1 web2>web2 db1>db1"},
		{inventory, policy.Flags{}, "local", "not allowed"},
		{inventory, policy.Flags{}, "192.0.2.1", "not allowed"},
		{inventory, policy.Flags{}, "WEB1", "not allowed"},
		{inventory, policy.Flags{}, "@wbe", "closest is web"},
		{inventory, policy.Flags{Hosts: []string{"web1"}}, "", "web1>ops@192.0.2.1"},
		{inventory, policy.Flags{Hosts: []string{"web1", "other"}}, "@web,other", "web1>ops@192.0.2.1 other>other"},
		{inventory, policy.Flags{Hosts: []string{"web1"}}, "web2", "not allowed"},
		{inventory, person, "", "local>"},
		{inventory, person, "me@other", "me@other>me@other"},
		{inventory, person, "-oProxyCommand=id", "is not a name"},
		{inventory, person, "a$(id)", "is not a name"},
		{inventory, person, ",", "names no host"},
	} {
		targets, err := load(t, c.settings, c.flags).Hosts(c.host)
		var got []string
		for _, target := range targets {
			got = append(got, target.Name+">"+target.Destination)
		}
		if strings.Join(got, " ") != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%q with %+v: got %v, %v; want %s", c.host, c.flags, got, err, c.want)
		}
	}
}

func TestAFlagNeverWidensAHostsProfile(t *testing.T) {
	for flag, want := range map[config.Profile]string{
		"": "developer standard restricted", config.Standard: "standard standard restricted", config.Restricted: "restricted restricted restricted",
	} {
		var got []string
		for _, target := range load(t, inventory, policy.Flags{Profile: flag}).Inventory() {
			got = append(got, string(target.Paths.Profile))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("--profile %q: got %v", flag, got)
		}
	}
}

func TestWhichToolsAreEnabled(t *testing.T) {
	tools := []*tool.Tool{{Spec: tool.Spec{Name: "a"}}, {Spec: tool.Spec{Name: "b"}}, {Spec: tool.Spec{Name: "d", Toolset: "dev"}}}
	for _, c := range []struct {
		settings string
		flags    policy.Flags
		want     string
	}{
		{"", policy.Flags{}, "ab"},
		{"profile = 'developer'", policy.Flags{}, "abd"},
		{"", policy.Flags{Toolsets: []string{"dev"}}, "abd"},
		{"", policy.Flags{Tools: []string{"a", "d"}}, "a"},
		{"tools = {allow = ['a', 'b'], deny = ['a']}", policy.Flags{}, "b"},
		{"tools.allow = ['a']", policy.Flags{Tools: []string{"b"}}, ""},
	} {
		p, got := load(t, c.settings, c.flags, tools...), ""
		for _, candidate := range tools {
			if p.Tool(candidate) == nil {
				got += candidate.Name
			}
		}
		if got != c.want {
			t.Errorf("%q with %+v: got %q, want %q", c.settings, c.flags, got, c.want)
		}
	}
}

func TestCovered(t *testing.T) {
	for _, c := range [][3]string{
		{"/a/b", "/a/b/c", "/a/b"}, {"/a/b", "/a/bc", "-"}, {"/a/b", "/a", "-"}, {"/", "/a", ""}, {"/a/*.log", "/a/x.log", "/a/x.log"},
		{"/a/*", "/a/.x/y", "/a/.x"}, {"/a/**/c", "/a/c", "/a/c"}, {"/a/**/c", "/a/x/y/c/d", "/a/x/y/c"}, {"/a/**/c", "/a/x/cc", "-"},
		{"/a/**", "/a/x", "/a"}, {"/a/[x]", "/a/[x]/y", "/a/[x]"},
	} {
		got, ok := policy.Covered(c[0], c[1])
		if !ok {
			got = "-"
		}
		if got != c[2] {
			t.Errorf("%s on %s: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}
