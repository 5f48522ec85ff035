package render

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

// Style is how a door wants its text.
type Style struct {
	// Person words calls as command lines. Otherwise they are tool calls, and provenance is stated.
	Person bool
	Colour bool
	// Tools give the arguments of a suggested tool call their types. The engine sets them.
	Tools []*tool.Tool
}

// Result writes one host's answer.
func Result(r tool.Result, style Style) string {
	p := &printer{style: style}
	if !r.Status.Answered() {
		if r.Host != "" && !strings.Contains(r.Error, " "+r.Host) {
			p.text.WriteString(r.Host + ": ")
		}
		p.text.WriteString(p.paint(red, string(r.Status)+":") + " " + r.Error + "\n")
	} else {
		lay(p, r.Data)
	}
	p.flush()
	p.page(r.Page)
	for _, gap := range r.Gaps {
		p.note("not seen", gap.What+" ("+gap.Why+")")
	}
	for _, note := range r.Notes {
		p.note("note", note)
	}
	if !r.Status.Answered() {
		return p.text.String()
	}
	return p.header(r) + p.text.String()
}

// headline stands in for a result that gave itself none.
func headline(r tool.Result, own string) string {
	switch {
	case own != "":
		return own
	case r.Page != nil && r.Page.Shown == 0 && r.Status == status.Partial:
		return "nothing in what could be seen"
	case r.Page != nil && r.Page.Shown == 0:
		return "nothing found"
	}
	return string(r.Status)
}

func (p *printer) header(r tool.Result) string {
	headline := headline(r, p.headline)
	var marks []string
	if r.Status == status.Partial && headline != string(r.Status) {
		marks = append(marks, string(r.Status))
	}
	if r.Untrusted && !p.style.Person {
		marks = append(marks, "untrusted host data")
	}
	if len(marks) > 0 {
		headline += " [" + strings.Join(marks, ", ") + "]"
	}
	if r.Host != "" {
		return p.paint(bold, r.Host+":") + " " + headline + "\n"
	}
	return headline + "\n"
}

func (p *printer) page(page *tool.PageInfo) {
	if page == nil {
		return
	}
	text, cut := fmt.Sprint(page.Shown), false
	if page.Total != nil {
		text, cut = fmt.Sprintf("%d of %d", page.Shown, *page.Total), page.Shown < *page.Total
	}
	switch {
	case page.Cursor != "":
		text += "; go on with " + p.argument("cursor", string(page.Cursor))
	case page.FromLine != 0:
		text += "; go on with " + p.argument("from_line", fmt.Sprint(page.FromLine))
	case page.Resumable && cut:
		text += "; these are the last"
	case cut:
		text += "; a filter or a higher limit shows others"
	default:
		return
	}
	p.note("shown", text)
}

func (p *printer) note(label, text string) {
	p.text.WriteString(p.paint(dim, fmt.Sprintf("%-8s", label)) + "  " + text + "\n")
}

func (p *printer) argument(name, value string) string {
	if p.style.Person {
		return flag(name, value)
	}
	return name + "=" + value
}

func flag(name, value string) string { return shellWord("--"+Dashed(name)) + " " + shellWord(value) }

// Dashed is the CLI's spelling of a tool or an argument.
func Dashed(name string) string { return strings.ReplaceAll(name, "_", "-") }

// Next implements tool.Printer.
func (p *printer) Next(call tool.Next) {
	if p.style.Person {
		p.Line("next", CommandLine(call))
		return
	}
	typed := map[string]any{}
	for name, value := range call.Args {
		typed[name] = typedArg(p.style.argType(call.Tool, name), value)
	}
	var args strings.Builder
	encoder := json.NewEncoder(&args)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(typed) // such values always encode
	p.Line("next", call.Tool+" "+strings.TrimSpace(args.String()))
}

func (s Style) argType(toolName, name string) tool.Type {
	for _, t := range s.Tools {
		if t.Name == toolName {
			arg, _ := t.Arg(name)
			return arg.Type
		}
	}
	return tool.String
}

// typedArg gives a suggested argument its schema's type, since a client may check a call before it sends it.
// The value alone cannot tell: a container's name may be all digits.
func typedArg(kind tool.Type, value string) any {
	switch number, err := strconv.Atoi(value); {
	case kind == tool.Integer && err == nil:
		return number
	case kind == tool.Boolean && (value == "true" || value == "false"):
		return value == "true"
	}
	return value
}

// CommandLine words a call for a person to paste.
func CommandLine(call tool.Next) string {
	words := []string{"auscult", shellWord(Dashed(call.Tool))} // behind a gate, the host chose this too
	if name := call.Args[tool.HostArg]; name != "" && name != "local" {
		words = append(words, flag(tool.HostArg, name))
	}
	for _, name := range slices.Sorted(maps.Keys(call.Args)) {
		if value := call.Args[name]; value == "true" {
			words = append(words, shellWord("--"+Dashed(name))+"=true")
		} else if name != tool.HostArg {
			words = append(words, flag(name, value))
		}
	}
	return strings.Join(words, " ")
}

// shellWord quotes host text, since a person will paste the line into a shell.
func shellWord(s string) string {
	if s != "" && strings.Trim(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@+,") == "" {
		return s
	}
	// A backslash goes outside the quotes, because fish reads it inside them.
	return "'" + strings.NewReplacer("'", `'\''`, `\`, `'\\'`).Replace(s) + "'"
}
