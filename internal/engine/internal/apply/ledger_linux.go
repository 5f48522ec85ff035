package apply

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/reserve"
	"github.com/auscult/auscult/internal/status"
)

const ledgerVersion = 1

// Each proposal has a directory, with these files.
const (
	recordFile = "record.json"
	savedFile  = "saved"  // the file as it was
	scriptFile = "script" // an approved script
	runFile    = "run.sh" // the commands; whoever runs them holds a lock on it
	outputFile = "output"
	exitFile   = "exit"
)

// record is the truth about one proposal.
type record struct {
	Version int       `json:"version"`
	Digest  string    `json:"digest"`
	Pin     string    `json:"pin"`
	Created time.Time `json:"created"`
	// Caller is who the host knows to have proposed it, and Owner who their client says did.
	Caller        string `json:"caller"`
	Owner         string `json:"owner"`
	Nameless      bool   `json:"nameless,omitempty"`
	OtherApprover bool   `json:"other_approver,omitempty"`

	Outcome change.Outcome `json:"outcome"`
	Nonces  []string       `json:"nonces,omitempty"`
	// Boot is the kernel's boot id when work last began.
	Boot string  `json:"boot,omitempty"`
	Back wayBack `json:"back,omitzero"`

	dir string
}

// wayBack is what an undo needs to know.
type wayBack struct {
	// None says why there is no undo.
	None string `json:"none,omitempty"`
	// Before and After are hashes of a file's content. Before is empty for a new one, which Dirs were made for.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	Dirs   int    `json:"dirs,omitempty"`
	// Verb and Names are for systemctl or the package manager.
	Verb  string   `json:"verb,omitempty"`
	Names []string `json:"names,omitempty"`
	// Added are the packages that were not installed before.
	Added []string `json:"added,omitempty"`
}

// withRoom lets a write draw on the reserve beside a ledger.
func withRoom(ledger string, write func() error) error {
	return reserve.Try(filepath.Dir(ledger), reserve.NoSpace, write)
}

// lock gives this process the ledger, until it closes the file or dies.
func (s Site) lock(ctx context.Context) (*os.File, error) {
	if err := withRoom(s.Dir, func() error { return os.MkdirAll(s.Dir, 0o700) }); err != nil {
		return nil, fmt.Errorf("the ledger of changes: %w", err)
	}
	dir, err := os.Open(s.Dir)
	for err == nil && !tryLock(dir) {
		if !pause(ctx) {
			return nil, errors.Join(status.Errorf(status.Unavailable, "another change keeps the host busy; try again"), dir.Close())
		}
	}
	return dir, err
}

func tryLock(f *os.File) bool { return unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil }

func pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(25 * time.Millisecond):
		return true
	}
}

func (s Site) load(id change.ID) (*record, error) {
	r := &record{dir: filepath.Join(s.Dir, string(id))}
	text, err := os.ReadFile(r.file(recordFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, status.Errorf(status.NotFound, "the host has no record of %s; propose it again", id)
	} else if err == nil {
		err = json.Unmarshal(text, r)
	}
	if err == nil && r.Version != ledgerVersion {
		err = fmt.Errorf("it is in format %d; upgrade Auscult on the host", r.Version)
	}
	if err != nil {
		return nil, fmt.Errorf("the host's record of %s: %w", id, err)
	}
	return r, nil
}

func (r *record) file(name string) string { return filepath.Join(r.dir, name) }

func (r *record) save() error {
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return r.keep(recordFile, string(text))
}

// keep puts a whole file on stable storage.
func (r *record) keep(name, content string) error {
	dir, err := os.Open(r.dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	return withRoom(filepath.Dir(r.dir), func() error { return replace(dir, name, content, nil, nil) })
}

// create enters a new proposal, within the rate. Being on disk, that holds across connections.
func (s Site) create(ctx context.Context, id change.ID, r *record) error {
	ledger, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer ledger.Close()
	recent, err := s.sweep(ledger)
	if err != nil {
		return err
	} else if recent >= s.Rules.PerHour {
		return policy.TooManyProposals(s.Rules.PerHour)
	}
	r.dir = filepath.Join(s.Dir, string(id))
	if err := withRoom(s.Dir, func() error { return os.Mkdir(r.dir, 0o700) }); err != nil {
		return fmt.Errorf("the ledger of changes: %w", err)
	}
	return errors.Join(r.save(), ledger.Sync())
}

// sweep forgets old records, and counts this caller's of the last hour.
func (s Site) sweep(ledger *os.File) (recent int, err error) {
	entries, err := ledger.Readdir(0)
	for _, entry := range entries {
		if age := time.Since(entry.ModTime()); age > change.Memory {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.Dir, entry.Name())))
		} else if age < time.Hour {
			if r, err := s.load(change.ID(entry.Name())); err == nil && r.Caller == s.Caller && time.Since(r.Created) < time.Hour {
				recent++
			}
		}
	}
	return recent, err
}
