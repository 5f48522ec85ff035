package server

import (
	"context"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/engine"
)

// ownDoor is the door in the records of what the server does by itself.
const ownDoor = "server"

// recorder is the audit log as a caller's engine has it. Setting it up and closing it are for the server's own engine.
type recorder struct{ s *Server }

func (recorder) Configure(audit.Settings) {}
func (recorder) Warm()                    {}
func (recorder) Close() error             { return nil }

func (r recorder) Append(ctx context.Context, records ...audit.Record) (audit.Receipt, error) {
	receipt, err := r.s.audit.Append(ctx, records...)
	r.s.metrics.recorded(records, err)
	return receipt, err
}

// NoteConfig records the configuration in the server's name, not in that of whoever calls first.
func (r recorder) NoteConfig(ctx context.Context, _, _ string, _ audit.Record) error {
	return r.s.own.NoteConfig(ctx, engine.Caller{Door: ownDoor})
}
