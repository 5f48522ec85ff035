package web

import (
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/diagnose"
	"github.com/auscult/auscult/internal/server"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
	"github.com/auscult/auscult/internal/tools"
)

func TestOnlyAWholeAnswerIsHealthy(t *testing.T) {
	for want, r := range map[state]tool.Result{
		healthy: {Status: status.OK, Data: &tools.Diagnosis{Counts: map[diagnose.Severity]int{diagnose.Info: 1}}},
		partial: {Status: status.OK, Data: &tools.Diagnosis{Blind: true}},
		warning: {Status: status.Partial, Data: &tools.Diagnosis{Counts: map[diagnose.Severity]int{diagnose.Warning: 1}}},
		unseen:  {Status: status.Timeout},
	} {
		if got := sightingOf(r); got.State != want || strings.Contains(got.Tally, "gap") {
			t.Errorf("want %s and no gap, got %+v", want, got)
		}
	}
}

func TestOneClickOnlyLooksAtTheSameHost(t *testing.T) {
	s, err := server.New(server.Options{Tools: tools.All(), ConfigFile: "/dev/null", StateDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	suggested := []tool.Next{
		{Tool: "propose_signal", Args: map[string]string{"pid": "1"}}, {Tool: "run_script"}, {Tool: "unheard_of"},
		{Tool: "process_info", Args: map[string]string{"pid": "1", "host": "db1"}},
	}
	r := tool.Result{Host: "web1", Status: status.OK, Data: &tools.Diagnosis{Findings: []diagnose.Finding{{Next: suggested}}}}
	offers := (&Console{server: s}).resultOf("diagnose", nil, r).Parts[0].Offers
	if len(offers) != 1 || offers[0].Body() != "arg.host=web1&arg.pid=1&tool=process_info" {
		t.Errorf("offered: %v", offers)
	}
}
