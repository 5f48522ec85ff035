package audit

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/auscult/auscult/internal/redact"
)

// SyslogTag identifies our records in syslog and the journal.
const SyslogTag = "auscult"

// Syslog hands records to this machine's syslog socket, which journald or a syslog daemon reads. They
// are not chained, but once sent they are beyond the reach of our account.
type Syslog struct {
	mu   sync.Mutex
	conn io.WriteCloser
}

// Warm does nothing: connecting is cheap.
func (*Syslog) Warm() {}

// Append sends records, and fails if nothing listens.
func (s *Syslog) Append(_ context.Context, records ...Record) (Receipt, error) {
	entries, err := encodeNew(records, "", "")
	for i := 0; i < len(entries) && err == nil; i++ {
		err = s.send(entries[i].body)
	}
	return Receipt{}, err
}

// NoteConfig always sends the record, since nothing sent can be read back.
func (s *Syslog) NoteConfig(ctx context.Context, _, _ string, r Record) error {
	_, err := s.Append(ctx, r)
	return err
}

func (s *Syslog) send(line []byte) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn == nil {
		conn, err := dialSyslog()
		if err != nil {
			return fmt.Errorf("neither journald nor a syslog daemon listens: %w", err)
		}
		s.conn = conn
	}
	_, err = s.conn.Write(append([]byte(redact.AuditMark), line...))
	return err
}

// Close disconnects.
func (s *Syslog) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn == nil {
		return nil
	}
	return s.conn.Close()
}
