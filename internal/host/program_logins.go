package host

import (
	"strconv"

	"github.com/auscult/auscult/internal/linux"
)

// LoginRecords is a file of utmp records.
type LoginRecords string

// The history of logins, and of failed ones.
const (
	Wtmp LoginRecords = "/var/log/wtmp"
	Btmp LoginRecords = "/var/log/btmp"
)

// LoginTailBytes holds about 25,000 records.
const LoginTailBytes = 1000 * linux.UtmpBlock

// Tail prints the newest records of a file, or of its rotated copy. They are mostly padding.
func (f LoginRecords) Tail(rotated bool) Command {
	if f != Wtmp {
		f = Btmp
	}
	if rotated {
		f += ".1"
	}
	return command(Facts, "tail", "-c", strconv.Itoa(LoginTailBytes), string(f)).inBulk()
}
