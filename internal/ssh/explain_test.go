package ssh

import (
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/status"
)

func FuzzExplain(f *testing.F) {
	f.Add("debug1: a\r\nann@web1: Permission denied (publickey).\r\nkex_exchange_identification: closed\nConnection closed by UNKNOWN port 65535\n")
	f.Add("ssh: connect to host web1 port 22: Connection timed out")
	f.Fuzz(func(t *testing.T, stderr string) {
		if err := (Client{Name: "web1"}).Explain(stderr); status.Of(err).Answered() || strings.ContainsAny(err.Error(), "\r\n") {
			t.Errorf("%q", err)
		}
	})
}
