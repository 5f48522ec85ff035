package linux

import (
	"strings"
	"time"
)

// Login is one session, present or past.
type Login struct {
	User, From, Terminal string
	// Via is the service, such as sshd, or how the user proved who they are, such as publickey.
	Via string
	// PID leads the session, or let it in.
	PID        int
	Start, End time.Time
	// Ending is shutdown or crash for a session that the host's own end cut short, and lingering for one whose
	// user has left processes behind.
	Ending string
	// Own marks a login that is known to be Auscult's.
	Own bool
}

// LoginFailure is one attempt that was refused. User is whatever was typed, which may be a password.
type LoginFailure struct {
	User, From string
	PID        int
	Time       time.Time
}

// ParseLogindSession reads a file of /run/systemd/sessions. logind calls these private, but sd-login reads
// them in every process that asks, and loginctl would start the daemon. Since systemd 256 a user's service
// manager has a session too, which is no login.
func ParseLogindSession(data []byte) (Login, bool) {
	fields := map[string]string{}
	for line := range strings.Lines(string(data)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		fields[name] = strings.Trim(value, `"`)
	}
	l := Login{
		User: fields["USER"], From: fields["REMOTE_HOST"], Terminal: fields["TTY"], Via: fields["SERVICE"],
		PID: int(number(fields["LEADER"])), Start: fromMicros(number(fields["REALTIME"])),
	}
	if fields["STATE"] == "closing" {
		l.Ending = "lingering"
	}
	return l, l.User != "" && !strings.HasPrefix(fields["CLASS"], "manager")
}

// fromMicros gives the zero time for what cannot be a date, since JSON has no year past 9999.
func fromMicros(n int64) time.Time {
	const year3000 = 32503680000e6
	if n <= 0 || n > year3000 {
		return time.Time{}
	}
	return time.UnixMicro(n)
}
