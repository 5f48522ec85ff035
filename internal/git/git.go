// Package git reads what git's plumbing prints: bytes in, values out. A patch leaves it only redacted.
package git

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// Revision is a commit, or two joined by "..". It can name no blob or tree, which would get past the path rules,
// and cannot search messages, which would spell out a secret.
type Revision string

// UnmarshalText implements the grammar.
func (r *Revision) UnmarshalText(text []byte) error {
	valid := len(text) <= 512
	for _, name := range strings.SplitN(string(text), "..", 2) {
		valid = valid && name != "" && !strings.ContainsAny(name[:1], "-^~.") && !strings.Contains(name, "..") &&
			!strings.ContainsFunc(name, func(c rune) bool { return c <= ' ' || strings.ContainsRune(":{}\\*?[!\x7f", c) })
	}
	if !valid {
		return errors.New("must be a commit, branch or tag, such as HEAD~1, or two of them, such as v1.2..main")
	}
	*r = Revision(text)
	return nil
}

// Commits spells each end so that git takes it for a commit or fails.
func (r Revision) Commits() []string {
	ends := strings.SplitN(string(r), "..", 2)
	for i := range ends {
		ends[i] += "^{commit}"
	}
	return ends
}

// Commit is one entry of the history.
type Commit struct {
	ID      string    `json:"commit"`
	Time    time.Time `json:"committed"`
	Author  string    `json:"author"`
	Subject string    `json:"subject"`
}

// CommitFormat is the format that ParseCommits reads. The whole message is asked for because git's own subject
// joins lines, which redaction must see apart.
const CommitFormat = "%x00%ct%x00%an%x00%B%x00"

// ParseCommits reads rev-list, which puts "commit ID" before each entry.
func ParseCommits(out []byte) []Commit {
	var commits []Commit
	for fields := strings.Split(string(out), "\x00"); len(fields) > 4; fields = fields[4:] {
		id := strings.TrimPrefix(strings.TrimSpace(fields[0]), "commit ")
		seconds, _ := strconv.ParseInt(fields[1], 10, 36) // saturates within the years that JSON can hold
		subject, _, _ := strings.Cut(strings.TrimSpace(fields[3]), "\n")
		commits = append(commits, Commit{id[:min(len(id), 12)], time.Unix(seconds, 0), fields[2], strings.TrimSpace(subject)})
	}
	return commits
}

// Setting is one entry of a configuration file. Its section and name are in lower case.
type Setting struct{ Key, Value string }

// ParseSettings reads "config --list -z".
func ParseSettings(out []byte) []Setting {
	var settings []Setting
	for entry := range strings.SplitSeq(string(out), "\x00") {
		if key, value, _ := strings.Cut(entry, "\n"); key != "" {
			settings = append(settings, Setting{key, value})
		}
	}
	return settings
}
