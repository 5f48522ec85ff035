package redact

import (
	"os"
	"slices"
	"strings"
	"testing"
)

type example struct{ in, want string }

func readTestdata(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSuffix(string(data), "\n")
}

// parseExample reads text whose secrets stand between « and ».
func parseExample(text string) (e example) {
	text = strings.NewReplacer("␛", "\x1b", "␦", "\xff").Replace(text)
	for text != "" {
		before, rest, found := strings.Cut(text, "«")
		e.in, e.want = e.in+before, e.want+before
		if !found {
			break
		}
		var secret string
		secret, text, _ = strings.Cut(rest, "»")
		e.in, e.want = e.in+secret, e.want+Mark
	}
	return e
}

func examples(t testing.TB) (list []example) {
	for _, paragraph := range strings.Split(readTestdata(t, "secret.txt"), "\n\n")[1:] {
		cases := []string{paragraph}
		if lines, ok := strings.CutPrefix(paragraph, "lines\n"); ok {
			cases = strings.Split(lines, "\n")
		}
		for _, text := range cases {
			list = append(list, parseExample(text))
		}
	}
	for line := range strings.SplitSeq(readTestdata(t, "plain.txt"), "\n") {
		list = append(list, example{line, line})
	}
	return list
}

func whole(text string) string { return string(Window([]byte(text), 0, len(text))) }

// byLine redacts each line through a Window of its own, with just the context that a reader must supply.
func byLine(text string) string {
	var out strings.Builder
	at := 0
	for line := range strings.Lines(text) {
		from, to := max(0, at-Context), min(len(text), at+len(line)+Context)
		out.Write(Window([]byte(text[from:to]), at-from, at-from+len(line)))
		at += len(line)
	}
	return out.String()
}

func check(t *testing.T, e example) {
	t.Helper()
	for _, way := range []struct {
		name   string
		redact func(string) string
	}{{"String", String}, {"Window", whole}, {"Window by line", byLine}} {
		for _, eol := range []string{"\n", "\r\n"} {
			in, want := strings.ReplaceAll(e.in+"\n", "\n", eol), strings.ReplaceAll(e.want+"\n", "\n", eol)
			if got := way.redact(in); got != want {
				t.Errorf("%s(%q)\n got %q\nwant %q", way.name, in, got, want)
				return
			}
		}
	}
}

func TestExamples(t *testing.T) {
	for _, e := range examples(t) {
		check(t, e)
	}
}

func TestExamplesBehindASyslogHeader(t *testing.T) {
	const header = "Jan  2 13:00:00 web1 app[7]: "
	for _, e := range examples(t) {
		if !strings.Contains(e.in, "\n") && !strings.Contains(e.in, ":5432:app") {
			check(t, example{header + e.in, header + e.want})
		}
	}
}

func TestVendorTokens(t *testing.T) {
	body := strings.Repeat("aB3x", 10)
	for _, k := range listKeywords() {
		if k.rule == ruleToken && k.text != "key-" && k.text != "md5" {
			check(t, parseExample("sent «"+k.text+body+"» upstream"))
		}
	}
	for _, text := range []string{
		"id «AK" + "IA" + strings.Repeat("A7", 8) + "».",
		"«ey" + "J" + body + ".ey" + "J" + body + "." + body + "»",
		"https://hooks.slack" + ".com/services/«T0/B0/" + body + "»",
		"https://discord.com/api/web" + "hooks/«1234/" + body + "»",
		"https://api.telegram.org/bot123456789:«A" + "A" + body[:33] + "»/getMe",
		"https://«" + body + "»@example.org/a.git",
	} {
		check(t, parseExample(text))
	}
}

func TestArgs(t *testing.T) {
	for _, line := range []string{
		"app|--password|«a b»|--port|1",
		"app|--password=«a b»|x",
		"app|--password|«-x9!»",
		"app|--password|--verbose",
		"app|--password-file|/run/db|--key|name",
		"env|DB_PASSWORD=«a b»|PWD=/x|app",
		"/usr/bin/mysql|-u|root|-p«a b»|app",
		"mysql|-p|app",
		"curl|-u|bob:«a b»|https://example.org",
		"sudo|sshpass|-p|«abc»|ssh|-p|2222|db",
		"sh|-c|mysql -p«abc» app; sleep 1",
		"worker: app --token «abc» --queue mail",
		"ssh|-p2222|db|mkdir|-p|/srv",
	} {
		e := parseExample(line)
		argv := strings.Split(e.in, "|")
		if got := Args(argv); !slices.Equal(got, strings.Split(e.want, "|")) {
			t.Errorf("Args(%q) = %q", argv, got)
		}
		if strings.Join(argv, "|") != e.in {
			t.Errorf("Args changed its argument to %q", argv)
		}
	}
}

func TestSensitive(t *testing.T) {
	for name, want := range map[string]bool{
		"password": true, "PGPASSWORD": true, "apiKey": true, "X-Auth-Token": true, "db.pass": true, "password2": true,
		"": false, "path": false, "key": false, "password_file": false, "max_tokens": false, "bypass": false, "public_key": false,
	} {
		if Sensitive(name) != want {
			t.Errorf("Sensitive(%q) = %v", name, !want)
		}
	}
}

func TestCleanTextCostsNoAllocation(t *testing.T) {
	text := readTestdata(t, "plain.txt")
	buf := []byte(text)
	if n := testing.AllocsPerRun(5, func() { String(text); Window(buf, 0, len(buf)) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
	if out := Window(buf, 0, len(buf)); &out[0] != &buf[0] {
		t.Error("Window copied clean text")
	}
}

func TestGateHasRoomForEveryKeyword(t *testing.T) {
	if gate := theGate(); len(gate.keywords) >= len(gate.next) {
		t.Fatalf("%d keywords", len(gate.keywords))
	}
}
