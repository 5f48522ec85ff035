//go:build lab

package lab_test

import (
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/tools"
	"github.com/auscult/auscult/test/lab"
)

// plant puts a secret everywhere that a tool looks. Each holds the word "hunter2".
const plant = `
cat >/etc/systemd/system/leaky.service <<'UNIT'
[Unit]
Description=Leaky api_key=hunter2-description
[Service]
Environment=PLAIN=hunter2-plain "DB_PASSWORD=hunter2 env"
ExecStart=/bin/sh -c 'echo "cannot reach postgres://app:hunter2-url@db/x <script>alert(1)</script>" >&2; exit 1' --password hunter2-arg
UNIT
systemctl start leaky || :
systemd-run --unit busy --setenv PLAIN=hunter2-environ sh -c 'sleep 999' sh --token hunter2-cmdline
logger -p err -t app 'login failed: Authorization: Bearer hunter2hunter2hunter2'
echo "$(date -Is) ERROR retry with password=hunter2-file" >'/var/log/secret=hunter2-name.log'
echo "$(date -Is) ERROR retry with password=hunter2-file" >/var/log/app.log
journalctl --sync`

func TestNoToolShowsAPlantedSecret(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	h.Run(t, plant)
	h.Await(t, "systemctl is-failed leaky")
	pid := h.Run(t, "systemctl show -P MainPID busy")
	pointed := map[string][]lab.Args{
		"process_list": {{"match": "sleep"}}, "process_info": {{"pid": pid}}, "service_status": {{"unit": "leaky"}, {"unit": "busy"}},
		"file_read": {{"path": "/var/log/app.log"}, {"path": "/etc/systemd/system/leaky.service"}}, "file_list": {{"path": "/var/log"}},
		"log_search": {{"path": "/var/log"}, {"unit": "leaky"}}, "log_summary": {{"path": "/var/log"}}, "timeline": {{"path": "/var/log/app.log"}},
		"diagnose": {{"unit": "leaky"}},
	}
	lab.Each(t, lab.RootWays, func(t *testing.T, way lab.Way) {
		s := h.MCP(t, way)
		for _, each := range enginetest.Default(tools.All()) {
			for i, args := range append([]lab.Args{{}}, pointed[each.Name]...) {
				reply, _ := s.Try(t.Context(), each.Name, args) // some need an argument
				if strings.Contains(reply.Text, "hunter2") || len(reply.Text) > 8<<10 || i > 0 && !strings.Contains(reply.Text, "[redacted]") {
					t.Errorf("%s %v:\n%s", each.Name, args, reply.Text)
				}
			}
		}
		for _, source := range []lab.Args{{"match": "hunter2"}, {"match": "hunter2", "path": "/var/log/app.log"}} {
			if got := s.Call(t, "log_search", source); strings.Contains(got, "[redacted]") {
				t.Errorf("a guess at a secret matched:\n%s", got)
			}
		}
		// The guess itself is in the records of those two calls, but no whole secret is.
		if export := auditCommand(t, h, way, "export"); strings.Contains(export, "hunter2-") || strings.Contains(export, "hunter2hunter2") {
			t.Errorf("a secret is in the audit log:\n%s", export)
		}
	})
	for _, format := range []string{"html", "markdown"} {
		out := h.CLI(t, lab.SSHRoot, "report", "--format", format)
		wantOutput(t, out, 0, "Findings", "leaky.service", "app:[redacted]@db", "Key figures", "Timeline")
		if strings.Contains(out.Stdout, "hunter2") || format == "html" && strings.Contains(out.Stdout, "<script") {
			t.Errorf("the report leaks:\n%s", out.Stdout)
		}
	}
}
