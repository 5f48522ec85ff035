package collect

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
)

// LoginHistory is who logged in, and who failed to, oldest first.
type LoginHistory struct {
	Logins   []linux.Login
	Failures []linux.LoginFailure
	// FailuresRead is set if no failures would mean that there were none.
	FailuresRead bool
}

// Logins joins wtmp, wtmpdb and, if failures are wanted, btmp with the journal, which alone knows the SSH
// logins that have no terminal and the keys that were refused. It takes two round trips.
func Logins(ctx context.Context, h host.Host, since time.Time, failures bool) (LoginHistory, error) {
	self, err := h.Self(ctx)
	if err != nil {
		return LoginHistory{}, err
	}
	var journal LoginHistory
	wtmp, btmp := &loginFile{name: host.Wtmp, what: "logins"}, &loginFile{name: host.Btmp, what: "failed logins"}
	files := []*loginFile{wtmp}
	if failures {
		files = append(files, btmp)
	}
	var terminals, database []linux.Login
	var hasDatabase bool
	var journalErr error
	err = Together(
		func() error { journal, journalErr = sshLogins(ctx, h, self, since); return nil },
		func() error {
			err := readLoginFiles(ctx, h, self, since, files)
			terminals = linux.PairLogins(wtmp.records)
			return err
		},
		func() (err error) { database, hasDatabase, err = wtmpdbLogins(ctx, h); return err },
	)
	if err != nil {
		return LoginHistory{}, err
	}
	h.Missed("SSH logins without a terminal, and refused keys", journalErr)
	if !wtmp.kept && !hasDatabase {
		h.Missed("past logins at a terminal", errors.New("this host keeps neither /var/log/wtmp nor wtmpdb"))
	}
	all := LoginHistory{Logins: mergeLogins(mergeLogins(journal.Logins, terminals), database), Failures: journal.Failures}
	all.FailuresRead = btmp.kept && !btmp.hidden || !btmp.kept && journalErr == nil && (self.UID == 0 || len(journal.Logins) > 0)
	if failures && !btmp.kept && !all.FailuresRead {
		h.Missed("failed logins", errors.New("this host keeps no /var/log/btmp, and its journal showed no login; log_search reads syslog"))
	}
	all.Logins = slices.DeleteFunc(all.Logins, func(l linux.Login) bool { return l.Start.Before(since) })
	// sshd writes a failure to both, from one process.
	logged := make(map[int]time.Time, len(journal.Failures))
	for _, f := range journal.Failures {
		logged[f.PID] = f.Time
	}
	all.Failures = slices.Grow(all.Failures, len(btmp.records))
	for _, r := range btmp.records {
		if !r.Time.Before(since) && r.Time.Sub(logged[r.PID]).Abs() > 10*time.Minute {
			all.Failures = append(all.Failures, linux.LoginFailure{User: r.User, From: cmp.Or(r.Host, r.Line), PID: r.PID, Time: r.Time})
		}
	}
	slices.SortStableFunc(all.Logins, func(a, b linux.Login) int { return a.Start.Compare(b.Start) })
	slices.SortStableFunc(all.Failures, func(a, b linux.LoginFailure) int { return a.Time.Compare(b.Time) })
	return all, nil
}

// mergeLogins adds a second source's logins to the first's. Sources differ in the process and the form of the
// address that they record, so without a common pid one login is known by its user and its moment.
func mergeLogins(first, second []linux.Login) []linux.Login {
	if len(first) == 0 {
		return second
	} else if len(second) == 0 {
		return first
	}
	bySecond := make(map[int64][]int, len(first))
	for i, l := range first {
		bySecond[l.Start.Unix()] = append(bySecond[l.Start.Unix()], i)
	}
	taken := make([]bool, len(first))
	first = slices.Grow(first, len(second))
	for _, l := range second {
		twin := -1
		for _, offset := range []int64{0, -1, 1, -2, -3, -4, -5} {
			for _, i := range bySecond[l.Start.Unix()+offset] {
				if !taken[i] && first[i].User == l.User && (first[i].From == "") == (l.From == "") && (twin < 0 || l.PID != 0 && first[i].PID == l.PID) {
					twin = i
				}
			}
		}
		if twin < 0 {
			first = append(first, l)
			continue
		}
		t := &first[twin]
		taken[twin], t.Terminal, t.Via, t.Ending = true, cmp.Or(t.Terminal, l.Terminal), cmp.Or(t.Via, l.Via), cmp.Or(t.Ending, l.Ending)
		if t.End.IsZero() {
			t.End = l.End
		}
	}
	return first
}

