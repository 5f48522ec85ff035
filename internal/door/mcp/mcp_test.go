package mcp_test

import (
	"context"
	"encoding/json"
	"io"
	"regexp"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/door/mcp"
	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/tool"
	"github.com/auscult/auscult/internal/tools"
)

func connect(t *testing.T, rig *enginetest.Rig, o mcp.Options, client *sdk.ClientOptions) *sdk.ClientSession {
	t.Helper()
	requests, toServer := io.Pipe()
	replies, toClient := io.Pipe()
	var server sync.WaitGroup
	server.Go(func() {
		if err := mcp.Serve(t.Context(), rig.Engine, requests, toClient, o); err != nil {
			t.Error(err)
		}
	})
	session, err := sdk.NewClient(&sdk.Implementation{Name: "probe", Version: "1"}, client).Connect(t.Context(), &sdk.IOTransport{Reader: replies, Writer: toServer}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		server.Wait()
		_ = session.Close()
	})
	return session
}

func TestEveryClientCanReadTheList(t *testing.T) {
	list := func(want []*tool.Tool, settings string) *sdk.ListToolsResult {
		rig := enginetest.New(t, tools.All(), hosttest.New(), settings, "[hosts.frontend-one]\n[hosts.frontend-two]")
		list, err := connect(t, rig, mcp.Options{}, nil).ListTools(t.Context(), nil)
		if err != nil || len(list.Tools) != len(want) {
			t.Fatal(list, err)
		}
		return list
	}
	byDefault := list(enginetest.Default(tools.All()), "")
	if encoded, _ := json.Marshal(byDefault); len(encoded) > 16_000 {
		t.Errorf("the list takes %d bytes", len(encoded))
	}
	for _, listed := range byDefault.Tools {
		if !listed.Annotations.ReadOnlyHint {
			t.Errorf("%s: %+v", listed.Name, listed.Annotations)
		}
	}
	for _, listed := range list(tools.All(), enginetest.EveryToolset(tools.All())).Tools {
		var schema struct {
			Type       string
			Required   []string
			Properties map[string]struct {
				Type, Description string
				Enum              []string
				Minimum, Maximum  json.Number
			}
		}
		encoded, _ := json.Marshal(listed.InputSchema)
		strict := json.NewDecoder(strings.NewReader(string(encoded)))
		if strict.DisallowUnknownFields(); strict.Decode(&schema) != nil || schema.Type != "object" || schema.Properties == nil {
			t.Errorf("%s: not a flat schema: %s", listed.Name, encoded)
		}
		for name, p := range schema.Properties {
			if p.Description == "" || !strings.Contains(p.Description, p.Maximum.String()) {
				t.Errorf("%s.%s: %+v", listed.Name, name, p)
			}
		}
		if !regexp.MustCompile(`^[a-z0-9_]{1,32}$`).MatchString(listed.Name) {
			t.Errorf("some clients refuse the name %q", listed.Name)
		}
	}
}

type none struct{}

func TestProgressAndCancellation(t *testing.T) {
	ended := make(chan none)
	slow := tool.Define(tool.Spec{Name: "slow"}, func(ctx context.Context, _ host.Host, _ none) (none, error) {
		<-ctx.Done()
		close(ended)
		return none{}, ctx.Err()
	})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	session := connect(t, enginetest.New(t, []*tool.Tool{slow}, hosttest.New(), "limits.timeout = '5m'"), mcp.Options{}, &sdk.ClientOptions{
		ProgressNotificationHandler: func(context.Context, *sdk.ProgressNotificationClientRequest) { cancel() },
	})
	params := &sdk.CallToolParams{Name: "slow"}
	params.SetProgressToken("p")
	if result, err := session.CallTool(ctx, params); err == nil {
		t.Fatalf("no progress came before %+v", result)
	}
	<-ended
}

func TestStructuredContentIsASetting(t *testing.T) {
	for _, structured := range []bool{false, true} {
		session := connect(t, enginetest.New(t, tools.All(), hosttest.New()), mcp.Options{Structured: structured}, nil)
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "host_list"})
		if err != nil || result.IsError || (result.StructuredContent != nil) != structured || result.Meta["auscult/results"] == nil {
			t.Errorf("structured %v: %+v, %v", structured, result, err)
		}
	}
}

func TestTheServerOutlivesBadInput(t *testing.T) {
	boom := tool.Define(tool.Spec{Name: "boom"}, func(context.Context, host.Host, none) (none, error) { panic("boom") })
	rig := enginetest.New(t, append(tools.All(), boom), hosttest.New(), "tools.deny = ['server_status']", "limits.request_kib = 64")
	call := func(id, params string) string {
		return `{"jsonrpc":"2.0","id":` + id + `,"method":"tools/call","params":` + params + `}`
	}
	var out strings.Builder
	err := mcp.Serve(t.Context(), rig.Engine, strings.NewReader(strings.Join([]string{
		"\ufeff" + `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"raw","version":"2"}}}`,
		`{"jsonrpc":"2.0","method":"notifications/initialized"}`,
		"not json \xff", "",
		`{"jsonrpc":"2.0","id":1,"method":`,
		`{"id":2,"method":"ping"}`,
		call("3", `{"name":"host_list","arguments":{"cursor":"`+strings.Repeat("9", 1<<20)+`"}}`),
		call("4", `{"name":"host_list","arguments":{"limit":1,"limit":2}}`),
		call("5", `{"name":"server_status"}`),
		call("6", `{"name":"host_lost"}`),
		call("7", `{"name":"boom"}`),
		call("8", `{"name":"host_list","arguments":`+strings.Repeat("[", 5000)+strings.Repeat("]", 5000)+`}`),
		call("9", `{"name":7}`),
		call("10", `{"name":"host_list","arguments":{"limit":"50"}}`),
		call("11", `{"name":"host_list","_meta":7}`),
	}, "\r\n")), &out, mcp.Options{})
	if err != nil {
		t.Fatal(err)
	}
	replies := map[string]string{}
	for line := range strings.Lines(out.String()) {
		var reply struct{ ID json.RawMessage }
		if err := json.Unmarshal([]byte(line), &reply); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		replies[string(reply.ID)] = line
	}
	for id, want := range map[string]string{
		"null": "-32700", "1": "not valid JSON", "2": "-32600", "3": "larger than 64 KiB", "4": "given twice", "5": "turned off",
		"6": "closest is host_list", "7": "a fault in Auscult", "8": "-32600", "9": `"error"`, "10": "local", "11": `"error"`,
	} {
		if !strings.Contains(replies[id], want) {
			t.Errorf("request %s: got %.300s, want %s", id, replies[id], want)
		}
	}
	if all := enginetest.Records(t, rig.StateDir, audit.Filter{}); len(all) != 1+2*12 {
		t.Errorf("%d records", len(all))
	}
	if named := enginetest.Records(t, rig.StateDir, audit.Filter{Caller: "raw 2"}); len(named) != 2*5 {
		t.Errorf("%d records name the client", len(named))
	}
}
