package engine

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/tool"
	"github.com/auscult/auscult/internal/tools"
	"github.com/auscult/auscult/internal/wire"
)

// Match and no-match would spell out, on a gate that does not mask, what its client hides.
func TestAGateIsToldWhatASearchMustNotFind(t *testing.T) {
	masking, err := config.Parse("config.toml", []byte("mask.ip_addresses = true"))
	if err != nil {
		t.Fatal(err)
	}
	e := &Engine{user: func() string { return "ada" }}
	for _, c := range []struct {
		tool string
		arg  tool.Field
		told bool
	}{
		{"file_read", tool.Field{Name: "path", Value: "/etc/hosts"}, false},
		{"log_search", tool.Field{Name: "match", Value: "203.0."}, true},
		{"run_command", tool.Field{Name: "command", Value: "grep -c 203.0. /etc/hosts"}, true},
	} {
		all := tools.All()
		j := &job{state: &state{config: masking}, Request: Request{Tool: c.tool, Args: []tool.Field{c.arg}}}
		if j.call, err = all[slices.IndexFunc(all, func(t *tool.Tool) bool { return t.Name == c.tool })].Decode(j.Args, 100); err != nil {
			t.Fatal(err)
		}
		req, err := e.gateRequest(j, &policy.Target{Name: "web1"}, time.Minute)
		if told := req.Scope.Masked == masking.Mask.Kinds; err != nil || told != c.told {
			t.Errorf("%s: told %v, %v", c.tool, told, err)
		}
	}
}

// FuzzHostileGate sends every tool's result type whatever a gate might say.
func FuzzHostileGate(f *testing.F) {
	for _, result := range []string{
		`{"status":"ok","page":{"shown":9,"total":-1,"cursor":"1"},"data":{"rows":[{"text":"\u001b[2J\nnot seen"}],"load":[],"path":"password=hunter2"}}`,
		`{"status":"partial","gaps":[{"what":"a\nb"}],"data":{"findings":[{"id":"x\n\u001b","severity":"\u001b[2J\n","next":[{"tool":"a;b"}]}],"newer":1}}`,
		`{"status":"ok\nforged","error":"token=hunter2hunter2\u001b"}`,
		`{"status":"ok","page":{"cursor":"a\nb"},"data":null}`,
	} {
		f.Add([]byte(`{"zone":"\u001b","result":` + result + `}`))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		var response wire.Response
		if json.Unmarshal(line, &response) != nil {
			return
		}
		for _, each := range tools.All() {
			j := &job{state: &state{}, Request: Request{Tool: each.Name}, budget: budget{8 << 10, 200}}
			o := outcome{target: &policy.Target{Name: "web1"}}
			o.err = accept(each, response, "upgrade", &o)
			new(Engine).finish(j, &o)
			if len(o.text) > 8<<10 || strings.Contains(o.text, "\x1b") || strings.Contains(o.text, "password=hunter2") {
				t.Errorf("%s: %q", each.Name, o.text)
			}
		}
	})
}
