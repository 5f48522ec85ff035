package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/redact"
	"github.com/auscult/auscult/internal/tool"
)

var githubInfo = tool.DefineService(tool.Spec{
	Name:    "github_info",
	Summary: "Show a GitHub repository, its issues or its pull requests, newest first.",
	Details: "Only the operator's repositories, which a call without one lists.",
	Risk:    tool.Content,
	Toolset: "dev",
	Rows:    30,
	Examples: []string{
		"--repository acme/shop",
		"--repository acme/shop --section pulls --state closed",
		"--repository acme/shop --number 412",
	},
}, showGitHub)

type githubQuery struct {
	Repository tool.Repository `json:"repository" help:"OWNER/NAME."`
	Section    string          `json:"section" enum:"repository,issues,pulls" default:"repository" help:"What to show."`
	State      string          `json:"state" enum:"open,closed,all" default:"open" help:"Which to list."`
	Number     int             `json:"number" min:"1" help:"One issue or pull request, with its text."`
	tool.Page
}

// Check implements the rule between arguments.
func (q githubQuery) Check() error {
	if q.Repository == "" && (q.Number != 0 || q.Section != "repository") {
		return errors.New(`give "repository" too; a call without arguments lists them`)
	}
	return nil
}

type githubReport struct {
	Repositories []tool.Repository `json:"repositories,omitempty"`
	Repository   *githubRepository `json:"repository,omitempty"`
	tool.Table[githubItem]
	Body []string `json:"body,omitempty"`
}

// githubRepository has GitHub's own keys.
type githubRepository struct {
	Name        string    `json:"full_name"`
	Description string    `json:"description,omitempty"`
	Visibility  string    `json:"visibility,omitempty"`
	Branch      string    `json:"default_branch"`
	Language    string    `json:"language,omitempty"`
	Archived    bool      `json:"archived,omitempty"`
	Stars       int       `json:"stargazers_count"`
	Forks       int       `json:"forks_count"`
	Open        int       `json:"open_issues_count"`
	Pushed      time.Time `json:"pushed_at,omitzero"`
}

type githubItem struct {
	Number   int       `json:"number"`
	Kind     string    `json:"kind" text:"-"`
	State    string    `json:"state"`
	Author   string    `json:"author"`
	Updated  time.Time `json:"updated"`
	Comments int       `json:"comments,omitempty"`
	Branches string    `json:"branches,omitempty"`
	Labels   []string  `json:"labels,omitempty"`
	Title    string    `json:"title"`
}

// apiItem is an issue or a pull request as GitHub gives it.
type apiItem struct {
	Number, Comments   int
	State, Title, Body string
	Draft              bool
	User               struct{ Login string }
	Labels             []struct{ Name string }
	Head, Base         struct{ Ref string }
	Updated            time.Time `json:"updated_at"`
	Merged             time.Time `json:"merged_at"`
	// Pull marks a pull request among issues.
	Pull *struct{} `json:"pull_request"`
}

func (a apiItem) row() githubItem {
	item := githubItem{Number: a.Number, Kind: "issue", State: a.State, Author: a.User.Login, Updated: a.Updated, Comments: a.Comments, Title: a.Title}
	if a.Base.Ref != "" {
		item.Kind, item.Branches = "pull", a.Head.Ref+" into "+a.Base.Ref
	}
	if !a.Merged.IsZero() {
		item.State = "merged"
	} else if a.Draft && a.State == "open" {
		item.State = "draft"
	}
	for _, label := range a.Labels {
		item.Labels = append(item.Labels, label.Name)
	}
	return item
}

func askGitHub[T any](ctx context.Context, g tool.GitHub, r tool.Repository, below, page string) (value T, next string, err error) {
	body, next, err := g.Get(ctx, r, below, page)
	if err == nil && json.Unmarshal(body, &value) != nil {
		err = errors.New("the answer is not GitHub's; the operator can check [github] api")
	}
	return value, next, err
}

func showGitHub(ctx context.Context, s tool.Service, q githubQuery) (r githubReport, err error) {
	switch g := s.GitHub(); {
	case q.Repository == "":
		r.Repositories = g.Repositories()
	case q.Number != 0:
		return showGitHubItem(ctx, g, q)
	case q.Section == "repository":
		r.Repository, _, err = askGitHub[*githubRepository](ctx, g, q.Repository, "", "")
	default:
		r.Table, err = listGitHubItems(ctx, g, q)
	}
	return r, err
}

func showGitHubItem(ctx context.Context, g tool.GitHub, q githubQuery) (r githubReport, err error) {
	item, _, err := askGitHub[apiItem](ctx, g, q.Repository, "/issues/"+strconv.Itoa(q.Number), "")
	if err == nil && item.Pull != nil {
		item, _, err = askGitHub[apiItem](ctx, g, q.Repository, "/pulls/"+strconv.Itoa(q.Number), "")
	}
	r.Rows, r.Total = []githubItem{item.row()}, 1
	if text := []byte(strings.ReplaceAll(item.Body, "\r\n", "\n")); len(text) > 0 {
		r.Body = strings.Split(string(redact.Window(text, 0, len(text))), "\n") // whole, or a key's body would pass
	}
	return r, err
}

// listGitHubItems has cursors of the form INDEX.PAGE, since an answer can end within one of GitHub's pages.
func listGitHubItems(ctx context.Context, g tool.GitHub, q githubQuery) (t tool.Table[githubItem], err error) {
	const mostPages = 25
	index, page, _ := strings.Cut(string(q.Cursor), ".")
	skip, err := tool.Page{Cursor: tool.Cursor(index)}.Start()
	if err != nil {
		return t, err
	}
	var cursors []tool.Cursor // where each row is, and then where the list goes on
	ended := false
	for pages := 0; pages < mostPages && !ended && len(t.Rows) < int(q.Limit); pages++ {
		items, next, err := askGitHub[[]apiItem](ctx, g, q.Repository, fmt.Sprintf("/%s?state=%s&per_page=100", q.Section, q.State), page)
		if err != nil {
			return t, err
		}
		for i, item := range items {
			if i >= skip && item.Pull == nil {
				t.Rows, cursors = append(t.Rows, item.row()), append(cursors, tool.Cursor(strconv.Itoa(i)+"."+page))
			}
		}
		skip, page, ended = 0, next, next == ""
	}
	if t.Total = tool.Unknown; ended && q.Cursor == "" {
		t.Total = len(t.Rows)
	}
	if cursors = append(cursors, ""); !ended {
		cursors[len(t.Rows)] = tool.Cursor("0." + page)
	}
	t.Rows = t.Rows[:min(len(t.Rows), int(q.Limit))]
	t.After = func(shown int) tool.Resume { return tool.Resume{Cursor: cursors[shown]} }
	return t, nil
}

// Lay implements tool.Layout.
func (r *githubReport) Lay(p tool.Printer) {
	switch {
	case r.Repository != nil:
		p.Fields(r.Repository)
	case len(r.Rows) > 0:
		p.Fields(r.Rows)
	case r.After == nil:
		var names []string
		for _, name := range r.Repositories {
			names = append(names, string(name))
		}
		p.Line("repositories", cmp.Or(strings.Join(names, ", "), "none; the operator can list them in [github] repositories"))
	}
	if len(r.Body) > 0 {
		p.Section(tool.Plain, "text", "", "")
		p.Fields(r.Body)
	}
}
