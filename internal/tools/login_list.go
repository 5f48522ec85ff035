package tools

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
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
	State string    `json:"state" enum:"current,recent,failed" help:"Just one list."`
	Match tool.Text `json:"match" help:"Part of a user or address."`
	Since tool.Time `json:"since" default:"7d" help:"Start: 2h, 30d, a date."`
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
	Count int `json:"count"`
	List  []R `json:"list"`
	More  int `json:"more_rows,omitempty"`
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
	PID      int       `json:"pid"`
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
	Earlier int    `json:"earlier,omitempty"`
	Note    string `json:"note,omitempty"`
}

type failureRow struct {
	From     string    `json:"from"`
	Attempts int       `json:"attempts"`
	First    time.Time `json:"first"`
	Last     time.Time `json:"last"`
	// ThenIn is an account that logged in from there after the first failure.
	ThenIn string   `json:"then_in_as,omitempty"`
	Users  []string `json:"users"`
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
	var rows []loginRow
	count, folded, newest := 0, map[[4]string]int{}, map[int]bool{}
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

// unknownUser stands for a name that may be a password, typed at the wrong prompt.
const unknownUser = "(unknown)"

// safeNames are those of accounts, and those that many tried: one person repeats their own mistake from one place.
func safeNames(history collect.LoginHistory, accounts linux.Accounts) map[string]bool {
	const manyAttempts, manySources = 10, 3
	safe := map[string]bool{}
	for _, name := range accounts.Names() {
		safe[name] = true
	}
	for _, l := range history.Logins {
		safe[l.User] = true
	}
	attempts, sources, seen := map[string]int{}, map[string]int{}, map[[2]string]bool{}
	for _, f := range history.Failures {
		if pair := [2]string{f.User, f.From}; !seen[pair] {
			seen[pair] = true
			sources[f.User]++
		}
		if attempts[f.User]++; f.User != "" && attempts[f.User] >= manyAttempts && sources[f.User] >= manySources {
			safe[f.User] = true
		}
	}
	return safe
}

func failedLogins(history collect.LoginHistory, accounts linux.Accounts, q loginQuery) *loginGroup[failureRow] {
	safe := safeNames(history, accounts)
	var rows []failureRow
	var users []map[string]int
	count, index := 0, map[string]int{}
	for _, f := range history.Failures {
		// The name goes before it is matched, or matching would spell it out.
		if !safe[f.User] {
			f.User = unknownUser
		}
		if !q.Match.In(f.User + " " + f.From) {
			continue
		}
		i, known := index[f.From]
		if !known {
			i, index[f.From] = len(rows), len(rows)
			rows, users = append(rows, failureRow{From: f.From, First: f.Time}), append(users, map[string]int{})
		}
		count, rows[i].Attempts, rows[i].Last = count+1, rows[i].Attempts+1, f.Time
		users[i][f.User]++
	}
	for _, l := range history.Logins {
		if i, failed := index[cmp.Or(l.From, l.Terminal)]; failed && rows[i].ThenIn == "" && l.Start.After(rows[i].First) {
			rows[i].ThenIn = l.User
		}
	}
	// A source that got in matters more than one that tried harder.
	slices.SortStableFunc(rows, func(a, b failureRow) int {
		return cmp.Or(min(len(b.ThenIn), 1)-min(len(a.ThenIn), 1), b.Attempts-a.Attempts, b.Last.Compare(a.Last))
	})
	group := newLoginGroup(count, rows, q.Limit)
	for i, row := range group.List {
		tried := users[index[row.From]]
		names := slices.SortedFunc(maps.Keys(tried), func(a, b string) int { return cmp.Or(tried[b]-tried[a], strings.Compare(a, b)) })
		for j, name := range names {
			names[j] = fmt.Sprint(name, " ", tried[name])
		}
		group.List[i].Users = abridged(names, 4)
	}
	return group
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
