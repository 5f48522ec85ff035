package command

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
)

// GrepPattern joins the patterns of a grep into one in RE2's syntax.
func GrepPattern(line Line, patterns []string) (string, error) {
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
	switch {
	case line.Has("-x"):
		return "^(?:" + joined + ")$", nil
	case line.Has("-w"):
		return `\b(?:` + joined + `)\b`, nil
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
