package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/tool"
)

var loginList = tool.Define(tool.Spec{
	Name:     "login_list",
	Summary:  "List current sessions, recent logins, and failed logins by source.",
	Risk:     tool.State,
	Rows:     15,
	Examples: []string{"--state failed --since 2h", "--match alice --since 30d"},
}, listLogins)

type loginQuery struct {
	State string      `json:"state" enum:"current,recent,failed" help:"Just one list."`
	Match tool.Search `json:"match" help:"Part of a user or address."`
	Since tool.Time   `json:"since" default:"7d" help:"Start: 2h, 30d, a date."`
	tool.Top
}

func (q loginQuery) wants(state string) bool { return q.State == "" || q.State == state }

// loginLists holds the lists that were asked for, less the failures if they could not be seen.
type loginLists struct {
	Since   time.Time               `json:"since,omitzero"`
	Current *loginGroup[sessionRow] `json:"current,omitempty"`
	Recent  *loginGroup[loginRow]   `json:"recent,omitempty"`
	Failed  *loginGroup[failureRow] `json:"failed,omitempty"`
}

type loginGroup[R any] struct {
	// Count is of sessions, logins or attempts, several of which may share a row.
	Count int `json:"count" fleet:"varies"`
	List  []R `json:"list"`
	More  int `json:"more_rows,omitempty" fleet:"varies"`
}

func newLoginGroup[R any](count int, rows []R, limit tool.Limit) *loginGroup[R] {
	shown := min(len(rows), int(limit))
	return &loginGroup[R]{count, rows[:shown], len(rows) - shown}
}

type sessionRow struct {
	User     string    `json:"user"`
	From     string    `json:"from,omitempty"`
	Terminal string    `json:"tty,omitempty"`
	Via      string    `json:"via,omitempty"`
	PID      int       `json:"pid" fleet:"-"`
	Start    time.Time `json:"start"`
	Note     string    `json:"note,omitempty"`
}

// loginRow is one login at a terminal, or all the others of one user, address and method.
type loginRow struct {
	User     string          `json:"user"`
	From     string          `json:"from,omitempty"`
	Terminal string          `json:"tty,omitempty"`
	Via      string          `json:"via,omitempty"`
	Start    time.Time       `json:"start"`
	Lasted   measure.Seconds `json:"lasted,omitempty"`
	// Earlier counts the logins before this one that the row stands for.
	Earlier int    `json:"earlier,omitempty" fleet:"varies"`
	Note    string `json:"note,omitempty"`
}

type failureRow struct {
	From     string    `json:"from" fleet:"key"`
	Attempts int       `json:"attempts" fleet:"varies"`
	First    time.Time `json:"first"`
	Last     time.Time `json:"last"`
	// ThenIn is an account that logged in from there after the first failure.
	ThenIn string   `json:"then_in_as,omitempty"`
	Users  []string `json:"users" mask:"failed-logins"`
}

const ownLogin = "Auscult's own"

func listLogins(ctx context.Context, h host.Host, q loginQuery) (loginLists, error) {
	var lists loginLists
	self, err := h.Self(ctx)
	if err != nil {
		return lists, err
	}
	var present collect.Presence
	var history collect.LoginHistory
	var accounts linux.Accounts
	jobs := []func() error{func() (err error) { present, err = collect.Sessions(ctx, h); return err }}
	if q.State != "current" {
		lists.Since = q.Since.At(self.Now())
		jobs = append(jobs,
			func() (err error) { history, err = collect.Logins(ctx, h, lists.Since, q.wants("failed")); return err },
			func() (err error) { accounts, _, err = collect.Accounts(ctx, h); return err })
	}
	if err := collect.Together(jobs...); err != nil {
		return lists, err
	}
	if q.wants("current") {
		lists.Current = currentSessions(present.Sessions, q)
	}
	if q.wants("recent") {
		lists.Recent = recentLogins(history.Logins, present, q)
	}
	if q.wants("failed") && (history.FailuresRead || len(history.Failures) > 0) {
		lists.Failed = failedLogins(history, accounts, q)
	}
	return lists, nil
}

func currentSessions(sessions []linux.Login, q loginQuery) *loginGroup[sessionRow] {
	slices.SortFunc(sessions, func(a, b linux.Login) int { return cmp.Or(b.Start.Compare(a.Start), b.PID-a.PID) })
	var others, own []sessionRow
	for _, l := range sessions {
		switch row := (sessionRow{l.User, l.From, l.Terminal, l.Via, l.PID, l.Start, l.Ending}); {
		case !q.Match.In(l.User + " " + l.From):
		case l.Own:
			row.Note = ownLogin
			own = append(own, row)
		default:
			others = append(others, row)
		}
	}
	return newLoginGroup(len(others)+len(own), append(others, own...), q.Limit)
}

// recentLogins folds those without a terminal, or one script would fill the list.
func recentLogins(logins []linux.Login, present collect.Presence, q loginQuery) *loginGroup[loginRow] {
	open := map[int]string{}
	for _, l := range present.Sessions {
		open[l.PID] = l.User
	}
	rows := make([]loginRow, 0, len(logins))
	count, folded, newest := 0, map[[4]string]int{}, make(map[int]bool, len(logins))
	for _, l := range slices.Backward(logins) {
		row := loginRow{User: l.User, From: l.From, Terminal: l.Terminal, Via: l.Via, Start: l.Start, Note: l.Ending}
		running := !newest[l.PID] && l.End.IsZero() && l.Ending == "" // pids are reused
		switch newest[l.PID] = true; {
		case running && present.Owns(l):
			row.Note = ownLogin
		case running && open[l.PID] == l.User:
			row.Note = "still on"
		case l.End.After(l.Start):
			row.Lasted = measure.Span(l.End.Sub(l.Start))
		}
		if !q.Match.In(l.User + " " + l.From) {
			continue
		}
		count++
		key := [4]string{l.User, l.From, l.Via, row.Note}
		if i, again := folded[key]; again && l.Terminal == "" {
			rows[i].Earlier++
			continue
		} else if l.Terminal == "" {
			folded[key] = len(rows)
		}
		rows = append(rows, row)
	}
	return newLoginGroup(count, rows, q.Limit)
}

// Lay implements tool.Layout.
func (l *loginLists) Lay(p tool.Printer) {
	current := l.Current.lay(p, "current", "session", "sessions")
	past := phrase(" and ", l.Recent.lay(p, "recent", "login", "logins"), l.Failed.lay(p, "failed", "failed attempt", "failed attempts"))
	if past != "" {
		past += " since " + measure.Clock(l.Since)
	}
	p.Headline(cmp.Or(phrase("; ", current, past), "failed logins could not be seen"))
}

// lay returns the group's part of the headline.
func (g *loginGroup[R]) lay(p tool.Printer, label, one, many string) string {
	if g == nil {
		return ""
	}
	layTable(p, label, "", g.List)
	if g.More > 0 {
		p.Line("", fmt.Sprintf("and %d more rows; a filter or a higher limit shows them", g.More))
	}
	return measure.Count(g.Count, one, many)
}
