package engine

import (
	"encoding/hex"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/command"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/tool"
)

// unmask lets a caller speak in stand-ins. A model may not name a masked value: the answer would repeat it as
// its stand-in, and so confirm a guess. A person may, and a search for it becomes one for its stand-in.
func (j *job) unmask(person bool) error {
	if j.mask == nil {
		return nil
	}
	refusal := policy.Refuse("mask", "the request holds a value that [mask] hides; give its stand-in, as an answer showed it")
	// Logs are searched for the stand-in. Other tools may need the real address, and tool.Search masks it again.
	inLogs := slices.ContainsFunc(j.policy.Tools(), func(t *tool.Tool) bool { return t.Name == j.Tool && t.Risk == tool.Content })
	j.Args = slices.Clone(j.Args)
	for i, f := range j.Args {
		hidden, searched := j.mask, inLogs && f.Name != "path" && f.Name != tool.HostArg
		if !searched {
			hidden = j.mask.ExceptHomes() // a listing of /home shows their names
		}
		switch {
		case !person && (slices.ContainsFunc(readings(f.Value), hidden.Hides) || j.mask.Hides(f.Name)):
			return refusal
		case searched:
			j.Args[i].Value = j.mask.String(f.Value)
		default:
			j.Args[i].Value = j.mask.Restore(f.Value)
		}
	}
	if j.mask.Hides(j.Tool) {
		return refusal
	}
	return nil
}

// readings are the ways in which a tool may take a value: as it is, as a path, as the words of a command line, or
// as the name of a unit.
func readings(value string) []string {
	words, _ := command.Split(value) // one that cannot be split is refused as a command line
	words = append(words, value, path.Clean(value))
	for _, word := range words {
		if strings.Contains(word, "@") || slices.Contains([]string{".device", ".mount", ".automount", ".swap", ".slice"}, path.Ext(word)) {
			words = append(words, unitText(word))
		}
	}
	return words
}

// unitText undoes the escapes in a unit's name, as systemd does for the description of any unit that it is asked about.
func unitText(name string) string {
	return regexp.MustCompile(`-|\\x[[:xdigit:]]{2}`).ReplaceAllStringFunc(name, func(escape string) string {
		if escape == "-" {
			return "/"
		}
		c, _ := hex.DecodeString(escape[2:]) // the pattern has judged it
		return string(c)
	})
}
