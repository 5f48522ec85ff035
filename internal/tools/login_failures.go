package tools

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/linux"
)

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
		if safe[f.User] {
			continue
		}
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
	rows := make([]failureRow, 0, len(history.Failures))
	index, kept := make(map[string]int, len(history.Failures)), history.Failures[:0]
	for _, f := range history.Failures {
		// The name goes before it is matched, or matching would spell it out.
		if !safe[f.User] {
			f.User = unknownUser
		}
		if !q.Match.InFailedLogin(f.User, f.From) {
			continue
		}
		i, known := index[f.From]
		if !known {
			i, index[f.From] = len(rows), len(rows)
			rows = append(rows, failureRow{From: f.From, First: f.Time})
		}
		rows[i].Attempts, rows[i].Last = rows[i].Attempts+1, f.Time
		kept = append(kept, f)
	}
	for _, l := range history.Logins {
		if i, failed := index[cmp.Or(l.From, l.Terminal)]; failed && rows[i].ThenIn == "" && l.Start.After(rows[i].First) {
			rows[i].ThenIn = l.User
		}
	}
	// A source that got in matters more than one that tried harder.
	slices.SortFunc(rows, func(a, b failureRow) int {
		return cmp.Or(min(len(b.ThenIn), 1)-min(len(a.ThenIn), 1), b.Attempts-a.Attempts, b.Last.Compare(a.Last), strings.Compare(a.From, b.From))
	})
	group := newLoginGroup(len(kept), rows, q.Limit)
	nameTried(group.List, kept)
	return group
}

// nameTried fills in the names that each source tried most.
func nameTried(rows []failureRow, failures []linux.LoginFailure) {
	users := make(map[string]map[string]int, len(rows))
	for _, row := range rows {
		users[row.From] = map[string]int{}
	}
	for _, f := range failures {
		if tried := users[f.From]; tried != nil {
			tried[f.User]++
		}
	}
	for i, row := range rows {
		tried := users[row.From]
		names := slices.SortedFunc(maps.Keys(tried), func(a, b string) int { return cmp.Or(tried[b]-tried[a], strings.Compare(a, b)) })
		for j, name := range names {
			names[j] = fmt.Sprint(name, " ", tried[name])
		}
		rows[i].Users = abridged(names, 4)
	}
}
