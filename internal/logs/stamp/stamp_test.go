package stamp

import (
	"math/rand/v2"
	"testing"
	"time"
	_ "time/tzdata"
)

// The host is one hour ahead of UTC in winter, and its file last changed on 2 January 2027.
func berlinParser(t testing.TB) *Parser {
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	return NewParser(zone, time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC))
}

type sample struct {
	name, line, utc  string
	level            Level
	program, message string
}

func samples() []sample {
	const nine, ten = "2027-01-02 09:00:00", "2027-01-02 10:00:00"
	return []sample{
		{"syslog", "Jan  2 10:00:00 web1 sshd[812]: Accepted publickey for diag", nine, None, "sshd", "Accepted publickey for diag"},
		{"syslog, last year", "Dec 31 23:59:58 web1 cron: tick", "2026-12-31 22:59:58", None, "cron", "tick"},
		{"syslog, this year", "Jan  1 00:00:03 web1 cron: tick", "2026-12-31 23:00:03", None, "cron", "tick"},
		{"syslog, leap day", "Feb 29 10:00:00 web1 cron: tick", "2024-02-29 09:00:00", None, "cron", "tick"},
		{"syslog, summer", "Jul 14 10:00:00 web1 cron: tick", "2026-07-14 08:00:00", None, "cron", "tick"},
		{"syslog, no tag", "Jan  2 10:00:00 web1 last message repeated 2 times", nine, None, "", "last message repeated 2 times"},
		{"syslog, level", "Jan  2 10:00:00 web1 sshd[1]: error: kex failed", nine, Error, "sshd", "kex failed"},
		{"syslog, sudo", "Jan  2 10:00:00 web1 sudo:     diag : PWD=/", nine, None, "sudo", "    diag : PWD=/"},
		{"syslog, kernel", "Jan  2 10:00:00 web1 kernel: [  12.345678] eth0: up", nine, None, "kernel", "eth0: up"},
		{"syslog, BusyBox", "Jan  2 10:00:00 web1 daemon.err ntpd[3]: no peer", nine, Error, "ntpd", "no peer"},
		{"syslog, ISO", "2027-01-02T10:00:00.123456+00:00 web1 systemd[1]: Started x.", ten + ".123456", None, "systemd", "Started x."},
		{"syslog around logfmt", `2027-01-02T10:00:00Z web1 dockerd[5]: time="2020-01-01T00:00:00Z" level=warning msg="slow"`, ten, Warning, "dockerd", "slow"},
		{"RFC 3164", "<27>Jan  2 10:00:00 web1 app: down", nine, Error, "app", "down"},
		{"RFC 5424", `<165>1 2027-01-02T10:00:00.003Z web1 app 8 ID47 [a@1 k="v\"]"][b@1] hello`, ten + ".003", Notice, "app", "hello"},
		{"RFC 5424, no data", "<34>1 2027-01-02T03:00:00-07:00 web1 su - - - failed", ten, Critical, "su", "failed"},
		{"ISO", "2027-01-02T10:00:00+0530 started", "2027-01-02 04:30:00", None, "", "started"},
		{"nginx access", `192.0.2.7 - - [02/Jan/2027:10:00:00 +0000] "GET / HTTP/1.1" 502 5`, ten, Error, "", `GET / HTTP/1.1" 502 5`},
		{"Apache vhost", `a.example:80 ::1 - bob [02/Jan/2027:05:00:00 -0500] "GET /\" 500 x" 200 5`, ten, Info, "", `GET /\" 500 x" 200 5`},
		{"Django", `[02/Jan/2027 10:00:00] "GET /x HTTP/1.1" 404 9`, nine, Warning, "", `GET /x HTTP/1.1" 404 9`},
		{"nginx error", "2027/01/02 10:00:00 [error] 81#81: *5 connect() failed", nine, Error, "", "connect() failed"},
		{"Apache error", "[Sat Jan 02 10:00:00.123456 2027] [proxy:error] [pid 8:tid 9] AH00957: failed", nine + ".123456", Error, "", "AH00957: failed"},
		{"PostgreSQL", "2027-01-02 10:00:00.123 UTC [81] LOG:  checkpoint starting", ten + ".123", Info, "", "checkpoint starting"},
		{"PostgreSQL, user", "2027-01-02 10:00:00.123 EST [81] app@shop FATAL:  no role", "2027-01-02 15:00:00.123", Error, "", "no role"},
		{"PostgreSQL, offset", "2027-01-02 13:00:00 +03 [81] [unknown]@[unknown] ERROR:  bad", ten, Error, "", "bad"},
		{"MySQL", "2027-01-02T10:00:00.000001Z 0 [Warning] [MY-010068] [Server] CA is self signed.", ten + ".000001", Warning, "", "CA is self signed."},
		{"MariaDB", "2027-01-02  9:00:00 0 [Note] InnoDB: ready", "2027-01-02 08:00:00", Info, "", "InnoDB: ready"},
		{"old MySQL", "270102 10:00:00 [ERROR] Aborting", nine, Error, "", "Aborting"},
		{"Log4j", "2027-01-02 10:00:00,123 ERROR [pool-1 a] c.x.Orders - lost", nine + ".123", Error, "", "c.x.Orders - lost"},
		{"Logback", "10:00:00.123 [main] WARN  c.x.Orders - slow", nine + ".123", Warning, "", "c.x.Orders - slow"},
		{"Logback, yesterday", "23:00:00.000 [main] INFO c.x - up", "2027-01-01 22:00:00", Info, "", "c.x - up"},
		{"Spring", "2027-01-02T10:00:00.123Z  INFO 81 --- [  main] c.x.App : up", ten + ".123", Info, "", "c.x.App : up"},
		{"Elasticsearch", "[2027-01-02T10:00:00,123][WARN ][o.e.c.r ] [n1] high disk", nine + ".123", Warning, "", "high disk"},
		{"Cassandra", "WARN  [main] 2027-01-02 10:00:00,123 A.java:1 - low", nine + ".123", Warning, "", "A.java:1 - low"},
		{"padded level", " WARN 2027-01-02 10:00:00 low", nine, Warning, "", "low"},
		{"Tomcat", "02-Jan-2027 10:00:00.123 SEVERE [main] o.a.C.start failed", nine + ".123", Error, "", "o.a.C.start failed"},
		{"java.util.logging", "Jan 02, 2027 1:00:00\u202fPM Orders main", "2027-01-02 12:00:00", None, "", "Orders main"},
		{"java.util.logging, midnight", "Jan 02, 2027 12:00:00 AM Orders main", "2027-01-01 23:00:00", None, "", "Orders main"},
		{"java.util.logging, message", "SEVERE: lost", "", Error, "", "lost"},
		{"Python", "2027-01-02 10:00:00,123 - shop.db - CRITICAL - gone", nine + ".123", Critical, "shop.db", "gone"},
		{"Python, default", "WARNING:root:low", "", Warning, "", "root:low"},
		{"Gunicorn", "[2027-01-02 10:00:00 +0000] [81] [INFO] Booting worker", ten, Info, "", "Booting worker"},
		{"Celery", "[2027-01-02 10:00:00,123: ERROR/MainProcess] lost", nine + ".123", Error, "", "lost"},
		{"Ruby", "E, [2027-01-02T10:00:00.000123 #81] ERROR -- : lost", nine + ".000123", Error, "", "lost"},
		{"Monolog", "[2027-01-02 10:00:00] production.ERROR: lost", nine, Error, "", "lost"},
		{"PHP-FPM", "[02-Jan-2027 10:00:00] WARNING: [pool www] busy", nine, Warning, "", "busy"},
		{"Go", "2027/01/02 10:00:00 an error was not ERROR", nine, None, "", "an error was not ERROR"},
		{"Go panic", "panic: nil map", "", Critical, "", "nil map"},
		{"zap", "2027-01-02T10:00:00.000Z\terror\tlost", ten, Error, "", "lost"},
		{"klog", "E0102 10:00:00.000123      81 pod.go:12] lost", nine + ".000123", Error, "", "lost"},
		{"Redis", "81:M 02 Jan 2027 10:00:00.123 # low memory", nine + ".123", Warning, "", "low memory"},
		{"ctime", "Sat Jan  2 10:00:00 UTC 2027 backup done", ten, None, "", "backup done"},
		{"JSON", `{"a":{"msg":"no","time":"x"},"level":"WARN", "msg": "a \"b\"","time":"2027-01-02T10:00:00Z"}`, ten, Warning, "", `a \"b\"`},
		{"Pino", `{"level":50,"time":1798884000123,"msg":"lost"}`, ten + ".123", Error, "", "lost"},
		{"Caddy", `{"level":"info","ts":1798884000.5,"msg":"handled","status":503}`, ten + ".5", Error, "", "handled"},
		{"MongoDB", `{"t":{"$date":"2027-01-02T10:00:00.000+00:00"},"s":"E","msg":"lost"}`, ten, Error, "", "lost"},
		{"logfmt", `ts=2027-01-02T10:00:00Z caller=a.go:1 level=error msg="no route" err=x`, ten, Error, "", "no route"},
		{"not logfmt", "IN=eth0 OUT= error=1", "", None, "", "IN=eth0 OUT= error=1"},
		{"Docker", `{"log":"[ERROR] lost\n","stream":"stderr","time":"2027-01-02T10:00:00.123456789Z"}`, ten + ".123456789", Error, "", "lost"},
		{"Docker around JSON", `{"log":"{\"level\":\"error\"}\n","time":"2027-01-02T10:00:00Z"}`, ten, Error, "", `{\"level\":\"error\"}`},
		{"Docker around access", `{"log":"::1 - - [02/Jan/2027:10:00:00 +0000] \"GET /\" 500 1\n","time":"2027-01-02T10:00:00Z"}`, ten, Error, "", `GET /\" 500 1`},
		{"CRI", "2027-01-02T10:00:00.5Z stderr F W0102 03:00:00.000000 1 a.go:1] slow", ten + ".5", Warning, "", "slow"},
		{"auditd", "type=USER_AUTH msg=audit(1798884000.123:45): pid=1 res=failed", ten + ".123", None, "USER_AUTH", "pid=1 res=failed"},
		{"epoch", "1798884000.123 TCP_MISS/200", ten + ".123", None, "", "TCP_MISS/200"},
		{"epoch in brackets", "[1798884000] check done", ten, None, "", "check done"},
		{"no such day", "2027-02-30 10:00:00 x", "", None, "", "2027-02-30 10:00:00 x"},
		{"a date in prose", "expires 2027-01-02 10:00:00", "", None, "", "expires 2027-01-02 10:00:00"},
		{"a long number", "9998884000 bytes", "", None, "", "9998884000 bytes"},
	}
}

