package mask

import (
	"regexp"
	"strings"
	"testing"
)

func everything(key string) *Masker { return New(Kinds{true, true, true, true}, []byte(key)) }

// In samples, «kind value» must become a stand-in, and all else must stay.
func samples() []string {
	return []string{
		"from «ip 203.0.113.9» port 22, «ip 10.1.2.3»:5432, «ip 10.0.0.0»/8 and «ip 10.0.0.1»-«ip 10.0.0.9».",
		`SRC=«ip 192.0.2.1» {"msg":"hop\n«ip 192.0.2.2»"} http://«ip 192.0.2.3»/x db/«ip 192.0.2.4»:80 ::ffff:«ip 192.0.2.5» ops@«ip 192.0.2.6»`,
		"sshd@3-«ip 10.0.0.1»:22-«ip 10.0.0.2»:51234.service /var/log/remote/«ip 10.0.0.7».log TCP/«ip 10.0.0.8»",
		"[«ip 2001:db8::1»]:443 «ip fe80::42:acff:fe11:2»%eth0 «ip fd00::»/8 to «ip 2001:db8::2»: refused «ip 2001:db8:0:0:0:0:0:1»:8080",
		"127.0.0.1:80 127.0.0.53 0.0.0.0:22 [::]:22 ::1 255.255.255.0 224.0.0.251 ff02::1",
		"14:02:11.123 [02/Jan/2027:14:02:11 +0000] 02:42:ac:11:00:02 20:00:00:25:b5:00:00:0f std::face::add face::add 0000:00:1f.2",
		`v1.2.3.4 version 1.2.3.4 "version":"1.2.3.4" Chrome/120.0.0.0 1.2.3.4-1ubuntu2 1.2.3.4+dfsg libx.so.1.2.3.4 x-1.2.3.4.jar`,
		"1.3.6.1.4.1.9 5.15.0.1049 1.2.3.400 01.02.03.04 1.2.3",
		"open /home/«home alice»/.cache, /var/home/«home j.doe» and /Users/«home zoë». /home/ /home/*/x /home/lost+found /root/x",
		"from “«mail josé@example.org»”, «mail müller@example.de», 联系«mail li@example.cn»",
		"to=<«mail Ann.Lee+x@mail.example.org»>, «mail bob@example.com».",
		"getty@tty1.service user@1000.service postgresql@15-main.service aes128-gcm@openssh.com root@web1 pkg@1.2.3 @reboot",
		"Invalid user «user two words» from «ip 203.0.113.9» port 1",
		"Failed password for invalid user «user oracle» from «ip 203.0.113.9» port 1 ssh2",
		"Failed publickey for «user alice» from ::1 port 1 ssh2",
		"Connection closed by authenticating user «user alice» «ip 203.0.113.9» port 1 [preauth]",
		"Disconnected from invalid user «user bob@example.com» ::1 port 1",
		"pam_unix(sshd:auth): authentication failure; logname= uid=0 euid=0 tty=ssh ruser= rhost=::1  user=«user alice»",
		"FAILED LOGIN (1) on '/dev/tty1' FOR '«user alice»', Authentication failure",
		"Invalid user «user " + strings.Repeat("é", 3000) + "» ::1 port 1",
		`FATAL:  password authentication failed for user "«user app»"`,
		"Access denied for user '«user app»'@'localhost'",
		"Failed password for root from ::1 port 1 ssh2\nAccepted publickey for alice from ::1 port 1 ssh2\nFailed to wait for x from y",
	}
}

func plain(sample string) string { return regexp.MustCompile(`«\w+ |»`).ReplaceAllString(sample, "") }

func TestSamples(t *testing.T) {
	for _, sample := range samples() {
		want := regexp.MustCompile(`«(\w+) [^»]*»`).ReplaceAllString(regexp.QuoteMeta(sample), `$1-[0-9a-f]{10,}`)
		if got := everything("k").String(plain(sample)); !regexp.MustCompile("^" + want + "$").MatchString(got) {
			t.Errorf("want %s\n got %s", sample, got)
		}
	}
}

func TestEachSwitchStandsAlone(t *testing.T) {
	const text = "Invalid user eve from 192.0.2.1: /home/ann bob@example.com"
	for hidden, kinds := range map[string]Kinds{"ann": {Homes: true}, "eve": {FailedLogins: true}, "bob@": {Emails: true}, "192.": {Addresses: true}} {
		got := New(kinds, []byte("k")).String(text)
		for _, value := range []string{"ann", "eve", "bob@", "192."} {
			if strings.Contains(got, value) == (value == hidden) {
				t.Errorf("%+v gives %s", kinds, got)
			}
		}
	}
}

func TestStandInsFollowValueAndKey(t *testing.T) {
	m := everything("k")
	for a, b := range map[string]string{"2001:db8::1": "2001:0DB8:0:0:0:0:0:1", "Bob@Example.com": "bob@example.com"} {
		if m.String(a) != everything("k").String(b) || m.String(a) == everything("other").String(a) {
			t.Errorf("%s and %s", a, b)
		}
	}
	if m.String("10.0.0.1") == m.String("10.0.0.2") || m.String("Invalid user eve") != "Invalid user "+m.FailedLogin("eve") {
		t.Error("stand-ins do not follow their values")
	}
}

func TestRestoreOnlyWhatIsMaskedAgain(t *testing.T) {
	const path = "/home/alice/logs/2001:db8::1/192.0.2.1.log"
	m := everything("k")
	masked := m.String(path)
	if got := m.Restore(masked); got != path {
		t.Errorf("got %s", got)
	}
	if got := everything("other").Restore(masked); got != masked {
		t.Errorf("another key gives %s", got)
	}
	for _, moved := range []string{strings.Replace(masked, "/home/", "/tmp/", 1), "/v" + m.String("192.0.2.1"), "/" + m.String("192.0.2.1") + ".jar"} {
		if got := m.Restore(moved); got != moved {
			t.Errorf("%s gives %s", moved, got)
		}
	}
}

func TestNothingToMaskCostsNoMemory(t *testing.T) {
	line := []byte("Jan  2 14:02:11 web1 app[12]: listening on 127.0.0.1:80")
	if n := testing.AllocsPerRun(10, func() { (*Masker)(nil).Bytes(line) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func FuzzString(f *testing.F) {
	for _, sample := range samples() {
		f.Add(plain(sample))
	}
	m := everything("k")
	f.Fuzz(func(t *testing.T, s string) {
		got := m.String(s)
		if strings.Count(got, "\n") != strings.Count(s, "\n") || m.String(got) != got {
			t.Fatalf("%q gives %q, and then %q", s, got, m.String(got))
		}
		// What a search's filter relies on.
		for word := range strings.FieldsSeq(got) {
			if part := outside(word); !strings.Contains(s, part) {
				t.Fatalf("%q is in %q, but not in %q", part, got, s)
			}
		}
	})
}

func BenchmarkBytes(b *testing.B) {
	m, text := everything("k"), []byte(strings.Repeat(`203.0.113.9 - - [02/Jan/2027:14:02:11 +0000] "GET /api/orders/123 HTTP/1.1" 200 512 "-" "curl/8.5.0"`+"\n", 1000))
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		m.Bytes(text)
	}
}
