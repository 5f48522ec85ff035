package diagnose

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/tool"
)

// Severity is how urgent a finding is.
type Severity string

// The severities.
const (
	// Critical means that something has stopped working.
	Critical Severity = "critical"
	// Warning means that something is harmed, or soon will be.
	Warning Severity = "warning"
	// Info is worth knowing, with no sign of harm.
	Info Severity = "info"
)

// Rank orders severities: the graver, the greater.
func (s Severity) Rank() int {
	switch s {
	case Critical:
		return 2
	case Warning:
		return 1
	}
	return 0
}

// Finding is one cause, with what it led to.
type Finding struct {
	ID       string   `json:"id"`
	Severity Severity `json:"severity"`
	Title    string   `json:"title"`
	// Culprit is the unit, process, path, port or setting at fault.
	Culprit  string      `json:"culprit"`
	Evidence []Evidence  `json:"evidence"`
	Effects  []string    `json:"effects"`
	Remedy   string      `json:"remedy"`
	Next     []tool.Next `json:"next"`

	// about is what the finding explains; of rival accounts of one subject, only the first is kept.
	about subject `json:"-"`
	// breaks are other subjects that it puts out of order.
	breaks []subject `json:"-"`
	// because are the subjects that may be its cause, likeliest first. If another finding is about one
	// or breaks it, this one becomes an effect of that.
	because []subject `json:"-"`
	// concerns are subjects that it answers a question about, without explaining their other troubles.
	concerns []subject `json:"-"`
	// symptom is how it reads as an effect, if not as its title. It marks a harm that was seen, rather than an
	// account of one, so an earlier finding about its subject is its cause and not its rival.
	symptom string `json:"-"`
	// role says when it is worth telling.
	role role `json:"-"`
	// at is when it began, if that is known.
	at time.Time `json:"-"`
}

// role is the condition on which a finding is told. Most have none.
type role uint8

const (
	// onlyEffect is dropped if it has no cause.
	onlyEffect role = iota + 1
	// onlyCause is dropped if no effect makes it more than info.
	onlyCause
	// spare is dropped if another finding touches what it concerns.
	spare
	// fallback explains nothing, and is dropped if a fault was found in what the caller asked about.
	fallback
)

// Evidence is one observation. Source is where a quotation comes from.
type Evidence struct {
	Label  string `json:"label"`
	Text   string `json:"text"`
	Source string `json:"source,omitempty"`
}

// subject is something that can be out of order, by which findings are linked.
type subject string

func unitSubject(name string) subject   { return subject("unit " + name) }
func spaceSubject(mount string) subject { return subject("space " + mount) }
func mountSubject(mount string) subject { return subject("mount " + mount) }
func pathSubject(path string) subject   { return subject("path " + path) }
func portSubject(port int) subject      { return subject("port " + strconv.Itoa(port)) }
func processSubject(pid int) subject    { return subject("process " + strconv.Itoa(pid)) }

const memorySubject subject = "memory"

// note adds evidence.
func (n *Finding) note(label, format string, args ...any) *Finding {
	n.Evidence = append(n.Evidence, Evidence{Label: label, Text: fmt.Sprintf(format, args...)})
	return n
}

// quote adds log lines as evidence.
func (n *Finding) quote(lines ...Line) *Finding {
	for _, l := range lines {
		if l.Text != "" {
			n.Evidence = append(n.Evidence, Evidence{Label: "log", Text: clip(l.Text, 300), Source: l.Source})
		}
	}
	return n
}

// call suggests a tool, whose arguments are names and values in turn. An empty value is left out.
func (n *Finding) call(name string, args ...string) *Finding {
	next := tool.Next{Tool: name, Args: map[string]string{}}
	for i := 0; i+1 < len(args); i += 2 {
		if strings.HasPrefix(args[i+1], host.Hidden) {
			return n // it would be refused
		}
		if args[i+1] != "" {
			next.Args[args[i]] = args[i+1]
		}
	}
	n.Next = append(n.Next, next)
	return n
}

func (n *Finding) callProcess(pid int) *Finding {
	return n.call("process_info", "pid", strconv.Itoa(pid))
}

// Lines are the evidence, effects and remedy, each with its label.
func (n Finding) Lines() (lines [][2]string) {
	for _, e := range n.Evidence {
		if e.Source != "" {
			e.Text += " (" + e.Source + ")"
		}
		lines = append(lines, [2]string{e.Label, e.Text})
	}
	for _, effect := range n.Effects {
		lines = append(lines, [2]string{"so", effect})
	}
	if n.Remedy != "" {
		lines = append(lines, [2]string{"remedy", n.Remedy})
	}
	return lines
}
