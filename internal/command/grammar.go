package command

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Kind is what a value names, which decides how policy judges it.
type Kind int

// The kinds.
const (
	Word Kind = iota
	// Path is a path whose name, size and mode are shown, and File one whose text is.
	Path
	File
	// Directory is a Path for a program that opens it, which to a device can be an order.
	Directory
	// Interface must exist, since asking the kernel for one that does not loads a module of that name.
	Interface
	// Pattern is held by the program against names that have not been redacted. The entry says which.
	Pattern
	// A User, Group or Service is a number, or is in the host's own file. The C library would send any other name to
	// a directory service.
	User
	Group
	Service
)

// LocalNames is the file that must hold a name of this kind, or "".
func (k Kind) LocalNames() string {
	return map[Kind]string{User: "/etc/passwd", Group: "/etc/group", Service: "/etc/services"}[k]
}

// IsPath reports whether the path rules apply.
func (k Kind) IsPath() bool { return k == Path || k == File || k == Directory }

// grammar is "/regexp/", or choices divided by "|", each a literal or a <type>. With ",..." it is a list of those.
type grammar string

const listMark = ",..."

func optional(text string) (g grammar, is bool) {
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		return grammar(text[1 : len(text)-1]), true
	}
	return grammar(text), false
}

// row reads one form of operands.
func row(form string) (grammars []grammar, repeats bool) {
	if !strings.HasSuffix(form, listMark) {
		form, repeats = strings.CutSuffix(form, "...")
	}
	for each := range strings.FieldsSeq(form) {
		grammars = append(grammars, grammar(each))
	}
	return grammars, repeats && len(grammars) > 0
}

func (g grammar) regexp() (pattern string, is bool) {
	if len(g) > 2 && g[0] == '/' && g[len(g)-1] == '/' {
		return "^(?:" + string(g[1:len(g)-1]) + ")$", true
	}
	return "", false
}

func (g grammar) check() error {
	if pattern, is := g.regexp(); is {
		_, err := regexp.Compile(pattern)
		return err
	}
	choices, list := strings.CutSuffix(string(g), listMark)
	for choice := range strings.SplitSeq(choices, "|") {
		switch kind, fits := valueType(choice); {
		case choice == "":
			return errors.New("a value needs a type, such as <name>; a flag without one belongs in switches")
		case fits == nil && choice[0] == '<':
			return fmt.Errorf("no type %s; use <number>, <count>, <name>, <text>, <glob>, <pattern>, <user>, <group>, <service>, "+
				"<address>, <endpoint>, <port>, <interface>, <path>, <directory> or <file>", choice)
		case list && kind != Word && (kind.LocalNames() == "" || choice != choices):
			return fmt.Errorf("%s cannot be in a list, where it would not be judged", choice)
		}
	}
	return nil
}

// match gives the kind of the first choice that a value fits.
func (g grammar) match(value string) (Kind, bool) {
	if pattern, is := g.regexp(); is {
		ok, _ := regexp.MatchString(pattern, value) // checked when loaded
		return Word, ok
	}
	if item, list := strings.CutSuffix(string(g), listMark); list {
		kind, _ := valueType(item)
		return kind, !slices.ContainsFunc(strings.Split(value, ","), func(each string) bool {
			_, ok := grammar(item).match(each)
			return !ok
		})
	}
	for choice := range strings.SplitSeq(string(g), "|") {
		kind, fits := valueType(choice)
		if choice == "<glob>" && !strings.Contains(value, "*") {
			kind = Word
		}
		if fits == nil && choice == value || fits != nil && fits(value) {
			return kind, true
		}
	}
	return Word, false
}

func valueType(name string) (Kind, func(string) bool) {
	some := func(s string) bool { return s != "" }
	switch name {
	case "<number>":
		return Word, isNumber
	case "<count>": // to many programs, zero means for ever
		return Word, func(s string) bool { return isNumber(s) && len(s) <= 3 && s[0] != '0' }
	case "<name>":
		return Word, isName
	case "<text>":
		return Word, func(string) bool { return true }
	case "<glob>":
		return Pattern, isName
	case "<pattern>":
		return Pattern, func(s string) bool { return s != "" && s[0] != '-' && s[0] != '+' }
	case "<address>":
		return Word, isAddress
	case "<endpoint>":
		return Word, isEndpoint
	case "<port>":
		return Service, func(s string) bool { return strings.HasPrefix(s, ":") && isName(s[1:]) }
	case "<user>":
		return User, isName
	case "<group>":
		return Group, isName
	case "<service>":
		return Service, isName
	case "<interface>":
		return Interface, func(s string) bool { return isName(s) && !strings.ContainsAny(s, "*:") }
	case "<path>":
		return Path, some
	case "<directory>":
		return Directory, some
	case "<file>":
		return File, some
	}
	return Word, nil
}

func isNumber(s string) bool {
	_, err := strconv.ParseUint(s, 10, 31)
	return err == nil
}

func isName(s string) bool {
	const allowed = `abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.@+:*\%`
	return s != "" && len(s) <= 255 && s[0] != '-' && s[0] != '+' && strings.Trim(s, allowed) == ""
}

// isAddress takes an address or a network, and no host name or zone, which programs would look up. It must be spelt
// as programs print it, or masking would miss it in the request and give away its stand-in in the answer.
func isAddress(s string) bool {
	text, _, isNetwork := strings.Cut(s, "/")
	ip, err := netip.ParseAddr(text)
	if _, notNetwork := netip.ParsePrefix(s); err != nil || ip.Zone() != "" || isNetwork && notNetwork != nil {
		return false
	}
	printedDotted := netip.MustParsePrefix("::/96").Contains(ip) && !ip.IsUnspecified() && !ip.IsLoopback()
	return strings.EqualFold(ip.String(), text) && !printedDotted
}

// isEndpoint takes an IPv4 address, or an IPv6 one in brackets, or such a network, with or without a port's number.
func isEndpoint(s string) bool {
	if at := strings.LastIndexByte(s, ':'); at >= 0 && isNumber(s[at+1:]) {
		s = s[:at]
	}
	if strings.HasPrefix(s, "[") && strings.HasSuffix(s, "]") {
		return isAddress(s[1 : len(s)-1])
	}
	return isAddress(s) && !strings.Contains(s, ":")
}
