package gate_test

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/door/gate"
	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/tools"
	"github.com/auscult/auscult/internal/wire"
)

// closed is the text of every file that the gate's policy does not open.
const closed = "closed-words"

const files = `
-- /var/log/app.log --
2027-01-02T11:00:00Z ERROR no login with ` + enginetest.Secret + "\x1b]0;x\a" + `
2027-01-02T11:00:01Z INFO served 5
-- /var/log/payroll/march --
` + closed + `
-- /var/log/link -> /srv/own --
-- /srv/own --
` + closed + `
-- /etc/shadow | mode=640 --
` + closed

// lingering ends only after every call has had its time, since the end of the input cancels them.
type lingering struct{}

func (lingering) Read([]byte) (int, error) {
	time.Sleep(10 * time.Minute)
	return 0, io.EOF
}

// FuzzRequests is whoever holds the key. A call is a tool, then names and values, one a line; it takes the place of CALL in
// the input, where its values would be base64.
func FuzzRequests(f *testing.F) {
	web, err := os.ReadFile("../../tools/testdata/web.txtar")
	if err != nil {
		f.Fatal(err)
	}
	const request = `{"id":1,CALL,"scope":{"call":"c","client":"ann","host":"web1","profile":"developer","read":["/srv"],"deny":["*.sql"],` +
		`"settings":{"thresholds":{"disk_percent":1},"silence":["disk.full"]},"timeout_ns":9000000000,"bytes":8192,"lines":200}}` + "\n"
	for _, call := range []string{
		"diagnose\nsince\n2h\nport\n80", "process_list\nsort\nmemory\nlimit\n2", "service_list\nlimit\n1\ncursor\n1", "service_status\nunit\nnginx",
		"file_read\npath\n/var/log/link", "file_read\npath\n/var/log/app.log\nfrom_line\n1", "file_list\npath\n/var\ndepth\n3\nmatch\n*a*",
		"log_search\npath\n/var/log\nregex\nl.g+in|words\ncontext\n1\nuntil\n2027-01-03", "log_summary\npath\n/var/log\nlevel\ninfo",
		"timeline\nsince\n2027-01-02T10:00:00+01:00", "run_command\ncommand\ngrep -rn -e words -e ghp /var/log /etc", "run_command\ncommand\ntail -n 3 app.log\ndir\n/var/log",
	} {
		f.Add(request, call)
	}
	f.Add(strings.Replace(request, `"lines":200`, `"lines":-1,"fleet":true,"person":true,"only":["/var"],"masked":{}`, 1), "socket_list")
	f.Add(request+`{"id":1,"cancel":true}`+"\n"+`{"id":2,"newer":1}`+"\n[", "system_info")
	f.Add(strings.Replace(request, "CALL", `CALL,"step":{"op":"status","id":"abcdefgh23","pin":"p"}`, 1), "propose_signal\npid\n200")
	f.Fuzz(func(t *testing.T, input, call string) {
		words := strings.Split(call, "\n")
		req := wire.Request{Tool: words[0]}
		for i := 2; i < len(words); i += 2 {
			req.Args = append(req.Args, wire.Arg{Name: words[i-1], Value: []byte(words[i])})
		}
		encoded, _ := json.Marshal(req)
		input = strings.Replace(input, "CALL", `"tool":""`+string(encoded[len(`{"id":0`):len(encoded)-1]), 1)
		mayCancel := strings.Contains(strings.ToLower(input), "cancel") || strings.Contains(input, `\u`)
		machine := func() host.System { return hosttest.New(string(web), files) }
		const policy = "paths.deny = ['/var/log/payroll']\ntools.toolsets = ['command']"
		enginetest.Briefly(t, tools.All(), machine, policy, func(t *testing.T, rig *enginetest.Rig) {
			var out bytes.Buffer
			err := gate.Serve(t.Context(), rig.Engine, wire.Hello{Caller: "ann"}, io.MultiReader(strings.NewReader(input), lingering{}), &out)
			if err != nil && !strings.Contains(err.Error(), "one id twice") {
				t.Fatal(err)
			}
			lines := strings.Split(out.String(), "\n")
			responses := lines[2 : len(lines)-1]
			if asked := strings.Count(input, "\n"); len(responses) > asked+1 || err == nil && len(responses) < asked && !mayCancel {
				t.Errorf("%d responses to %d lines", len(responses), asked)
			}
			for _, line := range responses {
				var r wire.Response
				if err := wire.Strict([]byte(line), &r); err != nil || r.Result.Status == "" || strings.Contains(line, closed) && !strings.Contains(input+call, closed) {
					t.Errorf("%v: %s", err, line)
				}
				enginetest.Harmless(t, strings.NewReplacer(`\\`, "", `\u001b`, "\x1b", `\n`, "\x00").Replace(line))
			}
		})
	})
}
