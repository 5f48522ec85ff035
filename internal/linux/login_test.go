package linux

import (
	"database/sql"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "modernc.org/sqlite"
)

// utmpSample lays records out as glibc's bits/utmp.h does. Only the narrow form is also tested against real files.
func utmpSample(size int) []byte {
	var data []byte
	for i, r := range []UtmpRecord{
		{Type: UtmpUser, Line: "pts/0", User: "ann", Host: "192.0.2.7"},
		{Type: UtmpUser, Line: "tty1", User: "a-name-of-exactly-32-characters."},
		{Type: utmpDead, Line: "pts/0"},
		{Type: utmpBoot, Line: "~", User: "reboot"},
		{Type: UtmpUser, Line: "pts/0", User: "bob"},
		{Type: utmpRunLevel, Line: "~", User: "shutdown"},
		{Type: UtmpUser, Line: "pts/0", User: "eve"},
	} {
		b, seconds := make([]byte, size), uint32(2200000000+i) // past 2038
		b[0], b[4] = byte(r.Type), byte(100+i)
		copy(b[8:], r.Line)
		copy(b[44:], r.User)
		copy(b[76:], r.Host)
		binary.LittleEndian.PutUint32(b[map[int]int{utmpNarrow: 340, utmpWide: 344}[size]:], seconds)
		data = append(data, b...)
	}
	return data
}

func loginWords(l Login) string {
	return fmt.Sprintln(l.User, l.From, l.Terminal, l.Via, l.PID, l.Start.Unix()%100, max(l.End.Unix(), 0)%100, l.Ending)
}

func TestUtmp(t *testing.T) {
	for _, size := range []int{utmpNarrow, utmpWide} {
		data := utmpSample(size)
		sameLines(t, PairLogins(ParseUtmp(LittleEndian, append(data, "half a record"...))), loginWords,
			"ann 192.0.2.7 pts/0 100 0 2", "a-name-of-exactly-32-characters. tty1 101 1 0 crash", "bob pts/0 104 4 5 shutdown", "eve pts/0 106 6 0")
		// At some lengths both sizes divide the file.
		for n := 1; n <= 50; n++ {
			if got := len(ParseUtmp(LittleEndian, slices.Repeat(data[:size], n))); got != n {
				t.Errorf("%d records of %d bytes read as %d", n, size, got)
			}
		}
	}
}

func TestLogindSession(t *testing.T) {
	l, ok := ParseLogindSession([]byte("# private\nUSER=ann\nSTATE=closing\nCLASS=user\nREMOTE_HOST=192.0.2.7\nSERVICE=sshd\nLEADER=21\nREALTIME=1798897758871931\n"))
	sameLines(t, []Login{l}, loginWords, "ann 192.0.2.7 sshd 21 58 0 lingering")
	if _, manager := ParseLogindSession([]byte("USER=ann\nCLASS=manager\n")); !ok || manager {
		t.Errorf("a user's session: %t; a manager's: %t", ok, manager)
	}
}

