package linux

import (
	"slices"
	"strings"
	"time"
)

// PackageChange is one package that a package manager's log says it changed.
type PackageChange struct {
	Time time.Time
	// Action is installed, upgraded, downgraded, reinstalled or removed.
	Action string
	Name   string
	// Either version is empty if there is none, or the log does not say.
	From, To string
}

// PackageRun is one run of a package manager.
type PackageRun struct {
	// End is zero if the log does not say.
	Start, End    time.Time
	Command, User string
}

// PackageLog is what a package manager's log holds, in the order written.
type PackageLog struct {
	Changes []PackageChange
	Runs    []PackageRun
}

// ParseDpkgLog reads /var/log/dpkg.log, which calls any change of version an upgrade.
func ParseDpkgLog(text string, zone *time.Location) PackageLog {
	var log PackageLog
	for line := range strings.Lines(text) {
		f := strings.Fields(line)
		if len(f) != 6 {
			continue
		}
		c := PackageChange{From: strings.TrimSuffix(f[4], "<none>"), To: strings.TrimSuffix(f[5], "<none>")}
		switch {
		case f[2] == "install":
			c.Action, c.From = "installed", "" // any old version had left only its configuration
		case f[2] == "upgrade" && c.From == c.To:
			c.Action, c.From = "reinstalled", ""
		case f[2] == "upgrade":
			c.Action = direction(c.From, c.To, compareDpkgPart)
		case f[2] == "remove":
			c.Action, c.To = "removed", ""
		default:
			continue
		}
		var err error
		if c.Time, err = time.ParseInLocation(time.DateTime, f[0]+" "+f[1], zone); err == nil {
			c.Name, _, _ = strings.Cut(f[3], ":")
			log.Changes = append(log.Changes, c)
		}
	}
	return log
}

// direction names a change of version for a log that does not.
func direction(from, to string, comparePart func(a, b string) int) string {
	if compareVersions(to, from, comparePart) < 0 {
		return "downgraded"
	}
	return "upgraded"
}

// ParseAptHistory reads /var/log/apt/history.log for who ran what. The changes are in dpkg's log.
func ParseAptHistory(text string, zone *time.Location) PackageLog {
	var log PackageLog
	run := &PackageRun{}
	for line := range strings.Lines(text) {
		switch name, value, _ := strings.Cut(strings.TrimSpace(line), ": "); name {
		case "Start-Date":
			run = &PackageRun{}
			if start, err := time.ParseInLocation(time.DateTime, value, zone); err == nil {
				log.Runs = append(log.Runs, PackageRun{Start: start})
				run = &log.Runs[len(log.Runs)-1]
			}
		case "End-Date":
			run.End, _ = time.ParseInLocation(time.DateTime, value, zone)
		case "Commandline":
			run.Command = value
		case "Requested-By":
			run.User, _, _ = strings.Cut(value, " ")
		}
	}
	return log
}

// ParseRPMLog reads dnf.rpm.log and dnf5.log. Both give an upgrade as the new package coming and then the old one going.
func ParseRPMLog(text string, _ *time.Location) PackageLog {
	var log PackageLog
	for line := range strings.Lines(text) {
		stamp, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		at, err := time.Parse("2006-01-02T15:04:05Z0700", stamp)
		if err != nil {
			continue
		}
		if command, found := dnf5Command(rest); found {
			log.Runs = append(log.Runs, PackageRun{Start: at, Command: command})
			continue
		}
		if _, call, found := strings.Cut(rest, " RPM callback "); found {
			rest = call
		}
		f := strings.Fields(rest)
		if len(f) < 3 {
			continue
		}
		name, version := splitNEVRA(strings.Trim(f[2], `"`))
		c := PackageChange{Time: at, Name: name, To: version}
		switch strings.TrimPrefix(strings.TrimPrefix(f[0]+" "+f[1], "SUBDEBUG "), "INFO ") {
		case "Installed:", "Obsolete:", "install start":
			c.Action = "installed"
		case "Upgrade:":
			c.Action = "upgraded"
		case "Downgrade:":
			c.Action = "downgraded"
		case "Reinstall:":
			c.Action = "reinstalled"
		case "Upgraded:", "Downgraded:":
			log.replaced(c)
			continue
		case "uninstall start":
			if log.replaced(c) {
				continue
			}
			fallthrough
		case "Erase:", "Obsoleted:":
			c.Action, c.From, c.To = "removed", version, ""
		default:
			continue
		}
		log.Changes = append(log.Changes, c)
	}
	return log
}

