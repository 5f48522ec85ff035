//go:build lab

package lab_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/auscult/auscult/internal/git"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/test/lab"
)

var devWays = []lab.Way{lab.LocalRoot, lab.LocalDiag, lab.SSHRoot, lab.GateRoot}

type gitAnswer struct {
	git.Branch
	Operation string
	Status    []git.Entry
	Commits   []git.Commit
	Summary   struct{ Changes []git.Change }
	Rows      []git.PatchLine
}

func wantText(t *testing.T, text string, holds []string, lacks ...string) {
	t.Helper()
	for _, want := range holds {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
	for _, secret := range lacks {
		if strings.Contains(text, secret) {
			t.Errorf("%q in:\n%s", secret, text)
		}
	}
}

func TestGitInfo(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	h.Run(t, gitIdentity+`git init -qb main /srv/origin; cd /srv/origin; mkdir conf
		seq 600 >numbers; echo old >'naïve "name".txt'; seq 50 >gone; seq -f 'row %g' 30 >moved
		seq -f 'ENVTEXT%g' 20 >.env; seq -f 'PAYROLL%g' 20 >payroll.sql; echo PAYROLL | tee salaries >other.sql; echo ENVTEXT >conf/prod.env
		openssl genrsa 2048 >conf/bundle.txt; echo 'port = 1' >conf/app.ini
		git add .; git commit -qm 'Start'; git clone -q . /srv/app; git commit -q --allow-empty -m 'Upstream only'
		cd /srv/app; git fetch -q; echo 'port = 2' >conf/app.ini; git commit -qam 'Use password=Vq7rT2mZx9'; git tag v1; git commit -q --allow-empty -m 'Local'
		git worktree add -q /srv/linked -b topic; git clone -q --bare . /srv/bare.git; git clone -q --shared . /srv/shared; git init -q /srv/empty
		sed -i '1d; 10s/$/x/; 17s/$/y/; 25s/.*/++ plus/; 500,502d; $a end' numbers; printf new >'naïve "name".txt'; rm gone; git mv moved renamed; echo x >untracked
		git mv .env notes; echo ENVTEXT >>notes; git mv payroll.sql report; echo PAYROLL >>report; echo PAYROLL >>other.sql; echo ENVTEXT >>conf/prod.env
		sed -i '13s/^./A/; 14d' conf/bundle.txt; echo 'db_password = Vq7rT2mZx9' >>conf/app.ini
		git clone -q /srv/origin /srv/merging; cd /srv/merging; echo a >gone; git commit -qam a; git checkout -qb b HEAD~1; echo b >gone; git commit -qam b
		git merge main || :
		git clone -q /srv/merging /srv/merged; cd /srv/merged; git merge -q -X theirs origin/main; mkdir .git/modules; git clone -q --bare . .git/modules/sub
		git clone -q /srv/origin /var/log/repo; git clone -q /srv/origin /root/app; git clone -q /srv/origin /srv/orphan
		chown -R ops: /srv/app /srv/linked /root/app; chown -R 4242:4242 /srv/orphan; chmod 700 /srv/orphan; ln -s /var/log/repo /srv/link`)
	h.Configure(t, "limits.rows = 1000\ntools.toolsets = ['dev']\npaths.read = ['/srv', '/root/app']\npaths.deny = ['*.sql', '/srv/app/salaries']")
	key := strings.Fields(h.Run(t, "sed -n 10,17p /srv/origin/conf/bundle.txt | cut -c 20-40"))
	numbers := h.RunAs(t, lab.Ops, "git -C /srv/app diff HEAD numbers | sed '1,4d; s/ @@ .*/ @@/'")

	lab.Each(t, devWays, func(t *testing.T, way lab.Way) {
		r := h.Call(t, way, "git_info", "--path", "/srv/app", "--diff")
		got := lab.Data[gitAnswer](t, r)
		if diff := cmp.Diff(git.Branch{Name: "main", Upstream: "origin/main", Ahead: new(2), Behind: new(1)}, got.Branch); diff != "" {
			t.Error(diff)
		}
		var lines []string
		for _, line := range got.Rows {
			if line.Path == "numbers" {
				lines = append(lines, line.Text)
			}
		}
		if diff := cmp.Diff(numbers, strings.Join(lines, "\n")); diff != "" || len(got.Commits) != 3 || len(got.Status) != 9 {
			t.Error(diff, r)
		}
		secrets := append([]string{"Vq7rT2mZx9", "ENVTEXT", "PAYROLL", ".sql", "report"}, key...)
		wantText(t, r.String(), []string{"+new", "db_password = [redacted]", "-[redacted]", "the diff of notes", "2 changed paths", `"from":"moved"`}, secrets...)

		session := h.MCP(t, way)
		for _, c := range []struct {
			args         lab.Args
			holds, lacks string
		}{
			{lab.Args{"path": "/srv/app", "revision": "v1~2..v1"}, "no such commit", "port"},
			{lab.Args{"path": "/srv/app", "revision": "v1~1..v1"}, "+port = 2", "Start"},
			{lab.Args{"path": "/srv/app", "revision": "v1~1", "limit": 500}, "+[redacted]", "Local"},
			{lab.Args{"path": "/srv/app", "revision": "HEAD:.env"}, "must be a commit", "Start"},
			{lab.Args{"path": "/srv/app", "revision": h.RunAs(t, lab.Ops, "git -C /srv/app rev-parse HEAD:conf")}, "no such commit", "port"},
			{lab.Args{"path": "/srv/app/conf"}, "conf/app.ini", "numbers"},
			{lab.Args{"path": "/srv/app/.git"}, "give the work tree", "Start"},
			{lab.Args{"path": "/srv/linked"}, "on topic, 0 changed paths", "numbers"},
			{lab.Args{"path": "/srv/linked", "revision": "v1~1", "limit": 900}, "+row 30", "salaries"},
			{lab.Args{"path": "/srv/merged", "revision": "HEAD"}, "HEAD: 1 file, +1 -1", "numbers"},
			{lab.Args{"path": "/srv/merged/.git/modules/sub"}, "give the work tree", "Start"},
			{lab.Args{"path": "/srv/bare.git", "revision": "v1"}, "+port = 2", "changed paths"},
			{lab.Args{"path": "/srv/shared"}, "Local", "partial"},
			{lab.Args{"path": "/srv/empty"}, "commits: none", "partial"},
			{lab.Args{"path": "/srv/merging"}, "merge under way", "partial"},
			{lab.Args{"path": "/srv"}, "no git repository", "Start"},
			{lab.Args{"path": "/var/log/repo"}, "is not granted", "Start"},
			{lab.Args{"path": "/srv/link"}, "is not granted", "Start"},
		} {
			c.args["diff"] = true
			wantText(t, lookingCall{"git_info", c.args}.run(t, session).Text, []string{c.holds}, append(secrets, c.lacks)...)
		}
		for _, path := range []string{"/srv/orphan", "/root/app"} {
			if reply := (lookingCall{"git_info", lab.Args{"path": path}}).run(t, session); reply.IsError != (way.User != lab.Root) {
				t.Error(reply.Text)
			}
		}
		wantText(t, session.Call(t, "timeline", lab.Args{"repository": "/srv/app"}), []string{"by Ann, Local", "[/srv/app]"}, "Vq7rT2mZx9")
	})

	h.Configure(t, "paths.read = ['/srv']")
	if r := h.Call(t, lab.LocalRoot, "timeline", "--repository", "/srv/app"); r.Status != status.Denied {
		t.Errorf("with the toolset off: %s", r)
	}
}
