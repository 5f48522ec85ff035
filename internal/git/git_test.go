package git

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestRevisionNamesOnlyCommits(t *testing.T) {
	for text, want := range map[string]bool{
		"HEAD~2": true, "v1.2..origin/main": true, "fix/naïve^2": true,
		"HEAD:.env": false, ":/password": false, "HEAD^{tree}": false, "--output=x": false, "a..-b": false, "a...b": false, "a..": false, "^a": false, "a b": false,
	} {
		if err := new(Revision).UnmarshalText([]byte(text)); (err == nil) != want {
			t.Errorf("%s: %v", text, err)
		}
	}
}

const samplePatch = `diff --git a/hidden b/shown
--- a/hidden
+++ b/shown
@@ -1 +1,2 @@
--- a/forged
+++ b/forged
+HIDDEN
diff --git "a/\303\251 x" "b/\303\251 x"
--- "a/\303\251 x"` + "\t" + `
+++ /dev/null
@@ -1 +0,0 @@
-gone
\ No newline at end of file
diff --git a/pem b/pem
--- a/pem
+++ b/pem
@@ -1,7 +1,7 @@ password=HIDDEN
 -----BEGIN PRIVATE KEY-----
 MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj
 MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj
 MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj
 MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj
-abcd
+efgh
 -----END PRIVATE KEY-----
`

func TestPatchIsJudgedAndRedactedBeforeItIsCut(t *testing.T) {
	var got []string
	for _, line := range ParsePatch([]byte(samplePatch), func(name string) bool { return name != "hidden" }) {
		got = append(got, line.Path+":"+line.Text)
	}
	want := []string{
		"é x:@@ -1 +0,0 @@", "é x:-gone",
		"pem:@@ -3,5 +3,5 @@", "pem: [redacted]", "pem: [redacted]", "pem: [redacted]", "pem:-[redacted]", "pem:+[redacted]", "pem: -----END PRIVATE KEY-----",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzParsers(f *testing.F) {
	f.Add(samplePatch)
	f.Add("# branch.ab +1 -2\x002 R. N... 1 1 1 a b R100 new\x00old\x001\t2\t\x00a\x00b\x00")
	f.Add("commit abc\n\x0099999999999999\x00Ann\x00Subject\n\x00\n")
	f.Fuzz(func(t *testing.T, text string) {
		ParseStatus([]byte(text))
		ParseChanges([]byte(text))
		ParseSettings([]byte(text))
		for _, c := range ParseCommits([]byte(text)) {
			if _, err := c.Time.MarshalJSON(); err != nil {
				t.Error(err)
			}
		}
		for _, line := range ParsePatch([]byte(text), func(name string) bool { return name != "hidden" }) {
			if line.Path == "hidden" || strings.Contains(line.Text, "\n") {
				t.Errorf("%+v", line)
			}
		}
	})
}
