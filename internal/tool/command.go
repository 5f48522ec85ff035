package tool

import (
	"fmt"
	"reflect"

	"github.com/auscult/auscult/internal/command"
)

// CommandLine is a command as an administrator types it. Policy judges it against the table of commands.
type CommandLine string

// UnmarshalText implements the grammar.
func (c *CommandLine) UnmarshalText(text []byte) error {
	if len(text) > command.MaxLine {
		return fmt.Errorf("is longer than %d bytes", command.MaxLine)
	}
	*c = CommandLine(text)
	return nil
}

// Dir is where a command's relative paths start. Policy judges those paths, not this one.
type Dir Path

// UnmarshalText implements the grammar.
func (d *Dir) UnmarshalText(text []byte) error { return (*Path)(d).UnmarshalText(text) }

// Given finds a call's argument by its type.
func Given[T comparable](c Call) (value T, given bool) {
	var zero T
	for _, a := range c.Tool.Args {
		if v, ok := reflect.TypeAssert[T](c.query.FieldByIndex(a.index)); ok && v != zero {
			return v, true
		}
	}
	return zero, false
}
