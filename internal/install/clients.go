// Package install adds Auscult to an MCP client's file of servers. Every byte outside our own entry stays as it is,
// and a secret is only ever named by its variable.
package install

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/status"
)

// name is our entry's.
const name = "auscult"

// Server is how a client is to reach Auscult: by Command or by URL.
type Server struct {
	Command string
	Args    []string
	// Env is written out. Pass names variables that the client is to hand on from its own environment.
	Env  map[string]string
	Pass []string

	URL string
	// TokenEnv names the variable that holds the token. Without it, the client signs in by OAuth.
	TokenEnv string
}

// Client is a program that speaks MCP.
type Client struct {
	Name, Title string
	// Start is what "restart TITLE" must add for the client to use the entry.
	Start string

	file   func(System) string
	format format
	// key holds the servers.
	key string
	references
	// dress adds what is particular to the client.
	dress func(*entry, Server)
}

// references are the formats of a reference to a variable, if the client expands any.
type references struct{ required, optional string }

// System is what a file's place depends on.
type System struct {
	OS, Home string
	Getenv   func(string) string
}

func (s System) dir(variable string, fallback ...string) string {
	return cmp.Or(s.Getenv(variable), filepath.Join(s.Home, filepath.Join(fallback...)))
}

func (s System) appData() string { return s.dir("APPDATA", "AppData", "Roaming") }

// entry has the fields of all clients.
type entry struct {
	Enabled bool              `json:"-" toml:"-" yaml:"enabled"`
	Name    string            `json:"-" toml:"-" yaml:"name"`
	About   string            `json:"-" toml:"-" yaml:"description"`
	Type    string            `json:"type,omitempty" toml:"-" yaml:"type"`
	Command string            `json:"command,omitempty" toml:"command,omitempty" yaml:"cmd,omitempty"`
	Args    []string          `json:"args,omitempty" toml:"args,omitempty" yaml:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty" toml:"env,omitempty,inline" yaml:"envs,omitempty"`
	Pass    []string          `json:"-" toml:"env_vars,omitempty" yaml:"env_keys,omitempty"`
	URL     string            `json:"url,omitempty" toml:"url,omitempty" yaml:"uri,omitempty"`
	Headers map[string]string `json:"headers,omitempty" toml:"-" yaml:"headers,omitempty"`
	Token   string            `json:"-" toml:"bearer_token_env_var,omitempty" yaml:"-"`
	Timeout int               `json:"-" toml:"-" yaml:"timeout"`
}

// Clients lists those that are known.
func Clients() []Client {
	typed := func(remote string) func(*entry, Server) {
		return func(e *entry, s Server) {
			if e.Type = "stdio"; s.URL != "" {
				e.Type = remote
			}
		}
	}
	// Without a default, some would hand on the reference itself for a variable that is unset.
	shell := references{required: "${%s}", optional: "${%s:-}"}
	return []Client{{
		Name: "claude-code", Title: "Claude Code", format: jsonFormat{}, key: "mcpServers", references: shell, dress: typed("http"),
		file: func(s System) string { return filepath.Join(s.dir("CLAUDE_CONFIG_DIR"), ".claude.json") },
	}, {
		Name: "claude-desktop", Title: "Claude Desktop", format: jsonFormat{}, key: "mcpServers", dress: func(*entry, Server) {},
		file: claudeDesktopFile,
	}, {
		Name: "codex", Title: "Codex", format: tomlFormat{}, key: "mcp_servers",
		dress: func(e *entry, s Server) { e.Pass, e.Token = s.Pass, s.TokenEnv },
		file:  func(s System) string { return filepath.Join(s.dir("CODEX_HOME", ".codex"), "config.toml") },
	}, {
		Name: "gemini", Title: "Gemini CLI", format: jsonFormat{}, key: "mcpServers", references: shell, dress: typed("http"),
		Start: " in a folder that it trusts",
		file:  func(s System) string { return filepath.Join(s.dir("GEMINI_CLI_HOME"), ".gemini", "settings.json") },
	}, {
		Name: "cursor", Title: "Cursor", format: jsonFormat{}, key: "mcpServers", references: references{"${env:%s}", "${env:%s}"}, dress: typed(""),
		file: func(s System) string { return filepath.Join(s.Home, ".cursor", "mcp.json") },
	}, {
		// VS Code has deprecated the mcp.json of its profiles in favour of this file.
		Name: "vscode", Title: "VS Code", format: jsonFormat{}, key: "mcpServers", references: shell, dress: typed("http"),
		file: func(s System) string { return filepath.Join(s.dir("COPILOT_HOME", ".copilot"), "mcp-config.json") },
	}, {
		Name: "goose", Title: "Goose", format: yamlFormat{}, key: "extensions", file: gooseFile,
		dress: func(e *entry, s Server) {
			typed("streamable_http")(e, s)
			// Goose hands on its whole environment, and starts no server if one of its env_keys is unset.
			if e.Enabled, e.Name, e.About, e.Timeout = true, name, "Diagnose Linux hosts", 300; s.TokenEnv != "" {
				e.Pass, e.Headers = []string{s.TokenEnv}, bearer("${"+s.TokenEnv+"}")
			}
		},
	}}
}

