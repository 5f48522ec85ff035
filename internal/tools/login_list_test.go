package tools

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/status"
)

func utmpRecord(pid int, line, user, from string, at time.Time) []byte {
	b := make([]byte, 384)
	b[0] = 7
	binary.LittleEndian.PutUint32(b[4:], uint32(pid))
	copy(b[8:], line)
	copy(b[44:], user)
	copy(b[76:], from)
	binary.LittleEndian.PutUint32(b[340:], uint32(at.Unix()))
	return b
}

// loginHost has a journal of sshd's lines, each "PID message", a second apart from an hour ago.
func loginHost(lines ...string) (fake *hosttest.Fake, start time.Time) {
	fake = hosttest.New(`
-- /etc/passwd --
root:x:0:0::/root:/bin/sh
ann:x:1000:1000::/home/ann:/bin/sh
-- /run/utmp --
-- /var/log/wtmp --
-- /var/log/btmp --
-- /var/log/journal/0/system.journal --
-- /proc/1/stat --
`)
	start = time.Now().Add(-time.Hour)
	var journal strings.Builder
	for i, line := range slices.Backward(lines) {
		pid, message, _ := strings.Cut(line, " ")
		fmt.Fprintf(&journal, "__REALTIME_TIMESTAMP=%d\n_PID=%s\nMESSAGE=%s\n\n", start.Add(time.Duration(i)*time.Second).UnixMicro(), pid, message)
	}
	fake.Put("$ journalctl _UID=0", []byte(journal.String()))
	return fake, start
}

func TestLoginListCountsEachLoginOnce(t *testing.T) {
	fake, start := loginHost(
		"10 Invalid user oracle from 192.0.2.7 port 1",
		"10 Failed password for invalid user oracle from 192.0.2.7 port 1 ssh2",
		"10 Failed password for invalid user oracle from 192.0.2.7 port 1 ssh2",
		"11 Failed password for ann from 192.0.2.7 port 2 ssh2",
		"11 Connection closed by authenticating user ann 192.0.2.7 port 2 [preauth]",
		"12 Accepted password for ann from 192.0.2.7 port 3 ssh2",
		"20 Accepted publickey for root from 192.0.2.8 port 4 ssh2",
		"21 Accepted publickey for root from 192.0.2.8 port 5 ssh2",
	)
	terminal := utmpRecord(13, "pts/0", "ann", "laptop.example", start.Add(6*time.Second))
	fake.Put("/var/log/wtmp", terminal)
	fake.Put("/var/log/wtmp.1", utmpRecord(5, "tty1", "bob", "", start.AddDate(0, 0, -20)))
	fake.Put("/run/utmp", append(terminal, utmpRecord(14, "pts/9", "ghost", "", start)...))
	fake.Put("/proc/13/stat", nil)
	fake.Put("/var/log/btmp", append(utmpRecord(11, "ssh:notty", "ann", "192.0.2.7", start), utmpRecord(30, "tty2", "root", "", start)...))
	rig := enginetest.New(t, All(), fake)
	reads(t, rig.Ask("login_list"), status.OK, "1 session; 3 logins and 4 failed attempts", "ann 192.0.2.7 pts/0 password",
		"ann (unknown) 2, ann 1 tty2 1", "!ghost", "!bob", "!oracle")
	if rows := enginetest.Data[loginLists](t, rig.Ask("login_list", "match", "root")).Recent.List; len(rows) != 1 || rows[0].Earlier != 1 {
		t.Errorf("two logins without a terminal are not one row: %+v", rows)
	}
	reads(t, rig.Ask("login_list", "state", "recent", "since", "30d"), status.Partial, "4 logins", "bob - tty1", "!failed")
}

func TestLoginListHidesNamesThatMayBePasswords(t *testing.T) {
	var lines []string
	for i := range 1000 {
		lines = append(lines,
			fmt.Sprintf("%d Invalid user admin from 10.0.%d.%d port 1", 2*i, i/250, i%250),
			fmt.Sprintf("%d Invalid user Tr0ub4dor from 192.0.2.%d port 1", 2*i+1, i%2))
	}
	fake, _ := loginHost(lines...)
	rig := enginetest.New(t, All(), fake)
	reads(t, rig.Ask("login_list"), status.OK, "2000 failed attempts", "(unknown) 500", "admin 1", "987 more rows", "!Tr0ub4dor")
	reads(t, rig.Ask("login_list", "match", "Tr0"), status.OK, "0 failed attempts")
}

func TestLoginListSaysWhatItCannotSee(t *testing.T) {
	fake, _ := loginHost()
	fake.Put("/var/log/btmp | denied", nil)
	reads(t, enginetest.New(t, All(), fake).Ask("login_list"), status.Partial, "failed logins in /var/log/btmp", "!0 failed")

	fake, _ = loginHost()
	fake.Put("/var/log/wtmp.1", []byte("no record"))
	reads(t, enginetest.New(t, All(), fake).Ask("login_list"), status.Partial, "logins in /var/log/wtmp", "damaged", "!btmp")

	// Debian 13 keeps none of the three files.
	journalOnly := hosttest.New("-- /run/systemd/sessions/ --\n-- /var/log/wtmp.db --\n-- /var/log/journal/0/system.journal --\n-- $ journalctl --\n")
	reads(t, enginetest.New(t, All(), journalOnly).Ask("login_list"), status.OK, "0 failed attempts")
	reads(t, enginetest.New(t, All(), hosttest.New()).Ask("login_list"), status.Partial, "neither logind nor utmp", "!0 failed")

	fake, start := loginHost()
	fake.Put("/var/log/btmp | size=900000000", nil)
	fake.Put("$ tail /var/log/btmp", slices.Repeat(utmpRecord(9, "ssh:notty", "root", "192.0.2.7", start), 25000))
	reads(t, enginetest.New(t, All(), fake).Ask("login_list"), status.Partial, "25000 failed attempts", "only the newest were read")
	reads(t, enginetest.New(t, All(), fake, "paths.deny = ['/var/log/btmp']").Ask("login_list"), status.Partial, "deny list", "!192.0.2.7")
}

func TestLoginListOutlastsASlowFile(t *testing.T) {
	t.Parallel()
	fake, _ := loginHost("20 Accepted publickey for root from 192.0.2.8 port 4 ssh2")
	fake.Put("/var/log/btmp | size=900000000", nil)
	fake.Put("$ tail /var/log/btmp | hang", nil)
	r := enginetest.New(t, All(), fake, "[limits]\ntimeout = \"3s\"").Ask("login_list")
	reads(t, r, status.Partial, "192.0.2.8", "failed logins in /var/log/btmp", "no answer in time")
}

func TestLoginListWhereJournalctlCannotMatch(t *testing.T) {
	fake, _ := loginHost("20 Accepted publickey for root from 192.0.2.8 port 4 ssh2")
	fake.Put("$ journalctl _UID=0 --case-sensitive=true | exit=1", []byte("Compiled without pattern matching support"))
	reads(t, enginetest.New(t, All(), fake).Ask("login_list"), status.OK, "1 login", "192.0.2.8")
}

func TestLoginListSaysWhereRotationEndsIt(t *testing.T) {
	fake, start := loginHost()
	fake.Put("/var/log/wtmp.1", utmpRecord(5, "tty1", "ann", "", start.AddDate(0, 0, -40)))
	rig := enginetest.New(t, All(), fake)
	reads(t, rig.Ask("login_list", "since", "90d"), status.Partial, "1 login", "logins in /var/log/wtmp before")
	reads(t, rig.Ask("login_list", "since", "30d"), status.OK, "0 logins")
}
