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

// Debian's unit runs Dropbear with -E, so its lines reach the journal with a stamp of their own.
func TestDropbearLogins(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.FullImage)
	h.Run(t, `ssh-keygen -q -t ed25519 -N '' -f /root/key
		install -d -o ops -m 700 /home/ops/.ssh; install -o ops -m 600 /root/key.pub /home/ops/.ssh/authorized_keys
		dropbearkey -t ed25519 -f /root/hostkey; systemd-run -q /usr/sbin/dropbear -EF -r /root/hostkey -p 127.0.0.2:2222`)
	h.Await(t, "ss -ltn | grep :2222")
	h.Run(t, `ssh="ssh -o StrictHostKeyChecking=no -o BatchMode=yes -i /root/key -p 2222 -b 127.0.0.3"
		$ssh ops@127.0.0.2 true </dev/null
		for user in Tr0ub4dor diag; do ! $ssh $user@127.0.0.2 true; done`)
	h.Await(t, "[ $(journalctl -t dropbear | grep -c ' Exit ') = 3 ]")
	r := h.Call(t, lab.LocalRoot, "login_list")
	got := lab.Data[struct{ Recent, Failed loginsGroup }](t, r)
	if !strings.Contains(fmt.Sprint(got.Recent.List), "{ops 127.0.0.3 ") {
		t.Errorf("the login is missing: %s", r)
	}
	if f := got.Failed; len(f.List) != 1 || fmt.Sprint(f.List[0].From, f.List[0].Users) != "127.0.0.3[(unknown) 1 diag 1]" {
		t.Errorf("failures: %s", r)
	}
}
