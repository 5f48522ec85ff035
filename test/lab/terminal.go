package lab

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/auscult/auscult/internal/child"
)

// Terminal is a program on a real pseudo-terminal, as a person sees it.
type Terminal struct {
	Cmd *exec.Cmd

	t      testing.TB
	keys   *os.File
	screen child.Buffer
	read   int
	closed chan struct{}
}

// OnTerminal starts a program, and ends it with the test.
func OnTerminal(t testing.TB, cmd *exec.Cmd) *Terminal {
	t.Helper()
	keys, err := pty.Start(cmd)
	check(t, err)
	term := &Terminal{Cmd: cmd, t: t, keys: keys, screen: child.Buffer{Limit: 16 << 20}, closed: make(chan struct{})}
	go func() {
		defer close(term.closed)
		_, _ = io.Copy(&term.screen, keys) // it ends with an error when the program does
	}()
	t.Cleanup(func() { _, _, _ = cmd.Process.Kill(), cmd.Wait(), keys.Close() })
	return term
}

// Answer waits for a question and types a line. It reports false if the program ends without asking.
func (term *Terminal) Answer(question, line string) (asked bool) {
	term.t.Helper()
	Eventually(term.t, func() error {
		screen := term.screen.String()
		if at := strings.Index(screen[term.read:], question); at >= 0 {
			term.read, asked = term.read+at+len(question), true
			_, err := term.keys.WriteString(line + "\n")
			return err
		}
		select {
		case <-term.closed:
			return nil
		default:
			return fmt.Errorf("no %q in:\n%s", question, screen)
		}
	})
	return asked
}

// Finish waits for the program. Stdout is all that the terminal showed.
func (term *Terminal) Finish() Output {
	term.t.Helper()
	if err := term.Cmd.Wait(); !errors.As(err, new(*exec.ExitError)) {
		check(term.t, err)
	}
	<-term.closed
	return Output{Stdout: strings.ReplaceAll(term.screen.String(), "\r\n", "\n"), Exit: term.Cmd.ProcessState.ExitCode()}
}
