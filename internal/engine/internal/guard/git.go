package guard

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/git"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/status"
)

// repository implements host.Repository.
type repository struct {
	host.Git
	h *Host
	// scope is the caller's path within the work tree.
	scope string
	// trees are the work trees whose history this one shares. A name must pass the rules in each.
	trees []string
	// held are the files at the top of the git directories, and those that point elsewhere.
	held     map[string]host.Info
	pointers int
	// exposed are the paths that others than root can change, and closed the directories that only root can enter.
	exposed []host.Info
	closed  []string
	// fragile names a kind of index that git cannot read without writing.
	fragile    string
	submodules bool
}

func (r *repository) Root() string { return cmp.Or(r.WorkTree, r.Dir) }

func (r *repository) HasWorkTree() bool { return r.WorkTree != "" && r.fragile == "" }

func (r *repository) Operation() string {
	for _, sign := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"},
		{"REVERT_HEAD", "revert"}, {"BISECT_LOG", "bisect"},
	} {
		if r.holds(r.Dir + "/" + sign[0]) {
			return sign[1]
		}
	}
	return ""
}

func (r *repository) Status(ctx context.Context) (git.Branch, []git.Entry, error) {
	if !r.HasWorkTree() {
		if r.WorkTree != "" {
			r.h.Missed("uncommitted changes, ahead and behind", fmt.Errorf("git cannot read a %s index without writing", r.fragile))
		}
		out, err := r.output(ctx, r.Branch())
		if exit, ok := errors.AsType[*host.ExitError](err); ok && exit.Status == 1 {
			err = nil
		}
		return git.Branch{Name: strings.TrimSpace(string(out))}, nil, err
	}
	out, err := r.output(ctx, r.Git.Status())
	branch, entries := git.ParseStatus(out)
	entries = shown(r, entries, func(e git.Entry) (string, string) { return e.Path, e.From })
	if r.submodules {
		r.h.Missed("changes in submodules", errors.New("git is not let into them; ask about each one's path"))
	}
	if len(r.Filters) > 0 && slices.ContainsFunc(entries, func(e git.Entry) bool { return e.Unstaged == "modified" }) {
		r.h.Missed("whether filtered files really differ", errors.New("the repository's filters are not run"))
	}
	return branch, entries, err
}

func (r *repository) Commits(ctx context.Context, q host.CommitQuery) ([]git.Commit, error) {
	out, err := r.output(ctx, r.Git.Commits(q, r.scope))
	return git.ParseCommits(out), r.unlessUnborn(ctx, q.Revision, err)
}

func (r *repository) Changes(ctx context.Context, rev git.Revision) ([]git.Change, error) {
	if rev == "" && !r.HasWorkTree() {
		return nil, nil
	}
	out, err := r.output(ctx, r.Git.Changes(rev))
	return shown(r, git.ParseChanges(out), func(c git.Change) (string, string) { return c.Path, c.From }), r.unlessUnborn(ctx, rev, err)
}

// noteSparse looks for the empty extension that git writes near the end of a sparse index.
func (r *repository) noteSparse(ctx context.Context, index host.Info) error {
	if !index.Mode.IsRegular() || index.Size == 0 {
		return nil
	}
	raw, err := r.h.system.Open(ctx, host.Resolved{Info: index})
	if err != nil {
		return err
	}
	defer raw.Close()
	tail := make([]byte, min(index.Size, 96))
	if _, err := raw.ReadAt(ctx, tail, index.Size-int64(len(tail))); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if bytes.Contains(tail, []byte("sdir\x00\x00\x00\x00")) {
		r.fragile = "sparse"
	}
	return nil
}

// unlessUnborn drops the failure to find HEAD in a repository that has no commit yet.
func (r *repository) unlessUnborn(ctx context.Context, rev git.Revision, err error) error {
	if status.Of(err) != status.NotFound || rev != "" {
		return err
	}
	_, lookup := r.output(ctx, r.Head())
	if exit, ok := errors.AsType[*host.ExitError](lookup); ok && exit.Status == 1 && exit.Stderr == "" {
		return nil
	}
	return err
}

