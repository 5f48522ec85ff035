//go:build lab

package lab_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/test/lab"
)

func searchHits(t *testing.T, h *lab.Host, way lab.Way, flags ...string) []logs.Hit {
	t.Helper()
	r := h.Call(t, way, "log_search", flags...)
	if r.Status != status.OK {
		t.Fatalf("%v: %s", flags, r)
	}
	return lab.Rows[logs.Hit](t, r)
}

// Each file holds one needle, 50,000 lines from its end.
const searchArchives = `
mkdir /var/log/app; cd /var/log/app
lines() { echo "needle in $1"; seq -f "filler line %g of $1" 50000; }
lines live >app.log
lines plain >app.log.1
lines gzip | gzip -1 >app.log.2.gz
lines xz | xz -0 >app.log.3.xz
lines zstd | zstd -1 >app.log.4.zst
lines bzip2 | bzip2 -1 >app.log.5.bz2
lines torn | gzip -1 | head -c 60000 >torn.gz
{ echo first; head -c 50000000 /dev/zero | tr '\0' x; echo ' needle token=s3cr3tvalue9'; echo last; } >/var/log/giant
truncate -s 5G /var/log/sparse
mkfifo /var/log/fifo; head -c 2000 /bin/ls | tail -c 1900 >/var/log/noise`

func TestLogSearchOfFiles(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	h.Run(t, searchArchives)
	var answers [][]logs.Hit
	for _, way := range []lab.Way{lab.LocalRoot, lab.SSHRoot} {
		hits := searchHits(t, h, way, "--path", "/var/log/app/app.log", "--match", "needle", "--context", "1")
		var got []string
		for _, hit := range hits {
			got = append(got, strings.TrimPrefix(hit.Text, "needle in ")+strings.TrimPrefix(hit.Source, "/var/log/app/app.log"))
		}
		if want := "live plain.1 gzip.2.gz xz.3.xz zstd.4.zst bzip2.5.bz2"; strings.Join(got, " ") != want {
			t.Errorf("%v: got %q, want %q", way, got, want)
		}
		giant := searchHits(t, h, way, "--path", "/var/log/giant", "--match", "needle")
		if len(giant) != 1 || !strings.HasSuffix(giant[0].Text, "xx needle token=[redacted]") {
			t.Errorf("%v: the giant line gave %+v", way, giant)
		}
		answers = append(answers, append(hits, giant...))

		torn := h.Call(t, way, "log_search", "--path", "/var/log/app/torn.gz", "--match", "needle")
		if len(lab.Rows[logs.Hit](t, torn)) != 1 || !strings.Contains(fmt.Sprint(torn.Gaps), "damaged") {
			t.Errorf("%v: %s", way, torn)
		}
		if lines := lab.Rows[logs.Line](t, h.Call(t, way, "file_read", "--path", "/var/log/giant")); len(lines) != 3 || !lines[1].Cut || lines[2].Text != "last" {
			t.Errorf("%v: the giant line reads as %d lines", way, len(lines))
		}
		session := h.MCP(t, way)
		for path, want := range map[string]string{"/var/log/sparse": "sparse", "/var/log/fifo": "FIFO", "/var/log/noise": "binary"} {
			for _, name := range []string{"file_read", "log_search"} {
				reply, err := session.Try(t.Context(), name, lab.Args{"path": path})
				if _, cause, _ := strings.Cut(reply.Text, path); err != nil || !reply.IsError || !strings.Contains(cause, want) {
					t.Errorf("%v: %s of %s gave %q, %v", way, name, path, reply.Text, err)
				}
			}
		}
		if text := session.Call(t, "file_read", lab.Args{"path": "/proc/meminfo"}); !strings.Contains(text, "MemTotal") {
			t.Errorf("%v: %s", way, text)
		}
	}
	if diff := cmp.Diff(answers[0], answers[1]); diff != "" {
		t.Errorf("the hosts differ (-local +ssh):\n%s", diff)
	}

	// A host without the programs that expand archives, whose log is compressed and emptied between two pages.
	flags := []string{"--path", "/var/log/app/app.log", "--regex", "needle|line 7 of live", "--limit"}
	first := h.Call(t, lab.SSHRoot, "log_search", append(flags, "1")...)
	h.Run(t, "cd /var/log/app; mv app.log.2.gz app.log.9.gz; mv app.log.1 app.log.2; gzip <app.log >app.log.1.gz; : >app.log; cd /usr/bin; rm gzip xz zstd bzip2")
	next := h.Call(t, lab.SSHRoot, "log_search", append(flags, "9", "--cursor", string(first.Page.Cursor))...)
	if hits := lab.Rows[logs.Hit](t, next); len(hits) != 6 || hits[0].Text != "needle in live" || !strings.Contains(string(next.Data), "rotated") {
		t.Errorf("after rotation: %s", next)
	}
}

