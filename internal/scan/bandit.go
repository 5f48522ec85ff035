package scan

import (
	"encoding/json"
	"strings"
)

// ParseBandit reads "bandit --format=json".
func ParseBandit(out []byte) (Report, error) {
	var doc struct {
		Errors  []struct{ Filename, Reason string }
		Metrics struct {
			Totals struct{ Nosec int } `json:"_totals"`
		}
		Results []struct {
			Filename   string
			Severity   string `json:"issue_severity"`
			Confidence string `json:"issue_confidence"`
			Text       string `json:"issue_text"`
			Rule       string `json:"test_id"`
			Name       string `json:"test_name"`
			Line       int    `json:"line_number"`
			Lines      []int  `json:"line_range"`
		}
	}
	if err := json.Unmarshal(out, &doc); err != nil {
		return Report{}, err
	}
	report := Report{Silenced: doc.Metrics.Totals.Nosec}
	for _, e := range doc.Errors {
		report.Skipped = append(report.Skipped, Skipped{e.Filename, "bandit: " + e.Reason})
	}
	type place struct {
		path string
		line int
	}
	secret := map[place]bool{}
	for i, r := range doc.Results {
		if strings.HasPrefix(r.Name, "hardcoded_password") {
			doc.Results[i].Text = "Possible hardcoded password." // Bandit quotes it
			for _, line := range append(r.Lines, r.Line) {
				secret[place{r.Filename, line}] = true
			}
		}
	}
	for _, r := range doc.Results {
		report.Findings = append(report.Findings, Finding{
			Severity: strings.ToLower(r.Severity), Confidence: strings.ToLower(r.Confidence), Scanner: "bandit", Rule: r.Rule,
			Path: r.Filename, Line: r.Line, Message: r.Text, Secret: secret[place{r.Filename, r.Line}],
		})
	}
	return report, nil
}
