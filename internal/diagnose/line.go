package diagnose

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs/stamp"
)

// Line is one redacted message, from the journal or a file.
type Line struct {
	Time         time.Time
	Source, Text string
	Level        stamp.Level
	Errno        Errno
	// Continues marks a stack frame, or the like, and Throws the line of a stack trace that names the exception.
	Continues, Throws bool
	// Request is the method and path in an access log, and Status the answer to it.
	Request string
	Status  int
	// Access marks a service's record of a request in the journal.
	Access bool

	Unit, Invocation, Program string
	PID                       int
	// Fields holds JournalFields.
	Fields map[string]string
}

// JournalFields are those in which systemd says how a unit ended.
func JournalFields() []string {
	return []string{"UNIT_RESULT", "JOB_RESULT", "EXIT_CODE", "EXIT_STATUS"}
}

// JournalLine reads an entry. What a service prints is all of one priority, so its words count too.
func JournalLine(p *stamp.Parser, e linux.JournalEntry) Line {
	text := []byte(e.Message)
	head := p.ParseMessage(text)
	l := Line{
		Time: e.Time, Source: "journal", Text: strings.TrimSpace(e.Message), Errno: errnoIn(e.Message),
		Level: max(stamp.FromPriority(e.Priority), head.Severity(text)), Continues: head.Kind == stamp.More,
		Unit: e.Unit, Invocation: e.Invocation, Program: e.Program, PID: e.PID, Fields: e.Fields, Throws: head.Kind == stamp.Exception,
		Access: head.Kind == stamp.Request,
	}
	l.readRequest(head, text)
	// An optional file is missed at every login and every cron job, and so at each of ours.
	if strings.HasPrefix(l.Text, "pam_env(") {
		l.Level, l.Errno = stamp.Notice, noErrno
	}
	return l
}

// readRequest fills in what the record of a request says, if the line is one.
func (l *Line) readRequest(head stamp.Head, raw []byte) {
	if head.Kind != stamp.Request {
		return
	}
	// Apache writes a quote in the request as \", which must not pass for its end.
	message := strings.ReplaceAll(strings.ReplaceAll(string(head.Message.In(raw)), `\\`, `\x5C`), `\"`, `\x22`)
	request, answer, _ := strings.Cut(message, `" `)
	request, _, _ = strings.Cut(request, " HTTP/")
	l.Request, _, _ = strings.Cut(request, "?")
	l.Status, _ = strconv.Atoi(answer[:min(len(answer), 3)])
	l.Errno = noErrno // its words are a stranger's
}

// reaches reports whether the line opens a message of this level or worse.
func (l Line) reaches(level stamp.Level) bool {
	return l.Level >= level && !l.Continues && !l.Throws && !strings.HasPrefix(l.Text, "Traceback (")
}

// echoes reports whether the line merely records the request that has just ended in an error, which says more.
func (l Line) echoes(before Line) bool {
	return l.Access && !before.Access && (before.Level >= stamp.Error || before.Throws) && l.Time.Sub(before.Time) < time.Second
}

// fromManager reports whether systemd wrote the line about a unit, rather than the unit itself.
func (l Line) fromManager() bool { return l.PID == 1 }

// paths lists the files that the line names. A quoted relative name is taken to lie in dir, if given.
func (l Line) paths(dir string) []string { return pathsIn(l.Text, dir) }

func pathsIn(text, dir string) []string {
	var found []string
	add := func(name string) {
		if name = path.Clean(name); len(name) > 1 && len(name) < 1024 && !containsAny(name, "*", "\x00") && !slices.Contains(found, name) {
			found = append(found, name)
		}
	}
	text = strings.NewReplacer("‘", "'", "’", "'", "`", "'", `\"`, `"`, "unix://", " ", "file://", " ").Replace(text)
	// A program or a script puts its own name first: "/bin/cp: cannot create /x: reason".
	if first, rest, _ := strings.Cut(text, ": "); strings.HasPrefix(first, "/") && !strings.Contains(first, " ") && strings.Contains(rest, ": ") {
		text = rest
	}
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"' || c == '\'':
			if c == '\'' && i > 0 && unicode.IsLetter(rune(text[i-1])) { // an apostrophe
				continue
			}
			name, _, closed := strings.Cut(text[i+1:], string(c))
			if closed && strings.HasPrefix(name, "/") && !strings.Contains(name, ": ") {
				add(name)
				i += len(name) + 1
			} else if closed && dir != "" && strings.ContainsAny(name, "./") && !strings.ContainsAny(name, " :") {
				add(path.Join(dir, name))
				i += len(name) + 1
			}
		case c == '/' && (i == 0 || strings.IndexByte(" \t=:([<,", text[i-1]) >= 0):
			end := strings.IndexAny(text[i:]+" ", " \t\n\"':,;)]>(")
			// Neither the rest of a URL nor the target of a request is a file.
			if name := text[i : i+end]; !strings.HasPrefix(name, "//") && !strings.HasPrefix(text[i+end:], " HTTP/") {
				add(strings.TrimRight(name, ".!"))
			}
			i += end - 1
		}
	}
	return found
}

// ports lists the numbers that the line gives as ports.
func (l Line) ports() []int { return linux.PortsIn(l.Text) }