func claudeDesktopFile(s System) string {
	dir := s.dir("XDG_CONFIG_HOME", ".config")
	switch s.OS {
	case "darwin":
		dir = filepath.Join(s.Home, "Library", "Application Support")
	case "windows":
		// The packaged application sees its own copy of AppData.
		packaged, _ := filepath.Glob(filepath.Join(s.dir("LOCALAPPDATA", "AppData", "Local"), "Packages", "Claude_*", "LocalCache", "Roaming", "Claude"))
		if dir = s.appData(); len(packaged) > 0 {
			dir = filepath.Dir(packaged[0])
		}
	}
	return filepath.Join(dir, "Claude", "claude_desktop_config.json")
}

func gooseFile(s System) string {
	if root := s.Getenv("GOOSE_PATH_ROOT"); root != "" {
		return filepath.Join(root, "config", "config.yaml")
	}
	if s.OS == "windows" {
		return filepath.Join(s.appData(), "Block", "goose", "config", "config.yaml")
	}
	return filepath.Join(s.dir("XDG_CONFIG_HOME", ".config"), "goose", "config.yaml")
}

func bearer(token string) map[string]string {
	return map[string]string{"Authorization": "Bearer " + token}
}

// Names lists the clients' names.
func Names() (names []string) {
	for _, c := range Clients() {
		names = append(names, c.Name)
	}
	return names
}

// Find gives the client of a name.
func Find(name string) (Client, error) {
	names := Names()
	if i := slices.Index(names, name); i >= 0 {
		return Clients()[i], nil
	}
	return Client{}, fmt.Errorf("no client %.64q%s; use one of %s", name, status.Closest(name, names), strings.Join(names, ", "))
}

// File is where the client keeps the servers of its user.
func (c Client) File(s System) string { return c.file(s) }

// Forwards reports whether the client can take a variable from its own environment.
func (c Client) Forwards() bool { return c.required != "" || c.format != jsonFormat{} }

func (c Client) entry(s Server) (entry, error) {
	if s.URL != "" && !c.Forwards() {
		return entry{}, errors.New(c.Title + "'s file holds only local servers; add the URL in its settings, under Connectors")
	}
	e := entry{Command: s.Command, Args: s.Args, Env: map[string]string{}, URL: s.URL}
	maps.Copy(e.Env, s.Env)
	if c.required != "" {
		for _, text := range slices.Concat([]string{s.Command, s.URL}, s.Args, slices.Collect(maps.Values(s.Env))) {
			if strings.Contains(text, "$") {
				return e, fmt.Errorf("%s would take the $ in %q for a variable; use a name without it", c.Title, text)
			}
		}
		for _, variable := range s.Pass {
			e.Env[variable] = fmt.Sprintf(c.optional, variable)
		}
		if s.TokenEnv != "" {
			e.Headers = bearer(fmt.Sprintf(c.required, s.TokenEnv))
		}
	}
	c.dress(&e, s)
	return e, nil
}
