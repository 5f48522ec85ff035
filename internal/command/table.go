package command

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"github.com/auscult/auscult/internal/status"
)

// Table is the operator's changes to the built-in table, which is itself written as one. The zero value changes nothing.
type Table struct {
	// Add holds entries by program. Each replaces a built-in one of its name.
	Add map[string]Entry `toml:"add"`
	// Remove names programs, or their verbs as in "systemctl cat".
	Remove []string `toml:"remove"`
}

// Entry is all that may be given to a program, or to one of its verbs. Wherever a key holds several
// words, they are spellings of one thing, and the program gets the last.
type Entry struct {
	// Switches are the flags without a value, separated by spaces. Options gives the grammar of each other flag.
	Switches string            `toml:"switches"`
	Options  map[string]string `toml:"options"`
	// Operands holds the allowed forms, each a row of grammars. The last may end in "..." to repeat.
	Operands []string `toml:"operands"`
	// Verbs inherit all but Operands and Verbs.
	Verbs map[string]Entry `toml:"verbs"`
	// Aliases are replaced by other flags, or by none.
	Aliases map[string]string `toml:"aliases"`
	// Always is given after the caller's flags, and each of Implied unless the caller gave a flag in its key.
	Always  []string          `toml:"always"`
	Implied map[string]string `toml:"implied"`
	Env     []string          `toml:"env"`
	// Refused says why a flag or word is not allowed, and Instead why the whole program is not.
	Refused map[string]string `toml:"refused"`
	Instead string            `toml:"instead"`

	Shows   Shows   `toml:"shows"`
	Visits  Visits  `toml:"visits"`
	Matches Matches `toml:"matches"`
	Handler Handler `toml:"handler"`
	// Cuts is the length from which the program may have cut a line.
	Cuts int `toml:"cuts"`
	// Echoes names the flags, or is "*", with which the caller composes what the program prints.
	Echoes string `toml:"echoes"`
	// Reads names what the program reads unasked. The operator's deny list must cover none of it.
	Reads []string `toml:"reads"`
	// Withhold holds the starts of NAME=value lines whose value is never shown.
	Withhold []string `toml:"withhold"`
	// Needs says what a flag, or "*", shows nothing without: "root" or a kernel module.
	Needs map[string]string `toml:"needs"`
	// Modules gives the variable that keeps the program from loading each kernel module.
	Modules map[string]string `toml:"modules"`
}

// Shows is what a program prints. All but Facts need a profile that shows text.
type Shows string

// The kinds of output. Text is the default.
const (
	Facts Shows = "facts"
	Text  Shows = "text"
	// Log is read from its end.
	Log Shows = "log"
	// CommandLines have lost the bounds of their arguments, so a secret runs to the end of its line.
	CommandLines Shows = "command-lines"
)

// Visits is what a program touches beyond the paths that it is given, any of which could be a mount that hangs.
type Visits string

// The kinds of visit.
const (
	Children Visits = "children"
	Tree     Visits = "tree"
	// Mounts is all of them unless a path is given, and AllMounts all of them anyway.
	Mounts    Visits = "mounts"
	AllMounts Visits = "all-mounts"
)

// Matches is the names that a program holds a Pattern against.
type Matches string

// The kinds of name.
const (
	Processes      Matches = "processes"
	Units          Matches = "units"
	InstalledUnits Matches = "installed-units"
	LoggedUnits    Matches = "logged-units"
)

// Handler names the code that an entry needs beyond its data.
type Handler string

// The handlers of programs.
const (
	Ls         Handler = "ls"
	Du         Handler = "du"
	Find       Handler = "find"
	Ps         Handler = "ps"
	Ss         Handler = "ss"
	UnitStatus Handler = "unit-status"
)

// The handlers that run no program of the entry's, since our own readers serve them.
const (
	Cat       Handler = "cat"
	Head      Handler = "head"
	Tail      Handler = "tail"
	Grep      Handler = "grep"
	Journal   Handler = "journal"
	Sysctl    Handler = "sysctl"
	UnitFiles Handler = "unit-files"
	// Program undoes an inherited handler.
	Program Handler = "program"
)

// Reader reports whether our own readers serve the entry.
func (h Handler) Reader() bool {
	return slices.Contains([]Handler{Cat, Head, Tail, Grep, Journal, Sysctl, UnitFiles}, h)
}

//go:embed table.toml
var builtinText string

