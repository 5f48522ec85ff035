package audit

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// spoolDirs lists where this user's records for one state directory may wait, best first.
func spoolDirs(state string) []string {
	if abs, err := filepath.Abs(state); err == nil {
		state = abs
	}
	sum := sha256.Sum256([]byte(state))
	name := fmt.Sprintf("auscult-spool-%d-%x", os.Geteuid(), sum[:8])
	shared := filepath.Join("/dev/shm", name)
	if run := os.Getenv("XDG_RUNTIME_DIR"); filepath.IsAbs(run) && filepath.Join(run, name) != shared {
		return []string{filepath.Join(run, name), shared}
	}
	return []string{shared}
}

// lockSpool opens the spool file in dir, which stays locked until it is closed. It judges the open
// directory, not its name, which another user may be able to swap.
func lockSpool(dir string, create bool) (locked, file *os.File, err error) {
	flags := unix.O_RDWR | unix.O_NOFOLLOW | unix.O_CLOEXEC
	if create {
		flags |= unix.O_CREAT
		if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, nil, err
		}
	}
	locked, err = os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) || errors.Is(err, fs.ErrPermission) {
		return nil, nil, errNotOurs
	} else if err != nil {
		return nil, nil, err
	}
	var fd int
	if err = claim(int(locked.Fd())); err == nil {
		fd, err = unix.Openat(int(locked.Fd()), spoolFile, flags, 0o600)
	}
	if err != nil {
		return nil, nil, errors.Join(err, locked.Close())
	}
	return locked, os.NewFile(uintptr(fd), filepath.Join(dir, spoolFile)), nil
}

// claim locks a directory, if it is this user's alone.
func claim(fd int) error {
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return err
	}
	if int(stat.Uid) != os.Geteuid() || stat.Mode&0o077 != 0 {
		return errNotOurs
	}
	for deadline := time.Now().Add(lockWait); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if err := unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB); !errors.Is(err, unix.EWOULDBLOCK) {
			return err
		}
	}
	return fmt.Errorf("another process has held it for %s", lockWait)
}
