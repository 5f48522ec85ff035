package redact

import (
	b64 "encoding/base64"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// privateLabel is in pieces so that secret scanners pass over this file.
const privateLabel = "PRIVATE" + " KEY"

func randomBody(r *rand.Rand, size, width int) (lines []string) {
	raw := make([]byte, size)
	for i := range raw {
		raw[i] = byte(r.UintN(256))
	}
	for line := range slices.Chunk([]byte(b64.StdEncoding.EncodeToString(raw)), width) {
		lines = append(lines, string(line))
	}
	return lines
}

func armoured(label string, body []string) []string {
	return slices.Concat([]string{"-----BEGIN " + label + "-----"}, body, []string{"-----END " + label + "-----"})
}

var wrappings = []struct{ before, after string }{
	{"", ""},
	{"", "\r"},
	{"    ", ""},
	{"+", ""},
	{"-", ""},
	{"# ", ""},
	{`  "`, `\n",`},
	{"Jan  2 13:00:00 web1 app[7]: ", ""},
	{"2027-01-02T13:00:00.123456789Z ", ""},
	{"2027-01-02T13:00:00.123456789Z stdout F ", ""},
	{`{"log":"`, `\n","stream":"stdout"}`},
}

func wrap(lines []string, before, after string) string {
	return before + strings.Join(lines, after+"\n"+before) + after + "\n"
}

func assertGone(t *testing.T, way, got string, body []string) {
	t.Helper()
	for _, line := range body {
		if strings.Contains(got, line) {
			t.Fatalf("%s left %q in\n%s", way, line, got)
		}
	}
}

// byMessage redacts each line as a journal entry between its neighbours.
func byMessage(text string) string {
	lines := strings.Split("\n"+text+"\n", "\n")
	var out []string
	for i := 1; i < len(lines)-1; i++ {
		out = append(out, Line(lines[i-1], lines[i], lines[i+1]))
	}
	return strings.Join(out, "\n")
}

func TestKeysGoWhereverTheyAreCut(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 40 {
		label := []string{privateLabel, "RSA " + privateLabel, "OPENSSH " + privateLabel, "PGP " + privateLabel + " BLOCK"}[r.IntN(4)]
		body := randomBody(r, 100+r.IntN(3000), []int{64, 70, 76}[r.IntN(3)])
		key := armoured(label, body)
		for _, w := range wrappings {
			text := wrap(key, w.before, w.after)
			for way, redact := range map[string]func(string) string{"String": String, "Window": whole, "by line": byLine, "Line": byMessage} {
				got := redact(text)
				assertGone(t, way, got, body)
				if strings.Count(got, label) != 2 {
					t.Fatalf("%s lost the markers:\n%s", way, got)
				}
			}
			assertGone(t, "String without END", String(wrap(key[:len(key)-1], w.before, w.after)), body)
			assertGone(t, "String without BEGIN", String(wrap(key[1:], w.before, w.after)), body)
			assertGone(t, "Window without markers", whole(wrap(body, w.before, w.after)), body)
		}
		for _, eol := range []string{`\n`, `\\n`, `\r\n`, "#012", " "} {
			for _, lines := range [][]string{key, key[1:], key[:len(key)-1]} {
				assertGone(t, "String on one line", String(`got "`+strings.Join(lines, eol)+`"`), body)
			}
		}
	}
}

func TestPuttyKey(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	body := randomBody(r, 36, 64)
	text := "PuTTY-User-Key-File-3: ssh-ed25519\nPrivate-Lines: 1\n" + body[0] + "\nPrivate-MAC: " + strings.Repeat("a1", 32) + "\n"
	for _, got := range []string{String(text), whole(text), byLine(text)} {
		assertGone(t, "PuTTY", got, append(body, "a1a1"))
	}
}

func TestCertificatesStay(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for _, label := range []string{"CERTIFICATE", "PUBLIC KEY", "CERTIFICATE REQUEST", "DH PARAMETERS"} {
		cert, body := armoured(label, randomBody(r, 1500, 64)), randomBody(r, 1200, 64)
		for _, w := range wrappings {
			public := wrap(cert, w.before, w.after)
			text := public + wrap(armoured(privateLabel, body), w.before, w.after) + public
			for _, got := range []string{String(text), whole(text), byLine(text)} {
				assertGone(t, "a bundle", got, body)
				if !strings.HasPrefix(got, public) || !strings.HasSuffix(got, public) {
					t.Fatalf("%s was masked:\n%s", label, got)
				}
			}
		}
		if String(cert[1]) != cert[1] {
			t.Errorf("String masked the lone line %q", cert[1])
		}
		if got := Line("", cert[1], ""); got != Mark {
			t.Errorf("Line left %q, which nothing shows harmless", got)
		}
	}
}
