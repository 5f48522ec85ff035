package approval

import (
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
)

func FuzzList(f *testing.F) {
	key := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(must(ssh.NewPublicKey(seeded(1).Public())))))
	f.Add([]byte("\ufeff# on call\r\nann@example.com\t" + key + " laptop\r\nann@example.com " + onlyOurs + " " + key))
	f.Fuzz(func(t *testing.T, data []byte) {
		l, err := ParseList("f", data)
		if err != nil {
			return
		}
		if again, err := ParseList("f", []byte(l.Text())); err != nil || again.Text() != l.Text() || strings.Count(l.Text(), "\n") != len(l.Approvers) {
			t.Errorf("%q reads back as %q: %v", l.Text(), again.Text(), err)
		}
	})
}
