package diagnose

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/logs/stamp"
)

const logDir = "/var/log"

// FileLine reads a line of a log file. One without a time takes that of the line before.
func FileLine(p *stamp.Parser, source, text string, before time.Time) Line {
	raw := []byte(text)
	head := p.Parse(raw)
	l := Line{Time: before, Source: source, Text: strings.TrimSpace(text), Errno: errnoIn(text), Level: head.Severity(raw), Continues: head.Kind == stamp.More}
	if l.Throws = head.Kind == stamp.Exception; head.Time != 0 {
		l.Time = time.Unix(0, head.Time)
	}
	l.readRequest(head, raw)
	return l
}

// logFiles lists the live text logs that programs write themselves, the last written first.
func (f *Facts) logFiles() []host.Info {
	return f.memos.logFiles.get(f, func() []host.Info {
		all, _ := f.Tree(logDir)
		files := slices.DeleteFunc(slices.Clone(all), func(file host.Info) bool { return file.Size == 0 || !isLiveLog(file.Path) })
		slices.SortFunc(files, func(a, b host.Info) int { return cmp.Or(b.Modified.Compare(a.Modified), cmp.Compare(a.Path, b.Path)) })
		return files
	})
}

func isLiveLog(name string) bool {
	switch base := path.Base(name); path.Ext(base) {
	case ".log", ".err", ".out":
		return true
	default:
		return slices.Contains([]string{"syslog", "messages", "secure", "maillog", "cron", "error_log", "access_log", "ssl_access_log", "log"}, base)
	}
}

// worthReading leaves out requests, package logs, and what syslog copies from the journal.
func (f *Facts) worthReading(name string) bool {
	dir, base := path.Split(name)
	if containsAny(name, "access", "/apt/", "/installer/", "/pods/", "/containers/", "/audit/", "/pcp/") {
		return false
	}
	switch stem := strings.TrimSuffix(base, ".log"); {
	case dir != logDir+"/":
	case slices.Contains([]string{"dpkg", "bootstrap", "alternatives", "dnf", "dnf.rpm", "dnf.librepo", "yum"}, stem):
		return false
	case slices.Contains([]string{"syslog", "messages", "secure", "auth", "kern", "daemon", "user", "cron", "mail", "maillog"}, stem):
		journal, ok := f.Stat("/run/systemd/journal")
		return ok && journal.Err != nil
	}
	return true
}

// fileLines is what programs wrote to their own logs in the period, each line with its likely unit.
func (f *Facts) fileLines() (all []Line) {
	const mostFiles = 12
	since, until := f.period(recently)
	read := 0
	for _, file := range f.logFiles() {
		if file.Modified.Before(since.Truncate(time.Second)) || !f.worthReading(file.Path) {
			continue
		}
		if read++; read > mostFiles {
			break
		}
		lines, _ := f.Tail(file.Path)
		if f.past() {
			lines, _ = f.Errors(file.Path)
		}
		unit := sync.OnceValue(func() string { return f.writerOf(file.Path) })
		for _, l := range lines {
			if l.Time.Before(since) || !until.IsZero() && l.Time.After(until) {
				continue
			}
			if l.Errno != noErrno || l.Level >= stamp.Error || l.Throws {
				l.Unit = unit()
			}
			all = append(all, l)
		}
	}
	return all
}

// writerOf names the service that has a log open, or else one that it is named after.
func (f *Facts) writerOf(file string) string {
	if p := f.holderOf(file); p != nil && serviceOf(p) != "" && !strings.Contains(p.Name, "syslog") {
		return serviceOf(p)
	}
	best := ""
	for _, u := range f.units() {
		if u.Type() == "service" && namedAfter(file, u.Name) && (best == "" || strings.Contains(file, stem(u.Name))) {
			best = u.Name
		}
	}
	return best
}

// stem is a unit's name without its instance and type.
func stem(unit string) string {
	name, _, _ := strings.Cut(strings.TrimSuffix(unit, path.Ext(unit)), "@")
	return name
}

// family is the first word of a unit's name: redis of redis-server.
func family(unit string) string {
	word, _, _ := strings.Cut(stem(unit), "-")
	return word
}

// namedAfter reports whether a part of a path bears a unit's name.
func namedAfter(file, unit string) bool {
	for part := range strings.SplitSeq(file, "/") {
		if part = strings.TrimSuffix(part, path.Ext(part)); part != "" && (part == stem(unit) || part == family(unit)) {
			return true
		}
	}
	return false
}

// ownLogs is what a unit wrote to files in the run that failed.
func (f *Facts) ownLogs(t *Trouble) (all []Line) {
	const slack = 2 * time.Second
	start := t.At.Add(-time.Minute)
	if len(t.Lines) > 0 && t.Lines[0].Time.After(start) {
		start = t.Lines[0].Time
	}
	var files []string
	for _, file := range f.logFiles() {
		if namedAfter(file.Path, t.Name) && !file.Modified.Before(start.Add(-slack)) && f.worthReading(file.Path) {
			files = append(files, file.Path)
		}
	}
	for _, name := range append(f.settingPaths(t.Unit, "StandardOutput", "StandardError"), t.paths()...) {
		if isLiveLog(name) && !slices.Contains(files, name) {
			files = append(files, name)
		}
	}
	for _, file := range files[:min(len(files), 4)] {
		lines, _ := f.Tail(file)
		if t.Plight == past {
			lines, _ = f.Errors(file)
		}
		for _, l := range lines {
			// A unit that loops has written again since the run that the journal shows.
			if l.Time.After(start.Add(-slack)) && (t.Plight == looping || l.Time.Before(t.At.Add(slack))) {
				all = append(all, l)
			}
		}
	}
	return all
}
