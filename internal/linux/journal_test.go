package linux

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"testing"
)

func FuzzJournal(f *testing.F) {
	for _, entry := range []string{
		"SYSLOG_IDENTIFIER=systemd\n_PID=1\nUNIT=a.service\nMESSAGE=a.service: Main process exited, code=killed, status=9/KILL",
		"SYSLOG_IDENTIFIER=kernel\nMESSAGE=Out of memory: Killed process 7 (a) total-vm:1kB",
		"SYSLOG_IDENTIFIER=sudo\nMESSAGE=ann : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/bin/ls",
		"_COMM=sshd\nMESSAGE\n\x2f\x00\x00\x00\x00\x00\x00\x00Accepted password for ann from ::1 port 3 ssh2\n",
	} {
		f.Add([]byte("__REALTIME_TIMESTAMP=1798891200000000\nPRIORITY=3\n" + entry + "\n\n"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		r := NewJournalReader(bytes.NewReader(data))
		for e, err := r.Next(); err == nil; e, err = r.Next() {
			e.Event()
			if e.ExitOf(); e.Priority < 0 || e.Priority > 7 {
				t.Errorf("%+v", e)
			}
		}
		// No message can forge a field or an entry.
		length := binary.LittleEndian.AppendUint64(nil, uint64(len(data)))
		r = NewJournalReader(bytes.NewReader(slices.Concat([]byte("MESSAGE\n"), length, data, []byte("\n_PID=7\n\n"))))
		e, err := r.Next()
		if _, end := r.Next(); err != nil || end == nil || e.PID != 7 || e.Message != string(data[:min(len(data), maxJournalField)]) {
			t.Errorf("%+v, %v, then %v", e, err, end)
		}
	})
}

func FuzzSmallTexts(f *testing.F) {
	for _, seed := range []string{
		"a\x00-p\x0080\x00", "/proc/12/fd/3", "socket:[7]", "adm:x:4:ann,bob\n", `{"message":"no such container"}`, "A=\"b c\"\nd 5\n",
		"bind() to [::]:80 failed, port 81; cannot load /etc/a.pem",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		data := []byte(text)
		ParseEngineError(data)
		ParseAssignments(data)
		ParseCounters(data)
		ParseNumber(data)
		ParseDescriptor(text, text)
		ParseDescriptor("/proc/1/fd/1", text)
		GroupsOf(data, "ann")
		CertificatePaths(text)
		signs := map[string][]byte{}
		for _, sign := range ContainerSigns() {
			signs[sign] = data
		}
		InContainer(signs, true)
		if ports := PortsIn(text); slices.ContainsFunc(ports, func(p int) bool { return p < 1 || p > 65535 }) || strings.Contains(ParseCmdline(data), "\x00") {
			t.Errorf("the ports %v, the command %q", ports, ParseCmdline(data))
		}
	})
}
