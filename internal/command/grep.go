package command

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
)

// GrepPattern joins the patterns of a grep into one in RE2's syntax, which selects its lines.
func GrepPattern(line Line, patterns []string) (string, error) {
	joined, err := joinedPatterns(line, patterns)
	if wantsWords(line) {
		joined = `(?:^|\W)(?:` + joined + `)(?:\W|$)` // not \b, as a pattern such as /var need not start with a letter
	}
	return joined, err
}

// GrepParts gives what -o shows of a line.
func GrepParts(line Line, patterns []string) (func(text string) []string, error) {
	joined, err := joinedPatterns(line, patterns)
	if err != nil {
		return nil, err
	}
	compile := func(before, after string) *regexp.Regexp {
		if line.Has("-i") {
			before = "(?i)" + before
		}
		re, bad := regexp.Compile(before + "(" + joined + ")" + after)
		if err = cmp.Or(err, bad); bad == nil && !line.Has("-P") {
			re.Longest()
		}
		return re
	}
	if !wantsWords(line) {
		re := compile("", "")
		return func(text string) []string { return re.FindAllString(text, -1) }, err
	}
	// What ends one word can also stand before the next, so each search starts at the end of a word.
	first, next := compile(`(?:^|\W)`, `(?:\W|$)`), compile(`\W`, `(?:\W|$)`)
	return func(text string) (words []string) {
		for at := first.FindStringSubmatchIndex(text); at != nil; at = next.FindStringSubmatchIndex(text) {
			words, text = append(words, text[at[2]:at[3]]), text[at[3]:]
		}
		return words
	}, err
}

func wantsWords(line Line) bool { return line.Has("-w") && !line.Has("-x") }

func joinedPatterns(line Line, patterns []string) (string, error) {
	var choices []string
	for _, pattern := range patterns {
		if line.Has("-F") {
			choices = append(choices, regexp.QuoteMeta(pattern))
		} else {
			choices = append(choices, fromPOSIX(pattern, !line.Has("-E")))
		}
	}
	joined := strings.Join(choices, "|")
	if _, err := syntax.Parse(joined, syntax.Perl); err != nil {
		if bad, ok := errors.AsType[*syntax.Error](err); ok {
			err = errors.New(bad.Code.String())
		}
		return "", fmt.Errorf("the pattern cannot be used: %w; back-references and look-around are not served, and -F takes plain text", err)
	}
	if line.Has("-x") {
		return "^(?:" + joined + ")$", nil
	}
	return joined, nil
}

// fromPOSIX rewrites GNU's syntax. In the basic one, these operators are written with a backslash and are plain without.
func fromPOSIX(pattern string, basic bool) string {
	const swapped = "(){}|+?"
	var out strings.Builder
	for i, atStart := 0, true; i < len(pattern); i++ {
		c, wasAtStart, rest := pattern[i:i+1], atStart, pattern[i+1:]
		switch atStart = false; {
		case c == `\` && rest != "":
			if c, i = rest[:1], i+1; c == "<" || c == ">" {
				c = `\b`
			} else if basic && strings.Contains(swapped, c) {
				atStart = c == "(" || c == "|"
			} else {
				c = `\` + c
			}
		case c == "[":
			end := bracketEnd(pattern, i)
			if c, i = pattern[i:end], end-1; basic {
				c = strings.ReplaceAll(c, `\`, `\\`)
			}
		case c == "^" && wasAtStart:
			atStart = true
		case !basic:
		case strings.ContainsAny(c, swapped+"^"), c == "*" && wasAtStart,
			c == "$" && rest != "" && !strings.HasPrefix(rest, `\)`) && !strings.HasPrefix(rest, `\|`):
			c = `\` + c
		}
		if c == "{" && strings.HasPrefix(pattern[i+1:], ",") { // RE2 would take {,3} for text
			c = "{0"
		}
		out.WriteString(c)
	}
	return out.String()
}

// bracketEnd finds the end of the bracket expression that starts at i.
func bracketEnd(pattern string, i int) int {
	rest := strings.TrimPrefix(strings.TrimPrefix(pattern[i+1:], "^"), "]")
	for rest != "" && rest[0] != ']' {
		if _, after, closed := strings.Cut(rest, ":]"); closed && strings.HasPrefix(rest, "[:") {
			rest = after
		} else {
			rest = rest[1:]
		}
	}
	return min(len(pattern)-len(rest)+1, len(pattern))
}
