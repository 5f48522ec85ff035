package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/host"
)

// format1 must load, with this meaning, in every later version.
const format1 = `version = 1
profile = "standard"   # café

[paths]
read = ["/srv/app/logs/", "~/logs", "extra"]
deny = ["/var/log/payroll", "*.sql", "**/private/**", "~/.secrets"]
write = []

[limits]
timeout = "30s"

[hosts.web1]
groups = ["web"]
mode = "ssh"
sudo = true
read = ["/srv/www/log"]
thresholds = { disk_percent = 95 }

[hosts."db.example.org"]
ssh = "ssh://ops@192.0.2.7:2222"
profile = "restricted"
`

func TestSameResultHoweverSaved(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	want := &config.Config{
		Version: 1, Profile: config.Standard, File: "/etc/auscult/config.toml",
		Paths: config.Paths{
			Read: []string{"/srv/app/logs", "/home/me/logs", "/etc/auscult/extra"},
			Deny: []string{"/var/log/payroll", "*.sql", "private", "/home/me/.secrets"}, Write: []string{},
		},
		Limits: config.Limits{Timeout: "30s"},
		Hosts: map[string]config.Host{
			"web1":           {Mode: config.ModeSSH, Groups: []string{"web"}, Sudo: new(true), Read: []string{"/srv/www/log"}, Thresholds: host.Thresholds{DiskPercent: 95}},
			"db.example.org": {SSH: "ssh://ops@192.0.2.7:2222", Profile: config.Restricted},
		},
	}
	crlf := strings.ReplaceAll(format1, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean": format1, "CRLF": crlf, "BOM": "\ufeff" + crlf, "UTF-16": utf16, "no last newline": strings.TrimSpace(format1),
		"indented": strings.ReplaceAll(format1, "\n", " \n\t"),
	} {
		got, err := config.Parse(want.File, []byte(text))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(config.Config{}), cmpopts.IgnoreFields(config.Config{}, "Digest")); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestLinesThatEndInCRAreRefused(t *testing.T) {
	if _, err := config.ReadText(saved(t, "# ours\rHost web1\r")); err == nil || !strings.Contains(err.Error(), "config.toml: its lines end in CR") {
		t.Error(err)
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"\n\nprofille = 'standard'":                                `:3: unknown key "profille"; closest is profile`,
		"[paths]\r\ndeny = ['a']\r\nDeny = []":                     `:3: unknown key "paths.Deny"; closest is deny`,
		"[hosts.a]\nthresholds = { disk = 5 }":                     `:2: unknown key "hosts.a.thresholds.disk"`,
		"[hosts.web.example]":                                      `[hosts."a.b"]`,
		"\nprofile = 'strict'":                                     `:2: profile: no profile "strict"`,
		"[paths]\nread = '/srv'":                                   `:2: paths.read must be a list of strings`,
		"[hosts.a]\nsudo = 'yes'":                                  `:2: hosts.a.sudo must be true or false`,
		"[limits]\ntimeout = 30":                                   `:2: limits.timeout must be a duration`,
		"[limits]\ntimeout = 'soon'":                               `:2: limits.timeout: must be from`,
		"[limits]\ntimeout = '6m'":                                 `:2: limits.timeout: must be from "1s" to "5m"`,
		"[limits]\n\nrows = 2001":                                  `:3: limits.rows: must be from 1 to 2000`,
		"[thresholds]\ndisk_percent = 120":                         `:2: thresholds.disk_percent: must be at most 100`,
		"[thresholds]\ndisk_percent = nan":                         `:2: thresholds.disk_percent: must be a positive number`,
		"[hosts.a]\nmode = 'telnet'":                               `:2: hosts.a.mode: "telnet" is not a mode`,
		"[hosts.a]\nssh = '-oProxyCommand=id'":                     `:2: hosts.a.ssh:`,
		"[hosts.a]\nssh = 'me@a:2222'":                             `ssh://user@address:port`,
		"[hosts.'a;b']":                                            `:1: hosts.a;b: "a;b" is not a name`,
		"[hosts.a]\nread = ['~/logs']":                             `:2: hosts.a.read: "~/logs" is a path on another machine`,
		"[paths]\nread = ['']":                                     `:2: paths.read: "" is empty`,
		"[paths]\ndeny = ['']":                                     `:2: paths.deny: "" is empty`,
		"[paths]\ndeny = ['$HOME/x']":                              `:2: paths.deny: "$HOME/x": variables are not expanded`,
		"[paths]\ndeny = ['[a']":                                   `:2: paths.deny: "[a" is not a valid pattern`,
		"[paths]\ndeny = ['*/x/y']":                                `:2: paths.deny: "*/x/y" would deny nothing`,
		"version = 2\nnew = true":                                  `:1: version: this Auscult reads format 1, not 2`,
		"profile = 'standard'\nprofile = 'standard'":               `:2: `,
		"[paths]\nread = []\n[paths]":                              `:3: `,
		"\nprofile = “standard”":                                   `:2: `,
		"\n# caf\xe9":                                              `:2: `,
		"[paths]\nread = " + strings.Repeat("[", 1_000_000) + "\n": `:2: `,
	} {
		if _, err := config.Parse("/c.toml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %.200v, want %q", text, err, want)
		}
	}
}

func TestWhereItLooks(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("HOME", dir)
	t.Setenv("XDG_CONFIG_HOME", "relative") // the specification says to ignore it
	write := func(name, text string) string {
		t.Helper()
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return name
	}
	write("relative/auscult/config.toml", "bad")
	write("config.toml", "bad")
	file := write(".config/auscult/config.toml", `profile = "restricted"`)
	if c, err := config.Load(""); err != nil || c.File != file || c.Profile != config.Restricted {
		t.Errorf("got %+v, %v", c, err)
	}
	if _, err := config.Load("absent.toml"); err == nil {
		t.Error("a named file that is absent loaded")
	}
	if err := os.Chmod(file, 0o666); err != nil {
		t.Fatal(err)
	}
	if _, err := config.Load(""); err == nil || !strings.Contains(err.Error(), "chmod o-w") {
		t.Errorf("a file that anyone can write: got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(format1))
	f.Add([]byte("hosts = {a = {thresholds.disk_percent = 1}}\n[[x]]"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := config.Parse("/c.toml", data); err != nil && !strings.HasPrefix(err.Error(), "/c.toml") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
