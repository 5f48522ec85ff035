package change

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/auscult/auscult/internal/mask"
	"github.com/auscult/auscult/internal/redact"
)

func settings(secret string) string {
	return "[db]\nhost = old\npassword = " + secret + "\nurl = postgres://app:" + secret + "@db1:5432/orders\n" +
		"run = mysql -p" + secret + " --token=" + secret + " now\napi_key:\n  " + secret + "\nport = 1\n"
}

func TestEditLeavesEveryOtherByte(t *testing.T) {
	const secret = "hunter2hunter2"
	for _, c := range []struct{ content, old, next, want string }{
		{settings(secret), "port = 1", "port = 2", strings.Replace(settings(secret), "port = 1", "port = 2", 1)},
		{settings(secret), "db1:5432", "db2:6432", strings.Replace(settings(secret), "db1:5432", "db2:6432", 1)},
		{settings(secret), "old\npass", "new\nuser = a\npass", strings.Replace(settings(secret), "old\n", "new\nuser = a\n", 1)},
		{"\ufeffa\r\nb\r\nc\r\n", "a\nb\n", "a\nx\ny\n", "\ufeffa\r\nx\r\ny\r\nc\r\n"},
		{"caf\xe9\r\nb\nno end", "b\n", "", "caf\xe9\r\nno end"},
	} {
		got, err := Request{Kind: Edit, Old: c.old, Text: c.next}.Rewrite(c.content, nil)
		if err != nil || got.Content != c.want || got.Exposes || len(got.Diff) == 0 || strings.Contains(fmt.Sprint(got.Diff), secret) {
			t.Errorf("%q to %q: %+v, %v", c.old, c.next, got, err)
		}
	}
}

func TestRewriteRefuses(t *testing.T) {
	content := settings("hunter2hunter2")
	for want, r := range map[string]Request{
		"would drop":     {Kind: Write, Text: content},
		"is not in it":   {Kind: Edit, Old: "password = hunter2hunter2", Text: "x"},
		"more than once": {Kind: Edit, Old: "db", Text: "x"},
		"part of a":      {Kind: Edit, Old: "password = [red", Text: "x"},
		"between two":    {Kind: Edit, Old: "--token", Text: "--x"},
		"would uncover":  {Kind: Edit, Old: "password", Text: "colour"},
		"uncover a":      {Kind: Edit, Old: "api_key:", Text: "note:"},
	} {
		if _, err := r.Rewrite(content, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: want %q, got %v", r, want, err)
		}
	}
	if (Request{Kind: Write, Text: "password = " + redact.Mark}).Check() == nil {
		t.Error("a redaction mark was accepted")
	}
}

// Whether a token is still known by its shape depends on the token, so the requester must not hear of it.
func TestUncoveringByShapeWaitsForTheApproval(t *testing.T) {
	token := "ghp_" + strings.Repeat("aB3dE6", 6)
	got, err := Request{Kind: Edit, Old: "use ", Text: "use x"}.Rewrite("use "+token+"\n", nil)
	if shows := strings.Contains(View(got.Content), token); err != nil || !shows || !got.Exposes || strings.Contains(fmt.Sprint(got.Diff), "aB3") {
		t.Errorf("%+v, shown %v, %v", got, shows, err)
	}
}

// told is all that a requester learns.
func told(r Request, content string) string {
	got, err := r.Rewrite(content, nil)
	return fmt.Sprint(got.Diff, err)
}

func TestGuessesTellNothingOfASecret(t *testing.T) {
	one, other := settings("hunter2hunter2"), settings("Xk9old4db1portQQzz77")
	if diff := cmp.Diff(View(one), View(other)); diff != "" {
		t.Fatal(diff)
	}
	random, accepted := rand.New(rand.NewPCG(1, 2)), 0
	piece := func() string {
		text := []string{one, other, View(one)}[random.IntN(3)]
		from := random.IntN(len(text))
		return text[from:min(from+1+random.IntN(24), len(text))]
	}
	for range 1500 {
		r := Request{Kind: Edit, Old: piece(), Text: piece()}
		if a, b := told(r, one), told(r, other); a != b {
			t.Fatalf("%+v tells the files apart:\n%s\n%s", r, a, b)
		}
		if got, err := r.Rewrite(one, nil); err == nil {
			accepted++
			if strings.Count(got.Content, "hunter2hunter2") < 5 {
				t.Fatalf("%+v drops a secret:\n%s", r, got.Content)
			}
		}
	}
	if accepted < 100 {
		t.Errorf("only %d edits were accepted", accepted)
	}
}

func TestMaskedValuesMatchOnlyWhole(t *testing.T) {
	m, content := mask.New(mask.Kinds{Addresses: true}, []byte("key")), "server 203.0.113.7:80 weight=1;\n"
	for old, want := range map[string]string{"203.0.113.7:80": "server X weight=1;\n", "weight=1": "server 203.0.113.7:80 X;\n", "203.0.": "", "203.9.": ""} {
		got, err := Request{Kind: Edit, Old: old, Text: "X"}.Rewrite(content, m)
		if got.Content != want || want == "" && !strings.Contains(fmt.Sprint(err), "is not in it") {
			t.Errorf("%q: %q, %v", old, got.Content, err)
		}
	}
}

func TestNoEditUncoversAMaskedValue(t *testing.T) {
	m := mask.New(mask.Kinds{Addresses: true}, []byte("key"))
	if got, err := (Request{Kind: Edit, Old: ":80", Text: ".1.1"}).Rewrite("server 203.0.113.7:80;\n", m); err == nil {
		t.Error(m.String(fmt.Sprint(got.Diff)))
	}
}

func FuzzEdit(f *testing.F) {
	f.Add(settings("hunter2hunter2"), "port = 1", "port = 2")
	f.Add("a\r\ntoken=abcdef123456 b\r\n", " b\n", "")
	f.Fuzz(func(t *testing.T, content, old, next string) {
		r := Request{Kind: Edit, Old: old, Text: next}
		if old == "" || r.Check() != nil {
			return
		}
		got, err := r.Rewrite(content, nil)
		if err != nil || strings.Contains(content, "\r") {
			return
		}
		for at := range len(content) {
			if strings.HasPrefix(content[at:], old) && got.Content == content[:at]+next+content[at+len(old):] {
				return
			}
		}
		t.Errorf("%q is not one replacement", got.Content)
	})
}
