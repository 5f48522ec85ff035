package server

import (
	"context"
	"errors"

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
	return receipt, r.report(err)
}

// report tells the operator of a failure. A database's own words, with its address and account, are not for a caller.
func (r recorder) report(err error) error {
	if err == nil {
		return nil
	}
	r.s.readiness.complain.Do(func() { r.s.options.Log.Error("the audit log cannot be written", "error", err) })
	if r.s.db.Shared() && !errors.Is(err, audit.ErrFull) {
		return errors.New("the database has failed; try again, and the server's log says why")
	}
	return err
}

// NoteConfig records the configuration in the server's name, not in that of whoever calls first.
func (r recorder) NoteConfig(ctx context.Context, _, _ string, _ audit.Record) error {
	return r.report(r.s.own.NoteConfig(ctx, engine.Caller{Door: ownDoor}))
}
