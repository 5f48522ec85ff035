// Package status names how a call ended. Every error that reaches a caller maps to one Code.
package status

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"
)

// Code is the outcome of a call on one host.
type Code string

// The outcomes. Only OK and Partial carry data.
const (
	OK          Code = "ok"
	Partial     Code = "partial"
	Denied      Code = "denied"
	NotFound    Code = "not_found"
	Unavailable Code = "unavailable"
	Timeout     Code = "timeout"
	Failed      Code = "error"
)

// Answered reports whether the call produced data.
func (c Code) Answered() bool { return c == OK || c == Partial }

type coded struct {
	error
	code Code
}

func (e coded) Unwrap() error { return e.error }

// Errorf makes an error with a code. Word it as "the cause; the way out".
func Errorf(code Code, format string, args ...any) error {
	return coded{fmt.Errorf(format, args...), code}
}

// Of classifies an error.
func Of(err error) Code {
	if c, ok := errors.AsType[coded](err); ok {
		return c.code
	}
	switch {
	case err == nil:
		return OK
	case errors.Is(err, context.DeadlineExceeded):
		return Timeout
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ESRCH), errors.Is(err, syscall.ENOTDIR):
		return NotFound
	case errors.Is(err, fs.ErrPermission):
		return Denied
	}
	return Failed
}