// wtmpdbSample is written by a real SQLite, with the schema in wtmpdb's source; the lab has no wtmpdb.
func wtmpdbSample(t testing.TB, pageSize, logins int) []byte {
	path := filepath.Join(t.TempDir(), "wtmp.db")
	db, err := sql.Open("sqlite", path)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.ExecContext(t.Context(), fmt.Sprintf(`PRAGMA page_size = %d; PRAGMA synchronous = OFF;
		CREATE TABLE wtmp(ID INTEGER PRIMARY KEY, Type INTEGER, User TEXT NOT NULL, Login INTEGER, Logout INTEGER, TTY TEXT, RemoteHost TEXT, Service TEXT) STRICT;
		INSERT INTO wtmp VALUES (NULL, 1, 'reboot', 1800000000000000, NULL, '~', '6.12', NULL), (NULL, 3, 'ann', 1800000001000000, NULL, 'tty1', NULL, 'login'),
			(NULL, 1, 'reboot', 1800000002000000, NULL, '~', '6.12', NULL);
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
		INSERT INTO wtmp SELECT NULL, 3, 'user' || i, 1800000003000000, 1800000009000000, 'ssh', '192.0.2.7', 'sshd' FROM n`, pageSize, logins)); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestWtmpdb(t *testing.T) {
	const n = 1000 // three levels deep, with the smallest pages
	for _, pageSize := range []int{512, 4096, 65536} {
		data := wtmpdbSample(t, pageSize, n)
		logins, whole := ParseWtmpdb(data)
		if !whole || len(logins) != n+1 {
			t.Fatalf("pages of %d: %d logins, whole: %t", pageSize, len(logins), whole)
		}
		sameLines(t, []Login{logins[0], logins[1], logins[n]}, loginWords,
			"ann tty1 login 0 1 0 crash", "user1 192.0.2.7 ssh sshd 0 3 9", "user1000 192.0.2.7 ssh sshd 0 3 9")
		if _, whole := ParseWtmpdb(data[:len(data)-pageSize]); whole {
			t.Errorf("pages of %d: a file without its last page reads as whole", pageSize)
		}
	}
}

// The lines of Dropbear follow its source.
func sshLineCases() map[string]SSHLine {
	return map[string]SSHLine{
		"Accepted publickey for ann from 2001:db8::7 port 6 ssh2: ED25519-CERT SHA256:x ID a from b port 1":     {SSHAccepted, "ann", "2001:db8::7", "publickey", false},
		"Failed password for root from 192.0.2.7 port 6 ssh2":                                                   {SSHWrong, "root", "192.0.2.7", "", false},
		"Failed keyboard-interactive/pam for invalid user a from 203.0.113.1 port 1 from 192.0.2.7 port 6 ssh2": {SSHWrong, "a from 203.0.113.1 port 1", "192.0.2.7", "", true},
		"Failed none for invalid user a from 192.0.2.7 port 6 ssh2":                                             {},
		"Invalid user  from 192.0.2.7 port 6":                                                                   {SSHRefused, "", "192.0.2.7", "", true},
		"Connection closed by authenticating user ann 192.0.2.7 port 6 [preauth]":                               {SSHRefused, "ann", "192.0.2.7", "", false},
		"User ann from 192.0.2.7 not allowed because not listed in AllowUsers":                                  {SSHRefused, "ann", "192.0.2.7", "", false},
		"Disconnected from user ann 192.0.2.7 port 6":                                                           {},
		"pam_unix(sshd:session): session closed for user ann":                                                   {Outcome: SSHClosed},
		"Pubkey auth succeeded for 'ann' with ssh-ed25519 key SHA256:x from 192.0.2.7:6":                        {SSHAccepted, "ann", "192.0.2.7", "pubkey", false},
		"[7] Jan 04 10:00:00 PAM password auth succeeded for 'ann' from 192.0.2.7:6":                            {SSHAccepted, "ann", "192.0.2.7", "password", false},
		"Auth succeeded with blank password for 'ann' from 192.0.2.7:6":                                         {SSHAccepted, "ann", "192.0.2.7", "none", false},
		"Password auth succeeded for 'ann' from 192.0.2.7:6, extra auth required":                               {},
		"Exit before auth from <2001:db8::7:6>: (user 'ann', 0 fails): Exited normally":                         {SSHRefused, "ann", "2001:db8::7", "", false},
		"Exit before auth from <192.0.2.7:6>: Exited normally":                                                  {Outcome: SSHClosed, From: "192.0.2.7"},
		"Exit (ann) from <192.0.2.7:6>: Disconnect received":                                                    {Outcome: SSHClosed, From: "192.0.2.7"},
		"Bad password attempt for 'root' from 2001:db8::7:6":                                                    {SSHWrong, "root", "2001:db8::7", "", false},
		"Login attempt for nonexistent user from 192.0.2.7:6":                                                   {SSHRefused, "", "192.0.2.7", "", true},
	}
}

func TestSSHLines(t *testing.T) {
	for line, want := range sshLineCases() {
		if got := ParseSSHLine(line); got != want {
			t.Errorf("%s: got %+v, want %+v", line, got, want)
		}
		if want.Outcome != 0 && !slices.ContainsFunc(SSHWords(), func(word string) bool { return strings.Contains(line, word) }) {
			t.Errorf("%s: holds none of SSHWords", line)
		}
	}
}

func FuzzLogins(f *testing.F) {
	for line := range sshLineCases() {
		f.Add([]byte(line))
	}
	f.Add(utmpSample(utmpNarrow))
	f.Add(wtmpdbSample(f, 512, 12))
	f.Fuzz(func(t *testing.T, data []byte) {
		ParseSSHLine(string(data))
		session, _ := ParseLogindSession(data)
		logins, _ := ParseWtmpdb(data)
		for _, l := range append(append(logins, session), PairLogins(ParseUtmp(LittleEndian, data))...) {
			if _, err := l.Start.MarshalJSON(); err != nil || len(logins) > len(data) {
				t.Errorf("%d logins from %d bytes: %v", len(logins), len(data), err)
			}
		}
	})
}

func TestUtmpOfABigEndianHost(t *testing.T) {
	record := make([]byte, utmpWide)
	record[1], record[7] = UtmpUser, 42
	copy(record[44:], "ann")
	binary.BigEndian.PutUint64(record[344:], 2200000007)
	sameLines(t, PairLogins(ParseUtmp(BigEndian, slices.Repeat(record, 2))), loginWords, "ann 42 7 0", "ann 42 7 0")
}
