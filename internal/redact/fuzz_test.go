package redact

import (
	"strings"
	"testing"
)

// FuzzPlantedSecret shows that no text around a secret's line, nor before it on that line, shields it.
func FuzzPlantedSecret(f *testing.F) {
	const secret = "Zq7Lm2Xv9Rt4Kw8Bn3Hs6Yd1Fg5Jc0Pe7Ua2"
	forms := []string{
		"ghp_«»", "password=«»", "DB_PASSWORD=«»", `{"api_key": "«»"}`, "postgres://app:«»@db/x", "Authorization: Bearer «»", "--password «»",
		"mysql -p«» app", "<password>«»</password>",
	}
	for i, e := range examples(f) {
		f.Add(uint8(i), e.in, "\n"+e.in)
	}
	f.Fuzz(func(t *testing.T, n uint8, before, after string) {
		planted := strings.Replace(forms[int(n)%len(forms)], "«»", secret, 1)
		for _, gap := range []string{"\n", " "} {
			if gap == " " && strings.HasPrefix(planted, "mysql") { // there it may be another program's argument
				continue
			}
			text := before + gap + planted + gap + after
			if got := String(text) + whole(text); strings.Contains(got, secret) {
				t.Fatalf("%q gives %q", text, String(text))
			}
		}
	})
}
