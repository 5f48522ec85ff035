package inventory

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/config"
)

// maxIncludeDepth is ssh's own.
const maxIncludeDepth = 16

// SSHConfig lists the aliases that a file names on Host lines, and in the files that it includes. Their
// settings stay there, for ssh to read.
func SSHConfig(file string) ([]Found, error) {
	names, err := aliases(file, map[string]bool{}, 0)
	slices.Sort(names)
	var found []Found
	for _, name := range slices.Compact(names) {
		found = append(found, Found{Name: name})
	}
	return found, err
}

func aliases(file string, seen map[string]bool, depth int) ([]string, error) {
	if seen[file] || depth > maxIncludeDepth {
		return nil, nil
	}
	seen[file] = true
	data, err := config.ReadText(file)
	if err != nil {
		return nil, fmt.Errorf("the SSH configuration: %w", err)
	}
	var names []string
	for line := range strings.Lines(string(data)) {
		switch keyword, args := directive(line); keyword {
		case "host":
			names = append(names, slices.DeleteFunc(args, func(name string) bool { return strings.ContainsAny(name, "*?!") })...)
		case "include":
			for _, included := range includes(args) {
				more, err := aliases(included, seen, depth+1)
				if err != nil {
					return nil, err
				}
				names = append(names, more...)
			}
		}
	}
	return names, nil
}

// directive splits "Keyword a "b c" # comment", where "=" may follow the keyword.
func directive(line string) (keyword string, args []string) {
	line = strings.TrimSpace(line)
	end := strings.IndexAny(line, " \t=")
	if end < 0 {
		return "", nil
	}
	for rest := strings.TrimLeft(line[end:], " \t="); rest != "" && rest[0] != '#'; rest = strings.TrimLeft(rest, " \t") {
		var arg string
		if quote := rest[:1]; quote == `"` || quote == "'" {
			arg, rest, _ = strings.Cut(rest[1:], quote)
		} else {
			arg = strings.FieldsFunc(rest, func(r rune) bool { return r == ' ' || r == '\t' })[0]
			rest = rest[len(arg):]
		}
		args = append(args, arg)
	}
	return strings.ToLower(line[:end]), args
}

// includes expands patterns, which start in ~/.ssh unless they say otherwise.
func includes(patterns []string) (files []string) {
	for _, pattern := range patterns {
		if !filepath.IsAbs(pattern) && !strings.HasPrefix(pattern, "~") {
			pattern = "~/.ssh/" + pattern
		}
		if pattern, err := config.LocalPath(pattern, ""); err == nil {
			matches, _ := filepath.Glob(pattern) // a bad pattern matches nothing, as in ssh
			files = append(files, slices.DeleteFunc(matches, func(name string) bool {
				info, err := os.Stat(name)
				return err != nil || !info.Mode().IsRegular()
			})...)
		}
	}
	return files
}
