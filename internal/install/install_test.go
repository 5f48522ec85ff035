package install

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"
)

var (
	local = Server{Command: `/opt/my "tools"\auscult`, Args: []string{"mcp", "--host", "on"}, Pass: []string{"SSH_AUTH_SOCK"}}
	team  = Server{URL: "https://a.example/mcp", TokenEnv: "T"}
)

func add(t *testing.T, client, content string, s Server) string {
	t.Helper()
	c, _ := Find(client)
	text, _, err := c.Add([]byte(content), s)
	if err != nil {
		t.Fatalf("%s: %v, in:\n%s", client, err, content)
	}
	return string(text)
}

func TestEntries(t *testing.T) {
	const command = `"command":"/opt/my\"tools\"\\auscult","args":["mcp","--host","on"]`
	wrap := func(entry string) string { return `{"mcpServers":{"auscult":{` + entry + `}}}` }
	typed := [2]string{
		wrap(`"type":"stdio",` + command + `,"env":{"SSH_AUTH_SOCK":"${SSH_AUTH_SOCK:-}"}`),
		wrap(`"type":"http","url":"https://a.example/mcp","headers":{"Authorization":"Bearer${T}"}`),
	}
	for client, want := range map[string][2]string{
		"claude-code": typed, "vscode": typed, "gemini": typed, "claude-desktop": {wrap(command)},
		"cursor": {
			wrap(`"type":"stdio",` + command + `,"env":{"SSH_AUTH_SOCK":"${env:SSH_AUTH_SOCK}"}`),
			wrap(`"url":"https://a.example/mcp","headers":{"Authorization":"Bearer${env:T}"}`),
		},
		"codex": {
			`[mcp_servers.auscult]command='/opt/my"tools"\auscult'args=['mcp','--host','on']env_vars=['SSH_AUTH_SOCK']`,
			`[mcp_servers.auscult]url='https://a.example/mcp'bearer_token_env_var='T'`,
		},
		"goose": {
			`extensions:auscult:enabled:truename:auscultdescription:DiagnoseLinuxhosts` + `type:stdiocmd:/opt/my"tools"\auscultargs:-mcp---host-"on"timeout:300`,
			`extensions:auscult:enabled:truename:auscultdescription:DiagnoseLinuxhosts` + `type:streamable_httpenv_keys:-Turi:https://a.example/mcpheaders:Authorization:Bearer${T}timeout:300`,
		},
	} {
		for i, s := range []Server{local, team} {
			if want[i] == "" {
				continue
			}
			if got := strings.Join(strings.Fields(add(t, client, "", s)), ""); got != want[i] {
				t.Errorf("%s:\n got %s\nwant %s", client, got, want[i])
			}
		}
	}
}

