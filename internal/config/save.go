package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Rewrite changes or creates another program's file as Edit does ours: at once, through any link, with its owner and mode.
// What it held is first kept in a backup, which replaces no earlier one. If change returns what it was given, nothing is written.
func Rewrite(file string, change func(old []byte) ([]byte, error)) (backup string, err error) {
	target, err := filepath.EvalSymlinks(file)
	if _, absent := os.Lstat(file); errors.Is(absent, fs.ErrNotExist) {
		target = file
	} else if err != nil {
		return "", fmt.Errorf("%s is a link that leads nowhere; mend or remove it: %w", file, err)
	}
	next, err := lock(target)
	if err != nil {
		return "", err
	}
	renamed := false
	defer func() {
		if _ = next.Close(); !renamed {
			_ = os.Remove(next.Name())
		}
	}()
	old, err := os.ReadFile(target)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	text, err := change(old)
	if err != nil || string(text) == string(old) {
		return "", err
	}
	was, err := os.Stat(target)
	if err == nil {
		if backup, err = keepCopy(file, old, was); err != nil {
			return "", err
		}
	}
	if err := fill(next, text, was); err != nil {
		return backup, err
	}
	err = os.Rename(next.Name(), target)
	renamed = err == nil
	return backup, err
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
