package git

import (
	"strconv"
	"strings"
)

// Branch is where a work tree stands.
type Branch struct {
	// Name is empty when HEAD is detached.
	Name     string `json:"branch,omitempty"`
	Upstream string `json:"upstream,omitempty"`
	// Ahead and Behind are absent without an upstream, or when it is gone.
	Ahead  *int `json:"ahead,omitempty"`
	Behind *int `json:"behind,omitempty"`
}

// Entry is a path that differs between HEAD, the index and the work tree.
type Entry struct {
	Staged   string `json:"staged,omitempty"`
	Unstaged string `json:"unstaged,omitempty"`
	Path     string `json:"path"`
	From     string `json:"from,omitempty"`
}

// ParseStatus reads "status --porcelain=v2 --branch -z".
func ParseStatus(out []byte) (b Branch, entries []Entry) {
	records := strings.Split(string(out), "\x00")
	for i := 0; i < len(records); i++ {
		kind, rest, _ := strings.Cut(records[i], " ")
		switch kind {
		case "#":
			b.read(rest)
		case "?":
			entries = append(entries, Entry{Unstaged: "untracked", Path: rest})
		case "u":
			if f := strings.SplitN(rest, " ", 10); len(f) == 10 {
				entries = append(entries, Entry{Unstaged: "conflict", Path: f[9]})
			}
		case "1":
			if f := strings.SplitN(rest, " ", 8); len(f) == 8 && len(f[0]) == 2 {
				entries = append(entries, Entry{verb(f[0][0]), verb(f[0][1]), f[7], ""})
			}
		case "2":
			if f := strings.SplitN(rest, " ", 9); len(f) == 9 && len(f[0]) == 2 && i+1 < len(records) {
				i++
				entries = append(entries, Entry{verb(f[0][0]), verb(f[0][1]), f[8], records[i]})
			}
		}
	}
	return b, entries
}

func (b *Branch) read(header string) {
	switch key, value, _ := strings.Cut(header, " "); {
	case key == "branch.head" && value != "(detached)":
		b.Name = value
	case key == "branch.upstream":
		b.Upstream = value
	case key == "branch.ab":
		ahead, behind, _ := strings.Cut(value, " -")
		b.Ahead, b.Behind = new(number(ahead)), new(number(behind))
	}
}

func verb(letter byte) string {
	switch letter {
	case 'A':
		return "added"
	case 'C':
		return "copied"
	case 'D':
		return "deleted"
	case 'M':
		return "modified"
	case 'R':
		return "renamed"
	case 'T':
		return "type changed"
	}
	return ""
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

// Change is one file of a diff.
type Change struct {
	Added   int    `json:"added"`
	Deleted int    `json:"deleted"`
	Path    string `json:"path"`
	From    string `json:"from,omitempty"`
	Binary  bool   `json:"binary,omitempty"`
}

// ParseChanges reads "--numstat -z".
func ParseChanges(out []byte) []Change {
	var changes []Change
	records := strings.Split(string(out), "\x00")
	for i := 0; i < len(records); i++ {
		f := strings.SplitN(records[i], "\t", 3)
		if len(f) < 3 {
			continue
		}
		c := Change{Added: number(f[0]), Deleted: number(f[1]), Path: f[2], Binary: f[0] == "-"}
		if c.Path == "" && i+2 < len(records) {
			c.From, c.Path = records[i+1], records[i+2]
			i += 2
		}
		changes = append(changes, c)
	}
	return changes
}
