package host

import (
	"context"
	"slices"

	table "github.com/auscult/auscult/internal/command"
)

// Lines runs the command lines that the operator's table allows.
type Lines interface {
	// ParseLine judges a line against the table, its paths by their names, and its patterns by what they could match.
	ParseLine(ctx context.Context, text, dir string) (table.Line, error)
	// Screened is a name redacted and masked, which is all that a caller's pattern may be held against.
	Screened(name string) string
	// Expand gives the paths that an operand stands for: itself, or the matches of its "*" that are not denied.
	Expand(ctx context.Context, operand string) ([]string, error)
	// RunLine judges a line, and its paths once resolved, and runs its program.
	RunLine(ctx context.Context, q LineQuery) (Printed, error)
}

// LineQuery is a command line, and the part of its output that is wanted.
type LineQuery struct {
	Text, Dir string
	// Skip lines are passed over, from the end if the program prints a log.
	Skip, Limit int
	// Loaded lists the kernel modules that the program may use.
	Loaded []string
}

// Printed is redacted lines of a program's output.
type Printed struct {
	Lines []string
	// Total is -1 if the program had not ended in time.
	Total, Exit int
}

// Allowed is a program that the table of command lines allows. Like all that is Unscreened, only the guard can run it.
func Allowed(env []string, program string, args []string) Command {
	if len(env) == 0 {
		return command(Unscreened, program, args...)
	}
	return command(Unscreened, "env", slices.Concat(env, []string{program}, args)...)
}

// Stamps prints, for each path, its mode in hex, inode and ctime, then "|" and its name, then "//", which no clean path holds.
func Stamps(paths []string) Command {
	return command(Unscreened, "stat", append([]string{"-c", "%f %i %z|%n//", "--"}, paths...)...)
}

// LoggedValues prints each value that a field has in the journal.
func LoggedValues(field string) Command {
	return command(Unscreened, "journalctl", "--no-pager", "--quiet", "--field="+field)
}
