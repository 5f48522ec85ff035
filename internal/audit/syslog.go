package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/auscult/auscult/internal/redact"
)

// syslogTag identifies our records in syslog and the journal.
const syslogTag = "auscult"

// Syslog hands records to this machine's syslog socket, which journald or a syslog daemon reads. They
// are not chained, but once sent they are beyond the reach of our account.
type Syslog struct {
	socket   string
	patience time.Duration

	mu   sync.Mutex
	conn net.Conn
	// ending parts the messages of a stream. A datagram has none, or journald would store it twice.
	ending string
}

// Configure does nothing: retention is the daemon's.
func (*Syslog) Configure(Settings) {}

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

// send connects again once, since the daemon may have been restarted. log/syslog would wait for ever on one that is stuck.
func (s *Syslog) send(line []byte) error {
	const authprivInfo = 10<<3 | 6
	s.mu.Lock()
	defer s.mu.Unlock()
	message := fmt.Appendf(nil, "<%d>%s %s[%d]: %s%s", authprivInfo, time.Now().Format(time.Stamp), syslogTag, os.Getpid(), redact.AuditMark, line)
	for {
		fresh := s.conn == nil
		if fresh {
			if err := s.connect(); err != nil {
				return fmt.Errorf("neither journald nor a syslog daemon listens: %w", err)
			}
		}
		_ = s.conn.SetWriteDeadline(time.Now().Add(cmp.Or(s.patience, lockWait))) // fails only if Write will
		_, err := s.conn.Write(append(message, s.ending...))
		if err == nil {
			return nil
		}
		_ = s.conn.Close()
		if s.conn = nil; fresh || errors.Is(err, os.ErrDeadlineExceeded) {
			return fmt.Errorf("journald or the syslog daemon takes no messages: %w", err)
		}
	}
}

// connect takes either kind of socket, as syslog(3) does.
func (s *Syslog) connect() (err error) {
	socket := cmp.Or(s.socket, "/dev/log")
	s.ending = ""
	if s.conn, err = net.Dial("unixgram", socket); errors.Is(err, syscall.EPROTOTYPE) {
		s.ending = "\n"
		s.conn, err = net.Dial("unix", socket)
	}
	return err
}

// Close disconnects.
func (s *Syslog) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn == nil {
		return nil
	}
	conn := s.conn
	s.conn = nil
	return conn.Close()
}

// A daemon that is stuck delays one commit by forwardWait, and is then left alone for forwardPause.
const (
	forwardWait  = time.Second
	forwardPause = 30 * time.Second
)

// forwarder copies chained lines to syslog. It never fails a commit: the next line that arrives pins those that did not.
type forwarder struct {
	Syslog
	failure error // of the last commit
	resume  time.Time
}

func (f *forwarder) send(lines []string) {
	if time.Now().Before(f.resume) {
		return
	}
	f.patience, f.failure = cmp.Or(f.patience, forwardWait), nil
	for i := 0; i < len(lines) && f.failure == nil; i++ {
		f.failure = f.Syslog.send([]byte(lines[i]))
	}
	if errors.Is(f.failure, os.ErrDeadlineExceeded) {
		f.resume = time.Now().Add(forwardPause)
	}
}