const searchJournal = `
cat >/root/job <<'END'
echo DB_PASSWORD=hunter22
printf 'hi\377\n'
echo 'ERROR order lost'; echo 'java.io.IOException: broken'; printf '\tat a.B.c(B.java:%d)\n' 1 2; echo 'Caused by: x.Y: zebra'
for i in 1 2 3; do echo retrying; done
sleep 1.2
END
systemd-run -q --wait --unit job sh /root/job
printf 'MESSAGE=twice\nMESSAGE=again\nPRIORITY=2\n' | logger --journald
seq -f 'noise %g' 2000 | systemd-cat -t noise
journalctl --sync`

func TestLogSearchOfTheJournal(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	h.Run(t, searchJournal)
	h.Await(t, "journalctl -t noise -g 'noise 2000'")
	for _, way := range []lab.Way{lab.LocalRoot, lab.SSHRoot} {
		for _, flags := range [][]string{{"--match", "ZEBRA", "--boot", "0"}, {"--unit", "job", "--level", "error"}} {
			if hits := searchHits(t, h, way, flags...); len(hits) != 1 || hits[0].Text != "ERROR order lost" || len(hits[0].More) != 4 {
				t.Errorf("%v %v: got %+v", way, flags, hits)
			}
		}
		var got []string
		for _, hit := range searchHits(t, h, way, "--regex", `^hi|^retrying$|^twice|DB_PASS|hunter22`) {
			got = append(got, fmt.Sprint(hit.Count, " ", hit.Text))
		}
		if want := []string{"1 twice", "3 retrying", `1 hi\xff`, "1 DB_PASSWORD=[redacted]"}; !slices.Equal(got, want) {
			t.Errorf("%v: got %q, want %q", way, got, want)
		}
		if hits := searchHits(t, h, way, "--match", "hunter22"); len(hits) > 0 {
			t.Errorf("%v: a secret matched: %+v", way, hits)
		}
		for want, flags := range map[string][]string{"closest is nginx.service": {"--unit", "ngnix"}, "no boot -9": {"--boot", "-9"}} {
			if r := h.Call(t, way, "log_search", flags...); r.Status != status.NotFound || !strings.Contains(r.Error, want) {
				t.Errorf("%v: want %q, got %s", way, want, r)
			}
		}
	}
	if r := h.Call(t, lab.LocalDiag, "log_search", "--level", "error"); r.Status != status.Partial || !strings.Contains(fmt.Sprint(r.Gaps), "systemd-journal") {
		t.Errorf("an outsider got %s", r)
	}

	// Many of these entries share one microsecond.
	want, flags := 2000, []string{"--regex", `^noise \d+$`, "--limit", "450"}
	for page := flags; page != nil; {
		r := h.Call(t, lab.LocalRoot, "log_search", page...)
		for _, hit := range lab.Rows[logs.Hit](t, r) {
			if hit.Text != fmt.Sprint("noise ", want) {
				t.Fatalf("got %q, want noise %d", hit.Text, want)
			}
			want--
		}
		if page = nil; r.Page.Cursor != "" {
			page = append(slices.Clip(flags), "--cursor", string(r.Page.Cursor))
		}
	}
	if want != 0 {
		t.Errorf("paging ended before noise %d", want)
	}
}

func TestLogSearchOfRealPrograms(t *testing.T) {
	t.Parallel()
	h, began := realPrograms(t)
	window := []string{"--since", began.Format(time.RFC3339), "--until", time.Now().Add(2 * time.Second).Format(time.RFC3339)}
	for _, c := range []struct {
		flags []string
		count int
		// Every record has these in its first line and in the rest.
		first, rest string
	}{
		{[]string{"--path", "/var/log/nginx/access.log", "--level", "error"}, 20, " 502 ", ""},
		{[]string{"--path", "/var/log/nginx/error.log", "--level", "error"}, 20, "connect() failed", ""},
		{[]string{"--path", "/var/log/postgresql", "--match", "duplicate key"}, 9, "ERROR:", "values (1)"},
		{[]string{"--path", "/var/log/auth.log", "--regex", `closed by invalid user \w+`}, 6, "sshd[", ""},
		{[]string{"--path", "/var/log/orders.log", "--level", "error"}, 4, "Orders main", "Caused by: java.net.ConnectException"},
		{[]string{"--unit", "orders", "--match", "ConnectException"}, 4, "was not saved", "IllegalStateException"},
	} {
		for _, way := range []lab.Way{lab.LocalRoot, lab.SSHRoot} {
			count := 0
			for _, hit := range searchHits(t, h, way, append(c.flags, window...)...) {
				if count += hit.Count; hit.Time.Before(began.Truncate(time.Second)) || !strings.Contains(hit.Text, c.first) || !strings.Contains(fmt.Sprint(hit.More), c.rest) {
					t.Errorf("%v %v: got %+v", way, c.flags, hit)
				}
			}
			if count != c.count {
				t.Errorf("%v %v: found %d records, want %d", way, c.flags, count, c.count)
			}
		}
	}
}
