package reserve

import (
	"errors"
	"os"
	"syscall"
	"testing"
)

func TestOnlyWhatAWriteLacksIsGivenUp(t *testing.T) {
	state := t.TempDir()
	left := func() int {
		entries, _ := os.ReadDir(state + "/reserve")
		return len(entries)
	}
	for _, c := range []struct {
		fault, want error
		needs, left int
	}{
		{syscall.ENOSPC, nil, 3, slices - 3},
		{syscall.EIO, syscall.EIO, 3, slices},
		{syscall.EDQUOT, syscall.EDQUOT, slices + 1, 0},
		{syscall.ENOSPC, nil, 0, slices},
	} {
		Keep(state)
		err := Try(state, NoSpace, func() error {
			if slices-left() < c.needs {
				return c.fault
			}
			return nil
		})
		if !errors.Is(err, c.want) || left() != c.left {
			t.Errorf("%+v: got %v, with %d slices left", c, err, left())
		}
	}
}
