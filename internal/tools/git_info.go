package tools

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/git"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/tool"
)

var gitInfo = tool.Define(tool.Spec{
	Name:    "git_info",
	Summary: "Show a git repository's branch, status, recent commits and changes.",
	Details: "Granted paths only. Ahead and behind are as of the last fetch.",
	Risk:    tool.Content,
	Toolset: "dev",
	Rows:    150,
	Examples: []string{
		"--path /srv/app",
		"--path /srv/app/config --diff  # what is not committed there",
		"--path /srv/app --revision v1.4..HEAD --diff",
	},
}, showRepository)

type gitQuery struct {
	Path     tool.Path    `json:"path" required:"true" help:"A repository, or a file or directory in one."`
	Revision git.Revision `json:"revision" help:"A commit, or A..B, to show in place of uncommitted changes."`
	Commits  int          `json:"commits" default:"10" min:"1" max:"200" help:"Most commits."`
	Diff     bool         `json:"diff" help:"Add the diff's lines."`
	tool.Page
}

type repositoryReport struct {
	Root string `json:"root"`
	git.Branch
	Operation string `json:"operation,omitempty"`
	// Changed is absent if there is no work tree to look at.
	Changed *int         `json:"changed_paths,omitempty"`
	Status  []git.Entry  `json:"status"`
	Commits []git.Commit `json:"commits"`
	Summary diffSummary  `json:"summary"`
	tool.Table[git.PatchLine]
}

type diffSummary struct {
	Of      string       `json:"of"`
	Files   int          `json:"files"`
	Added   int          `json:"added"`
	Deleted int          `json:"deleted"`
	Changes []git.Change `json:"changes"`
}

func showRepository(ctx context.Context, h host.Host, q gitQuery) (r repositoryReport, err error) {
	repo, err := h.Repository(ctx, string(q.Path))
	if err != nil {
		return r, err
	}
	r.Root, r.Operation = repo.Root(), repo.Operation()
	var patch []git.PatchLine
	err = collect.Together(
		func() (err error) { r.Branch, r.Status, err = repo.Status(ctx); return err },
		func() (err error) {
			r.Commits, err = repo.Commits(ctx, host.CommitQuery{Revision: q.Revision, Most: q.Commits})
			return err
		},
		func() (err error) {
			if r.Summary.Changes, err = repo.Changes(ctx, q.Revision); err == nil && q.Diff {
				patch, err = repo.Patch(ctx, q.Revision, r.Summary.Changes)
			}
			return err
		},
	)
	if err != nil {
		return r, err
	}
	if repo.HasWorkTree() {
		r.Changed = new(len(r.Status))
	}
	r.Summary.Of, r.Summary.Files = cmp.Or(string(q.Revision), "uncommitted"), len(r.Summary.Changes)
	for _, c := range r.Summary.Changes {
		r.Summary.Added, r.Summary.Deleted = r.Summary.Added+c.Added, r.Summary.Deleted+c.Deleted
	}
	// The lists would crowd the diff out of the answer. Their totals stay.
	most := int(q.Limit)
	if q.Diff {
		most = min(most, 15)
	}
	r.Status, r.Summary.Changes = r.Status[:min(len(r.Status), most)], r.Summary.Changes[:min(r.Summary.Files, most)]
	if !q.Diff {
		return r, nil
	}
	r.Table, err = tool.Paginate(patch, q.Page)
	return r, err
}

// Lay implements tool.Layout.
func (r *repositoryReport) Lay(p tool.Printer) {
	about := []string{r.Root, "detached HEAD"}
	if r.Name != "" {
		about[1] = "on " + r.Name
	}
	switch {
	case r.Ahead != nil && r.Behind != nil:
		about = append(about, fmt.Sprintf("%d ahead of and %d behind %s", *r.Ahead, *r.Behind, r.Upstream))
	case r.Upstream != "":
		about = append(about, "upstream "+r.Upstream+" is gone")
	}
	if r.Operation != "" {
		about = append(about, r.Operation+" under way")
	}
	if r.Changed != nil {
		about = append(about, measure.Count(*r.Changed, "changed path", "changed paths"))
	}
	p.Headline(strings.Join(about, ", "))
	if len(r.Status) > 0 && r.Changed != nil {
		p.Section(tool.Plain, "status", leading(len(r.Status), *r.Changed), "")
		p.Fields(r.Status)
	}
	if len(r.Commits) == 0 {
		p.Section(tool.Plain, "commits: none", "", "")
	} else {
		p.Section(tool.Plain, "commits", "", "")
		p.Fields(r.Commits)
	}
	if s := r.Summary; s.Files > 0 || s.Of != "uncommitted" {
		title := fmt.Sprintf("%s: %s, +%d -%d %s", s.Of, measure.Count(s.Files, "file", "files"), s.Added, s.Deleted, leading(len(s.Changes), s.Files))
		p.Section(tool.Plain, "changes", strings.TrimSpace(title), "")
		p.Fields(s.Changes)
	}
	for i, line := range r.Rows {
		if i == 0 || line.Path != r.Rows[i-1].Path {
			p.Section(tool.Plain, "diff", line.Path, "")
		}
		p.Line("", line.Text)
	}
}

func leading(shown, total int) string {
	if shown == total {
		return ""
	}
	return "(the first " + strconv.Itoa(shown) + ")"
}
