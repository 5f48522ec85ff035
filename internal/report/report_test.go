package report_test

import (
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/diagnose"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/report"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
	"github.com/auscult/auscult/internal/tools"
)

const hostile = "\"><script>alert(1)</script> ``` ![x](http://192.0.2.1/x) %s | @all"

func sample() report.Report {
	missing := tool.Result{Status: status.Unavailable, Error: "no archive " + hostile}
	return report.Report{
		Host: "web1", System: missing, Disks: missing, Processes: missing, History: missing,
		Diagnosis: tool.Result{Status: status.Partial, Gaps: []tool.Gap{{What: hostile, Why: "needs root"}}, Data: &tools.Diagnosis{
			Findings: []diagnose.Finding{{
				ID: "unit.failed", Severity: hostile, Title: hostile, Evidence: []diagnose.Evidence{{Label: "log", Text: hostile}}, Effects: []string{hostile},
				Next: []tool.Next{{Tool: "file_read", Args: map[string]string{"path": hostile}}},
			}},
		}},
		Timeline: tool.Result{Status: status.OK, Data: &tool.Table[linux.Event]{Rows: []linux.Event{{Text: "at three " + hostile}}}},
	}
}

func TestHostTextStaysTextInHTML(t *testing.T) {
	page := sample().HTML()
	if strings.Contains(page, "<script") || strings.Count(page, "&lt;script&gt;") < 10 {
		t.Errorf("host text is not escaped, or is missing:\n%s", page)
	}
	for _, want := range []string{"needs root", "no archive", "at three", "auscult file-read --path", "default-src 'none'"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestHostTextStaysCodeInMarkdown(t *testing.T) {
	const fence = "````" // one more than the text holds
	fenced, seen := false, 0
	for line := range strings.Lines(sample().Markdown()) {
		if line == fence+"\n" {
			fenced = !fenced
		} else if strings.Contains(line, "@all") {
			seen++
			if !fenced && !(strings.HasPrefix(line, "### "+fence+" ") && strings.HasSuffix(line, " "+fence+"\n")) {
				t.Errorf("outside code: %s", line)
			}
		}
	}
	if fenced || seen < 10 {
		t.Errorf("%d lines of host text; a block left open: %v", seen, fenced)
	}
}
