package command

import (
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/linux"
)

// Line is a command that the table allows.
type Line struct {
	Program string
	// Entry is that of the last verb, with what it inherits.
	Entry           Entry
	Flags, Operands []Arg

	verbs []string
}

// Arg is a flag, with its value if it has one, or an operand.
type Arg struct {
	Flag, Value string
	Kind        Kind
	// Slash marks a path that was written as a directory, which makes programs follow a link.
	Slash bool

	valued, joined bool
}

// Name is the program and its verbs.
func (l Line) Name() string { return strings.Join(append([]string{l.Program}, l.verbs...), " ") }

// Values yields the flags and then the operands.
func (l Line) Values() iter.Seq[*Arg] {
	return func(yield func(*Arg) bool) {
		for _, args := range [][]Arg{l.Flags, l.Operands} {
			for i := range args {
				if !yield(&args[i]) {
					return
				}
			}
		}
	}
}

// Has reports whether any of the flags, which are separated by spaces, was given. Every line has "*".
func (l Line) Has(flags string) bool { return flags == "*" || len(l.All(flags)) > 0 }

// All gives the value of each use of the flags.
func (l Line) All(flags string) (values []string) {
	for _, a := range l.Flags {
		if among(flags, a.Flag) {
			values = append(values, a.Value)
		}
	}
	return values
}

// Last gives the last value of the flags, or "".
func (l Line) Last(flags string) string {
	if values := l.All(flags); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// Args is what the program is given. No word of the caller's is passed as it was typed: each flag stands
// alone, in the table's spelling, so that the program cannot read it otherwise than we did.
// A walk of a tree keeps out of the paths in avoid.
func (l Line) Args(avoid []string) []string {
	if l.Entry.Handler == Find {
		return l.findArgs(avoid)
	}
	var args []string
	for _, a := range l.Flags {
		args = append(args, a.words()...)
	}
	for _, flags := range slices.Sorted(maps.Keys(l.Entry.Implied)) {
		if !l.Has(flags) {
			args = append(args, strings.Fields(l.Entry.Implied[flags])...)
		}
	}
	if l.Entry.Handler == Ss {
		args = append(args, l.socketTables()...)
	}
	for _, name := range avoid {
		args = append(args, "--exclude="+linux.Literal(name))
	}
	args = append(append(args, l.Entry.Always...), l.verbs...)
	for _, a := range l.Operands {
		args = append(args, a.words()...)
	}
	return args
}

func (a Arg) words() []string {
	if a.Slash && a.Value != "/" {
		a.Value += "/"
	}
	switch {
	case a.Flag == "":
		return []string{a.Value}
	case !a.valued:
		return []string{a.Flag}
	case a.Flag == numberFlag:
		return []string{"-" + a.Value}
	case strings.HasPrefix(a.Flag, "--"):
		return []string{a.Flag + "=" + a.Value}
	case a.joined:
		return []string{a.Flag + a.Value}
	}
	return []string{a.Flag, a.Value}
}

// socketTables names the tables for ss where it would read all that it knows, some of which load a module that no
// variable avoids. It uses --query, since after -x ss takes every address and port in a filter for a Unix socket's path.
func (l Line) socketTables() []string {
	switch {
	case l.Has("-t -u -w"):
		return nil
	case l.Has("-4 -6"):
		return []string{"--query=tcp,udp,raw"}
	case l.Has("-x"), l.Has("-s") && len(l.Operands) == 0:
		return nil
	}
	return []string{"--query=tcp,udp,raw,unix"}
}

// findLong is -ls with its names set apart: a record of columns, which starts with a blank, then the path and its target.
const findLong = ` %8i %6k %M %3n %-8u %-8g %8s %Tb %Td %TH:%TM \0%p\0%l\0`

// findArgs puts the caller's expression behind our own, and makes it print names that end in NUL.
func (l Line) findArgs(avoid []string) []string {
	var args, expression []string
	for _, a := range l.Operands {
		args = append(args, a.words()...)
	}
	for _, a := range l.Flags {
		switch a.Flag {
		case "-maxdepth", "-mindepth", "-xdev", "-mount", "-daystart":
			args = append(args, a.words()...)
		case "-print":
			expression = append(expression, "-print0")
		case "-ls":
			expression = append(expression, "-printf", findLong)
		default:
			expression = append(expression, a.words()...)
		}
	}
	for _, name := range avoid {
		args = append(args, "-path", linux.Literal(name), "-prune", "-o")
	}
	if len(expression) > 0 {
		args = append(append(append(args, "("), expression...), ")")
	}
	if !l.Has("-print -ls") {
		args = append(args, "-print0")
	}
	return args
}

// balanced keeps an expression of find inside the parentheses that we put around it.
func (l Line) balanced() error {
	depth := 0
	for _, a := range l.Flags {
		switch a.Flag {
		case "(":
			depth++
		case ")":
			depth--
		}
		if depth < 0 {
			break
		}
	}
	if depth != 0 {
		return errors.New(`find's parentheses do not pair up; close each \( with \)`)
	}
	return nil
}

// commandLast moves the command line, or the program's path, to the last column of ps, the only one that it does not cut.
func (l *Line) commandLast() error {
	var flags, last []Arg
	for _, a := range l.Flags {
		if a.Flag != "--format" {
			flags = append(flags, a)
			continue
		}
		for a.Value = range strings.SplitSeq(a.Value, ",") {
			if among("args cmd command exe", strings.TrimSuffix(a.Value, "=")) {
				last = append(last, a)
			} else {
				flags = append(flags, a)
			}
		}
	}
	if len(last) > 1 {
		return errors.New("ps would cut all but the last column; give one of args, cmd, command and exe")
	}
	l.Flags = slices.Concat(flags, last)
	return nil
}