func TestPlaces(t *testing.T) {
	for _, c := range []struct{ client, os, variable, want string }{
		{"claude-code", "linux", "", "/h/.claude.json"},
		{"claude-code", "darwin", "CLAUDE_CONFIG_DIR", "/v/.claude.json"},
		{"claude-desktop", "darwin", "XDG_CONFIG_HOME", "/h/Library/Application Support/Claude/claude_desktop_config.json"},
		{"claude-desktop", "windows", "APPDATA", "/v/Claude/claude_desktop_config.json"},
		{"claude-desktop", "linux", "", "/h/.config/Claude/claude_desktop_config.json"},
		{"codex", "windows", "", "/h/.codex/config.toml"},
		{"codex", "linux", "CODEX_HOME", "/v/config.toml"},
		{"gemini", "linux", "GEMINI_CLI_HOME", "/v/.gemini/settings.json"},
		{"cursor", "darwin", "", "/h/.cursor/mcp.json"},
		{"vscode", "windows", "", "/h/.copilot/mcp-config.json"},
		{"goose", "darwin", "", "/h/.config/goose/config.yaml"},
		{"goose", "linux", "GOOSE_PATH_ROOT", "/v/config/config.yaml"},
		{"goose", "windows", "APPDATA", "/v/Block/goose/config/config.yaml"},
	} {
		client, _ := Find(c.client)
		got := client.File(System{OS: c.os, Home: "/h", Getenv: func(name string) string { return map[string]string{c.variable: "/v"}[name] }})
		if filepath.ToSlash(got) != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

// saved are files as people keep them, without our entry.
var saved = map[string][]string{
	"cursor": {
		"{}", "{\n}\n", `{"a":1}`, `{"mcpServers":{}}`, `{"mcpServers":{"x":{"command":"y"}},"n":12345678901234567890}`,
		"// mine\n{ // why\n\t\"mcpServers\": { /* a\n b */\n\t\t// about x\n\t\t\"x\": {\"auscult\": 1}, // more\n\t},\n}\n// end",
		"{\n    \"projects\": {\"/p\": {\"mcpServers\": {\"auscult\": {}}}},\n    \"é\": \"\\u00e9\"\n}\n",
	},
	"codex": {
		"# only a comment", "model = \"o\" # mine\n\n[mcp_servers.x]\ncommand = \"y\"\n\n# about tui\n[tui]\nnote = \"\"\"\n[mcp_servers.auscult]\n\"\"\"",
	},
	"goose": {
		"# only a comment", "GOOSE_MODEL: x # mine", "extensions:\nother: 1\n", "---\n\"extensions\": # mine\n    # about x\n    x:\n        cmd: y\n\n# about other\nother: [a,  b]\n",
	},
}

func TestEveryOtherByteStays(t *testing.T) {
	for client, files := range saved {
		for _, clean := range files {
			crlf := strings.ReplaceAll(clean, "\n", "\r\n")
			for _, old := range []string{clean, crlf, "\ufeff" + crlf} {
				text := add(t, client, old, local)
				common := 0
				for common < len(old) && old[common] == text[common] {
					common++
				}
				if !strings.HasSuffix(text, old[common:]) || !strings.Contains(text, "--host") {
					t.Errorf("%s: more than one insertion turned\n%q into\n%q", client, old, text)
				}
				if strings.Contains(old, "\r\n") && strings.Count(text, "\n") != strings.Count(text, "\r\n") {
					t.Errorf("%s: mixed line endings in %q", client, text)
				}
				other := add(t, client, text, team)
				if again := add(t, client, text, local); again != text || strings.Contains(other, "--host") || add(t, client, other, local) != text {
					t.Errorf("%s: replacing the entry changed more:\n%q\n%q", client, text, other)
				}
			}
		}
	}
}

func TestReplacesInPlace(t *testing.T) {
	for _, c := range []struct{ client, before, old, after string }{
		{"codex", "a = 1\n# ours\n", "[mcp_servers.\"auscult\"]\ncommand = \"old\"\n[mcp_servers.auscult.env]\nold = \"1\"\n", "\n# theirs\n[mcp_servers.x]\nurl = \"u\"\n"},
		{"goose", "extensions:\n  a: {}\n  # ours\n", "  auscult:\n    cmd: old\n", "\n  # theirs\n  z: {}\n"},
		{"goose", "extensions:", " {}\n", "z: 1\n"},
		{"gemini", `{"mcpServers": `, "null", "} // x"},
	} {
		text := add(t, c.client, c.before+c.old+c.after, team)
		if !strings.HasPrefix(text, c.before) || !strings.HasSuffix(text, c.after) || strings.Contains(text, "old") || !strings.Contains(text, team.URL) {
			t.Errorf("%s:\n%s", c.client, text)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		client, content, want string
		server                Server
	}{
		{"cursor", "{\n\"a\": }", "line 2", local},
		{"cursor", "[]", "cannot be parsed", local},
		{"cursor", strings.Repeat("[", 3_000_000), "brackets", local},
		{"cursor", `{"mcpServers": []}`, "not a table", local},
		{"cursor", `{"mcpServers": {}, "mcpServers": {"x": {}}}`, "safely", local},
		{"cursor", "\xff\xfe{\x00}\x00", "UTF-8", local},
		{"cursor", "", "for a variable", Server{Command: "/a/${b}"}},
		{"codex", "a = 1\nb = ", "line 2", local},
		{"codex", "mcp_servers = { x = {} }", "safely", local},
		{"goose", "a: [\n", "cannot be parsed", local},
		{"goose", "extensions: {x: {}}\n", "safely", local},
		{"claude-desktop", "", "Connectors", team},
	} {
		client, _ := Find(c.client)
		if text, _, err := client.Add([]byte(c.content), c.server); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s, %.80q: got %v and %q", c.client, c.content, err, text)
		}
	}
}

func FuzzAdd(f *testing.F) {
	for _, files := range saved {
		for _, file := range files {
			f.Add([]byte(file))
		}
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		for client := range saved {
			c, _ := Find(client)
			if once, _, err := c.Add(content, local); err == nil {
				if twice, replaced, err := c.Add(once, local); err != nil || replaced || !bytes.Equal(once, twice) {
					t.Errorf("%s: %v: %q became %q", client, err, once, twice)
				}
			}
		}
	})
}
