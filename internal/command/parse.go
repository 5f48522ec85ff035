package command

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/status"
)

// Parse judges a line. Its paths become absolute, starting at dir, but policy has yet to judge them.
func (t Table) Parse(text, dir string) (Line, error) {
	words, err := Split(text)
	if err != nil {
		return Line{}, err
	}
	program := words[0]
	if in, name := path.Split(program); among("/bin/ /sbin/ /usr/bin/ /usr/sbin/", in) {
		program = name
	}
	e, known := t.entry(program)
	switch {
	case !known && strings.Contains(program, "="):
		return Line{}, errors.New("a variable cannot be set, as there is no shell; start with the program")
	case !known:
		names := t.Programs()
		return Line{}, fmt.Errorf("%.64q is not in the table of commands%s", program,
			cmp.Or(status.Closest(program, names), "; it has "+strings.Join(names, " ")))
	}
	p := parser{Line: Line{Program: program, Entry: e}, words: words[1:], dir: cmp.Or(dir, "/")}
	if err := p.read(); err != nil {
		return Line{}, err
	}
	for _, removed := range t.Remove {
		if strings.HasPrefix(p.Name()+" ", removed+" ") {
			return Line{}, fmt.Errorf("%s is turned off by [commands] remove", removed)
		}
	}
	return p.Line, p.finish()
}

type parser struct {
	Line
	words []string
	dir   string
}

func (p *parser) next() string {
	word := p.words[0]
	p.words = p.words[1:]
	return word
}

func (p *parser) read() error {
	for flagsEnded := false; p.Entry.Instead == "" && len(p.words) > 0; {
		word := p.next()
		verb, entry, isVerb := spelled(p.Entry.Verbs, word)
		switch {
		case isVerb && len(p.Operands) == 0:
			p.verbs, p.Entry = append(p.verbs, verb), p.Entry.with(entry)
		case word == "--" && !flagsEnded:
			flagsEnded = true
		case !flagsEnded && p.isFlag(word):
			if err := p.flags(word); err != nil {
				return err
			}
		default:
			p.Operands = append(p.Operands, Arg{Value: word})
		}
	}
	if p.Entry.Instead != "" {
		return fmt.Errorf("%s is not allowed: %s", p.Name(), p.Entry.Instead)
	}
	return nil
}

// with is a verb's entry, with what it inherits.
func (e Entry) with(verb Entry) Entry {
	joined := func(a, b map[string]string) map[string]string {
		m := make(map[string]string, len(a)+len(b))
		maps.Copy(m, a)
		maps.Copy(m, b)
		return m
	}
	return Entry{
		Switches: e.Switches + " " + verb.Switches, Options: joined(e.Options, verb.Options), Operands: verb.Operands, Verbs: verb.Verbs,
		Aliases: joined(e.Aliases, verb.Aliases), Always: slices.Concat(e.Always, verb.Always), Implied: joined(e.Implied, verb.Implied),
		Env: slices.Concat(e.Env, verb.Env), Refused: joined(e.Refused, verb.Refused), Instead: verb.Instead,
		Shows: cmp.Or(verb.Shows, e.Shows), Visits: cmp.Or(verb.Visits, e.Visits), Handler: cmp.Or(verb.Handler, e.Handler),
		Reads: slices.Concat(e.Reads, verb.Reads), Withhold: slices.Concat(e.Withhold, verb.Withhold),
		Needs: joined(e.Needs, verb.Needs), Modules: joined(e.Modules, verb.Modules),
		Matches: cmp.Or(verb.Matches, e.Matches), Cuts: cmp.Or(verb.Cuts, e.Cuts), Echoes: cmp.Or(verb.Echoes, e.Echoes),
	}
}

func (p *parser) allows(flag string) bool {
	_, _, isOption := spelled(p.Entry.Options, flag)
	_, _, isAlias := spelled(p.Entry.Aliases, flag)
	return isOption || isAlias || among(p.Entry.Switches, flag)
}

// isFlag also knows flags without a dash, such as those of ps, and those with a plus.
func (p *parser) isFlag(word string) bool {
	return len(word) > 1 && (word[0] == '-' || word[0] == '+' && p.allows(word[:2])) ||
		word != "" && (p.allows(word) || p.Entry.Handler == Ps && !isNumber(word[:1]))
}

// flags takes one word, which is a flag or a cluster of them.
func (p *parser) flags(word string) error {
	name, value, hasValue := strings.Cut(word, "=")
	_, _, explained := spelled(p.Entry.Refused, word)
	switch {
	case p.allows(word) || explained:
		return p.flag(word, nil)
	case word[0] == '-' && isNumber(word[1:]) && p.allows(numberFlag):
		return p.flag(numberFlag, new(word[1:]))
	case strings.HasPrefix(word, "--") && hasValue:
		return p.flag(name, &value)
	case strings.HasPrefix(word, "--") || p.Entry.Handler == Find:
		return p.flag(word, nil)
	}
	letters := strings.TrimLeft(word[:1], "-+") + word[1:]
	sign := word[:len(word)-len(letters)]
	for i := range len(letters) {
		flag, rest := sign+letters[i:i+1], letters[i+1:]
		if _, _, isOption := spelled(p.Entry.Options, flag); isOption && rest != "" {
			return p.flag(flag, &rest)
		}
		if err := p.flag(flag, nil); err != nil {
			return err
		}
	}
	return nil
}

