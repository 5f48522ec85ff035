// Package python judges a virtual environment from its metadata: bytes in, values out. Versions follow PEP 440,
// and requirements and markers PEP 508, as pip applies them.
package python

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// absent is the number of a part that a version lacks.
const absent = -1

type version struct {
	epoch   int
	release []int
	// phase is 0, 1 or 2 for a, b or rc, and pre its number.
	phase, pre, post, dev int
	local                 []string
}

// parseVersion takes every spelling that PEP 440 normalises.
func parseVersion(text string) (v version, ok bool) {
	s, local, hasLocal := strings.Cut(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "v"), "+")
	if hasLocal {
		v.local = strings.Split(strings.NewReplacer("-", ".", "_", ".").Replace(local), ".")
		if slices.ContainsFunc(v.local, func(part string) bool { return !isName(part) }) {
			return v, false
		}
	}
	n, s := digits(s)
	if rest, isEpoch := strings.CutPrefix(s, "!"); isEpoch && n != absent {
		v.epoch = n
		n, s = digits(rest)
	}
	if n == absent {
		return v, false
	}
	for v.release = []int{n}; strings.HasPrefix(s, "."); {
		n, rest := digits(s[1:])
		if n == absent {
			break
		}
		v.release, s = append(v.release, n), rest
	}
	var word int
	word, v.pre, s = labelled(s, "alpha", "a", "beta", "b", "preview", "pre", "rc", "c")
	v.phase = min(word/2, 2)
	if n, rest := digits(strings.TrimPrefix(s, "-")); n != absent && s[0] == '-' {
		v.post, s = n, rest
	} else {
		_, v.post, s = labelled(s, "post", "rev", "r")
	}
	_, v.dev, s = labelled(s, "dev")
	return v, s == ""
}

func digits(s string) (n int, rest string) {
	rest = strings.TrimLeft(s, "0123456789")
	n, err := strconv.Atoi(s[:len(s)-len(rest)])
	if err != nil {
		return absent, s
	}
	return n, rest
}

// labelled reads a part such as ".post1", "rc-2" or "dev".
func labelled(s string, words ...string) (word, n int, rest string) {
	for i, w := range words {
		if after, ok := strings.CutPrefix(skipSeparator(s), w); ok {
			n, rest = digits(skipSeparator(after))
			return i, max(n, 0), rest
		}
	}
	return 0, absent, s
}

func skipSeparator(s string) string {
	if strings.IndexAny(s, "-_.") == 0 {
		return s[1:]
	}
	return s
}

func (v version) part(i int) int {
	if i < len(v.release) {
		return v.release[i]
	}
	return 0
}

func (v version) compareBase(w version) int {
	order := cmp.Compare(v.epoch, w.epoch)
	for i := range max(len(v.release), len(w.release)) {
		order = cmp.Or(order, cmp.Compare(v.part(i), w.part(i)))
	}
	return order
}

// compare ignores local parts.
func (v version) compare(w version) int {
	return cmp.Or(v.compareBase(w), slices.Compare(v.stage(), w.stage()))
}

func (v version) stage() []int {
	phase, dev := v.phase, v.dev
	switch {
	case v.pre == absent && v.post == absent && v.dev != absent:
		phase = -1
	case v.pre == absent:
		phase = 3
	}
	if dev == absent {
		dev = math.MaxInt
	}
	return []int{phase, v.pre, v.post, dev}
}

func (v version) isEarly() bool { return v.pre != absent || v.dev != absent }

func (v version) startsWith(prefix version, parts int) bool {
	for i := range parts {
		if v.part(i) != prefix.part(i) {
			return false
		}
	}
	return v.epoch == prefix.epoch
}

// clause is one comparison, such as ">=1.2".
type clause struct {
	op, text string
	want     version
	wildcard bool
}

func cutOperator(s string) (op, rest string) {
	for _, op := range []string{"===", "==", "~=", "!=", "<=", ">=", "<", ">"} {
		if rest, ok := strings.CutPrefix(s, op); ok {
			return op, strings.TrimSpace(rest)
		}
	}
	return "", s
}

func newClause(op, text string) (c clause, ok bool) {
	c = clause{op: op, text: text}
	if op == "===" {
		return c, text != "" && !strings.ContainsAny(text, " \t")
	}
	text, c.wildcard = strings.CutSuffix(text, ".*")
	c.want, ok = parseVersion(text)
	if op == "==" || op == "!=" {
		return c, ok
	}
	return c, ok && op != "" && !c.wildcard && c.want.local == nil && (op != "~=" || len(c.want.release) > 1)
}

// admits takes pre-releases too, as is right for what is already installed.
func (c clause) admits(text string) bool {
	v, ok := parseVersion(text)
	if c.op == "===" || !ok {
		return c.op == "===" && strings.EqualFold(text, c.text)
	}
	order, sameBase := v.compare(c.want), v.compareBase(c.want) == 0
	switch c.op {
	case "==":
		return c.equals(v)
	case "!=":
		return !c.equals(v)
	case "~=":
		return order >= 0 && v.startsWith(c.want, len(c.want.release)-1)
	case "<=":
		return order <= 0
	case ">=":
		return order >= 0
	case "<":
		return order < 0 && !(sameBase && v.isEarly() && !c.want.isEarly())
	}
	return order > 0 && !(sameBase && (v.post != absent && c.want.post == absent || v.local != nil))
}

func (c clause) equals(v version) bool {
	if c.wildcard {
		return v.startsWith(c.want, len(c.want.release))
	}
	samePart := func(a, b string) bool {
		m, restA := digits(a)
		n, restB := digits(b)
		return a == b || restA == "" && restB == "" && m == n
	}
	return v.compare(c.want) == 0 && (c.want.local == nil || slices.EqualFunc(v.local, c.want.local, samePart))
}
