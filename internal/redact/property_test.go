package redact

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func checkInvariants(t *testing.T, text string) {
	t.Helper()
	once, paged := String(text), whole(text)
	if twice := String(once); twice != once {
		t.Fatalf("not idempotent on %q:\n%q\n%q", text, once, twice)
	}
	if n := strings.Count(text, "\n"); strings.Count(once, "\n") != n || strings.Count(paged, "\n") != n {
		t.Fatalf("lines changed in %q:\n%q\n%q", text, once, paged)
	}
	if got := byLine(text); got != paged {
		t.Fatalf("the page's start matters in %q:\nwhole   %q\nby line %q", text, paged, got)
	}
	Args(strings.Split(text, " "))
	byMessage(text)
}

// TestSplicedExamples cuts the examples apart and joins the pieces, which reaches far more rules than random bytes do.
func TestSplicedExamples(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	pieces := []string{wrap(armoured(privateLabel, randomBody(r, 100, 64)), "", ""), wrap(armoured("CERTIFICATE", randomBody(r, 100, 64)), "", "")}
	for _, e := range examples(t) {
		pieces = append(pieces, e.in, e.want)
	}
	glue := []string{"", "", "\n", "\n", "\n  ", "\r\n", " ", "\\\n", `"`, ":", "=", ":\n"}
	for range 20000 {
		var text strings.Builder
		for range 1 + r.IntN(5) {
			piece := pieces[r.IntN(len(pieces))]
			if r.IntN(8) == 0 {
				piece = pieces[r.IntN(2)]
			}
			piece = piece[r.IntN(2)*r.IntN(len(piece)):]
			text.WriteString(piece[:len(piece)-r.IntN(2)*r.IntN(len(piece))] + glue[r.IntN(len(glue))])
		}
		checkInvariants(t, text.String())
	}
}

func TestRandomPasswordsGo(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!#$%*+-./:?@^_~\xff"
	for range 300 {
		secret := []byte("Zq")
		for range 6 + r.IntN(30) {
			secret = append(secret, alphabet[r.IntN(len(alphabet))])
		}
		for _, form := range []string{
			"DB_PASSWORD=«»", "a=1 token=«» b=2", "secret: «»", `{"api_key": "«»"}`, "mysql -p«» app", "app --password «» -v",
			"curl -u bob:«» -v", "<password>«»</password>", "requirepass «»", "Environment=A=«»", "Uid=u;Pwd=«»;Port=1",
		} {
			check(t, parseExample(strings.Replace(form, "«", "«"+string(secret), 1)))
		}
	}
}

func FuzzText(f *testing.F) {
	for _, e := range examples(f) {
		f.Add(e.in)
	}
	f.Add(wrap(armoured(privateLabel, randomBody(rand.New(rand.NewPCG(6, 6)), 100, 64)), "", ""))
	f.Add("-----BEGIN " + privateLabel + "-----END " + privateLabel + "-----")
	f.Fuzz(checkInvariants)
}
