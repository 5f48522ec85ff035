package redact

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// logFormats are lines of made-up logs, each with two numbers to fill in.
var logFormats = map[string][]string{
	"syslog": {
		"Jan  2 13:00:01 web1 systemd[1]: Started session-%d.scope - Session %d of User deploy.",
		"Jan  2 13:00:02 web1 sshd[%d]: Failed password for root from 192.0.2.7 port %d ssh2",
		"Jan  2 13:00:03 web1 CRON[%d]: pam_unix(cron:session): session opened for user root(uid=0) by (uid=%d)",
		"Jan  2 13:00:04 web1 kernel: [%d.%d] EXT4-fs (sda1): mounted filesystem with ordered data mode",
		"Jan  2 13:00:05 web1 postfix/smtp[%d]: 4F2A1C: to=<ops@example.org>, relay=mx.example.org:25, delay=0.%d, status=sent",
		"Jan  2 13:00:06 web1 orders[%d]: order %d stored in 12 ms",
	},
	"nginx": {
		`192.0.2.7 - - [02/Jan/2027:13:00:00 +0000] "GET /api/orders/%d?page=2 HTTP/1.1" 200 %d "https://example.org/" "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0 Safari/537.36"`,
		`192.0.2.9 - - [02/Jan/2027:13:00:01 +0000] "POST /login?try=%d HTTP/1.1" 302 %d "-" "curl/8.5.0"`,
	},
	"json": {
		`{"time":"2027-01-02T13:00:00.123Z","level":"info","msg":"request served","path":"/api/orders/%d","status":200,"trace_id":"%032x"}`,
		`{"time":"2027-01-02T13:00:00.456Z","level":"warn","msg":"token expired","user_id":%d,"cache_key":"orders:%d"}`,
	},
}

func madeUpLog(formats []string) string {
	r := rand.New(rand.NewPCG(7, 7))
	var text strings.Builder
	for text.Len() < 256<<10 {
		fmt.Fprintf(&text, formats[r.IntN(len(formats))]+"\n", r.IntN(1e5), r.IntN(1e5))
	}
	return text.String()
}

func benchmarkText(b *testing.B, name, text string) {
	buf := []byte(text)
	run := func(way string, redact func()) {
		b.Run(name+"/"+way, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				redact()
			}
		})
	}
	run("String", func() { String(text) })
	run("Window", func() { Window(buf, 0, len(buf)) })
	run("WindowByLine", func() {
		at := 0
		for line := range strings.Lines(text) {
			Window(buf, at, at+len(line))
			at += len(line)
		}
	})
}

func BenchmarkLog(b *testing.B) {
	for name, formats := range logFormats {
		benchmarkText(b, name, madeUpLog(formats))
	}
}

func BenchmarkShortString(b *testing.B) {
	for b.Loop() {
		String("orders-api.service")
	}
}

// BenchmarkRepeated shows that time is linear: each input runs at the same rate when it is ten times as long.
func BenchmarkRepeated(b *testing.B) {
	for _, unit := range []string{"password=", `key="`, "://a:", "mysql -a ", "pass=\\\n", " a: b\n", "-----BEGIN " + privateLabel + "-----\n"} {
		for _, size := range []int{100 << 10, 1000 << 10} {
			benchmarkText(b, fmt.Sprintf("%q/%d", unit, size), strings.Repeat(unit, size/len(unit)))
		}
	}
}
