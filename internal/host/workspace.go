package host

import (
	"context"
	"time"

	"github.com/auscult/auscult/internal/git"
	"github.com/auscult/auscult/internal/python"
	"github.com/auscult/auscult/internal/scan"
)

// Workspace is what the dev toolset sees. It reaches only what the operator granted by name, not what a
// profile lets other tools read or list.
type Workspace interface {
	// Granted is Resolve for a path that is granted, and leads to one that is.
	Granted(ctx context.Context, path string) (Resolved, error)
	// Repository opens the git repository that holds a path. All that git will read must be granted.
	Repository(ctx context.Context, path string) (Repository, error)
	// PythonSite reads the metadata of the distributions in one directory.
	PythonSite(ctx context.Context, dir string) (python.Site, error)
	// Scan runs a scanner on those files at or below a path that the caller may read.
	Scan(ctx context.Context, s Scanner, at Resolved) (scan.Report, error)
}

// Repository is a git repository that can neither run a program nor change a file. Its lists keep to the
// path that it was opened at, and leave out the names that the operator denies.
type Repository interface {
	// Root is the top of the work tree, or a bare repository itself.
	Root() string
	// Operation names a merge, rebase or the like that is under way.
	Operation() string
	// HasWorkTree reports whether there are uncommitted changes to ask about.
	HasWorkTree() bool
	Status(ctx context.Context) (git.Branch, []git.Entry, error)
	Commits(ctx context.Context, q CommitQuery) ([]git.Commit, error)
	// Changes sums up what a revision changed or, without one, what is not committed.
	Changes(ctx context.Context, r git.Revision) ([]git.Change, error)
	// Patch gives the redacted lines of those of the changes that the caller may read.
	Patch(ctx context.Context, r git.Revision, changes []git.Change) ([]git.PatchLine, error)
}

// CommitQuery chooses commits, newest first. Without a revision they lead to HEAD.
type CommitQuery struct {
	Revision     git.Revision
	Since, Until time.Time
	Most         int
}