func TestFormats(t *testing.T) {
	p := berlinParser(t)
	for _, want := range samples() {
		line := []byte(want.line)
		h := p.Parse(line)
		got := sample{want.name, want.line, "", h.Level, string(h.Program.In(line)), string(h.Message.In(line))}
		if h.Time != 0 {
			got.utc = time.Unix(0, h.Time).UTC().Format("2006-01-02 15:04:05.999999999")
		}
		if got != want || h.Continues() {
			t.Errorf("continues: %v\n got %v\nwant %v", h.Continues(), got, want)
		}
		if n := testing.AllocsPerRun(1, func() { h = p.Parse(line); h.Severity(line) }); n > 0 {
			t.Errorf("%s allocates", want.name)
		}
	}
}

func TestKinds(t *testing.T) {
	p := berlinParser(t)
	for line, want := range map[string]Kind{
		"":                                                     More,
		"\tat com.x.Orders.run(Orders.java:1)":                 More,
		"\t... 3 more":                                         More,
		"java.io.IOException: broken":                          Exception,
		"java.lang.NullPointerException":                       Exception,
		"Caused by: x.Y: z":                                    Exception,
		"Traceback (most recent call last):":                   More,
		`  File "a.py", line 1, in <module>`:                   More,
		"KeyError: 'a'":                                        Exception,
		"psycopg2.errors.UniqueViolation: a":                   Exception,
		"goroutine 1 [running]:":                               More,
		"main.(*T).run(0x1, {0x2, 0x3})":                       More,
		"created by main.main in goroutine 1":                  More,
		"2027-01-02 10:00:00 UTC [8] a@b DETAIL:  Key exists.": More,
		"2027-01-02 10:00:00 UTC [8] STATEMENT:  select 1":     More,
		"Jan  2 10:00:00 web1 java[8]: #011at a.B.c(B.java:1)": More,
		`{"log":"\tat a.B.c(B.java:1)\n","stream":"stderr"}`:   More,
		"2027-01-02T10:00:00Z stderr F ValueError: bad":        Exception,
		"Jan 02, 2027 1:00:00 PM Orders main":                  Preamble,
		`Exception in thread "main" java.lang.Error: x`:        Start,
		"Error: no such file":                                  Start,
		"The server is up":                                     Start,
		"connect() failed (111: Connection refused)":           Start,
	} {
		if got := p.Parse([]byte(line)).Kind; got != want {
			t.Errorf("%q is of kind %d, want %d", line, got, want)
		}
	}
}

