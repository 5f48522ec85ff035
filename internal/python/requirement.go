package python

import (
	"errors"
	"fmt"
	"strings"
)

// Canonical is the spelling under which pip compares names.
func Canonical(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(c rune) bool { return c == '-' || c == '_' || c == '.' }), "-")
}

func isNameRune(c rune) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' || c == '_' || c == '.'
}

func cutName(s string) (name, rest string) {
	rest = strings.TrimLeftFunc(s, isNameRune)
	return s[:len(s)-len(rest)], strings.TrimSpace(rest)
}

func isName(s string) bool {
	name, _ := cutName(s)
	return name == s && s != ""
}

type requirement struct {
	name    string
	clauses []clause
}

// String leaves out a URL, which can hold a password.
func (r requirement) String() string {
	var clauses []string
	for _, c := range r.clauses {
		clauses = append(clauses, c.op+c.text)
	}
	return r.name + strings.Join(clauses, ",")
}

func (r requirement) admits(version string) bool {
	for _, c := range r.clauses {
		if !c.admits(version) {
			return false
		}
	}
	return true
}

var errMalformed = errors.New("is not valid under PEP 508")

// parseRequirement also says whether the requirement applies in an environment, with no extra chosen.
func parseRequirement(text string, env Environment) (r requirement, applies bool, err error) {
	var rest, marker string
	if r.name, rest = cutName(strings.TrimSpace(text)); r.name == "" {
		return r, false, errMalformed
	}
	if strings.HasPrefix(rest, "[") {
		_, rest, _ = strings.Cut(rest, "]")
	}
	if rest = strings.TrimSpace(rest); strings.HasPrefix(rest, "@") {
		url := strings.TrimSpace(rest[1:])
		if at := strings.IndexAny(url, " \t"); at >= 0 { // a URL may hold ";" itself
			marker = strings.TrimPrefix(strings.TrimSpace(url[at:]), ";")
		}
		rest = ""
	} else {
		rest, marker, _ = strings.Cut(rest, ";")
	}
	if strings.TrimSpace(marker) != "" {
		if applies, err = evaluate(marker, env); !applies || err != nil {
			return r, false, err
		}
	}
	for part := range strings.SplitSeq(strings.Trim(rest, "() \t"), ",") {
		if part = strings.TrimSpace(part); part == "" {
			continue
		}
		c, ok := newClause(cutOperator(part))
		if !ok {
			return r, false, errMalformed
		}
		r.clauses = append(r.clauses, c)
	}
	return r, true, nil
}

// Environment gives the value of a marker's variable, if it is known.
type Environment func(variable string) (string, bool)

// marker evaluates as it parses. After an error it has no input left.
type marker struct {
	rest  string
	env   Environment
	depth int
	err   error
}

func evaluate(text string, env Environment) (bool, error) {
	m := marker{rest: strings.TrimSpace(text), env: env}
	holds := m.either()
	if m.rest != "" {
		m.fail(errMalformed)
	}
	return holds, m.err
}

func (m *marker) fail(err error) {
	if m.rest = ""; m.err == nil {
		m.err = err
	}
}

func (m *marker) take(token string) bool {
	rest, ok := strings.CutPrefix(m.rest, token)
	if ok {
		m.rest = strings.TrimSpace(rest)
	}
	return ok
}

func (m *marker) either() bool {
	holds := m.both()
	for m.take("or") {
		holds = m.both() || holds
	}
	return holds
}

func (m *marker) both() bool {
	holds := m.comparison()
	for m.take("and") {
		holds = m.comparison() && holds
	}
	return holds
}

func (m *marker) comparison() bool {
	const deepest = 64
	if m.depth < deepest && m.take("(") {
		m.depth++
		holds := m.either()
		if m.depth--; !m.take(")") {
			m.fail(errMalformed)
		}
		return holds
	}
	left := m.value()
	if negated := m.take("not"); m.take("in") {
		return strings.Contains(m.value(), left) != negated
	}
	var op string
	op, m.rest = cutOperator(m.rest)
	right := m.value()
	if c, ok := newClause(op, right); ok {
		if _, isVersion := parseVersion(left); isVersion || op == "===" {
			return c.admits(left)
		}
	}
	order := strings.Compare(left, right)
	switch op {
	case "==", "!=":
		return (order == 0) == (op == "==")
	case "<", ">=":
		return (order < 0) == (op == "<")
	case ">", "<=":
		return (order > 0) == (op == ">")
	}
	m.fail(errMalformed)
	return false
}

func (m *marker) value() string {
	if strings.IndexAny(m.rest, `"'`) == 0 {
		text, rest, closed := strings.Cut(m.rest[1:], m.rest[:1])
		if m.rest = strings.TrimSpace(rest); !closed {
			m.fail(errMalformed)
		}
		return text
	}
	var name string
	if name, m.rest = cutName(m.rest); name == "extra" {
		return ""
	}
	// PEP 345 spelled them with dots.
	if name = strings.ReplaceAll(name, ".", "_"); name == "python_implementation" {
		name = "platform_python_implementation"
	}
	value, known := m.env(name)
	if !known {
		m.fail(fmt.Errorf("has a marker on %.40q, whose value is not known", name))
	}
	return value
}
