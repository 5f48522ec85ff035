package inventory_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/inventory"
)

// listing has the shape that ansible-inventory --list prints.
const listing = `{"_meta": {"hostvars": {
  "db1": {"ansible_host": {"__ansible_unsafe": "192.0.2.7"}, "ansible_port": 2222, "ansible_user": "ops", "tags": ["a"]},
  "web1": {"ansible_password": "hunter2", "ansible_ssh_private_key_file": "~/.ssh/web"},
  "web2": {"ansible_host": "{{ address }}"},
  "win": {"ansible_connection": "winrm"}}},
 "all": {"children": ["ungrouped", "prod"]},
 "db": {"hosts": ["db1"]}, "prod": {"children": ["web", "db"]}, "ungrouped": {"hosts": ["win"]}, "web": {"hosts": ["web1", "web2"]}}`

func TestAnsible(t *testing.T) {
	for _, text := range []string{listing, "\ufeff" + strings.ReplaceAll(listing, "\n", "\r\n")} {
		found, err := inventory.Ansible([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, f := range found {
			got = append(got, fmt.Sprintf("%s %v %s@%s:%d %s|%.24s|%.24s", f.Name, f.Host.Groups, f.Host.User, f.Host.SSH, f.Host.Port, f.Host.Key, f.Skip, strings.Join(f.Notes, "")))
		}
		if diff := cmp.Diff([]string{
			"db1 [db prod] ops@192.0.2.7:2222 ||",
			"web1 [prod web] @:0 ~/.ssh/web||its password is left out",
			"web2 [prod web] @{{ address }}:0 |its login is a template,|",
			`win [] @:0 |it is reached by "winrm"|`,
		}, got); diff != "" {
			t.Error(diff)
		}
	}
	if _, err := inventory.Ansible([]byte("[web]\nweb1\n")); err == nil || !strings.Contains(err.Error(), "--list") {
		t.Errorf("an INI inventory: %v", err)
	}
}

func TestAnsibleLosesNothingSilently(t *testing.T) {
	for text, want := range map[string][]string{
		`{"_meta": {"hostvars": {"a": {"ansible_password": "x", "ansible_ssh_common_args": "-J b", "ansible_become": true}}}, "web servers": {"hosts": ["a"]}}`: {
			`"web servers" is not a name`, "ssh arguments", "password", "ansible_become",
		},
		`{"_meta": {"hostvars": {"a": {"ansible_port": "ssh"}}}, "web": {"hosts": ["a"]}}`: {`port "ssh"`},
		`{"_meta": {}, "web": {"hosts": ["a"], "vars": {"ansible_user": "ops"}}}`:          {"without --export"},
		"{\n\"_meta\": {}\n}\n[WARNING]: no inventory":                                     {"line 4"},
	} {
		found, err := inventory.Ansible([]byte(text))
		for _, phrase := range want {
			if got := fmt.Sprint(found, err); !strings.Contains(got, phrase) {
				t.Errorf("no %q in %s", phrase, got)
			}
		}
	}
}

func FuzzAnsible(f *testing.F) {
	f.Add([]byte(listing))
	f.Add([]byte(`{"_meta": {}, "a": {"children": ["a"], "hosts": [null, 1]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		found, _ := inventory.Ansible(data)
		for i, f := range found {
			if i > 0 && found[i-1].Name >= f.Name || slices.ContainsFunc(f.Host.Groups, func(g string) bool { return config.CheckHostName(g) != nil }) {
				t.Errorf("%+v", found)
			}
		}
	})
}

func TestSSHConfig(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for name, text := range map[string]string{
		"config":     "\ufeffInclude conf.d/* absent\r\nHost web1 \"web2\"\t*.corp !bad # comment\r\n  HostName 192.0.2.1\r\n#Host no\r\nMatch host x\r\nHost\r\n",
		"conf.d/db":  "  host=db1\nInclude ~/.ssh/config\nHOST = web1",
		"conf.d/d/x": "Host no",
	} {
		file := filepath.Join(home, ".ssh", name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	found, err := inventory.SSHConfig(filepath.Join(home, ".ssh/config"))
	if diff := cmp.Diff([]inventory.Found{{Name: "db1"}, {Name: "web1"}, {Name: "web2"}}, found); err != nil || diff != "" {
		t.Error(diff, err)
	}
}
