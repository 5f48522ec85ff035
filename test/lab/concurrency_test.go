//go:build lab

package lab_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/auscult/auscult/test/lab"
)

// Over SSH this meets sshd's default MaxSessions and MaxStartups.
func TestTwoHundredCallsTwentyAtOnce(t *testing.T) {
	h := lab.Up(t, lab.BaseImage)
	calls := []struct {
		tool string
		args lab.Args
		want string
	}{
		{"system_info", nil, "Debian"},
		{"disk_usage", nil, "overlay"},
		{"file_read", lab.Args{"path": "/etc/nginx/nginx.conf"}, "worker_processes"},
		{"process_list", lab.Args{"sort": "memory", "match": "nginx"}, "www-data"},
		{"service_status", lab.Args{"unit": "cron"}, "cron.service"},
		{"socket_list", nil, "sshd"},
		{"log_search", lab.Args{"unit": "nginx"}, "Started"},
	}
	lab.Each(t, lab.RootWays, func(t *testing.T, way lab.Way) {
		s := h.MCP(t, way) // cold: the first twenty also race to connect
		var group errgroup.Group
		group.SetLimit(20)
		for i := range 200 {
			c := calls[i%len(calls)]
			group.Go(func() error {
				reply, err := s.Try(t.Context(), c.tool, c.args)
				if err != nil || reply.IsError || !strings.Contains(reply.Text, c.want) {
					return fmt.Errorf("call %d, %s, should hold %q: %s (%w)", i, c.tool, c.want, reply.Text, err)
				}
				return nil
			})
		}
		if err := group.Wait(); err != nil {
			t.Fatal(err)
		}
		recorded := 0
		for _, r := range auditRecords(t, h, way) {
			if r.Call != "" {
				recorded++
			}
		}
		if recorded != 2*200 {
			t.Errorf("%d records for 200 calls", recorded)
		}
	})
}
