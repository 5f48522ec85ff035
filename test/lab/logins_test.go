//go:build lab

package lab_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/test/lab"
)

// loginsStage logs in to the host from itself: once at a terminal for a moment, once to stay, and three times in vain.
const loginsStage = `
ssh-keygen -q -t ed25519 -N '' -f /root/key
cat /root/key.pub >>/etc/ssh/authorized_keys
ssh="ssh -o StrictHostKeyChecking=no -o BatchMode=yes"
$ssh -i /root/key -tt ops@127.0.0.1 true </dev/null
for user in Tr0ub4dor Tr0ub4dor diag; do ! $ssh $user@127.0.0.1 true; done
systemd-run -q $ssh -i /root/key -tt ops@127.0.0.1 sleep 1d
setpriv --reuid=diag logger -t sshd 'Accepted password for forged from 192.0.2.7 port 1 ssh2'
`

type loginsGroup struct {
	Count int
	List  []struct {
		User, From, TTY, Note string
		PID, Attempts         int
		Start                 time.Time
		Users                 []string
	}
}

func TestLoginsAgreeWithWhoAndLast(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	h.Run(t, loginsStage)
	h.Await(t, "who | grep ops && [ $(journalctl -t sshd | grep -c 'Accepted\\|preauth') -ge 6 ]")
	lab.Each(t, append(lab.Ways, lab.SSHSudo), func(t *testing.T, way lab.Way) {
		r := h.Call(t, way, "login_list")
		got := lab.Data[struct {
			Current, Recent loginsGroup
			Failed          *loginsGroup
		}](t, r)
		terminals := func(g loginsGroup) (lines []string) {
			for _, l := range g.List {
				if l.TTY != "" {
					lines = append(lines, l.User+" "+l.TTY+" "+l.From)
				}
			}
			return lines
		}
		factsSame(t, terminals(got.Current), h.Run(t, `who | tr -d '()' | awk '{ print $1, $2, $NF }'`))
		factsSame(t, terminals(got.Recent), h.Run(t, `last -w | awk '/pts/ { print $1, $2, $3 }'`))
		own := 0
		for _, l := range got.Current.List {
			if l.Note == "Auscult's own" && l.User == string(way.User) && l.TTY == "" {
				own++
			}
		}
		if strings.Contains(r.String(), "Auscult's own") != way.SSH || way.SSH && own != 1 {
			t.Errorf("%d sessions are marked as ours: %s", own, r)
		}
		if strings.Contains(r.String(), "Tr0ub4dor") || strings.Contains(r.String(), "forged") {
			t.Errorf("a mistyped password or a forged login shows: %s", r)
		}
		if way.User == lab.Diag {
			if r.Status != status.Partial || got.Failed != nil || !strings.Contains(fmt.Sprint(r.Gaps), "btmp") {
				t.Errorf("failures that could not be seen are no gap: %s", r)
			}
			return
		}
		// lastb has the two unknown names; only the journal has the refused key.
		if f := got.Failed; r.Status != status.OK || f.Count != 3 || fmt.Sprint(f.List[0].From, f.List[0].Users) != "127.0.0.1[(unknown) 2 diag 1]" {
			t.Errorf("failures: %s", r)
		}
	})
	h.Run(t, "ln -s /bin/false /usr/local/bin/journalctl")
	failed := lab.Data[struct{ Failed loginsGroup }](t, h.Call(t, lab.SSHRoot, "login_list", "--state", "failed")).Failed
	factsSame(t, []string{fmt.Sprint(failed.Count)}, h.Run(t, "lastb | grep -c ssh"))

	// A long file is read by a program, and crosses the wire packed.
	h.Run(t, "for i in $(seq 9); do cat /var/log/btmp /var/log/btmp >/tmp/twice; cat /tmp/twice >/var/log/btmp; done")
	lab.Each(t, lab.Ways, func(t *testing.T, way lab.Way) {
		r := h.Call(t, way, "login_list", "--state", "failed")
		if failed := lab.Data[struct{ Failed *loginsGroup }](t, r).Failed; way.User == lab.Root {
			factsSame(t, []string{fmt.Sprint(failed.Count)}, h.Run(t, "lastb | grep -c ssh"))
		} else if failed != nil || !strings.Contains(fmt.Sprint(r.Gaps), "btmp") || !strings.Contains(fmt.Sprint(r.Gaps), "root") {
			t.Errorf("failures that could not be seen are no gap: %s", r)
		}
	})
}
