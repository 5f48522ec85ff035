package linux

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var someID = strings.Repeat("ab", 32)

func TestContainerListStatus(t *testing.T) {
	for _, c := range []struct{ state, status, want string }{
		{"running", "Up 2 hours", "running  0 false"},
		{"running", "Up 7 seconds (unhealthy)", "running unhealthy 0 true"},
		{"running", "Up 1 second (health: starting)", "running starting 0 false"},
		{"running", "Up 1 second ago (starting)", "running starting 0 false"},
		{"paused", "Up 2 hours (Paused)", "paused  0 false"},
		{"exited", "Exited (137) 5 seconds ago (unhealthy)", "exited  137 true"},
		{"stopped", "Exited (143) 5 seconds ago", "exited  143 false"},
		{"restarting", "Restarting (1) 2 seconds ago", "restarting  1 true"},
		{"configured", "Created", "created  0 false"},
	} {
		all, err := ParseContainerList(fmt.Appendf(nil, `[{"Id":%q,"Names":["/db","/web/db"],"State":%q,"Status":%q}]`, someID, c.state, c.status))
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprintf("%s %s %d %t", all[0].State, all[0].Health, all[0].ExitCode, all[0].Troubled()); got != c.want || all[0].Name != "db" {
			t.Errorf("%s: got %q of %s", c.status, got, all[0].Name)
		}
	}
	for _, bad := range []string{"", "<html>", `{"message":"x"}`, `[{"Id":"--latest"}]`} {
		if _, err := ParseContainerList([]byte(bad)); err == nil {
			t.Errorf("%q passed", bad)
		}
	}
}

func TestInspectionDropsValues(t *testing.T) {
	docker := `{"Id":"` + someID + `","Name":"/web","State":{"Status":"running","FinishedAt":"0001-01-01T00:00:00Z","Health":{"Status":"healthy"}},
		"Config":{"Env":["B=hidden=too","A"]},"HostConfig":{"NanoCpus":500000000,"PidsLimit":null},
		"NetworkSettings":{"Ports":{"80/tcp":[{"HostIp":"0.0.0.0","HostPort":"8080"},{"HostIp":"::","HostPort":"8080"}],"53/udp":null}}}`
	podman3 := `[{"Id":"` + someID + `","Name":"web","State":{"Status":"running","Healthcheck":{"Status":"healthy"}},
		"Config":{"Env":["A=hidden","B="],"Entrypoint":"","CreateCommand":["-e","A=hidden"]},
		"HostConfig":{"CpuQuota":50000,"CpuPeriod":100000,"PidsLimit":-1,"PortBindings":{"80/tcp":[{"HostIp":"","HostPort":"8080"}]}}}]`
	for _, text := range []string{docker, podman3} {
		all, err := ParseContainers([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		c := all[0]
		got := fmt.Sprint(c.Name, c.Variables, c.Health, c.Ports, c.CPULimit, c.TaskLimit, c.Finished.IsZero())
		if got != "web[A B]healthy[8080->80/tcp] 50 0 true" || strings.Contains(fmt.Sprintf("%+v", c), "hidden") {
			t.Errorf("got %s of %+v", got, c)
		}
	}
}

func TestContainerEnding(t *testing.T) {
	for want, c := range map[string]Container{
		"":                                 {State: "created"},
		"exited with status 0":             {State: "exited"},
		"exited with status 139 (SIGSEGV)": {State: "exited", ExitCode: 139},
		"exited with status 203":           {State: "exited", ExitCode: 203},
		"could not start (status 128)":     {State: "created", ExitCode: 128},
		"ran out of memory and exited with status 137": {State: "restarting", ExitCode: 137, OOMKilled: true},
	} {
		if got := c.Ending(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func frame(stream byte, text string) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{stream, 0, 0, 0}, uint32(len(text))), text...)
}

func TestFramedAndRawLogsGiveTheSameText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var framed, raw []byte
		var want []string
		for second := range 20 {
			stamp := fmt.Sprintf("2027-01-02T03:04:%02d.000000000Z ", second)
			// The program's own time is earlier than the engine's.
			text := []string{"", " indented", "password=hunter2", "2027-01-02T03:03:59.999999999Z its own", "\x01\x00\x00\x00"}[random.IntN(5)]
			stream, cut := byte(1+random.IntN(2)), 0
			if want = append(want, text); random.IntN(2) == 0 {
				cut = random.IntN(len(text) + 1)
				framed, raw = append(framed, frame(stream, stamp+text[:cut])...), append(raw, stamp+text[:cut]...)
			}
			framed, raw = append(framed, frame(stream, stamp+text[cut:]+"\n")...), append(raw, stamp+text[cut:]+"\r\n"...)
		}
		for _, log := range [][]byte{framed, raw} {
			lines, remarks := ParseContainerLog(log)
			var got []string
			for _, line := range lines {
				got = append(got, line.Text)
			}
			if !slices.Equal(got, want) || remarks != nil {
				t.Fatalf("got %q and %q\nwant %q", got, remarks, want)
			}
		}
	}
	if _, remarks := ParseContainerLog(frame(3, "Error grabbing logs: bad JSON\n")); len(remarks) != 1 {
		t.Errorf("got %q", remarks)
	}
}

func FuzzContainerAnswers(f *testing.F) {
	f.Add([]byte(`[{"Id":"` + someID + `","Status":"Exited (1)","Config":{"Env":["A=b"]}}]`))
	f.Add(frame(1, "2027-01-02T03:04:05.000000000Z a2027-01-02T03:04:05.000000000Z b\n"))
	f.Add([]byte("\x01\x00\x00\x00\xff\xff\xff\xffx"))
	f.Fuzz(func(t *testing.T, data []byte) {
		listed, _ := ParseContainerList(data)
		inspected, _ := ParseContainers(data)
		for _, c := range append(listed, inspected...) {
			if c.Events(); !IsContainerID(c.ID) || strings.Contains(strings.Join(c.Variables, ""), "=") {
				t.Errorf("got %+v", c)
			}
		}
		lines, _ := ParseContainerLog(data)
		if !slices.IsSortedFunc(lines, func(a, b ContainerLine) int { return a.Time.Compare(b.Time) }) {
			t.Error("out of order")
		}
	})
}
