package linux

import (
	"strconv"
	"strings"
)

// Account is one line of /etc/passwd or /etc/group. GID is a user's first group.
type Account struct {
	Name    string
	ID, GID int
	Home    string
}

// Accounts are users or groups, by id.
type Accounts struct {
	byID   map[int]string
	byName map[string]Account
}

// ParseAccounts reads /etc/passwd or /etc/group. Of two names for one id, the first counts.
func ParseAccounts(data []byte) Accounts {
	a := Accounts{map[int]string{}, map[string]Account{}}
	for line := range strings.Lines(string(data)) {
		f := strings.SplitN(line, ":", 7)
		if len(f) < 4 || f[0] == "" {
			continue
		}
		id, err := strconv.Atoi(f[2])
		if err != nil {
			continue
		}
		if _, seen := a.byID[id]; !seen {
			a.byID[id] = f[0]
		}
		if _, seen := a.byName[f[0]]; !seen {
			account := Account{Name: f[0], ID: id, GID: int(number(f[3]))}
			if len(f) == 7 {
				account.Home = f[5]
			}
			a.byName[f[0]] = account
		}
	}
	return a
}

// Name is the name of an id, or the number where it has none.
func (a Accounts) Name(id int) string {
	if name, ok := a.byID[id]; ok {
		return name
	}
	return strconv.Itoa(id)
}

// Find takes a name or a number.
func (a Accounts) Find(name string) (Account, bool) {
	if account, ok := a.byName[name]; ok {
		return account, true
	}
	id, err := strconv.Atoi(name)
	if account, ok := a.byName[a.byID[id]]; ok && err == nil {
		return account, true
	}
	return Account{Name: name, ID: id, GID: id}, err == nil && id >= 0
}

// Names lists every name, in no set order.
func (a Accounts) Names() []string {
	names := make([]string, 0, len(a.byName))
	for name := range a.byName {
		names = append(names, name)
	}
	return names
}

// ParseNames gives the name that starts each line of /etc/passwd, /etc/group or /etc/services.
func ParseNames(data []byte) (names []string) {
	for line := range strings.Lines(string(data)) {
		if end := strings.IndexAny(line, ": \t"); end > 0 && line[0] != '#' {
			names = append(names, line[:end])
		}
	}
	return names
}

// GroupsOf lists the groups in /etc/group that name a user as a member.
func GroupsOf(data []byte, user string) (gids []int) {
	for line := range strings.Lines(string(data)) {
		if f := strings.Split(strings.TrimSpace(line), ":"); len(f) == 4 && strings.Contains(","+f[3]+",", ","+user+",") {
			gids = append(gids, int(number(f[2])))
		}
	}
	return gids
}
