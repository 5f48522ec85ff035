package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Rewrite changes or creates another program's file as Edit does ours: at once, through any link, with its owner and mode.
// What it held is first kept in a backup, which replaces no earlier one. If change returns what it was given, nothing is written.
func Rewrite(file string, change func(old []byte) ([]byte, error)) (backup string, err error) {
	unchanged := errors.New("unchanged")
	err = swap(file, func() ([]byte, error) {
		old, err := os.ReadFile(file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		text, err := change(old)
		if err != nil || string(text) == string(old) {
			return nil, cmp.Or(err, unchanged)
		}
		if was, absent := os.Stat(file); absent == nil {
			backup, err = keepCopy(file, old, was)
		}
		return text, err
	})
	if errors.Is(err, unchanged) {
		return "", nil
	}
	return backup, err
}

// swap gives a file the content that next makes, while other editors wait.
func swap(file string, next func() ([]byte, error)) error {
	// In this order, since another editor may create the file at any moment.
	_, absent := os.Lstat(file)
	target, err := filepath.EvalSymlinks(file)
	if errors.Is(absent, fs.ErrNotExist) {
		target = file
	} else if err != nil {
		return fmt.Errorf("%s is a link that leads nowhere; mend or remove it: %w", file, err)
	}
	f, err := lock(target)
	if err != nil {
		return err
	}
	text, err := next()
	if err == nil {
		was, _ := os.Stat(target) // nil for a new file
		err = fill(f, text, was)
	}
	if err == nil {
		err = os.Rename(f.Name(), target)
	}
	if err != nil {
		_, _ = f.Close(), os.Remove(f.Name())
	}
	return err
}

// lock creates the file's next version, whose existence keeps other editors waiting.
func lock(file string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return nil, err
	}
	for end := time.Now().Add(10 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		f, err := os.OpenFile(file+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if !errors.Is(err, fs.ErrExist) {
			return f, err
		}
		if time.Now().After(end) {
			return nil, fmt.Errorf("another edit is under way; if none is, remove %s.lock", file)
		}
	}
}

func keepCopy(file string, data []byte, was fs.FileInfo) (string, error) {
	for n := 1; ; n++ {
		f, err := os.OpenFile(fmt.Sprintf("%s.before-auscult.%d", file, n), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return "", err
		}
		if err := fill(f, data, was); err != nil {
			return "", errors.Join(err, os.Remove(f.Name()))
		}
		return f.Name(), nil
	}
}

// fill writes and closes a new file, with the owner and mode of was if there is one.
func fill(f *os.File, data []byte, was fs.FileInfo) (err error) {
	if was != nil {
		err = keepOwner(f, was)
	}
	if err == nil {
		_, err = f.Write(data)
	}
	return errors.Join(err, f.Sync(), f.Close())
}
