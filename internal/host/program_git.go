package host

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/auscult/auscult/internal/git"
)

// Git is a repository whose files the guard has examined. Its settings are hostile.
type Git struct {
	// Dir holds HEAD, and Common the objects. WorkTree is empty if it is bare.
	Dir, Common, WorkTree string
	// Filters are the drivers that its settings define.
	Filters []string
	// As, if set, is the account that root becomes.
	As *GitOwner
}

// GitOwner is the account that could change a repository while git reads it.
type GitOwner struct {
	UID, GID int
	// Listed accounts keep their other groups.
	Listed bool
}

// gitScript leaves git unable to start a process, unless it is root's, even if a setting appears after the guard
// has looked. dash spells that limit -p. The variables come before "--".
const gitScript = `ulimit -u 0 2>/dev/null || ulimit -p 0 || exit
while [ "$1" != -- ]; do export "$1"; shift; done; shift
exec git "$@"`

// nowhere cannot be made, even by root.
const nowhere = "/proc/none"

// GitSettings lists one file of settings, without what it includes.
func GitSettings(file string) Command {
	return Git{}.command([]string{"GIT_DIR=" + nowhere}, "config", "--file", file, "--no-includes", "--list", "-z")
}

// Status is for git.ParseStatus. Looking into a submodule would run git under settings that nobody has examined.
func (g Git) Status() Command {
	return g.run(true, "status", "--porcelain=v2", "--branch", "--ahead-behind", "-z", "--untracked-files=normal", "--ignore-submodules=all", "--renames")
}

// Branch prints the name of the branch, and nothing if HEAD is detached.
func (g Git) Branch() Command { return g.run(false, "symbolic-ref", "--quiet", "--short", "HEAD") }

// Head fails silently, with status 1, before the first commit.
func (g Git) Head() Command { return g.run(false, "rev-parse", "--quiet", "--verify", "HEAD") }

// Commits is for git.ParseCommits. A scope keeps to the commits that touch that path.
func (g Git) Commits(q CommitQuery, scope string) Command {
	args := []string{"rev-list", "--max-count=" + strconv.Itoa(q.Most), "--encoding=UTF-8", "--format=" + git.CommitFormat}
	if !q.Since.IsZero() {
		args = append(args, "--max-age="+strconv.FormatInt(q.Since.Unix(), 10))
	}
	if !q.Until.IsZero() {
		args = append(args, "--min-age="+strconv.FormatInt(q.Until.Unix(), 10))
	}
	args = append(args, strings.Join(cmp.Or(q.Revision, "HEAD").Commits(), ".."), "--")
	if scope != "" {
		args = append(args, scope)
	}
	return g.run(false, args...)
}

// Changes is for git.ParseChanges. It covers the whole tree, so that every rename is seen from both ends.
func (g Git) Changes(r git.Revision) Command { return g.diff(r, []string{"--numstat", "-z"}, nil) }

// Patch is for git.ParsePatch.
func (g Git) Patch(r git.Revision, paths []string) Command {
	return g.diff(r, []string{"--patch", "--unified=" + strconv.Itoa(git.PatchContext), "--src-prefix=a/", "--dst-prefix=b/"}, paths)
}

// diff uses plumbing: "git diff" refreshes the index whatever it is told about locks.
func (g Git) diff(r git.Revision, format, paths []string) Command {
	args := []string{"diff-index", "HEAD"}
	if ends := r.Commits(); r != "" {
		if len(ends) == 1 { // against its first parent, if it has one; --diff-merges needs git 2.31
			ends = append(ends, "--ignore-missing", "^"+ends[0]+"^")
		}
		args = append([]string{"diff-tree", "-r", "--root", "--no-commit-id"}, ends...)
	}
	safe := []string{"--find-renames", "-l5000", "--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=all"}
	return g.run(r == "", slices.Concat(args, safe, format, []string{"--"}, paths)...)
}

func (g Git) run(onWorkTree bool, args ...string) Command {
	// Naming the directory also spares git's check of its owner. As an alternate, the object store takes no new object.
	env := []string{
		"GIT_DIR=" + g.Dir, "GIT_OBJECT_DIRECTORY=/proc/sys",
		`GIT_ALTERNATE_OBJECT_DIRECTORIES="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(g.Common) + `/objects"`,
	}
	options := []string{"--no-pager", "--no-optional-locks", "--no-replace-objects", "--literal-pathspecs"}
	options = append(options, "-C", cmp.Or(g.WorkTree, g.Dir), "--work-tree=.")
	if !onWorkTree {
		env = append(env, "GIT_INDEX_FILE="+nowhere)
	}
	settings := []string{
		"core.fsmonitor=", "core.hooksPath=" + nowhere, "core.excludesFile=" + nowhere, "core.attributesFile=" + nowhere,
		"mailmap.file=" + nowhere, "diff.orderFile=/dev/null", "status.submoduleSummary=false", "core.quotePath=true", "core.bigFileThreshold=8m",
		"index.sparse=false",
		"core.preloadIndex=false", "index.threads=1", // a thread counts as a process
	}
	for _, name := range g.Filters {
		for _, off := range []string{".clean=", ".smudge=", ".process=", ".required=false"} {
			settings = append(settings, "filter."+name+off)
		}
	}
	for _, setting := range settings {
		options = append(options, "-c", setting)
	}
	return g.command(env, append(options, args...)...)
}

func (g Git) command(env []string, args ...string) Command {
	always := []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "--"}
	args = slices.Concat([]string{"-c", gitScript, "git"}, env, always, args)
	if g.As == nil {
		return command(Unscreened, "sh", args...).named("git")
	}
	groups := "--clear-groups"
	if g.As.Listed {
		groups = "--init-groups"
	}
	become := []string{"--reuid=" + strconv.Itoa(g.As.UID), "--regid=" + strconv.Itoa(g.As.GID), groups, "--no-new-privs", "sh"}
	return command(Unscreened, "setpriv", append(become, args...)...).named("git")
}