func TestGuess(t *testing.T) {
	for message, want := range map[string]Level{
		"Failed password for root":           Error,
		"app[1]: segfault at 0":              Critical,
		"Out of memory: Killed process 8":    Error,
		"write: No space left on device":     Error,
		"connection timed out":               Warning,
		"pid=1 res=failed":                   Error,
		"opened /var/log/error.log":          Info,
		"finished with no error":             Info,
		"12 passed, 0 failed":                Info,
		"2 passed, 10 failed":                Error,
		"sent: 5, failed: 0":                 Info,
		"Started on-failure.service error=0": Info,
	} {
		if got := Guess([]byte(message)); got != want {
			t.Errorf("Guess(%q) = %v, want %v", message, got, want)
		}
	}
}

func TestAgreesWithPackageTime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"UTC", "America/St_Johns", "Australia/Lord_Howe", "Europe/Berlin"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		p := NewParser(zone, time.Now())
		for range 5000 {
			moment := time.Unix(14e8+random.Int64N(15e8), random.Int64N(1e9)).In(zone)
			for _, layout := range []string{time.RFC3339Nano, time.DateTime, time.ANSIC, "02/Jan/2006:15:04:05 -0700", "Jan 02, 2006 3:04:05 PM"} {
				text := moment.Format(layout)
				want, _ := time.ParseInLocation(layout, text, zone)
				if got := p.Parse([]byte(text + " x")).Time; got != want.UnixNano() {
					t.Fatalf("%s in %s read as %s", text, name, time.Unix(0, got).In(zone))
				}
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, s := range samples() {
		f.Add([]byte(s.line))
	}
	p := berlinParser(f)
	f.Fuzz(func(t *testing.T, whole []byte) {
		for n := max(0, len(whole)-200); n <= len(whole); n++ {
			line := whole[:n:n]
			for _, h := range []Head{p.Parse(line), p.ParseMessage(line)} {
				for _, s := range []Span{h.Program, h.Message, h.Detail, h.Escaped} {
					if s.From < 0 || s.From > s.To || s.To > n {
						t.Fatalf("%q: span %v", line, s)
					}
				}
				if h.Severity(line) > Critical {
					t.Fatalf("%q: level %d", line, h.Level)
				}
			}
		}
	})
}

func BenchmarkParse(b *testing.B) {
	p := berlinParser(b)
	for _, s := range samples() {
		switch s.name {
		case "syslog", "syslog, ISO", "nginx access", "PostgreSQL", "Log4j", "JSON", "logfmt":
			line := []byte(s.line)
			b.Run(s.name, func(b *testing.B) {
				for b.Loop() {
					p.Parse(line)
				}
			})
		}
	}
}
