//go:build unix

package audit

import (
	"io"
	"log/syslog"
)

func dialSyslog() (io.WriteCloser, error) {
	return syslog.New(syslog.LOG_AUTHPRIV|syslog.LOG_INFO, SyslogTag)
}