// numberFlag is how the table spells the flag in "tail -20".
const numberFlag = "-NUMBER"

// flag takes one flag, with the value that was joined to it or else the next word.
func (p *parser) flag(flag string, joined *string) error {
	name, text, isOption := spelled(p.Entry.Options, flag)
	_, replacement, isAlias := spelled(p.Entry.Aliases, flag)
	switch {
	case isOption:
	case !p.allows(flag):
		return p.refuse(flag, "it takes "+p.Entry.flagList())
	case joined != nil:
		return fmt.Errorf("%s %s takes no value", p.Name(), flag)
	case isAlias:
		for each := range strings.FieldsSeq(replacement) {
			p.Flags = append(p.Flags, Arg{Flag: each})
		}
		return nil
	default:
		p.Flags = append(p.Flags, Arg{Flag: flag})
		return nil
	}
	g, isOptional := optional(text)
	if joined == nil && len(p.words) > 0 {
		if _, fits := g.match(p.words[0]); fits || !isOptional {
			joined = new(p.next())
		}
	}
	if joined == nil && isOptional {
		p.Flags = append(p.Flags, Arg{Flag: name})
		return nil
	}
	if joined == nil {
		return fmt.Errorf("%s %s needs a value: %s", p.Name(), flag, g)
	}
	kind, fits := g.match(*joined)
	if !fits {
		return fmt.Errorf("%s %s does not take %.64q; it takes %s", p.Name(), flag, *joined, g)
	}
	p.Flags = append(p.Flags, Arg{Flag: name, Value: *joined, Kind: kind, valued: true, joined: isOptional})
	return nil
}

// refuse gives the table's reason, or else the allowed form.
func (p *parser) refuse(word, allowed string) error {
	if _, why, ok := spelled(p.Entry.Refused, word); ok {
		return fmt.Errorf("%s %s is not allowed: %s", p.Name(), word, why)
	}
	return fmt.Errorf("%s does not allow %.64q; %s", p.Name(), word, allowed)
}

func (e Entry) flagList() string {
	flags := strings.Fields(e.Switches)
	for _, spellings := range slices.Sorted(maps.Keys(e.Options)) {
		flags = append(flags, strings.ReplaceAll(spellings, " ", "|")+" VALUE")
	}
	return cmp.Or(strings.Join(flags, " "), "no flag")
}

// finish types the operands, and makes paths absolute.
func (p *parser) finish() error {
	if len(p.Operands) == 0 && (p.Entry.Visits == Children || p.Entry.Visits == Tree) {
		p.Operands = []Arg{{Value: "."}}
	}
	if p.Entry.Handler == Grep && p.Has("-r") && (len(p.Operands) == 0 || len(p.Operands) == 1 && !p.Has("-e")) {
		p.Operands = append(p.Operands, Arg{Value: "."})
	}
	if err := p.typeOperands(); err != nil {
		return err
	}
	for a := range p.Values() {
		if !a.Kind.IsPath() {
			continue
		}
		if slices.Contains(strings.Split(a.Value, "/"), "..") {
			return errors.New(`a path must not hold ".."; give it in full`)
		}
		if a.Slash = strings.HasSuffix(a.Value, "/") || path.Base(a.Value) == "."; !path.IsAbs(a.Value) {
			a.Value = p.dir + "/" + a.Value
		}
		if a.Value = path.Clean(a.Value); strings.Contains(path.Dir(a.Value), "*") || a.Flag != "" && strings.Contains(a.Value, "*") {
			return errors.New(`"*" is expanded only in the last part of an operand; find searches deeper`)
		}
	}
	switch p.Entry.Handler {
	case Ps:
		return p.commandLast()
	case Find:
		return p.balanced()
	default:
		return nil
	}
}

func (p *parser) typeOperands() error {
	forms, furthest := p.Entry.Operands, 0
	if len(forms) == 0 {
		forms = []string{""}
	}
	if p.Entry.Handler == Grep && p.Has("-e") { // then no operand is the pattern
		forms = []string{"<file>..."}
	}
	for _, form := range forms {
		grammars, repeats := row(form)
		n := 0
		for ; n < len(p.Operands) && (n < len(grammars) || repeats); n++ {
			a := &p.Operands[n]
			kind, fits := grammars[min(n, len(grammars)-1)].match(a.Value)
			// A path will be absolute. Any other word must not reach a program looking like a flag.
			if !fits || kind == Word && strings.HasPrefix(a.Value, "-") && !p.Entry.Handler.Reader() {
				break
			}
			a.Kind = kind
		}
		if n == len(p.Operands) && n >= len(grammars) {
			return nil
		}
		furthest = max(furthest, n)
	}
	var allowed []string
	for _, form := range forms {
		allowed = append(allowed, cmp.Or(form, "no operand"))
	}
	for _, verb := range slices.Sorted(maps.Keys(p.Entry.Verbs)) {
		allowed = append(allowed, verb[strings.LastIndexByte(verb, ' ')+1:])
	}
	takes := "it takes " + strings.Join(allowed, ", or ")
	if furthest < len(p.Operands) {
		return p.refuse(p.Operands[furthest].Value, takes)
	}
	return fmt.Errorf("%s needs another operand; %s", p.Name(), takes)
}
