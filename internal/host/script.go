package host

import (
	"context"
	"io/fs"
)

// Language is what a script is written in.
type Language string

// The languages.
const (
	Bash   Language = "bash"
	Python Language = "python"
)

// Script is a caller's own program. It runs only in the sandbox.
type Script struct {
	Language Language
	Text     string
}

// ScriptRun is how a script ended.
type ScriptRun struct {
	// Exit is 128 and the signal's number, if one ended it.
	Exit           int
	Stdout, Stderr string
	// Limit names the cap that stopped it, if one did.
	Limit string
}

// View is what a sandbox shows of a machine's files.
type View struct {
	// Trees are the directories and files that are present. No path here holds a link.
	Trees []string
	// Links leads from other names to those trees.
	Links map[string]string
	// Covered are directories in the trees that are shown as empty.
	Covered []string
	// Shows decides whether a name exists for the script, and Reads whether it may open a regular file.
	// Neither is called twice at once.
	Shows func(path string, kind fs.FileMode) bool `json:"-"`
	Reads func(Resolved) bool                      `json:"-"`
}

// Sandboxing is a System that can run scripts. Only this machine is one.
type Sandboxing interface {
	// RunScript gives raw output. When ctx passes its deadline, it gives what was printed until then.
	RunScript(ctx context.Context, s Script, v View) (ScriptRun, error)
}

// ProgramTrees hold the system's programs, where they are not links into /usr.
func ProgramTrees() []string { return []string{"/usr", "/bin", "/sbin", "/lib", "/lib64"} }