// Builtin is the table that ships, read at its first use. It must not be changed.
func Builtin() map[string]Entry { return builtin() }

var builtin = sync.OnceValue(func() map[string]Entry {
	var file struct {
		Commands Table `toml:"commands"`
	}
	if err := toml.NewDecoder(strings.NewReader(builtinText)).DisallowUnknownFields().Decode(&file); err != nil {
		panic(err) // any test of this package shows it
	}
	return file.Commands.Add
})

func (t Table) entry(program string) (Entry, bool) {
	if e, ok := t.Add[program]; ok {
		return e, true
	}
	_, e, ok := spelled(Builtin(), program)
	return e, ok
}

// Programs lists those that are allowed.
func (t Table) Programs() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(Builtin())), maps.Keys(t.Add))
	names = slices.DeleteFunc(names, func(name string) bool {
		e, _ := t.entry(name)
		return e.Instead != "" || strings.Contains(name, " ") || slices.Contains(t.Remove, name)
	})
	slices.Sort(names)
	return slices.Compact(names)
}

// spelled finds the key that holds a word, and gives that key's last word.
func spelled[V any](m map[string]V, word string) (last string, value V, found bool) {
	if v, alone := m[word]; alone && !strings.Contains(word, " ") {
		return word, v, true
	}
	for key, v := range m {
		if among(key, word) {
			return key[strings.LastIndexByte(key, ' ')+1:], v, true
		}
	}
	return "", value, false
}

func among(words, word string) bool {
	for each := range strings.FieldsSeq(words) {
		if each == word {
			return true
		}
	}
	return false
}

// Check reports each fault in the operator's changes, with its key below [commands].
func (t Table) Check(at func(key string, err error)) {
	for _, name := range slices.Sorted(maps.Keys(t.Add)) {
		if !isName(name) || strings.ContainsAny(name, "/*") {
			at("add."+name, fmt.Errorf("%q is not the bare name of a program", name))
		}
		t.Add[name].check("add."+name, at)
	}
	for _, name := range t.Remove {
		words := strings.Split(name, " ")
		e, ok := t.entry(words[0])
		for _, verb := range words[1:] {
			var last string
			if last, e, ok = spelled(e.Verbs, verb); ok && last != verb {
				at("remove", fmt.Errorf("in %q, write %s for %s", name, last, verb))
			}
		}
		if !ok {
			at("remove", fmt.Errorf("the table has no %q%s", name, status.Closest(name, t.Programs())))
		}
	}
}

func (e Entry) check(key string, at func(string, error)) {
	at(key+".shows", oneOf(e.Shows, Facts, Text, Log, CommandLines))
	at(key+".visits", oneOf(e.Visits, Children, Tree, Mounts, AllMounts))
	at(key+".matches", oneOf(e.Matches, Processes, Units, InstalledUnits, LoggedUnits))
	at(key+".handler", oneOf(e.Handler, Ls, Du, Find, Ps, Ss, UnitStatus, Cat, Head, Tail, Grep, Journal, Sysctl, UnitFiles, Program))
	flags := strings.Fields(e.Switches)
	for _, spellings := range slices.Sorted(maps.Keys(e.Options)) {
		flags = append(flags, strings.Fields(spellings)...)
		g, _ := optional(e.Options[spellings])
		at(key+".options", g.check())
	}
	slices.Sort(flags)
	for i := 1; i < len(flags); i++ {
		if flags[i] == flags[i-1] {
			at(key, fmt.Errorf("the flag %s is given twice", flags[i]))
		}
	}
	for _, form := range e.Operands {
		grammars, _ := row(form)
		for _, g := range grammars {
			at(key+".operands", g.check())
		}
	}
	for _, variable := range slices.AppendSeq(slices.Clone(e.Env), maps.Values(e.Modules)) {
		if name, _, ok := strings.Cut(variable, "="); !ok || !isName(name) {
			at(key, fmt.Errorf("%q is not NAME=value", variable))
		}
	}
	for _, name := range e.Reads {
		if !strings.HasPrefix(name, "/") {
			at(key+".reads", fmt.Errorf("%q is not an absolute path", name))
		}
	}
	for _, verb := range slices.Sorted(maps.Keys(e.Verbs)) {
		e.Verbs[verb].check(key+".verbs."+verb, at)
	}
}

func oneOf[S ~string](value S, known ...S) error {
	if value == "" || slices.Contains(known, value) {
		return nil
	}
	return fmt.Errorf("must be one of %q", known)
}
