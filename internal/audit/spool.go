package audit

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	spoolFile = "records.jsonl"
	// maxSpool bounds the memory that a spool takes from a host that is already in trouble.
	maxSpool = 32 << 20
	// mergeBatch records share a commit: few enough that trying a disk that is still full costs little.
	mergeBatch = 64
)

// errNotOurs marks a spool directory that someone else could have written.
var errNotOurs = errors.New("it is not a directory that only this user can write")

// spoolHeader is the first line of a spool. Each later line is a record without its place in the chain.
type spoolHeader struct {
	Format int    `json:"v"`
	ID     string `json:"spool"` // tells this file from earlier ones of its name
}

// spool is a spool file, held under its directory's lock.
type spool struct {
	dir, file *os.File
	id        string
	start     int64 // where the records begin
	end       int64 // where the last whole line ends
}

// openSpool locks the spool in dir. Without create, it fails with fs.ErrNotExist if there is none.
func openSpool(dir string, create bool) (*spool, error) {
	locked, file, err := lockSpool(dir, create)
	if err != nil {
		return nil, err
	}
	sp := &spool{dir: locked, file: file}
	if err := sp.measure(); err != nil {
		sp.close()
		return nil, err
	}
	return sp, nil
}

func (sp *spool) close() {
	_ = sp.file.Close() // memory has no late write errors
	_ = sp.dir.Close()
}

// measure finds the whole lines. What follows them is from a writer that was killed, and was never acknowledged.
func (sp *spool) measure() error {
	size, err := sp.file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	buf := make([]byte, min(size, maxRecord))
	if _, err := sp.file.ReadAt(buf, size-int64(len(buf))); err != nil {
		return err
	}
	if sp.end = size - int64(len(buf)-bytes.LastIndexByte(buf, '\n')-1); sp.end == 0 {
		return nil
	}
	if _, err := sp.file.ReadAt(buf, 0); err != nil {
		return err
	}
	first, _, _ := bytes.Cut(buf, []byte("\n"))
	var header spoolHeader
	if json.Unmarshal(first, &header) != nil || header.ID == "" {
		return errors.New("its first line is damaged; move it away")
	}
	if header.Format != Format {
		return unknownFormat(int64(header.Format))
	}
	sp.id, sp.start = header.ID, int64(len(first)+1)
	return nil
}

func (sp *spool) append(entries []entry) error {
	var lines []byte
	if sp.end == 0 {
		lines = fmt.Appendf(lines, `{"v":%d,"spool":%q}`+"\n", Format, rand.Text())
	}
	for _, e := range entries {
		lines = append(append(lines, e.body...), '\n')
	}
	if sp.end+int64(len(lines)) > maxSpool {
		return fmt.Errorf("it has reached its limit of %d MiB", maxSpool>>20)
	}
	if err := sp.file.Truncate(sp.end); err != nil {
		return err
	}
	if _, err := sp.file.WriteAt(lines, sp.end); err != nil {
		return errors.Join(err, sp.file.Truncate(sp.end))
	}
	return nil
}

// markName is where the database keeps "ID OFFSET": how much of this spool is in the chain.
func (sp *spool) markName() string { return "spool " + sp.dir.Name() }

// resume is the offset of the first record that mark does not cover.
func (sp *spool) resume(mark string) int64 {
	id, digits, _ := strings.Cut(mark, " ")
	if offset, err := strconv.ParseInt(digits, 10, 64); err == nil && id == sp.id {
		return offset
	}
	return sp.start
}

// read returns the next batch of records, and the offset after it.
func (sp *spool) read(offset int64) (records []Record, next int64, err error) {
	lines := bufio.NewReaderSize(io.NewSectionReader(sp.file, offset, sp.end-offset), maxRecord)
	for offset < sp.end && len(records) < mergeBatch {
		var r Record
		line, err := lines.ReadSlice('\n')
		if err == nil {
			err = json.Unmarshal(line, &r)
		}
		if err != nil {
			return nil, 0, fmt.Errorf("the line at byte %d is damaged (%w); move it away", offset, err)
		}
		r.Spooled = true
		records, offset = append(records, r), offset+int64(len(line))
	}
	return records, offset, nil
}

// mergeInto moves the spool into the chain. Each batch commits together with the mark that covers it, and
// the file goes last, so a crash at any point neither loses nor repeats a record.
func (sp *spool) mergeInto(ctx context.Context, s *ledger) error {
	mark, _, err := s.mark(ctx, sp.markName())
	if err != nil {
		return err
	}
	for offset := sp.resume(mark); offset < sp.end; {
		var records []Record
		if records, offset, err = sp.read(offset); err != nil {
			return err
		}
		entries := make([]entry, len(records))
		for i := range records {
			if entries[i], err = encode(&records[i]); err != nil {
				return err
			}
		}
		err = s.write(ctx, func() error {
			if err := s.extend(ctx, entries); err != nil {
				return err
			}
			return s.setMark(ctx, sp.markName(), fmt.Sprint(sp.id, " ", offset))
		})
		if err != nil {
			return err
		}
	}
	return os.Remove(sp.file.Name())
}

// eachSpool visits the spools that exist. It passes over one that is not ours: anyone can
// put a name in /dev/shm, and that must neither forge records nor stop a healthy log.
func eachSpool(dirs []string, visit func(*spool) error) error {
	for _, dir := range dirs {
		path := filepath.Join(dir, spoolFile)
		if _, err := os.Lstat(path); err != nil {
			continue
		}
		sp, err := openSpool(dir, false)
		if errors.Is(err, errNotOurs) || errors.Is(err, os.ErrNotExist) {
			continue
		}
		if err == nil {
			err = visit(sp)
			sp.close()
		}
		if err != nil {
			return fmt.Errorf("spool %s: %w", path, err)
		}
	}
	return nil
}

// divert adds entries to the first spool that takes them.
func divert(dirs []string, entries []entry) error {
	err := errors.New("no spool takes the record")
	for _, dir := range dirs {
		sp, failure := openSpool(dir, true)
		if failure == nil {
			failure = sp.append(entries)
			sp.close()
		}
		if failure == nil {
			return nil
		}
		err = fmt.Errorf("%w (%s: %w)", err, dir, failure)
	}
	return err
}
