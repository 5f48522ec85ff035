package tool

import (
	"context"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/status"
)

// Service is what Auscult tells a caller about itself.
type Service interface {
	Hosts() []HostEntry
	Status() ServerStatus
	// Changes gives one of the caller's proposals or, without an id, the latest.
	Changes(ctx context.Context, id change.ID) ([]ChangeEntry, error)
	GitHub() GitHub
}

// HostEntry is a host that the caller may reach. Its address is the operator's business.
type HostEntry struct {
	Name    string   `json:"name"`
	Mode    string   `json:"mode"`
	Profile string   `json:"profile"`
	Sudo    bool     `json:"sudo"`
	Groups  []string `json:"groups,omitempty"`
	Read    []string `json:"read,omitempty"`
}

// ServerStatus describes this process.
type ServerStatus struct {
	Version string          `json:"version"`
	Uptime  measure.Seconds `json:"uptime"`
	Profile string          `json:"profile"`
	Tools   []string        `json:"tools"`
	Audit   string          `json:"audit"`
	Limits  Limits          `json:"limits"`
	Calls   []CallStats     `json:"calls"`
}

// Limits are those in force.
type Limits struct {
	DefaultAnswer  measure.Bytes   `json:"default_answer"`
	Answer         measure.Bytes   `json:"answer"`
	Rows           int             `json:"rows"`
	Timeout        measure.Seconds `json:"timeout"`
	CallsPerMinute int             `json:"calls_per_minute"`
	Burst          int             `json:"burst"`
	CallsAtOnce    int             `json:"calls_at_once"`
	HostsAtOnce    int             `json:"hosts_at_once"`
	Request        measure.Bytes   `json:"request"`
}

// CallStats counts the calls of one tool with one outcome.
type CallStats struct {
	Tool    string      `json:"tool"`
	Outcome status.Code `json:"outcome"`
	Count   int         `json:"count"`
	MeanMS  float64     `json:"mean_ms"`
	MaxMS   float64     `json:"max_ms"`
}