// dnf5Command reads `[PID] INFO --- DNF5 launched with arguments: "dnf upgrade" ---`, which is written in the user's language.
func dnf5Command(line string) (command string, found bool) {
	_, line, _ = strings.Cut(line, "] INFO --- ")
	line, found = strings.CutSuffix(line, "---")
	colon := strings.IndexAny(line, ":：")
	return strings.Trim(line[max(colon, 0):], ` :："„“”「」`), found && colon >= 0
}

// replaced notes the old version in the change that brought the new one, if this transaction has one.
func (log *PackageLog) replaced(old PackageChange) bool {
	const largestTransaction = 5000
	for i, c := range slices.Backward(log.Changes) {
		earlierRun := len(log.Runs) > 0 && c.Time.Before(log.Runs[len(log.Runs)-1].Start)
		if earlierRun || len(log.Changes)-i > largestTransaction {
			break
		}
		switch {
		case c.Name != old.Name || c.From != "":
		case c.To != old.To:
			if log.Changes[i].From = old.To; c.Action == "installed" {
				log.Changes[i].Action = direction(old.To, c.To, compareRPMPart)
			}
			return true
		case c.Action == "installed" && len(log.Runs) > 0:
			log.Changes[i].Action = "reinstalled"
			return true
		}
	}
	return false
}

// splitNEVRA reads "name-epoch:version-release.arch".
func splitNEVRA(s string) (name, version string) {
	s = s[:max(strings.LastIndexByte(s, '.'), 0)]
	release := max(strings.LastIndexByte(s, '-'), 0)
	i := strings.LastIndexByte(s[:release], '-')
	if i < 0 {
		return s, ""
	}
	return s[:i], strings.TrimPrefix(s[i+1:], "0:")
}

// ParseApkLog reads /var/log/apk.log, which apk 3 keeps. It dates only each run, in UTC.
func ParseApkLog(text string, _ *time.Location) PackageLog {
	actions := map[string]string{
		"Installing": "installed", "Upgrading": "upgraded", "Downgrading": "downgraded", "Purging": "removed",
		"Reinstalling": "reinstalled", "Replacing": "reinstalled",
	}
	var log PackageLog
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if run, found := strings.CutPrefix(line, "Running `"); found {
			command, when, _ := strings.Cut(run, "` at ")
			if start, err := time.Parse(time.DateTime, when); err == nil {
				log.Runs = append(log.Runs, PackageRun{Start: start, Command: command})
			}
			continue
		}
		// ( 1/12) Upgrading musl (1.2.5-r8 -> 1.2.5-r9)
		_, change, _ := strings.Cut(line, ") ")
		f := strings.Fields(change)
		if len(log.Runs) == 0 || len(f) < 3 || actions[f[0]] == "" {
			continue
		}
		c := PackageChange{Time: log.Runs[len(log.Runs)-1].Start, Action: actions[f[0]], To: strings.Trim(f[len(f)-1], "()")}
		c.Name, _, _ = strings.Cut(f[1], "@") // the tag of its repository
		if c.Action == "removed" {
			c.From, c.To = c.To, ""
		} else if len(f) > 3 {
			c.From = strings.Trim(f[2], "(")
		}
		log.Changes = append(log.Changes, c)
	}
	return log
}
