//go:build lab

package lab_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/auscult/auscult/test/lab"
)

// rpcMessage is what the tests read of a line from the server.
type rpcMessage struct {
	JSONRPC string
	ID      json.RawMessage
	Error   *struct{ Code int }
	Result  struct {
		IsError bool
		Content []struct{ Text string }
		Tools   []struct {
			Name        string
			InputSchema struct {
				Properties map[string]map[string]json.RawMessage
			}
		}
	}
}

func (m rpcMessage) text() string {
	if len(m.Result.Content) == 0 {
		return ""
	}
	return m.Result.Content[0].Text
}

// TestProtocolByHand sends what no SDK would, with debug logging on and ssh printing warnings.
func TestProtocolByHand(t *testing.T) {
	t.Parallel()
	h := lab.Bare(t, lab.BaseImage)
	h.Run(t, "echo 'WARNING: authorised use only' >/etc/banner; echo Banner /etc/banner >>/etc/ssh/sshd_config; systemctl restart ssh")
	h.Write(t, "/var/log/lines.log", strings.Repeat("one of many\n", 400), 0o644)
	server := withSSHConfig(t, h, "IdentityFile /missing/key\nLogLevel VERBOSE").Auscult(lab.SSHRoot, "mcp", "--log-level", "debug")
	stdin, _ := server.StdinPipe()
	stdout, _ := server.StdoutPipe()
	var stderr strings.Builder
	server.Stderr = &stderr
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	defer stdin.Close()
	lines := bufio.NewReader(stdout)

	send := func(line string) (m rpcMessage) {
		t.Helper()
		fmt.Fprintln(stdin, line)
		answer, err := lines.ReadBytes('\n')
		if err != nil || json.Unmarshal(answer, &m) != nil || m.JSONRPC != "2.0" {
			t.Fatalf("after %.100s came %q, %v", line, answer, err)
		}
		return m
	}
	id := 0
	request := func(method, params string) rpcMessage {
		t.Helper()
		id++
		m := send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, id, method, params))
		if string(m.ID) != fmt.Sprint(id) {
			t.Fatalf("request %d got the answer %+v", id, m)
		}
		return m
	}
	read := func(args string) rpcMessage {
		t.Helper()
		return request("tools/call", `{"name":"file_read","arguments":{"path":"/var/log/lines.log"`+args+`}}`)
	}
	request("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"by-hand","version":"1"}}`)
	fmt.Fprintln(stdin, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)

	wantPortableSchemas(t, request("tools/list", "{}"))

	if m := read(`,"limit":"50"`); strings.Count(m.text(), "one of many") != 50 {
		t.Errorf(`"50" should be 50: %s`, m.text())
	}
	if null, absent := read(`,"limit":null`), read(""); null.Result.IsError || null.text() != absent.text() {
		t.Errorf("null should be the default: %s", null.text())
	}
	if m := read(`,"limit":"50x"`); !m.Result.IsError || !strings.Contains(m.text(), "limit") {
		t.Errorf(`"50x" should be an error that names the field: %s`, m.text())
	}
	for _, line := range []string{`{"jsonrpc":"2.0","id":`, "hello", "[]", "\xff", `{"jsonrpc":"2.0","pad":"` + strings.Repeat("x", 5<<20) + `"}`} {
		if m := send(line); m.Error == nil {
			t.Errorf("%.30q should be an error, got %+v", line, m)
		}
	}
	for _, extra := range []string{`,"PATH":"/etc/hosts"`, `,"path":"/etc/hosts"`} {
		if m := read(extra); !m.Result.IsError {
			t.Errorf("%s should be refused: %s", extra, m.text())
		}
		records := auditRecords(t, h, lab.SSHRoot)
		if last := records[len(records)-1]; last.Decision != "invalid" || !strings.Contains(last.Client, "by-hand") {
			t.Errorf("%s should be recorded as refused: %+v", extra, last)
		}
	}

	stdin.Close()
	if rest, _ := lines.ReadString(0); rest != "" {
		t.Errorf("stray output: %q", rest)
	}
	if err := server.Wait(); err != nil || stderr.Len() == 0 {
		t.Errorf("want a clean exit and a debug log, got %v and %q", err, &stderr)
	}
}

// wantPortableSchemas checks for what some clients and models refuse.
func wantPortableSchemas(t *testing.T, list rpcMessage) {
	t.Helper()
	if len(list.Result.Tools) == 0 {
		t.Error("no tools are listed")
	}
	name, scalar := regexp.MustCompile(`^[a-z0-9_]{1,32}$`), regexp.MustCompile(`^"(string|integer|number|boolean)"$`)
	for _, tool := range list.Result.Tools {
		if !name.MatchString(tool.Name) || tool.InputSchema.Properties == nil {
			t.Errorf("%s: a bad name, or no properties", tool.Name)
		}
		for arg, schema := range tool.InputSchema.Properties {
			if !scalar.Match(schema["type"]) || len(schema["$ref"])+len(schema["anyOf"])+len(schema["oneOf"])+len(schema["allOf"]) > 0 {
				t.Errorf("%s.%s is not flat: %s", tool.Name, arg, schema)
			}
			if bound := string(schema["maximum"]); !strings.Contains(string(schema["description"]), bound) {
				t.Errorf("%s.%s: the description omits the maximum: %s", tool.Name, arg, schema)
			}
		}
	}
}
