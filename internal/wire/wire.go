// Package wire is what a client and a gate say to each other: one JSON value a line. The gate speaks
// first, with a Hello. Then Requests go one way and Responses come back, in any order.
package wire

import (
	"bytes"
	"encoding/json"
	"time"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/mask"
	"github.com/auscult/auscult/internal/tool"
)

const (
	// Version changes when either side could misread the other. Adding a tool or an argument does not change it.
	Version = 1
	// Banner is the line before the Hello, which ends whatever the login printed.
	Banner = "auscult gate\n"
	// MaxLine bounds every message.
	MaxLine = 8 << 20
)

// Hello introduces the gate.
type Hello struct {
	Wire    int    `json:"wire"`
	Version string `json:"version"`
	// Account is the gate's own, and Caller the name that the host gave this key.
	Account string `json:"account"`
	Caller  string `json:"caller"`
	// Error says why the gate serves nothing.
	Error string `json:"error,omitempty"`
}

// Request is one call or, with Cancel, the end of one.
type Request struct {
	ID     uint64 `json:"id"`
	Cancel bool   `json:"cancel,omitempty"`
	Tool   string `json:"tool,omitempty"`
	Args   []Arg  `json:"args,omitempty"`
	Scope  Scope  `json:"scope,omitzero"`
	Step   *Step  `json:"step,omitempty"`
}

// Arg is one argument. Its value is bytes, because a path need not be UTF-8.
type Arg struct {
	Name  string `json:"name"`
	Value []byte `json:"value"`
}

// Scope is the client's side of a call. Nothing in it can widen what the gate's policy allows.
type Scope struct {
	// Call joins the gate's records with the client's, and Client is what the client says of itself.
	Call   string `json:"call"`
	Client string `json:"client"`
	// Host is the client's name for this machine.
	Host    string         `json:"host"`
	Profile config.Profile `json:"profile"`
	Read    []string       `json:"read"`
	Deny    []string       `json:"deny"`
	// Only is the paths of a server's role, if that lists any.
	Only *[]string `json:"only,omitempty"`
	// Masked is what the client hides from a model that is searching, and so what the gate must hide too.
	Masked mask.Kinds `json:"masked,omitzero"`
	// Settings is a host.Settings. A gate ignores thresholds of rules that it lacks.
	Settings json.RawMessage `json:"settings"`
	Timeout  time.Duration   `json:"timeout_ns"`
	// The answer's text must fit these, as worded for a person or a model.
	Bytes  int  `json:"bytes"`
	Lines  int  `json:"lines"`
	Person bool `json:"person"`
	// Fleet asks for as many rows as the gate allows, since they will be compared with other hosts'.
	Fleet bool `json:"fleet,omitempty"`
}

// Response is the answer to one Request, redacted and bounded.
type Response struct {
	ID     uint64 `json:"id"`
	Result Result `json:"result"`
	// Invalid is set when the gate did not understand the request.
	Invalid   bool `json:"invalid,omitempty"`
	Resumable bool `json:"resumable,omitempty"`
	// Zone and Offset, in seconds east, are the host's.
	Zone   string `json:"zone"`
	Offset int    `json:"offset"`
}

// Result is a tool.Result whose data only the tool can decode.
type Result struct {
	tool.Result
	Data json.RawMessage `json:"data,omitempty"`
}

// Strict decodes JSON and refuses what it does not know, since that could be a restriction or a finding.
func Strict[T any](data []byte, into T) error {
	d := json.NewDecoder(bytes.NewReader(data))
	d.DisallowUnknownFields()
	return d.Decode(into)
}