func (r *repository) Patch(ctx context.Context, rev git.Revision, changes []git.Change) ([]git.PatchLine, error) {
	const mostFiles, mostLines = 500, 50_000
	rules := r.h.rules()
	var paths []string
	lines := 0
	for _, c := range changes {
		names := slices.Compact([]string{c.Path, cmp.Or(c.From, c.Path)})
		switch {
		case !r.passes(rules.MayRead, names...):
			r.h.Missed("the diff of "+c.Path, errNeverShown)
		case c.Binary:
		case len(paths) >= mostFiles || lines+c.Added+c.Deleted > mostLines:
			r.h.Missed("the diff of "+c.Path, fmt.Errorf("one diff reads %d files and %d changed lines; ask about a path within it", mostFiles, mostLines))
		default:
			paths, lines = append(paths, names...), lines+c.Added+c.Deleted
		}
	}
	if len(paths) == 0 {
		return nil, nil
	}
	out, err := r.output(ctx, r.Git.Patch(rev, paths))
	// A path also selects what is below it, so the names in the patch are judged themselves.
	return git.ParsePatch(out, func(name string) bool { return slices.Contains(paths, name) }), err
}

// shown keeps the entries in the caller's scope of which the operator denies neither name.
func shown[T any](r *repository, entries []T, names func(T) (name, from string)) []T {
	rules, hidden := r.h.rules(), 0
	inScope := func(name string) bool {
		return r.scope == "" || strings.HasPrefix(name+"/", r.scope+"/") || strings.HasSuffix(name, "/") && strings.HasPrefix(r.scope, name)
	}
	entries = slices.DeleteFunc(entries, func(entry T) bool {
		name, from := names(entry)
		if from = cmp.Or(from, name); !inScope(name) && !inScope(from) {
			return true
		}
		if !r.passes(rules.NotDenied, name, from) {
			hidden++
			return true
		}
		return false
	})
	if hidden > 0 {
		r.h.Missed(measure.Count(hidden, "changed path", "changed paths"), errors.New("the operator's deny list covers them"))
	}
	return entries
}

// passes also refuses the names, such as ../x, that only a forged index or tree holds.
func (r *repository) passes(rule func(path string) error, names ...string) bool {
	for _, name := range names {
		if !fs.ValidPath(strings.ToValidUTF8(strings.TrimSuffix(name, "/"), "?")) ||
			slices.ContainsFunc(r.trees, func(tree string) bool { return rule(path.Join("/", tree, name)) != nil }) {
			return false
		}
	}
	return true
}

// output words git's failures.
func (r *repository) output(ctx context.Context, cmd host.Command) ([]byte, error) {
	out, err := r.h.output(ctx, cmd)
	exit, failed := errors.AsType[*host.ExitError](err)
	if !failed {
		return out, err
	}
	// Warnings come before the cause, and can name denied files.
	exit.Program = "git"
	if _, cause, ok := strings.Cut("\n"+exit.Stderr, "\nfatal: "); ok {
		exit.Stderr = cause
	}
	switch said := exit.Stderr; {
	case exit.Status == 127:
		return nil, status.Errorf(status.Unavailable, "git is not installed")
	case strings.HasPrefix(said, "bad revision"), strings.HasPrefix(said, "ambiguous argument"):
		return nil, status.Errorf(status.NotFound, "no such commit in %s; name a commit, branch or tag that it has", r.Root())
	case len(r.h.target.Paths.Deny) > 0 && slices.ContainsFunc(strings.FieldsFunc(said, isQuoteOrSpace), r.isDenied):
		return nil, errors.New("git failed on a path that the operator's deny list covers")
	case r.As != nil:
		return nil, fmt.Errorf("%w (git runs as uid %d, because others than root can change the repository)", exit, r.As.UID)
	}
	return nil, exit
}

func (r *repository) isDenied(name string) bool {
	return r.h.rules().NotDenied(joined(r.Root(), name)) != nil
}

func isQuoteOrSpace(c rune) bool { return strings.ContainsRune(" \n'\":()", c) }
