// Package command reads a command line as an administrator types it, and judges it against a table of programs.
// There is no shell: a line is one program, and each of its words is a flag or a value that the table allows.
package command

import (
	"errors"
	"fmt"
	"strings"
)

// MaxLine is the longest command line, in bytes.
const MaxLine = 4096

// Split cuts a line into words, with the quotes and backslashes of sh. It refuses all else that sh would act on.
func Split(line string) ([]string, error) {
	line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
	if len(line) > MaxLine {
		return nil, fmt.Errorf("the line is longer than %d bytes", MaxLine)
	}
	if strings.ContainsFunc(line, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }) {
		return nil, errors.New("the line holds a line break or a control character; give one command a call")
	}
	var (
		words  []string
		word   []byte
		inWord bool
		quote  byte
	)
	for i := 0; i < len(line); i++ {
		c, rest := line[i], line[i+1:]
		switch {
		case quote != 0 && c == quote:
			quote = 0
		case quote == '\'':
			word = append(word, c)
		case c == '\\' && rest == "":
			return nil, errors.New("the line ends in a backslash; give the whole command on one line")
		case c == '\\' && (quote == 0 || strings.ContainsAny(rest[:1], "$`\"\\")):
			word, inWord, i = append(word, rest[0]), true, i+1
		case c == '`', c == '$' && substitutes(rest, quote):
			return nil, fmt.Errorf("%q starts a substitution, and there is no shell; write the value itself, in single quotes if it holds %[1]q", string(c))
		case quote != 0:
			word = append(word, c)
		case c == '\'' || c == '"':
			quote, inWord = c, true
		case c == ' ' || c == '\t':
			if inWord {
				words, word, inWord = append(words, string(word)), word[:0], false
			}
		default:
			if err := plain(c, inWord, rest); err != nil {
				return nil, err
			}
			word, inWord = append(word, c), true
		}
	}
	if quote != 0 {
		return nil, fmt.Errorf("a quote (%c) is not closed", quote)
	}
	if inWord {
		words = append(words, string(word))
	}
	if len(words) == 0 {
		return nil, errors.New("the line holds no command")
	}
	return words, nil
}

// substitutes is false for the "$" that ends a pattern, which sh leaves alone too.
func substitutes(rest string, quote byte) bool {
	return rest != "" && rest[0] != ' ' && (quote == 0 || !strings.ContainsAny(rest[:1], `"|)\`))
}

// plain refuses an unquoted character that is special to a shell.
func plain(c byte, inWord bool, rest string) error {
	switch {
	case c == '|':
		return errors.New(`"|" is an operator, and there is no shell; run the first command alone with a limit, ` +
			"or filter with grep FILE, journalctl -g, pgrep or process_list")
	case c == ';' || c == '&':
		return fmt.Errorf("%q is an operator, and there is no shell; give one command a call", string(c))
	case c == '<' || c == '>':
		return fmt.Errorf("%q is a redirection, and there is no shell; leave it out, as errors are reported apart from the output", string(c))
	case c == '(' || c == ')':
		return fmt.Errorf(`%q is an operator, and there is no shell; write \%c to give it to the program`, string(c), c)
	case c == '{' && !strings.HasPrefix(rest, "}"), c == '~' && !inWord:
		return fmt.Errorf("%q starts an expansion, and there is no shell; write each path in full, or quote it", string(c))
	case c == '#' && !inWord:
		return errors.New(`"#" starts a comment, and there is no shell; leave it out, or quote it`)
	}
	return nil
}
