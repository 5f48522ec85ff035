package mcp_test

import (
	"bufio"
	"bytes"
	"io"
	"testing"

	"github.com/auscult/auscult/internal/door/mcp"
	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/tools"
)

// BenchmarkCall is for profiling the whole path of a simple local call; bench/ compares it with peers.
func BenchmarkCall(b *testing.B) {
	for name, params := range map[string]string{
		"file_read":   `{"name":"file_read","arguments":{"path":"/etc/login.defs","limit":80}}`,
		"system_info": `{"name":"system_info"}`,
		"disk_usage":  `{"name":"disk_usage"}`,
	} {
		b.Run(name, func(b *testing.B) {
			rig := enginetest.New(b, tools.All(), nil, "limits = {calls_per_minute = 60000, burst = 20000}")
			requests, toServer := io.Pipe()
			replies, toClient := io.Pipe()
			go func() { _ = mcp.Serve(b.Context(), rig.Engine, requests, toClient, mcp.Options{}) }()
			lines := bufio.NewReaderSize(replies, 1<<20)
			ask := func(method, params string) {
				_, _ = io.WriteString(toServer, `{"jsonrpc":"2.0","id":1,"method":"`+method+`","params":`+params+"}\n")
				if line, err := lines.ReadSlice('\n'); err != nil || bytes.Contains(line, []byte(`rror":`)) {
					b.Fatalf("%s%v", line, err)
				}
			}
			ask("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
			ask("tools/list", "{}")
			b.ReportAllocs()
			for b.Loop() {
				ask("tools/call", params)
			}
		})
	}
}
