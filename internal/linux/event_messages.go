package linux

import (
	"path"
	"slices"
	"strings"
)

// LoginPrograms are those whose messages tell of logins and sudo.
func LoginPrograms() []string {
	return []string{"sshd", "sshd-session", "dropbear", "login", "su", "sudo"}
}

// Event reads a message of systemd, the kernel or a login program, if it tells of one. The caller sets the source.
func (e JournalEntry) Event() (Event, bool) {
	event := Event{Time: e.Time}
	switch e.Program {
	case "systemd":
		if e.PID == 1 {
			event.Kind, event.Text, event.Unit = managerEvent(e)
		}
	case "kernel":
		event.Kind, event.Text = kernelEvent(e.Message)
	case "sudo":
		event.Kind, event.Text = SudoEvent, sudoEvent(e.Message)
	default:
		if slices.Contains(LoginPrograms(), e.Program) {
			event.Kind, event.Text = LoginEvent, loginEvent(e.Program, e.Message)
		}
	}
	return event, event.Text != ""
}

func managerEvent(e JournalEntry) (kind EventKind, text, unit string) {
	verb, rest, _ := strings.Cut(e.Message, " ")
	if unit = e.Unit; unit == "" || unit == "init.scope" {
		// A syslog file has only the text: "x.service: Failed ..." or "Started x.service - ...".
		if unit, _, _ = strings.Cut(rest, " "); strings.HasSuffix(verb, ":") {
			unit = verb
		}
		unit = strings.TrimRight(unit, ":.")
	}
	switch {
	case strings.HasPrefix(rest, "Failed with result"):
		return FailureEvent, unit + " failed: " + strings.Trim(strings.TrimPrefix(rest, "Failed with result "), "'."), unit
	case strings.HasPrefix(e.Message, "Dependency failed for "):
		if e.Unit == "" {
			unit, _, _ = strings.Cut(strings.TrimPrefix(e.Message, "Dependency failed for "), " - ")
		}
		return FailureEvent, unit + " did not start: a dependency failed", unit
	case strings.Contains(rest, "killed by the OOM killer"), strings.HasPrefix(rest, "The kernel OOM killer killed"):
		return OOMEvent, "the OOM killer killed a process of " + unit, unit
	case strings.HasPrefix(rest, "systemd-oomd killed"):
		return OOMEvent, "systemd-oomd killed processes of " + unit, unit
	// Each login starts units of its own, and the login is the event.
	case path.Ext(unit) != ".service" || strings.HasPrefix(unit, "user@") || strings.HasPrefix(unit, "user-runtime-dir@"):
	case verb == "Started" || verb == "Stopped" || verb == "Reloaded":
		return UnitEvent, unit + " " + strings.ToLower(verb), unit
	case verb == "Finished":
		return UnitEvent, unit + " ran", unit
	}
	return "", "", ""
}

// ExitOf reads how systemd says that a unit's process ended, such as "status=1/FAILURE".
func (e JournalEntry) ExitOf() (exit string, ok bool) {
	_, exit, ok = strings.Cut(e.Message, " process exited, code=")
	_, exit, _ = strings.Cut(exit, ", ")
	return exit, ok && e.PID == 1
}

func kernelEvent(message string) (EventKind, string) {
	if before, victim, found := strings.Cut(message, "Killed process "); found {
		name, rest, _ := strings.Cut(victim, " total-vm:")
		text := "the OOM killer killed process " + name
		if _, rss, found := strings.Cut(rest, "anon-rss:"); found {
			rss, _, _ = strings.Cut(rss, ",")
			text += ", anon-rss " + rss
		}
		if strings.HasPrefix(before, "Memory cgroup") {
			text += ", at its cgroup's limit"
		}
		return OOMEvent, text
	}
	if version, found := strings.CutPrefix(message, "Linux version "); found {
		version, _, _ = strings.Cut(version, " ")
		return BootEvent, "boot of Linux " + version
	}
	return "", ""
}

// sudoEvent reads "ops : [refusal ; ]TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/bin/ls".
func sudoEvent(message string) string {
	user, rest, _ := strings.Cut(strings.TrimSpace(message), " : ")
	fields, command, found := strings.Cut(rest, "COMMAND=")
	if !found {
		return ""
	}
	_, target, _ := strings.Cut(fields, "USER=")
	target, _, _ = strings.Cut(target, " ")
	if refusal, _, _ := strings.Cut(fields, " ; "); refusal != "" && !strings.Contains(refusal, "=") {
		return user + " was refused (" + refusal + "): " + command
	}
	return user + " ran as " + target + ": " + command
}

// FailedLogin is the text of every failed login, so that a scan with many names and addresses folds into one event.
const FailedLogin = "failed SSH login"

func loginEvent(program, message string) string {
	f := strings.Fields(message)
	switch ssh := ParseSSHLine(message); {
	case ssh.Outcome == SSHAccepted:
		return ssh.User + " logged in from " + ssh.From + " by " + ssh.Method
	case ssh.Outcome == SSHRefused, ssh.Outcome == SSHWrong && !ssh.Unknown:
		return FailedLogin
	case (program == "su" || program == "login") && len(f) >= 8 && f[1] == "session" && f[2] == "opened":
		user, _, _ := strings.Cut(f[5], "(")
		if program == "login" {
			return user + " logged in at a console"
		}
		return "su to " + user + " by " + f[7]
	}
	return ""
}
