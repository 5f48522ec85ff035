package status_test

import (
	"testing"

	"github.com/auscult/auscult/internal/status"
)

func TestClosest(t *testing.T) {
	units := []string{"nginx.service", "cron.service", "ssh.service", "ssh.socket", "postgresql@15-main.service"}
	for name, want := range map[string]string{
		"ngnix.service":    "; closest is nginx.service",
		"sshd.service":     "; closest are ssh.service, ssh.socket",
		"postgres.service": "; closest is postgresql@15-main.service",
		"redis.service":    "",
	} {
		if got := status.Closest(name, units); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
