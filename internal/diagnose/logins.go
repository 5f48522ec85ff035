package diagnose

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

func loginRules() []Rule {
	return []Rule{
		{"ssh.bad_modes", "sshd has lately refused a key for the owner or mode of a file or directory, which is still wrong.", badKeyModes},
		{"account.refused", "A login or a job was lately refused because its account has expired, is locked or has no shell, and none has succeeded since.", refusedAccounts},
	}
}

// loginLines is what was just logged. If sshd was asked about, or others may have crowded its lines out, it adds those of the last hours.
func (f *Facts) loginLines() []Line {
	lines := slices.Clone(f.recentLines())
	const crowded = 500
	units, _ := f.UnitList()
	for _, u := range units {
		if (u.Name == "ssh.service" || u.Name == "sshd.service") && (len(lines) > crowded || f.Port == 22 || f.Focus.Unit == u.Name) {
			lines = append(lines, f.excerpt(Excerpt{Unit: u.Name, Limit: 200}, 6*time.Hour)...)
		}
	}
	slices.SortStableFunc(lines, func(a, b Line) int { return a.Time.Compare(b.Time) })
	return lines
}

func (f *Facts) users() linux.Accounts {
	passwd, _ := f.File("/etc/passwd")
	return linux.ParseAccounts(passwd)
}

// aboutLogins starts a finding that answers a question about sshd.
func aboutLogins(l Line, culprit string, about subject) *Finding {
	n := &Finding{Severity: Warning, Culprit: culprit, about: about, at: l.Time}
	if n.concerns = []subject{unitSubject(l.Unit)}; strings.Contains(l.Program+l.Text, "sshd") {
		n.concerns = append(n.concerns, portSubject(22), unitSubject("ssh.service"), unitSubject("sshd.service"))
	}
	return n.quote(l)
}

func badKeyModes(f *Facts) (found []Finding) {
	for _, l := range slices.Backward(f.loginLines()) {
		_, rest, ok := strings.Cut(l.Text, "bad ownership or modes for ")
		if !ok {
			continue
		}
		name := path.Clean(rest[max(strings.IndexByte(rest, '/'), 0):])
		if !path.IsAbs(name) || len(found) >= 8 || slices.ContainsFunc(found, func(n Finding) bool { return n.Culprit == name }) {
			continue
		}
		flaw := "has the wrong owner or mode"
		if info, known := f.Stat(name); known && !f.past() {
			if flaw = f.keyPathFlaw(info, strings.HasPrefix(rest, "chroot")); flaw == "" {
				continue
			}
		}
		n := aboutLogins(l, name, pathSubject(name))
		n.Title = fmt.Sprintf("sshd refuses a key: %s %s", name, flaw)
		n.Remedy = "it must belong to the user or root, and only its owner may write it: chmod go-w " + name
		found = append(found, *n.call("file_list", "path", path.Dir(name)))
	}
	return found
}

// keyPathFlaw words what sshd's StrictModes holds against a path, or is "" once that was mended.
func (f *Facts) keyPathFlaw(info host.Info, rootOnly bool) string {
	if info.Err != nil {
		return ""
	}
	users := f.users()
	if info.Mode.Perm()&0o022 != 0 {
		return fmt.Sprintf("has mode %04o, so others than its owner %s can write it", info.Mode.Perm(), users.Name(info.UID))
	}
	// The log does not say whose key it was, but a home is nearly always named after its user.
	if info.UID != 0 && (rootOnly || !slices.Contains(strings.Split(info.Path, "/"), users.Name(info.UID))) {
		return fmt.Sprintf("belongs to %s, likely not the user who logs in", users.Name(info.UID))
	}
	return ""
}

// refusal is a wording of PAM or sshd: the account's name stands between two texts.
type refusal struct{ before, after, state, remedy string }

func refusals() []refusal {
	return []refusal{
		{"account ", " has expired (account expired)", "has expired", "chage -E -1 %s lifts the expiry"},
		{"account ", " has expired (failed to change password)", "has expired, as its password was not changed in time", "passwd %s sets a new one"},
		{"Account ", " has expired", "has expired", "chage -E -1 %s lifts the expiry"},
		{"expired password for user ", " (", "has an expired password", "passwd %s sets a new one"},
		{"Consecutive login failures for user ", " account temporarily locked", "is locked after failed logins", "faillock --user %s --reset unlocks it"},
		{"User ", " not allowed because account is locked", "is locked", "usermod -U %s unlocks it"},
		{"User ", " not allowed because shell", "has a shell that is missing or cannot run", "chsh gives %s another"},
	}
}

func refusedAccounts(f *Facts) (found []Finding) {
	const firstPerson = 1000 // scanners try the system's locked accounts all day
	lines, wordings := f.loginLines(), refusals()
	for i, l := range slices.Backward(lines) {
		if !containsAny(l.Text, "expired", "locked", "not allowed") || len(found) >= 8 {
			continue
		}
		for _, r := range wordings {
			_, rest, _ := strings.Cut(l.Text, r.before)
			name, _, ok := strings.Cut(rest, r.after)
			// Anyone can try to log in under a name that reads like one of these messages.
			if !ok || strings.ContainsAny(name, " \t") || strings.Contains(strings.ToLower(l.Text), "invalid user") ||
				slices.ContainsFunc(found, func(n Finding) bool { return n.Culprit == name }) {
				continue
			}
			if account, _ := f.users().Find(name); account.ID < firstPerson && r.before == "User " || slices.ContainsFunc(lines[i+1:], func(later Line) bool {
				opened := containsAny(later.Text, "session opened for user "+name+"(", "session opened for user "+name+" ")
				return later.Program == l.Program && opened && r.before != "expired password for user " || strings.Contains(later.Text, "password changed for "+name)
			}) {
				continue
			}
			n := aboutLogins(l, name, subject("account "+name))
			n.Title = fmt.Sprintf("the account %s %s, and was refused at %s", name, r.state, f.clock(l.Time))
			n.Remedy = "if the account should work, " + fmt.Sprintf(r.remedy, name)
			found = append(found, *n.call("log_search", "match", name, "since", "6h"))
		}
	}
	return found
}
