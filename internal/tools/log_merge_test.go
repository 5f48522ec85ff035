package tools

import (
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/status"
)

func TestSettingsOfHostsFoldOnlyIfEqual(t *testing.T) {
	const usual = "-- /etc/nginx/up.conf --\nmax_body 20m;\n"
	archives := []string{usual, usual, "-- /etc/nginx/up.conf --\nmax_body 1m;\n", "-- /etc/nginx/up.conf.off --\nmax_body 20m;\n"}
	rig := enginetest.Fleet(t, All(), len(archives), func(n int) host.System { return hosttest.New(archives[n-1]) })
	text := rig.Ask("log_search", "host", "@web", "path", "/etc/nginx", "match", "max_body").Text
	for _, want := range []string{"max_body 1m; on web3 in /etc/nginx/up.conf ", "max_body 20m; on web4 in /etc/nginx/up.conf.off", "2× max_body 20m;"} {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func TestTheJournalNamesTheServiceBehindARuntime(t *testing.T) {
	const journal = "-- /var/log/journal/id/system.journal --\n-- $ journalctl --\n" +
		"__REALTIME_TIMESTAMP=1772359202000000\n_PID=7\nSYSLOG_IDENTIFIER=python3\n_SYSTEMD_UNIT=pricing.service\nMESSAGE=slow\n\n" +
		"__REALTIME_TIMESTAMP=1772359201000000\n_PID=8\nSYSLOG_IDENTIFIER=CRON\n_SYSTEMD_UNIT=cron.service\nMESSAGE=ran\n\n"
	reads(t, enginetest.New(t, All(), hosttest.New(journal)).Ask("log_search"), status.OK, "pricing.service[7]: slow", "CRON[8]: ran")
}
