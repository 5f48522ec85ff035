// Package config reads the operator's TOML file. What it returns is valid, and every error names its line.
package config

import (
	"time"

	"github.com/auscult/auscult/internal/command"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/netprobe"
)

// Version is the format that this program reads. A file without one is version 1.
const Version = 1

// Config is the whole file. The zero value, with defaults, is what no file means.
type Config struct {
	Version    int             `toml:"version"`
	Profile    Profile         `toml:"profile"`
	Tools      Tools           `toml:"tools"`
	Paths      Paths           `toml:"paths"`
	Change     Change          `toml:"change"`
	Limits     Limits          `toml:"limits"`
	SSH        SSH             `toml:"ssh"`
	MCP        MCP             `toml:"mcp"`
	Audit      Audit           `toml:"audit"`
	Mask       Mask            `toml:"mask"`
	GitHub     GitHub          `toml:"github"`
	Commands   command.Table   `toml:"commands"`
	Probe      netprobe.List   `toml:"probe"`
	Thresholds host.Thresholds `toml:"thresholds"`
	Silence    []string        `toml:"silence"`
	// ContainerSockets replaces the search for container engines.
	ContainerSockets []host.Socket    `toml:"container_sockets"`
	Hosts            map[string]Host  `toml:"hosts"`
	Groups           map[string]Host  `toml:"groups"`
	Server           Server           `toml:"server"`
	Roles            map[string]Role  `toml:"roles"`
	Models           map[string]Model `toml:"models"`
	Chat             Chat             `toml:"chat"`
	Reviewer         Reviewer         `toml:"reviewer"`

	// File is where it came from, and Digest the SHA-256 of its bytes. Both are empty without a file.
	File   string `toml:"-"`
	Digest string `toml:"-"`

	lines map[string]int
}

// Profile is a set of grants.
type Profile string

// The profiles.
const (
	Restricted Profile = "restricted"
	Standard   Profile = "standard"
	Developer  Profile = "developer"
)

// Profiles lists them from the narrowest.
func Profiles() []Profile { return []Profile{Restricted, Standard, Developer} }

// Tools narrows a profile's tools, or adds toolsets.
type Tools struct {
	// Allow is nil when absent. An empty list allows nothing.
	Allow    []string `toml:"allow"`
	Deny     []string `toml:"deny"`
	Toolsets []string `toml:"toolsets"`
}

// Paths are absolute once loaded, except that Deny also holds patterns for names.
type Paths struct {
	Read  []string `toml:"read"`
	Deny  []string `toml:"deny"`
	Write []string `toml:"write"`
}

// SSH tunes the ssh client.
type SSH struct {
	Config string   `toml:"config"`
	Env    []string `toml:"env"`
}

// MCP tunes the MCP door.
type MCP struct {
	StructuredContent bool `toml:"structured_content"`
}

// Mode is how a host is reached.
type Mode string

// The modes.
const (
	ModeLocal Mode = "local"
	ModeSSH   Mode = "ssh"
	ModeGate  Mode = "gate"
)

// Where "auscult harden" puts a gate.
const (
	GateAccount = "auscult-gate"
	GatePolicy  = "/etc/auscult/gate.toml"
)

// Local is the name of this machine.
const Local = "local"

// Host is one entry of the inventory, or what the hosts of a group share.
type Host struct {
	SSH         string `toml:"ssh,omitempty"`
	User        string `toml:"user,omitempty"`
	Port        int    `toml:"port,omitempty"`
	Key         string `toml:"key,omitempty"`
	PasswordEnv string `toml:"password_env,omitempty"`
	Mode        Mode   `toml:"mode,omitempty"`
	// GateKey, with ModeGate, logs in to GateAccount, and leaves the login above for administration.
	GateKey    string          `toml:"gate_key,omitempty"`
	Groups     []string        `toml:"groups,omitempty"`
	Sudo       *bool           `toml:"sudo,omitempty"`
	Profile    Profile         `toml:"profile,omitempty"`
	Read       []string        `toml:"read,omitempty"`
	Deny       []string        `toml:"deny,omitempty"`
	Thresholds host.Thresholds `toml:"thresholds,omitempty"`
	Silence    []string        `toml:"silence,omitempty"`
	// ContainerSockets replaces the file's.
	ContainerSockets []host.Socket `toml:"container_sockets,omitempty"`
}

// Limits bounds every call. Zero means the profile's default.
type Limits struct {
	AnswerKiB      int      `toml:"answer_kib"`
	Rows           int      `toml:"rows"`
	Timeout        Duration `toml:"timeout"`
	CallsPerMinute int      `toml:"calls_per_minute"`
	Burst          int      `toml:"burst"`
	CallsAtOnce    int      `toml:"calls_at_once"`
	HostsAtOnce    int      `toml:"hosts_at_once"`
	Connections    int      `toml:"connections"`
	RequestKiB     int      `toml:"request_kib"`
}

// Duration is written as "30s" or "2m".
type Duration string

// Value is zero for text that is no duration, which loading refuses.
func (d Duration) Value() time.Duration {
	value, _ := time.ParseDuration(string(d))
	return value
}
