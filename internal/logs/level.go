package logs

import (
	"github.com/auscult/auscult/internal/logs/match"
	"github.com/auscult/auscult/internal/logs/stamp"
)

// levelFilter passes at least one line of every record that is this grave or worse. It names each sign by
// which package stamp could come to that, so that a remote host can drop the rest.
func levelFilter(level stamp.Level) match.Filter {
	if level < stamp.Warning {
		return match.Filter{}
	}
	words := "fatal|ftl|crit|panic|alert|emerg|segfault|oops"
	initial, priority, bunyan, status := "f", "[0-2]", "6", ""
	if level <= stamp.Error {
		words += "|err|eror|severe|fail|exception|traceback|corrupt|crashed|out of memory|left on device|throwable|interrupt|caused by:"
		initial, priority, bunyan, status = "[ef]", "[0-3]", "[56]", "5"
	}
	if level <= stamp.Warning {
		words += "|warn|wrn|denied|refused|cannot|unable|invalid|unreachable|killed|timed out|could not| # "
		initial, priority, bunyan, status = "[wef]", "[0-4]", "[456]", "[45]"
	}
	if status != "" {
		words += `|(" |status(_?code)?[":=\t ]+)` + status + `\d\d`
	}
	m, _ := match.New(match.Query{Regex: words + // constant, and tested
		`|<\d+>|` + initial + `\d{4}  ?\d\d?:|s(="?|":[\t ]*")` + initial +
		`|(level(_?name)?|lvl|severity|@l)(="?(` + priority + `|` + bunyan + `0)|":[\t "]*(` + priority + `[,"}\t ]|` + bunyan + `0))`})
	return m.Filter()
}
