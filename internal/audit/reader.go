package audit

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"math"
	"os"
	"path/filepath"
	"syscall"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/auscult/auscult/internal/store"
)

// ErrNoLog says that a state directory has no log, not even a spool.
var ErrNoLog = errors.New("it is missing or blank; the first call starts it")

// Reader sees a log as it was when opened. It creates no database, merges no spool and blocks no writer.
type Reader struct {
	path        string
	db          database // zero in PostgreSQL, or if only a spool exists
	q           store.Querier
	made        bool  // the database has its tables
	head        Head  // as the database claims
	first, last int64 // the lowest row and the highest

	spools []string
	marks  map[string]string
}

// Read opens the log in dir for reading.
func Read(ctx context.Context, dir string) (*Reader, error) {
	r, err := readOnce(ctx, dir)
	if errors.Is(err, ErrNoLog) { // a spool may have been merged between our looks at the database and at it
		return readOnce(ctx, dir)
	}
	return r, err
}

func readOnce(ctx context.Context, dir string) (*Reader, error) {
	r := &Reader{path: filepath.Join(dir, fileName), head: Head{Hash: genesis}, spools: spoolDirs(dir)}
	_, err := os.Stat(r.path)
	if err == nil {
		err = r.open(ctx)
	} else if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		err = nil
	}
	if err != nil {
		return nil, explain(r.path, err)
	}
	if !r.made {
		if waiting, err := r.Spooled(); err != nil || waiting == 0 {
			return nil, errors.Join(cmp.Or(err, explain(r.path, ErrNoLog)), r.Close())
		}
	}
	return r, nil
}

// open needs no room on the disk. SQLite normally keeps the WAL's index in a file; where it cannot write
// that, it builds one in memory, and where there is no WAL at all, the database is complete by itself.
func (r *Reader) open(ctx context.Context) error {
	err := r.openWith(ctx, "mode=ro")
	switch primaryCode(err) {
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY:
		if wal, err := os.Stat(r.path + "-wal"); errors.Is(err, fs.ErrNotExist) || err == nil && wal.Size() == 0 {
			return r.openWith(ctx, "mode=ro&immutable=1")
		}
		return r.openWith(ctx, "mode=ro&readonly_shm=1")
	}
	return err
}

func (r *Reader) openWith(ctx context.Context, options string) (err error) {
	if r.db, err = connect(ctx, r.path, options); err != nil {
		return err
	}
	if err := r.snapshot(ctx); err != nil {
		return errors.Join(err, r.db.Close())
	}
	return nil
}

func (r *Reader) snapshot(ctx context.Context) error {
	if err := r.db.script(ctx, "BEGIN"); err != nil {
		return err
	}
	if blank, err := r.db.identify(ctx); err != nil {
		return err
	} else if blank {
		return r.db.script(ctx, "COMMIT")
	}
	r.q, r.marks = r.db, map[string]string{}
	if err := r.readEnds(ctx); err != nil {
		return err
	}
	err := r.q.Each(ctx, func(row store.Row) error {
		var name, value string
		err := row.Scan(&name, &value)
		r.marks[name] = value
		return err
	}, "SELECT name, value FROM marks")
	if err != nil {
		return err
	}
	return r.db.script(ctx, "PRAGMA cache_size=32; COMMIT")
}

// readEnds is one statement, so that it sees one moment.
func (r *Reader) readEnds(ctx context.Context) error {
	err := r.q.Row(ctx, "SELECT seq, hash, ("+firstSeq+"), (SELECT coalesce(max(seq), 0) FROM records) FROM head").Scan(&r.head.Seq, &r.head.Hash, &r.first, &r.last)
	if err != nil {
		return fmt.Errorf("read the head of the chain: %w", err)
	}
	r.made = true
	return nil
}

// Close releases the database.
func (r *Reader) Close() error {
	if r.db.Conn == nil {
		return nil
	}
	return explain(r.path, r.db.Close())
}

// Path is the database's file name or, without a password, its URL.
func (r *Reader) Path() string { return r.path }

