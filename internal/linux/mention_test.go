package linux

import (
	"fmt"
	"strings"
	"testing"
)

func TestParseMentions(t *testing.T) {
	kinds := map[MentionKind]string{PortMention: "port", UpstreamMention: "upstream", CertificateMention: "cert", IncludeMention: "include"}
	for text, want := range map[string]string{
		"server { listen [::]:443 ssl; ssl_certificate /t/a.pem; ssl_certificate_key /t/k.pem; }": "port 443, cert /t/a.pem",
		"\ufeffssl_cert_file = '/t/pg' # or /t/b.crt\r\nssl_ca_file = '/t/root.crt'\r\n":          "cert /t/pg",
		"bind :443 ssl crt /t/site.pem ca-file /t/c.pem":                                          "port 443, cert /t/site.pem",
		"tls-cert-file /t/r.crt\ntls-ca-cert-file /t/c.crt\ntls-key-file /t/r.pem":                "cert /t/r.crt",
		"SSLCertificateFile /t/a.crt\nSSLCACertificateFile /t/c.crt":                              "cert /t/a.crt",
		"ssl_cert = </t/mail.pem":                                              "cert /t/mail.pem",
		`{"tls": {"certificate": "/t/j.pem", "key": "/t/jk.pem"}}`:             "cert /t/j.pem",
		"# ssl_certificate /t/old.pem;\nssl_certificate /t/$name.pem;":         "",
		"proxy_pass http://127.0.0.1:9000/;\nproxy_pass http://10.0.0.1:9001;": "upstream 9000",
		"include snippets/tls.conf;":                                           "include /etc/app/snippets/tls.conf",
		"password = 4242\ntoken: /etc/secret":                                  "",
	} {
		var got []string
		for _, m := range ParseMentions("/etc/app/conf.d/a.conf", []byte(text)) {
			got = append(got, kinds[m.Kind]+" "+strings.TrimPrefix(fmt.Sprint(m.Port, m.Path), "0"))
		}
		if got := strings.Join(got, ", "); got != want {
			t.Errorf("%q\n got %s, want %s", text, got, want)
		}
	}
}

func TestParseDenialDecodesNames(t *testing.T) {
	d, ok := ParseDenial(`type=AVC msg=audit(1700000000.1:7): avc:  denied  { read write } for  pid=9 comm="httpd" name=6120622E747874 scontext=a tcontext=b tclass=file permissive=0`)
	if !ok || d.Object != "a b.txt" || d.Access != "read write" || d.Time.Unix() != 1700000000 || d.PID != 9 {
		t.Errorf("got %+v", d)
	}
}

func FuzzMentionsAndDenials(f *testing.F) {
	f.Add("listen 80; include x; cert=/a.pem\nExecStart=/bin/x -p 81")
	f.Add(`audit(1.2:3): apparmor="DENIED" name="/a" avc:  denied { x }`)
	f.Add("LISTEN 5 4 *:80 *:* ino:7 sk:1")
	f.Fuzz(func(t *testing.T, text string) {
		for _, m := range ParseMentions("/etc/a/b.conf", []byte(text)) {
			if (m.Port != 0) == (m.Path != "") || m.Line < 1 {
				t.Errorf("%+v", m)
			}
		}
		ParseDenial(text)
		ParseBacklogs([]byte(text))
	})
}
