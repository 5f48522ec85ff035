//go:build !unix

package audit

import (
	"errors"
	"io"
)

func dialSyslog() (io.WriteCloser, error) { return nil, errors.New("this system has no syslog") }
