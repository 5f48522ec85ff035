package diagnose

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

func scheduleRules() []Rule {
	return []Rule{
		{"timer.inactive", "A timer that the operator wrote is enabled, but not running.", each((*Facts).units, inactiveTimer)},
		{"cron.ignored", "cron passes over a file for its name, owner, mode or last line, or has logged that it does.", each((*Facts).cronFiles, ignoredCronFile)},
		{"cron.percent", "A command in /etc/cron.d is cut short by a % that is not escaped, in a file that changed in the last 30 days.", each((*Facts).cronFiles, cutCronCommand)},
	}
}

func inactiveTimer(_ *Facts, u linux.Unit) *Finding {
	if u.Type() != "timer" || u.Active != "inactive" || u.FileState != "enabled" || u.ConditionFailed || !isLocal(u) {
		return nil
	}
	n := &Finding{Severity: Warning, Culprit: u.Name, about: unitSubject(u.Name), Remedy: "systemctl start " + u.Name}
	n.Title = fmt.Sprintf("%s is enabled but not running, so it does not start %s", u.Name, some(u.Triggers, 1))
	return n.note("unit", "inactive; result %s", u.Result).call("service_status", "unit", u.Name)
}

const cronTables = "/etc/cron.d"

// cronFiles leaves out the names that people and package managers choose so that cron will pass over them.
func (f *Facts) cronFiles() (files []host.Info) {
	all, _ := f.List("/etc/cron.*/*")
	for _, file := range all {
		ext := path.Ext(file.Path)
		if file.Mode.IsRegular() && !strings.HasSuffix(file.Path, "~") && !strings.HasPrefix(path.Base(file.Path), "README") && ext != ".md" &&
			!containsAny(ext, ".dpkg-", ".rpm", ".ucf-", ".bak", ".old", ".orig", ".save", ".disable", ".off", ".deny") {
			files = append(files, file)
		}
	}
	return files
}

func ignoredCronFile(f *Facts, file host.Info) *Finding {
	base, table := path.Base(file.Path), path.Dir(file.Path) == cronTables
	n := &Finding{Severity: Warning, Culprit: file.Path, about: pathSubject(file.Path)}
	ignored := func(why, remedy string) *Finding {
		n.Title, n.Remedy = "cron ignores "+file.Path+": "+why, remedy
		return n.note("file", "%s", f.describe(file)).call("file_list", "path", path.Dir(file.Path))
	}
	oddName := strings.Trim(strings.ToLower(base), "abcdefghijklmnopqrstuvwxyz0123456789_-") != ""
	switch {
	case oddName && !f.missing("/etc/debian_version"): // cronie is not so strict
		return ignored("its name holds more than letters, digits, _ and -", "rename it, without the dot or other sign")
	case !table && file.Mode&0o111 == 0:
		return ignored("it is not executable", "chmod +x "+file.Path+", or remove it if it is not meant to run")
	case !table:
		return nil
	case file.UID != 0:
		return ignored("root does not own it", "chown root "+file.Path)
	case file.Mode&0o022 != 0:
		return ignored("others than root may write to it", "chmod 644 "+file.Path)
	}
	lines := f.cronLines(file)
	if len(lines) > 0 && int64(len(strings.Join(lines, "\n"))) == file.Size && !f.missing("/etc/debian_version") {
		return ignored("its last line has no line break", "end the file with a line break")
	}
	for _, l := range slices.Backward(f.journalLines()) {
		mine := strings.Contains(l.Text, "*"+base+")") || slices.Contains(l.paths(""), file.Path)
		if mine && strings.Contains(strings.ToLower(l.Program), "cron") && !l.Time.Before(file.Modified) && containsAny(l.Text, "ERROR", "Error", "bad ", "BAD ") {
			n.quote(l)
			return ignored("it cannot be parsed", "correct the line; each has five times, a user and a command, and ends in a line break")
		}
	}
	for _, line := range lines {
		fields, at := strings.Fields(line), 5
		if len(fields) > 0 && strings.HasPrefix(fields[0], "@") {
			at = 1
		}
		if len(fields) > at && strings.ContainsAny(fields[0][:1], "@*0123456789") && strings.Contains(fields[at], "/") {
			n.Evidence = append(n.Evidence, Evidence{"line", clip(line, 160), file.Path})
			return ignored("a line names no user", "put the user between the times and the command")
		}
	}
	return nil
}

// cronLines reads a table only if it is new enough for a mistake to have gone unnoticed.
func (f *Facts) cronLines(file host.Info) (lines []string) {
	if path.Dir(file.Path) == cronTables && f.Now.Sub(file.Modified) <= 30*24*time.Hour {
		lines, _ = f.Text(file.Path)
	}
	return lines
}

func cutCronCommand(f *Facts, file host.Info) *Finding {
	for i, line := range f.cronLines(file) {
		if line = strings.TrimSpace(line); cutByPercent(line) {
			n := &Finding{Severity: Warning, Culprit: file.Path, about: pathSubject(file.Path), Remedy: `write each % as \%, or move the command into a script`}
			n.Title = "cron cuts a command in " + file.Path + " short: a % ends it"
			n.Evidence = append(n.Evidence, Evidence{fmt.Sprint("line ", i+1), clip(line, 200), file.Path})
			return n.call("file_read", "path", file.Path)
		}
	}
	return nil
}

// cutByPercent tells a mistake from the rare % that is meant to start the command's input.
func cutByPercent(line string) bool {
	run, _, cut := strings.Cut(strings.ReplaceAll(line, `\%`, ""), "%")
	if !cut || run == "" || !strings.ContainsAny(run[:1], "@*0123456789") || strings.Contains(run, " #") {
		return false
	}
	odd := func(quote string) bool { return strings.Count(run, quote)%2 == 1 }
	return strings.HasSuffix(run, "+") || strings.Count(run, "(") > strings.Count(run, ")") || odd("`") || odd(`"`) && !strings.Contains(run, "'") || odd("'") && !strings.Contains(run, `"`)
}
