//go:build lab

package lab_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/test/lab"
)

type summaryRow struct {
	Pattern, Level, Example, Exception, Trend string
	Count                                     int
	First, Last                               time.Time
}

const summaryJava = `import java.util.logging.*;

public class Orders {
	public static void main(String[] args) {
		Logger log = Logger.getLogger("orders");
		for (int i = 0; i < 12; i++) {
			log.info("order " + i + " accepted");
			if (i % 3 == 0) {
				log.log(Level.SEVERE, "order " + i + " was not saved", new IllegalStateException("no database", new java.net.ConnectException("refused")));
			}
		}
	}
}`

// The host's zone is half an hour off any other, so a time that is read in the wrong zone shows.
const summaryWork = `
ln -sf /usr/share/zoneinfo/Asia/Kolkata /etc/localtime
echo 'server { listen 8081; location /api/ { proxy_pass http://127.0.0.1:9; } location / { return 200; } }' >/etc/nginx/conf.d/summary.conf
systemctl restart nginx rsyslog
systemctl start postgresql
systemd-run -q --wait --unit orders sh -c 'java /srv/Orders.java 2>&1 | tee /var/log/orders.log; sleep 0.2'
for i in $(seq 20); do echo "url = http://127.0.0.1:8081/api/orders/$i"; echo "url = http://127.0.0.1:8081/cart/$i?n=$i"; done | curl -s -K - >/dev/null
cd /
{
	echo 'create table t (id int primary key); insert into t values (1);'
	for i in $(seq 9); do printf 'insert into t\n values (1);\nselect * from missing_%s;\n' $i; done
} | runuser -u postgres -- psql -q 2>/dev/null
for name in anna boris chen dora emeka farid; do
	ssh -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null $name@127.0.0.1 true 2>/dev/null &
done
wait`

// realPrograms gives a host on which they have written their logs.
func realPrograms(t *testing.T) (_ *lab.Host, began time.Time) {
	t.Helper()
	h := lab.Up(t, lab.FullImage)
	began = time.Now().Add(-time.Second)
	h.Write(t, "/srv/Orders.java", summaryJava, 0o644)
	h.Run(t, summaryWork)
	h.Await(t, `[ "$(grep -c 'closed by invalid user' /var/log/auth.log)" = 6 ]`)
	return h, began
}

func TestLogSummaryOfRealPrograms(t *testing.T) {
	t.Parallel()
	h, began := realPrograms(t)
	ended := time.Now().Add(time.Second)

	const failed = "order <*> was not saved [java.net.ConnectException]"
	for _, c := range []struct {
		source []string
		// whole says that the log holds nothing else.
		whole bool
		want  []string
	}{
		{[]string{"--path", "/var/log/nginx/access.log"}, true, []string{"error 20 502 GET /api/orders/<*>", "info 20 200 GET /cart/<*>"}},
		{[]string{"--path", "/var/log/nginx/error.log", "--level", "error"}, true, []string{"error 20 connect() failed (111: Connection refused) while connecting to upstream"}},
		{[]string{"--path", "/var/log/postgresql", "--level", "error"}, true, []string{
			`error 9 duplicate key value violates unique constraint "t_pkey"`, `error 9 relation "<*>" does not exist at character 15`,
		}},
		{[]string{"--path", "/var/log/auth.log", "--match", "invalid user"}, true, []string{
			"warning 6 sshd: Invalid user <*> from 127.0.0.1 port <*>", "warning 6 sshd: Connection closed by invalid user <*> 127.0.0.1 port <*> [preauth]",
		}},
		{[]string{"--path", "/var/log/orders.log"}, true, []string{"error 4 " + failed, "info 12 order <*> accepted"}},
		{[]string{"--unit", "orders"}, false, []string{"error 4 sh: " + failed, "info 12 sh: order <*> accepted"}},
	} {
		t.Run(strings.Join(c.source[1:2], ""), func(t *testing.T) {
			local := h.Call(t, lab.LocalRoot, "log_summary", c.source...)
			rows := lab.Rows[summaryRow](t, local)
			for _, want := range c.want {
				i := slices.IndexFunc(rows, func(r summaryRow) bool {
					return strings.HasPrefix(fmt.Sprintf("%s %d %s", r.Level, r.Count, r.Pattern), want)
				})
				if i < 0 {
					t.Errorf("no row %q in %s", want, local)
				} else if rows[i].First.Before(began) || rows[i].Last.After(ended) {
					t.Errorf("%q is dated %s to %s, outside %s to %s", want, rows[i].First, rows[i].Last, began, ended)
				}
			}
			if local.Status != status.OK || c.whole && len(rows) != len(c.want) {
				t.Errorf("want just %q: %s", c.want, local)
			}
			// Each login adds to auth.log, and so to its coverage.
			if remote := lab.Rows[summaryRow](t, h.Call(t, lab.SSHRoot, "log_summary", c.source...)); fmt.Sprint(remote) != fmt.Sprint(rows) {
				t.Errorf("over SSH: %v\nlocally: %v", remote, rows)
			}
		})
	}

	t.Run("unreadable", func(t *testing.T) {
		lab.Each(t, lab.DiagWays, func(t *testing.T, way lab.Way) {
			if r := h.Call(t, way, "log_summary", "--unit", "nginx"); r.Status != status.Partial || !strings.Contains(r.String(), "systemd-journal") {
				t.Errorf("the hidden journal is not named: %s", r)
			}
			if r := h.Call(t, way, "log_summary", "--path", "/var/log/auth.log"); r.Status != status.Denied {
				t.Errorf("want denied: %s", r)
			}
		})
	})
}

func TestLogSummaryStatesWhatCrossedTheWire(t *testing.T) {
	lab.Full(t)
	h := lab.Up(t, lab.BaseImage)
	h.Run(t, `awk 'BEGIN { for (i = 0; i < 1500000; i++) printf "%d INFO request %d of the shop was served in %d ms\n", 1700000000 + i / 100, i, i % 97 }' >/var/log/big.log`)
	if r := h.Call(t, lab.LocalRoot, "log_summary", "--path", "/var/log/big.log"); r.Status != status.OK || lab.Rows[summaryRow](t, r)[0].Count != 1500000 {
		t.Errorf("want every line: %s", r)
	}
	r := h.Call(t, lab.SSHRoot, "log_summary", "--path", "/var/log/big.log")
	row := lab.Rows[summaryRow](t, r)[0]
	if r.Status != status.Partial || !strings.Contains(r.String(), "64 MiB") || row.Last.Unix() != 1700014999 || row.Count < 900000 || row.Count > 1200000 {
		t.Errorf("want the newest 64 MiB, and a gap that says so: %s", r)
	}
}