// Rows are read a page to a transaction, and handled outside it: a reader that stayed in one, say
// behind a pager, would keep the WAL from being rewound.
const (
	oldestFirst = "SELECT seq, line FROM records WHERE seq BETWEEN $1 AND $2 ORDER BY seq LIMIT 512"
	oldestOne   = "SELECT seq, line FROM records WHERE seq BETWEEN $1 AND $2 ORDER BY seq LIMIT 1"
	newestFirst = "SELECT seq, line FROM records WHERE seq BETWEEN $1 AND $2 ORDER BY seq DESC LIMIT 512"
	firstSeq    = "SELECT coalesce(min(seq), 0) FROM records"
)

type row struct {
	seq  int64
	line []byte
}

// rows yields every row up to high in the given order, or ends with an error. A line is valid until the next is asked for.
func (r *Reader) rows(ctx context.Context, order string, high int64) iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		var p page
		for low := int64(math.MinInt64); r.made; {
			err := p.fill(ctx, r.q, order, low, high)
			if next := max(low, r.first); err == nil && order == oldestFirst && (len(p.rows) == 0 || p.rows[0].seq > next) {
				if err = r.overtaken(ctx, next); err != nil {
					p.rows = nil
				}
			}
			for _, row := range p.rows {
				if !yield(row, nil) {
					return
				}
			}
			if err != nil {
				yield(row{}, err)
			}
			if err != nil || len(p.rows) == 0 {
				return
			}
			switch end := p.rows[len(p.rows)-1].seq; {
			case order == oldestFirst && end < high:
				low = end + 1
			case order == newestFirst && end > low:
				high = end - 1
			default:
				return
			}
		}
	}
}

// overtaken tells a cut that was made behind this reader's back from a gap in the chain.
func (r *Reader) overtaken(ctx context.Context, next int64) error {
	var first int64
	err := r.q.Row(ctx, firstSeq).Scan(&first)
	if err == nil && first > next && r.last > 0 {
		return errors.New("its oldest records were removed while it was being read; run the command again")
	}
	return err
}

type page struct {
	rows  []row
	lines []byte
}

func (p *page) fill(ctx context.Context, q store.Querier, query string, low, high int64) error {
	p.rows, p.lines = p.rows[:0], p.lines[:0]
	if err := ctx.Err(); err != nil {
		return err
	}
	var seq int64
	var line string
	return q.Each(context.WithoutCancel(ctx), func(from store.Row) error {
		if err := from.Scan(&seq, &line); err != nil {
			return err
		}
		p.lines = append(p.lines, line...)
		p.rows = append(p.rows, row{seq, p.lines[len(p.lines)-len(line):]})
		return nil
	}, query, low, high)
}

// Export writes the chain as JSON Lines, oldest first, byte for byte as it was hashed.
func (r *Reader) Export(ctx context.Context, w io.Writer) error {
	out := bufio.NewWriterSize(w, 64<<10)
	for row, err := range r.rows(ctx, oldestFirst, r.last) {
		if err != nil {
			return errors.Join(explain(r.path, err), out.Flush())
		}
		_, _ = out.Write(row.line) // a write error sticks, until Flush returns it
		if out.WriteByte('\n') != nil {
			break
		}
	}
	if err := out.Flush(); err != nil {
		return fmt.Errorf("write the export: %w", err)
	}
	return nil
}

// Spooled counts the records that wait to join the chain.
func (r *Reader) Spooled() (int, error) {
	n := 0
	err := r.eachSpooled(func(Record) { n++ })
	return n, explain(r.path, err)
}

func (r *Reader) eachSpooled(visit func(Record)) error {
	return eachSpool(r.spools, func(sp *spool) (err error) {
		for offset := sp.resume(r.marks[sp.markName()]); offset < sp.end; {
			var records []Record
			if records, offset, err = sp.read(offset); err != nil {
				return err
			}
			for _, record := range records {
				visit(record)
			}
		}
		return nil
	})
}
