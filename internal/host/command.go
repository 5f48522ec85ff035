package host

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/auscult/auscult/internal/status"
)

// SearchPath is where programs are looked for. The account's own PATH is never used.
const SearchPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Environment is all that a program inherits.
func Environment() []string {
	return []string{"PATH=" + SearchPath, "LC_ALL=C", "QUOTING_STYLE=literal", "SYSTEMD_COLORS=0"}
}

// Output says what a program prints, which decides how policy treats it.
type Output int

const (
	// Facts are counters, states and names, which every profile may see.
	Facts Output = iota
	// Text is settings, command lines or messages. It needs a profile that shows text, and is redacted.
	Text
	// Unscreened holds secrets that no redaction can know, such as a container's environment. Only the guard reads it.
	Unscreened
)

// Command is one entry of the closed table of programs. Only this package can make one (see the
// program_*.go files), so no caller chooses a program or a flag.
type Command struct {
	program string
	args    []string
	output  Output
	// name is the program that matters, if another one starts it.
	name  string
	sends bool
	bulky bool
}

func command(output Output, program string, args ...string) Command {
	return Command{program: program, args: args, output: output}
}

// Program is the name looked up in SearchPath.
func (c Command) Program() string { return c.program }

func (c Command) named(name string) Command {
	c.name = name
	return c
}

func (c Command) sending() Command {
	c.sends = true
	return c
}

// Sends reports whether others see the program run, so that it must not be started a second time.
func (c Command) Sends() bool { return c.sends }

func (c Command) inBulk() Command {
	c.bulky = true
	return c
}

// Bulky reports whether the output is worth compressing on its way over a network.
func (c Command) Bulky() bool { return c.bulky }

// Source is the program that an answer credits.
func (c Command) Source() string { return cmp.Or(c.name, c.program) }

// Args are its arguments.
func (c Command) Args() []string { return c.args }

// Output says what it prints.
func (c Command) Output() Output { return c.output }

// String is for the record. A caller's pattern is left out: escaped, a secret in it would pass redaction.
func (c Command) String() string {
	words := []string{c.program}
	for _, arg := range c.args {
		if strings.HasPrefix(arg, "--grep=") {
			arg = "--grep=…"
		}
		words = append(words, arg)
	}
	return strings.Join(words, " ")
}

// Missing is the error for a program that the host lacks.
func (c Command) Missing() error {
	return status.Errorf(status.Unavailable, "%s is not installed", c.program)
}

// ExitError is a program that ran and failed.
type ExitError struct {
	Program string
	Status  int
	Stderr  string
}

// MaxStderr is how much of a program's error output is kept.
const MaxStderr = 4 << 10

func (e *ExitError) Error() string {
	if line, _, _ := strings.Cut(strings.TrimSpace(e.Stderr), "\n"); line != "" {
		return e.Program + ": " + strings.TrimPrefix(line, e.Program+": ")
	}
	return fmt.Sprintf("%s exited with status %d", e.Program, e.Status)
}
