package scan

import (
	"strings"
	"testing"
)

func FuzzBandit(f *testing.F) {
	f.Add([]byte(`{"errors":[{"filename":"b.py","reason":"syntax"}],"metrics":{"_totals":{"nosec":1}},"results":[{"filename":"a.py","issue_severity":"LOW",` +
		`"issue_text":"Possible hardcoded password: 'hunter2'","test_id":"B105","test_name":"hardcoded_password_string","line_number":2,"line_range":[2,3]}]}`))
	f.Fuzz(func(t *testing.T, out []byte) {
		report, _ := ParseBandit(out)
		for _, finding := range report.Findings {
			Rank(finding.Severity)
			if len(report.Findings) == 1 && finding.Secret && strings.Contains(finding.Message, "hunter2") {
				t.Errorf("%+v", finding)
			}
		}
	})
}
