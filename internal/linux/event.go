package linux

import "time"

// Event is one observation about a host's past. It claims no cause.
type Event struct {
	Time time.Time `json:"time"`
	Kind EventKind `json:"kind"`
	Text string    `json:"event"`
	// Count and Last are set when it happened again.
	Count int       `json:"count,omitempty"`
	Last  time.Time `json:"last,omitzero"`
	Unit  string    `json:"unit,omitempty"`
	// Source is "journal", or the file that says so.
	Source string `json:"source"`
	// Own marks Auscult's present login, and sudo running the command that Auscult runs.
	Own bool `json:"own,omitempty"`
}

// EventKind sorts events.
type EventKind string

// The kinds.
const (
	BootEvent    EventKind = "boot"
	UnitEvent    EventKind = "unit"
	FailureEvent EventKind = "failure"
	OOMEvent     EventKind = "oom"
	PackageEvent EventKind = "package"
	LoginEvent   EventKind = "login"
	SudoEvent    EventKind = "sudo"
	FileEvent    EventKind = "file"
	CommitEvent  EventKind = "commit"
	// ErrorEvent is the first line of an error's pattern, and NewEvent that of a milder one not seen before.
	ErrorEvent EventKind = "error"
	NewEvent   EventKind = "new"
	BurstEvent EventKind = "burst"
)
