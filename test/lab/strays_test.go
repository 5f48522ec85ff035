//go:build lab

package lab_test

import (
	"strings"
	"testing"

	"github.com/auscult/auscult/test/lab"
)

// A process that uses syslog and stderr, and is gone before journald reads either, loses its unit on both.
func TestLastWordsThatJournaldGaveNoUnit(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	h.Write(t, "/etc/systemd/system/ledger.service", `[Service]
ExecStart=/usr/bin/python3 -c "import syslog; syslog.syslog('starting'); exit('licence has lapsed')"
`, 0o644)
	h.Run(t, `systemctl kill -s STOP systemd-journald
		systemctl start ledger
		until systemctl -q is-failed ledger; do sleep 0.1; done
		sh -c 'echo another process | exec logger -t python3'
		systemctl kill -s CONT systemd-journald
		journalctl --sync`)
	if out := h.Run(t, "journalctl -u ledger"); strings.Contains(out, "lapsed") {
		t.Fatalf("journald kept the unit, so nothing is staged:\n%s", out)
	}
	for _, command := range []string{"service-status", "diagnose"} {
		if out := h.CLI(t, lab.LocalRoot, command, "--unit", "ledger").Stdout; !strings.Contains(out, "licence has lapsed") || strings.Contains(out, "another process") {
			t.Errorf("%s must quote the unit's process, and no other:\n%s", command, out)
		}
	}
}