func missedBefore(h host.Host, self host.Self, what string, oldest time.Time) {
	h.Missed(what+" before "+measure.Clock(oldest.In(self.Zone)), errors.New("too many records; only the newest were read"))
}

func wtmpdbLogins(ctx context.Context, h host.Host) (logins []linux.Login, kept bool, err error) {
	// Debian keeps it in the first place and links the second to it.
	files, err := h.Read(ctx, "/var/log/wtmp.db", "/var/lib/wtmpdb/wtmp.db")
	for _, f := range files {
		if f.Err == nil {
			logins, whole := linux.ParseWtmpdb(f.Data)
			if !whole {
				h.Missed("some logins in "+f.Path, errors.New("it is damaged, or was being written"))
			}
			return logins, true, nil
		} else if unseen(f.Err) {
			h.Missed("logins in "+f.Path, f.Err)
			return nil, true, nil
		}
	}
	return nil, false, err
}

// sshLogins believes only root, since any account can write to the journal as sshd.
func sshLogins(ctx context.Context, h host.Host, self host.Self, since time.Time) (LoginHistory, error) {
	type connection struct {
		boot string
		pid  int
	}
	type line struct {
		linux.SSHLine
		connection
		time time.Time
	}
	var lines []line
	read, oldest := 0, time.Time{}
	q := host.JournalQuery{
		Matches: []string{"_UID=0", "SYSLOG_IDENTIFIER=sshd", "SYSLOG_IDENTIFIER=sshd-session", "SYSLOG_IDENTIFIER=dropbear"},
		Since:   since, Limit: mostEntries, Words: linux.SSHWords(),
	}
	visit := func(e linux.JournalEntry) bool {
		if l := linux.ParseSSHLine(e.Message); l.Outcome != 0 {
			pid, _ := linux.CutDropbearStamp(e.Message) // the journal may give that of the listener, whose output it is
			lines = append(lines, line{l, connection{e.Boot, cmp.Or(pid, e.PID)}, e.Time})
		}
		read, oldest = read+1, e.Time
		return true
	}
	err := h.Journal(ctx, q, visit)
	if q.Words = nil; read == 0 && errors.As(err, new(*host.ExitError)) { // journalctl may be built without patterns
		err = h.Journal(ctx, q, visit)
	}
	if read == mostEntries {
		missedBefore(h, self, "the journal's logins", oldest)
		err = nil
	}
	var history LoginHistory
	open := map[connection]int{}
	type failure struct {
		index   int
		guessed bool
	}
	failed := map[connection]failure{}
	for _, l := range slices.Backward(lines) {
		earlier, again := failed[l.connection]
		again = again && l.time.Sub(history.Failures[earlier.index].Time) < 10*time.Minute // pids are reused
		switch i, isOpen := open[l.connection]; {
		case l.Outcome == linux.SSHAccepted:
			open[l.connection] = len(history.Logins)
			history.Logins = append(history.Logins, linux.Login{User: l.User, From: l.From, Via: l.Method, PID: l.pid, Start: l.time})
		case l.Outcome == linux.SSHClosed && isOpen:
			history.Logins[i].End = l.time
			delete(open, l.connection)
		case l.Outcome == linux.SSHClosed && again && history.Failures[earlier.index].From == "":
			history.Failures[earlier.index].From = l.From
		case l.Outcome == linux.SSHClosed, l.Outcome == linux.SSHRefused && again:
		case again && !earlier.guessed: // the connection's first guess was counted when its user was refused
			failed[l.connection] = failure{earlier.index, true}
		default:
			failed[l.connection] = failure{len(history.Failures), l.Outcome == linux.SSHWrong}
			history.Failures = append(history.Failures, linux.LoginFailure{User: l.User, From: l.From, PID: l.pid, Time: l.time})
		}
	}
	return history, err
}
