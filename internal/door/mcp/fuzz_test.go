package mcp_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/door/mcp"
	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/tools"
)

// FuzzLines shows that no line ends the server: it still answers the last one.
func FuzzLines(f *testing.F) {
	for _, call := range []string{
		`"tools/call","params":{"name":"file_read","arguments":{"path":"/etc/hosts","limit":1},"_meta":{"progressToken":1}}`,
		`"prompts/get","params":{"name":"health_check","arguments":{"host":"local"}}`,
		`"completion/complete","params":{"ref":{"type":"ref/prompt","name":"health_check"},"argument":{"name":"host","value":"l"}}`,
		`"tools/list","params":{"cursor":"a"}}` + "\r\n" + `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}`,
		`"ping"}` + "\n\xff\n[]\n" + `{"jsonrpc":"2.0","id":"a","result":{}`,
	} {
		f.Add(`{"jsonrpc":"2.0","id":1,"method":` + call + "}")
	}
	const first = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"a","version":"1"}}}`
	const last = `{"jsonrpc":"2.0","id":"the last one","method":"ping"}`
	machine := func() host.System { return hosttest.New("-- /etc/hosts --\n" + enginetest.Secret) }
	f.Fuzz(func(t *testing.T, lines string) {
		enginetest.Briefly(t, tools.All(), machine, "tools.allow = ['file_read', 'diagnose']", func(t *testing.T, rig *enginetest.Rig) {
			var out strings.Builder
			err := mcp.Serve(t.Context(), rig.Engine, strings.NewReader(first+"\n"+lines+"\n"+last), &out, mcp.Options{})
			if text := out.String(); err != nil || !strings.Contains(text, `"the last one","result"`) || strings.Contains(text, enginetest.Secret) {
				t.Errorf("%v:\n%s", err, text)
			}
			for line := range strings.Lines(out.String()) {
				if !json.Valid([]byte(line)) || strings.Contains(line, "a fault in Auscult") {
					t.Errorf("%q", line)
				}
			}
		})
	})
}
