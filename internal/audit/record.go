// Package audit keeps the record of every call: append-only, hash-chained, and on stable storage
// before Append returns. A full or read-only disk diverts records to a spool; nothing else does.
// docs/audit.md specifies the format.
package audit

import "time"

// Kind says what a record witnesses.
type Kind string

// The kinds of record.
const (
	Attempt Kind = "attempt" // a call was asked for, and allowed or refused
	Outcome Kind = "outcome" // how it ended on one host
	Part    Kind = "part"    // a piece of a script that is too long for its attempt
	Config  Kind = "config"  // the configuration in force changed
	Cut     Kind = "cut"     // retention removed the oldest records
)

// Arg is one argument of a call.
type Arg struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Record is one entry of the log. Its strings must already be redacted and escaped.
type Record struct {
	Seq  int64     `json:"seq,omitempty"`  // set by the log
	Prev string    `json:"prev,omitempty"` // set by the log: the Hash of the record before
	Time time.Time `json:"time"`           // set by the log if zero
	Kind Kind      `json:"kind"`
	Call string    `json:"call,omitempty"` // joins an attempt with its outcomes, one a host

	User   string `json:"user,omitempty"`
	Client string `json:"client,omitempty"`
	Door   string `json:"door,omitempty"`

	Tool     string   `json:"tool,omitempty"`
	Host     string   `json:"host,omitempty"`     // an attempt on several joins them with commas
	Identity string   `json:"identity,omitempty"` // the SSH destination
	Sudo     bool     `json:"sudo,omitempty"`
	Args     []Arg    `json:"args,omitempty"`
	Paths    []string `json:"paths,omitempty"`

	Decision string   `json:"decision,omitempty"` // "allow", "deny" or "invalid"
	Rule     string   `json:"rule,omitempty"`
	Programs []string `json:"programs,omitempty"`

	Status     string        `json:"status,omitempty"`
	Duration   time.Duration `json:"duration_ns,omitempty"`
	Excerpt    string        `json:"excerpt,omitempty"`
	OutputHash string        `json:"output_hash,omitempty"`
	Redactions int           `json:"redactions,omitempty"`

	// The log sets the rest.

	Source  string   `json:"source,omitempty"`  // see NoteConfig
	Digest  string   `json:"digest,omitempty"`  // see NoteConfig
	Through *Head    `json:"through,omitempty"` // of a Cut: the last record removed
	Clipped []string `json:"clipped,omitempty"` // the fields that were shortened to fit maxRecord
	Spooled bool     `json:"spooled,omitempty"` // it waited in the spool, outside the chain
	Hash    string   `json:"hash,omitempty"`
}

type textField struct {
	name string // as in JSON
	text *string
}

func (r *Record) textFields() [15]textField {
	return [...]textField{
		{"kind", (*string)(&r.Kind)}, {"call", &r.Call}, {"user", &r.User}, {"client", &r.Client}, {"door", &r.Door},
		{"tool", &r.Tool}, {"host", &r.Host}, {"identity", &r.Identity}, {"decision", &r.Decision}, {"rule", &r.Rule},
		{"status", &r.Status}, {"excerpt", &r.Excerpt}, {"output_hash", &r.OutputHash}, {"source", &r.Source}, {"digest", &r.Digest},
	}
}

// Receipt says where Append put its records.
type Receipt struct {
	Spooled bool   // they are in memory-backed storage, and join the chain later
	Why     string // if Spooled: what is wrong with the state directory
	// Warning is something else that the operator should put right.
	Warning string
}
