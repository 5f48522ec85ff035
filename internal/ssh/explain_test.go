package ssh

import (
	"errors"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/status"
)

func TestEveryVersionsWordsForADroppedConnection(t *testing.T) {
	const closed = "Connection closed by 192.0.2.1 port 22\r\n"
	for _, stderr := range []string{
		"ssh_exchange_identification: Connection closed by remote host\r\n",
		"kex_exchange_identification: Connection closed by remote host\r\n" + closed,
		closed,
	} {
		if err := (Client{}).explain(stderr); !errors.Is(err, ErrDropped) {
			t.Errorf("%q: %v", stderr, err)
		}
	}
	if err := (Client{Login: Login{PasswordEnv: "P"}}).explain(closed); errors.Is(err, ErrDropped) {
		t.Error("a password that may have been refused would be sent again")
	}
}

func TestAKeyThatCannotBeLoadedIsNamed(t *testing.T) {
	for why, want := range map[string]string{"error in libcrypto": "LF line ends", "invalid format": "LF line ends", "bad permissions": "chmod 600"} {
		err := (Client{}).explain(`Load key "/keys/ann": ` + why + "\r\nann@web1: Permission denied (publickey).\r\n")
		if text := err.Error(); !strings.Contains(text, "/keys/ann ("+why+")") || !strings.Contains(text, want) || status.Of(err) != status.Denied {
			t.Error(err)
		}
	}
}

func TestAdviceIsNoCause(t *testing.T) {
	if got := LastWords("** The server may need to be upgraded.\r\ndebug1: Exit status 1\r\n"); got != "" {
		t.Error(got)
	}
}

func FuzzExplain(f *testing.F) {
	f.Add("debug1: a\r\nann@web1: Permission denied (publickey).\r\nkex_exchange_identification: closed\nConnection closed by UNKNOWN port 65535\n")
	f.Add("ssh: connect to host web1 port 22: Connection timed out")
	f.Fuzz(func(t *testing.T, stderr string) {
		if err := (Client{Name: "web1"}).explain(stderr); status.Of(err).Answered() || strings.ContainsAny(err.Error(), "\r\n") {
			t.Errorf("%q", err)
		}
	})
}
