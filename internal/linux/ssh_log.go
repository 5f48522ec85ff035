package linux

import (
	"strconv"
	"strings"
)

// SSHOutcome is what a line of an SSH server's log says became of a connection.
type SSHOutcome int

// The outcomes.
const (
	SSHAccepted SSHOutcome = iota + 1
	// SSHWrong is one wrong password or key.
	SSHWrong
	// SSHRefused is a connection that got nowhere, after any number of SSHWrong.
	SSHRefused
	SSHClosed
)

// SSHLine is a line that OpenSSH or Dropbear logs about a login.
type SSHLine struct {
	Outcome            SSHOutcome
	User, From, Method string
	// Unknown is set if the account does not exist.
	Unknown bool
}

// SSHWords are words of which every SSHLine holds one.
func SSHWords() []string {
	return []string{"Accepted", "Failed", "Invalid", "allowed", "session closed", "authenticating", "succeeded", "attempt", "Exit "}
}

// ParseSSHLine gives the zero value for any other line. A client chooses the name, which may pose as the
// rest of the line, so the address is the last one.
func ParseSSHLine(message string) SSHLine {
	first, rest, _ := strings.Cut(message, " ")
	method, about, _ := strings.Cut(rest, " for ")
	var l SSHLine
	switch {
	case first == "Accepted":
		// A certificate's id may follow, but this name is that of a real account.
		var f [3]string
		if splitInto(f[:], about); f[1] == "from" {
			l = SSHLine{Outcome: SSHAccepted, User: f[0], From: f[2], Method: method}
		}
	case first == "Failed" && method != "none" && !strings.Contains(method, " "):
		about, l.Unknown = strings.CutPrefix(about, "invalid user ")
		l.place(SSHWrong, about, " from ")
	case strings.HasPrefix(message, "Invalid user "):
		l.Unknown = true
		l.place(SSHRefused, strings.TrimPrefix(message, "Invalid user "), " from ")
	case first == "User" && strings.Contains(rest, " not allowed because "):
		var f [3]string
		if splitInto(f[:], rest); f[1] == "from" {
			l = SSHLine{Outcome: SSHRefused, User: f[0], From: f[2]}
		}
	case strings.HasPrefix(message, "pam_unix(sshd:session): session closed"):
		l.Outcome = SSHClosed
	case first == "Connection" || first == "Disconnected":
		for _, start := range []string{"Connection closed by ", "Connection reset by ", "Disconnected from "} {
			if about, ok := strings.CutPrefix(message, start+"authenticating user "); ok {
				l.place(SSHRefused, about, " ")
			}
		}
	default:
		return parseDropbearLine(message)
	}
	return l
}

// place reads "USER<between>ADDRESS port N ...".
func (l *SSHLine) place(outcome SSHOutcome, about, between string) {
	about = about[:max(strings.LastIndex(about, " port "), 0)]
	if i := strings.LastIndex(about, between); i >= 0 {
		l.Outcome, l.User, l.From = outcome, about[:i], about[i+len(between):]
	}
}

// CutDropbearStamp takes "[PID] Jan 02 15:04:05 " from a line. Dropbear writes it under -E, as its usual unit has it do.
func CutDropbearStamp(message string) (pid int, rest string) {
	if f := strings.SplitN(message, " ", 5); len(f) == 5 && strings.HasPrefix(f[0], "[") {
		if pid, err := strconv.Atoi(strings.Trim(f[0], "[]")); err == nil {
			return pid, f[4]
		}
	}
	return 0, message
}

func parseDropbearLine(message string) SSHLine {
	_, message = CutDropbearStamp(message)
	var l SSHLine
	address := ""
	if i := strings.LastIndex(message, " from "); i >= 0 {
		address = message[i+len(" from "):]
	}
	switch method, rest, _ := strings.Cut(strings.TrimPrefix(message, "PAM "), " "); {
	case method == "Exit": // "Exit before auth from <ADDRESS:PORT>: (user 'ann', 0 fails): WHY"
		about, why, _ := strings.Cut(message, ": ")
		_, address, _ = strings.Cut(about, " from <")
		if l.Outcome, message = SSHClosed, why; strings.HasPrefix(rest, "before auth") && strings.HasPrefix(why, "(user '") {
			l.Outcome = SSHRefused
		}
	case strings.HasSuffix(message, ", extra auth required"):
		return l
	case strings.HasPrefix(rest, "auth succeeded for '"):
		l.Outcome, l.Method = SSHAccepted, strings.ToLower(method)
	case strings.HasPrefix(message, "Auth succeeded with blank password for '"):
		l.Outcome, l.Method = SSHAccepted, "none"
	case strings.HasPrefix(message, "Bad password attempt "), strings.HasPrefix(message, "Bad PAM password attempt "):
		l.Outcome = SSHWrong
	case strings.HasPrefix(message, "Login attempt for nonexistent user"): // some versions give the address only on exit
		l.Outcome, l.Unknown = SSHRefused, true
	default:
		return l
	}
	if _, quoted, ok := strings.Cut(message, "'"); ok && l.Outcome != SSHClosed {
		l.User, _, _ = strings.Cut(quoted, "'")
	}
	l.From = strings.Trim(address[:max(strings.LastIndexByte(address, ':'), 0)], "[]")
	return l
}
