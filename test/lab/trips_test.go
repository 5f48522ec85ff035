//go:build lab

package lab_test

import (
	"math"
	"testing"
	"time"

	"github.com/auscult/auscult/test/lab"
)

// On a real network, round trips are the cost of a call.
func TestRoundTripsOfSimpleCalls(t *testing.T) {
	t.Parallel()
	relay := lab.Bare(t, lab.BaseImage).Relay(t, 60*time.Millisecond)
	s := relay.MCP(t, lab.SSHRoot)
	s.Call(t, "file_read", smallFile)
	for tool, args := range map[string]lab.Args{"system_info": nil, "disk_usage": nil, "file_read": smallFile} {
		// A spare stream's login, a keep-alive or a busy machine can add to a count, but nothing lowers one.
		least := math.MaxInt
		for try := 0; try < 10 && least > 2; try++ {
			least = min(least, relay.Trips(func() { s.Call(t, tool, args) }))
		}
		if least < 1 || least > 2 {
			t.Errorf("%s takes %d round trips; want 1 or 2", tool, least)
		}
	}
}
