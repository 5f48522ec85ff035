package audit

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"
)

// Settings are the operator's choices. The zero value keeps everything and forwards nothing.
type Settings struct {
	// MaxBytes bounds the database. At that size, records older than MinAge make room; if there are
	// none, or MinAge is zero, new attempts are refused.
	MaxBytes int64
	MinAge   time.Duration
	// MaxAge removes older records, whatever the size.
	MaxAge time.Duration
	// Forward sends each chained record to syslog too.
	Forward bool
}

const (
	// One cut removes about cutBytes, and one commit makes mostCuts, so no call waits for a backlog.
	cutBytes = 1 << 20
	mostCuts = 4
	// overdue lets old records gather, or each call would add a cut.
	overdue = time.Hour

	// cutMark is where the database keeps "SEQ HASH" of the last record removed.
	cutMark = "cut"
)

// ErrFull refuses an attempt at the size limit.
var ErrFull = errors.New("it has reached its size limit")

// Full gives the ErrFull that an attempt would get now, or nil. It first makes what room the settings allow, as Append
// would, since a server that reads as full is sent no calls. Any other failure is for Append to tell, or to spool around.
func (l *Log) Full(ctx context.Context) error {
	l.writer.Lock()
	defer l.writer.Unlock()
	var r room
	_ = l.withLedger(ctx, func(s *ledger) (err error) {
		r, err = s.retain(ctx, *l.settings.Load(), time.Now())
		return err
	})
	return explain(l.path, r.full)
}

// room is what retention found.
type room struct {
	full    error
	warning string
}

// retain applies the settings. Usually it runs no query: the log's size and the oldest time are known.
func (s *ledger) retain(ctx context.Context, set Settings, now time.Time) (room, error) {
	var r room
	var err error
	if set.MaxAge > 0 {
		err = s.cutByAge(ctx, set.MaxAge, now)
	}
	if _, broken := errors.AsType[*BrokenError](err); (err == nil || broken) && set.MaxBytes > 0 && s.db.mayUse(set.MaxBytes/10*9) {
		var failure error
		if r, failure = s.cutBySize(ctx, set, now); failure != nil {
			err = failure
		}
	}
	if broken, ok := errors.AsType[*BrokenError](err); ok {
		r.warning, err = fmt.Sprintf("old audit records are not being removed, because %v; see auscult audit verify", broken), nil
	}
	return r, err
}

func (s *ledger) cutByAge(ctx context.Context, maxAge time.Duration, now time.Time) error {
	due := now.Add(-maxAge - overdue)
	if s.oldest.IsZero() {
		var p page
		if err := p.fill(ctx, s.q, oldestOne, math.MinInt64, math.MaxInt64); err != nil || len(p.rows) == 0 {
			return err
		}
		s.oldest = timeOf(p.rows[0].line)
	}
	for range mostCuts {
		if s.oldest.After(due) {
			break
		}
		if removed, err := s.cut(ctx, "audit.max_days", now.Add(-maxAge)); err != nil || !removed {
			return err
		}
	}
	return nil
}

func (s *ledger) cutBySize(ctx context.Context, set Settings, now time.Time) (room, error) {
	evictable := now.Add(-set.MinAge)
	for cuts := 0; ; cuts++ {
		used, err := s.db.used(ctx)
		if err != nil || used < set.MaxBytes/10*9 || cuts == mostCuts {
			return room{}, err
		}
		way := "raise [audit] max_mib, or set min_days to let older records make room"
		if set.MinAge > 0 {
			way = "its records are all younger than [audit] min_days, so raise max_mib or lower that"
		}
		if used < set.MaxBytes {
			if cuts > 0 || set.MinAge > 0 && s.holdsOlder(ctx, evictable) {
				return room{}, nil
			}
			return room{warning: fmt.Sprintf("the audit log has used %d%% of its %d MiB, after which calls are refused; %s", used*100/set.MaxBytes, set.MaxBytes>>20, way)}, nil
		}
		removed := false
		if set.MinAge > 0 {
			removed, err = s.cut(ctx, "audit.max_mib", evictable)
		}
		if !removed {
			return room{full: fmt.Errorf("%w of %d MiB; %s", ErrFull, set.MaxBytes>>20, way)}, err
		}
	}
}

// holdsOlder may be wrong without harm: it only decides a warning.
func (s *ledger) holdsOlder(ctx context.Context, t time.Time) bool {
	var p page
	return p.fill(ctx, s.q, oldestOne, math.MinInt64, math.MaxInt64) == nil && len(p.rows) > 0 && timeOf(p.rows[0].line).Before(t)
}

// cut removes the first records, as far as they are older than a time. The removal and the record that
// says so are one transaction. It removes only what verifies, or it would destroy the evidence of a change.
func (s *ledger) cut(ctx context.Context, rule string, before time.Time) (removed bool, err error) {
	err = s.write(ctx, func() error {
		start := Head{Hash: genesis}
		if mark, found, err := s.mark(ctx, cutMark); err != nil {
			return err
		} else if found {
			_, _ = fmt.Sscan(mark, &start.Seq, &start.Hash) // a damaged mark fails the check below
		}
		through, configs, err := s.expired(ctx, start, before)
		if removed = through != start; err != nil || !removed {
			return err
		}
		e, err := encode(&Record{Time: time.Now().UTC(), Kind: Cut, Rule: rule, Through: &through})
		if err == nil {
			err = s.extend(ctx, []entry{e})
		}
		if err != nil {
			return err
		}
		if err := s.db.remove(ctx, s.q, through.Seq); err != nil {
			return err
		}
		if configs { // so that the configuration in force is recorded again
			if _, err := s.q.Exec(ctx, "DELETE FROM marks WHERE name LIKE '"+configMark+"%'"); err != nil {
				return err
			}
		}
		return s.setMark(ctx, cutMark, fmt.Sprint(through.Seq, " ", through.Hash))
	})
	return removed && err == nil, err
}

// expired follows the chain over the records that one cut takes, and notes the time of the one after them.
func (s *ledger) expired(ctx context.Context, head Head, before time.Time) (_ Head, configs bool, _ error) {
	var p page
	var scratch []byte
	for low, size := int64(math.MinInt64), 0; ; low = head.Seq + 1 {
		if err := p.fill(ctx, s.q, oldestFirst, low, math.MaxInt64); err != nil || len(p.rows) == 0 {
			s.oldest = time.Now()
			return head, configs, err
		}
		for _, row := range p.rows {
			if s.oldest = timeOf(row.line); !s.oldest.Before(before) || size >= cutBytes {
				return head, configs, nil
			}
			if err := head.pass(row, &scratch); err != nil {
				return head, false, err
			}
			size, configs = size+len(row.line), configs || hasKind(row.line, Config)
		}
	}
}

// timeOf is zero for a damaged line.
func timeOf(line []byte) (t time.Time) {
	_, rest, _ := bytes.Cut(line, []byte(`"time":"`))
	text, _, _ := bytes.Cut(rest, []byte(`"`))
	_ = t.UnmarshalText(text)
	return t
}

// hasKind cannot be fooled by a string in the record, whose quotation marks are escaped.
func hasKind(line []byte, kind Kind) bool {
	return bytes.Contains(line, []byte(`"kind":"`+kind+`"`))
}

// cutIn returns the record in line if it is a cut.
func cutIn(line []byte) *Record {
	if !hasKind(line, Cut) {
		return nil
	}
	r := new(Record)
	if json.Unmarshal(line, r) != nil || r.Through == nil {
		return nil
	}
	return r
}
