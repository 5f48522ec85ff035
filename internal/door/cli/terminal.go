package cli

import (
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/term"

	"github.com/auscult/auscult/internal/engine"
)

// terminal asks the person for a sudo password, once for all hosts.
type terminal struct {
	fd       int
	out      io.Writer
	once     sync.Once
	password []byte
	err      error
}

// person returns the terminal, or nil if nobody is at one. Restore undoes a prompt that was interrupted.
func (a *app) person() (_ engine.Terminal, restore func()) {
	in, ok := a.Stdin.(*os.File)
	if !ok || !isTerminal(a.Stderr) {
		return nil, func() {}
	}
	fd := int(in.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return nil, func() {}
	}
	return &terminal{fd: fd, out: a.Stderr}, func() {
		// Setting the state from a background job would stop it, so do that only if it changed.
		if now, err := term.GetState(fd); err == nil && *now != *state {
			_ = term.Restore(fd, state)
		}
	}
}

// Password implements engine.Terminal.
func (t *terminal) Password(prompt string) (string, error) {
	t.once.Do(func() {
		_, _ = fmt.Fprint(t.out, prompt)
		t.password, t.err = term.ReadPassword(t.fd)
		_, _ = fmt.Fprintln(t.out)
	})
	return string(t.password), t.err
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func wantsColour(w io.Writer) bool {
	return isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
