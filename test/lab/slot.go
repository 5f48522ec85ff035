package lab

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// Lower numbers are for hosts that a person starts.
const firstSlot, lastSlot = 100, 254

// slot is a host's name and number, held by a lock that the kernel frees when its process dies.
type slot struct {
	number int
	lock   *os.File
}

func labDir() string { return cmp.Or(os.Getenv("TESTHOST_DIR"), "/var/tmp/testhost") }

func (s *slot) name() string  { return fmt.Sprintf("lab%d", s.number) }
func (s *slot) state() string { return filepath.Join(labDir(), "hosts", s.name()) }

// claimSlot takes the first free slot, and stops every host that a killed run left.
func claimSlot() (*slot, error) {
	var claimed *slot
	for number := firstSlot; number <= lastSlot; number++ {
		s := &slot{number: number}
		if claimed != nil && !s.inUse() {
			continue
		}
		var err error
		s.lock, err = lock(s.name(), syscall.LOCK_NB)
		switch {
		case errors.Is(err, syscall.EWOULDBLOCK):
		case err != nil:
			return nil, err
		case claimed == nil && !s.inUse():
			claimed = s
		default:
			// A host that will not stop costs only its own slot.
			_ = s.release()
		}
	}
	if claimed == nil {
		return nil, errors.New("every lab host number is taken; see testhost list")
	}
	return claimed, nil
}

func (s *slot) inUse() bool {
	_, err := os.Stat(s.state())
	return err == nil
}

func (s *slot) release() error {
	defer s.lock.Close()
	_, err := output(testhost("down", s.name()))
	return err
}

// lock takes a lock that all users of the lab share. Closing the file frees it.
func lock(name string, flags int) (*os.File, error) {
	dir := filepath.Join(labDir(), "locks")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	f, err := os.Create(filepath.Join(dir, name))
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|flags); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}
