package config

import (
	"fmt"
	"io/fs"
	"os"
	"time"
)

// Watcher reloads the configuration when its file changes. It is not safe for concurrent use.
type Watcher struct {
	named string
	load  func(file string) (*Config, error)
	seen  version
}

type version struct {
	file string
	info fs.FileInfo
}

// Watch starts from the file as it is now, so call it before the first load.
func Watch(named string, load func(file string) (*Config, error)) *Watcher {
	w := &Watcher{named: named, load: load}
	w.seen = w.look()
	return w
}

func (w *Watcher) look() version {
	file, _ := Locate(w.named)
	info, _ := os.Stat(file) // no information stands for no file
	return version{file, info}
}

func (v version) same(other version) bool {
	a, b := v.info, other.info
	if a == nil || b == nil {
		return a == b
	}
	// A pipe, as from --config <(...), can be read only once.
	return os.SameFile(a, b) && (!a.Mode().IsRegular() || a.Size() == b.Size() && a.Mode() == b.Mode() && a.ModTime().Equal(b.ModTime()))
}

// Changed returns the configuration if its file has changed since the last call, and otherwise nil.
func (w *Watcher) Changed() (*Config, error) {
	now := w.look()
	if now.same(w.seen) {
		return nil, nil //nolint:nilnil // no change is the usual answer
	}
	// An editor that writes in place leaves half a policy for a moment.
	was := w.seen
	for tries := 0; !now.same(w.seen) && tries < 20; tries++ {
		time.Sleep(50 * time.Millisecond)
		w.seen, now = now, w.look()
	}
	// The defaults could allow more than the file did.
	if now.info == nil || was.info != nil && (now.file != was.file && !exists(was.file) || now.info.Size() == 0) {
		return nil, fmt.Errorf("%s is gone or empty; restart to go without it", was.file)
	}
	return w.load(now.file)
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}
