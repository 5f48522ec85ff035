package tools

import (
	"fmt"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/logs/logstest"
	"github.com/auscult/auscult/internal/status"
)

func withFile(t *testing.T, content string) *enginetest.Rig {
	t.Helper()
	fake := hosttest.New()
	fake.Put("/var/log/x", []byte(content))
	return enginetest.New(t, All(), fake)
}

func TestFileReadAsPeopleSaveThem(t *testing.T) {
	const want = "1:café 2: 3:password=[redacted]"
	for name, content := range map[string]string{
		"plain":            "café\n\npassword=hunter22\n",
		"no final newline": "café\n\npassword=hunter22",
		"CRLF and a BOM":   "\ufeffcafé\r\n\r\npassword=hunter22\r\n",
		"UTF-16":           "\xff\xfec\x00a\x00f\x00\xe9\x00" + strings.Join(strings.Split("\r\n\r\npassword=hunter22\r\n", ""), "\x00") + "\x00",
		"colours":          "café\n\n\x1b[1mpassword\x1b[0m=hunter22\n",
		"a hole":           strings.Repeat("\x00", 900_000) + "café\n\npassword=hunter22\n",
		"gzip":             string(logstest.Gzip([]byte("café\n\npassword=hunter22\n"))),
	} {
		for _, from := range []string{"1", "-3", "-9"} {
			r := withFile(t, content).Ask("file_read", "path", "/var/log/x", "from_line", from)
			var got []string
			for _, l := range enginetest.Data[fileLines](t, r).Rows {
				got = append(got, fmt.Sprintf("%d:%s", l.Number, l.Text))
			}
			if strings.Join(got, " ") != want || r.Status != status.OK || r.Page.FromLine != 0 || *r.Page.Total != 3 {
				t.Errorf("%s, from line %s:\n%s", name, from, r.Text)
			}
		}
	}
}

func TestFileReadRefusals(t *testing.T) {
	for want, content := range map[string]string{
		"an ELF program":   "\x7fELF\x02\x01",
		"binary data":      strings.Repeat("\x07\x00\x00\x00pts/0\x00\x00\x00", 50),
		"only NUL bytes":   strings.Repeat("\x00", 5000),
		"has only 2 lines": "a\nb\n",
		"damaged":          "\x1f\x8bnot gzip at all",
	} {
		if r := withFile(t, content).Ask("file_read", "path", "/var/log/x", "from_line", "3"); r.Status.Answered() || !strings.Contains(r.Error, want) {
			t.Errorf("want %q, got %s", want, r.Text)
		}
	}
	if r := withFile(t, "").Ask("file_read", "path", "/var/log/x"); !strings.Contains(r.Text, "empty") {
		t.Errorf("an empty file gave %s", r.Text)
	}
}

func TestFileReadHidesAKeyWhereverThePageStarts(t *testing.T) {
	const body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
	rig := withFile(t, "before\n-----BEGIN PRIVATE KEY-----\n"+strings.Repeat(body+"\n", 25)+"Zm9vYg==\n-----END PRIVATE KEY-----\nafter\n")
	for from := -30; from <= 30; from++ {
		r := rig.Ask("file_read", "path", "/var/log/x", "from_line", fmt.Sprint(from), "limit", "1")
		if len(enginetest.Data[fileLines](t, r).Rows) != 1 || strings.Contains(r.Text, body[:12]) || strings.Contains(r.Text, "Zm9v") {
			t.Errorf("from line %d: %s", from, r.Text)
		}
	}
}

// An answer that is cut to its size limit goes on from the first line that it left out.
func TestFileReadPagesJoin(t *testing.T) {
	rig := withFile(t, strings.Repeat(strings.Repeat("word ", 60)+"\n", 100)+strings.Repeat("long ", 400_000)+"\nend\n")
	var lines []logs.Line
	for from := 1; from != 0; {
		r := rig.Ask("file_read", "path", "/var/log/x", "from_line", fmt.Sprint(from))
		if lines, from = append(lines, enginetest.Data[fileLines](t, r).Rows...), r.Page.FromLine; len(r.Text) > 8<<10 {
			t.Fatalf("an answer of %d bytes", len(r.Text))
		}
	}
	if len(lines) != 102 || !lines[100].Cut || lines[99].Cut || lines[101] != (logs.Line{Number: 102, Text: "end"}) {
		t.Errorf("got %d lines, ending in %+v", len(lines), lines[len(lines)-1])
	}
}
