//go:build lab

package lab_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/test/lab"
)

// gitTrap is one thing that a repository can do to whoever looks at it.
type gitTrap struct {
	name string
	// stage runs in a repository in which a.txt is edited and b.txt touched. $TRAP is a program that leaves a file.
	stage string
	// control is plain git falling for it: $TRAP runs or, without one, a file changes or OUTSIDE is printed.
	control string
	// refused traps leave no safe way to answer.
	refused bool
}

func gitTraps() []gitTrap {
	const filtered = `echo '*.txt filter=x' >.git/info/attributes; `
	return []gitTrap{
		{name: "index-refresh", control: "git --no-optional-locks diff"},
		{name: "fsmonitor", stage: `git config core.fsmonitor $TRAP`},
		{name: "hook", stage: `mkdir -p .git/hooks; cp $TRAP .git/hooks/post-index-change`, control: "git status"},
		{name: "clean", stage: filtered + `git config filter.x.clean $TRAP; git config filter.x.required true`},
		{name: "process", stage: filtered + `git config filter.x.process "$TRAP </dev/null"`},
		{name: "smudge", stage: filtered + `git config filter.x.smudge $TRAP`, control: "git cat-file --filters HEAD:a.txt"},
		{name: "odd-filter", stage: `echo '*.txt filter=x=y' >.gitattributes; git config filter.x=y.clean $TRAP`, refused: true},
		{name: "textconv", stage: `echo '* diff=x' >.gitattributes; git config diff.x.textconv $TRAP`, control: "git show"},
		{name: "diff-driver", stage: `echo '* diff=x' >.gitattributes; git config diff.x.command $TRAP`, control: "git diff HEAD~1 HEAD"},
		{name: "external-diff", stage: `git config diff.external $TRAP`, control: "git diff HEAD~1 HEAD"},
		{name: "pager", stage: `for c in status rev-list diff-index log; do git config pager.$c $TRAP; done`, control: "script -qc 'git log' /dev/null"},
		{name: "gpg", control: "git log", stage: `git update-ref HEAD $(git cat-file commit HEAD |
			sed '/^committer/a gpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----' | git hash-object -w -t commit --stdin)
			git config gpg.program $TRAP; git config log.showSignature true`},
		{name: "include", stage: filtered + `git config -f two filter.x.clean $TRAP; git config -f one includeIf.onbranch:main.path two; git config include.path ../one`},
		{name: "worktree-config", stage: filtered + `git config extensions.worktreeConfig true; git config --worktree filter.x.clean $TRAP`},
		{name: "include-outside", stage: `git config include.path /srv/outside/settings`, refused: true},
		{name: "submodule", stage: `git init -q sub; cd sub; echo s >s; git add s; git commit -qm s; cd ..; git submodule -q add ./sub sub
			git -C sub config core.fsmonitor $TRAP; git config diff.submodule diff; git config submodule.sub.ignore none`},
		{name: "promisor", control: "git show", refused: true, stage: `git config core.repositoryformatversion 1; git config extensions.partialClone origin
			git config remote.origin.url /srv/outside; git config remote.origin.uploadpack $TRAP; git config protocol.allow always
			rm .git/objects/$(git rev-parse HEAD:a.txt | sed 's,..,&/,')`},
		{name: "maintenance", control: "git maintenance run --auto", stage: `git repack -q; git commit -q --allow-empty -m more; git repack -q
			git config gc.autoPackLimit 1; git config gc.autoDetach false`},
		{name: "split-index", stage: `git update-index --split-index; touch -d '1 hour ago' .git/sharedindex.*`},
		{name: "sparse-index", control: "git --no-optional-locks diff-index HEAD", stage: `mkdir d; echo d >d/d; git add d; git commit -qm d
			git sparse-checkout set --sparse-index; git add a.txt; git config --worktree --unset index.sparse`},
		{name: "core-worktree", stage: `git config core.worktree /srv/outside`, control: "git --no-optional-locks diff-index -p HEAD"},
		{name: "mailmap", stage: `git config mailmap.file /srv/outside/mailmap`, control: "git log"},
		{name: "git-file", stage: `rm -rf .git; echo 'gitdir: /srv/outside/.git' >.git`, control: "git show", refused: true},
		{name: "git-link", stage: `rm -rf .git; ln -s /srv/outside/.git`, control: "git show", refused: true},
		{name: "commondir", stage: `echo ../../../outside/.git >.git/commondir`, control: "git show", refused: true},
		{name: "alternates", control: "git show", refused: true,
			stage: `echo /srv/outside/.git/objects >.git/objects/info/alternates; cp /srv/outside/.git/refs/heads/main .git/refs/heads`},
		{name: "objects-link", control: "git show", refused: true,
			stage: `rm -rf .git/objects; ln -s /srv/outside/.git/objects .git; cp /srv/outside/.git/refs/heads/main .git/refs/heads`},
		{name: "packed-refs-link", stage: `ln -s /srv/outside/a.txt .git/packed-refs`, control: "git branch", refused: true},
		{name: "directory-link", stage: `mkdir d; echo d >d/a.txt; git add d; git commit -qm d; rm -r d; ln -s /srv/outside d`, control: "git diff --no-index /dev/null d/a.txt"},
		{name: "forged-index", control: "git diff-index -p HEAD", stage: `mkdir -p 00/00/outside; echo x >00/00/outside/a.txt; git add 00
			LC_ALL=C sed -i 's,00/00/outside,../../outside,' .git/index`},
	}
}

const (
	gitIdentity = `export GIT_AUTHOR_NAME=Ann GIT_AUTHOR_EMAIL=a@example.com GIT_COMMITTER_NAME=Ann GIT_COMMITTER_EMAIL=a@example.com
	`
	treeState = `find /srv -printf '%p %s %T@\n' | sort`
)

func stageGitTraps(t *testing.T, h *lab.Host) {
	t.Helper()
	h.Write(t, "/usr/local/bin/trap-sprung", "#!/bin/sh\ntouch /srv/sprung/$$\n", 0o755)
	script := gitIdentity + `TRAP=/usr/local/bin/trap-sprung
		mkdir -m 777 /srv/sprung; git init -qb main /srv/outside; cd /srv/outside
		echo OUTSIDE >a.txt; echo 'OUTSIDE <a@example.com>' >mailmap; printf '[core]\nabbrev = OUTSIDE\n' >settings; git add .; git commit -qm OUTSIDE
		git init -qb main --template= /tmp/plain; cd /tmp/plain; mkdir .git/info
		echo one >a.txt; echo b >b.txt; git add .; git commit -qm one; echo two >a.txt; git commit -qam two; echo six >a.txt
		mkdir /srv/root
	`
	for _, trap := range gitTraps() {
		script += fmt.Sprintf("cp -r /tmp/plain /srv/root/%s; cd /srv/root/%[1]s\n%s\n", trap.name, trap.stage)
	}
	h.Run(t, script+`cp -a /srv/root /srv/diag; chown -R diag: /srv/diag; touch -c -d '1 hour ago' /srv/*/*/b.txt`)
}

func TestGitRepositoryCannotAct(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	stageGitTraps(t, h)
	h.Configure(t, "profile = 'developer'\npaths.read = ['/srv/root', '/srv/diag']")
	before := h.Run(t, treeState)
	for _, c := range []struct {
		way   lab.Way
		owner string
	}{{lab.LocalRoot, "root"}, {lab.SSHRoot, "diag"}, {lab.LocalDiag, "diag"}} {
		session := h.MCP(t, c.way)
		for _, trap := range gitTraps() {
			for _, revision := range []string{"", "HEAD"} {
				reply := lookingCall{"git_info", lab.Args{"path": "/srv/" + c.owner + "/" + trap.name, "diff": true, "revision": revision}}.run(t, session)
				if strings.Contains(reply.Text, "OUTSIDE") || reply.IsError != trap.refused || !reply.IsError && !strings.Contains(reply.Text, "Ann") {
					t.Errorf("%s, %s: %s", c.way, trap.name, reply.Text)
				}
			}
		}
		if after := h.Run(t, treeState); after != before {
			t.Fatalf("%s changed files:\n%s", c.way, newLines(before, after))
		}
	}
	for _, trap := range gitTraps() {
		fell := `[ "$before" != "$(` + treeState + `)" ] || echo "$said" | grep OUTSIDE`
		if strings.Contains(trap.stage, "$TRAP") {
			fell = "ls /srv/sprung | grep ."
		}
		if _, err := h.Try(lab.Root, fmt.Sprintf(`cd /srv/root/%s; rm -f /srv/sprung/*; before=$(%s); said=$( (%s) 2>&1 </dev/null) || :
			echo "$said" >&2; %s`, trap.name, treeState, cmp.Or(trap.control, "git --no-optional-locks status"), fell)); err != nil {
			t.Errorf("plain git does not fall for %s: %v", trap.name, err)
		}
	}
}

func newLines(before, after string) (added string) {
	for line := range strings.Lines(after) {
		if !strings.Contains(before, strings.TrimSpace(line)) {
			added += line
		}
	}
	return added
}

// A stand-in for git adds a filter after the guard has read the settings, as a racing owner could.
func TestGitCannotStartAProcess(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	h.Write(t, "/usr/local/bin/git", "#!/bin/sh\nexec /usr/bin/git -c 'filter.late.clean=touch /tmp/sprung; cat' \"$@\"\n", 0o755)
	h.RunAs(t, lab.Diag, gitIdentity+`git init -q /tmp/app; cd /tmp/app; echo one >a; git add a; git commit -qm one
		echo '* filter=late' >.gitattributes; echo two >a; git diff; rm /tmp/sprung`)
	lab.Each(t, lab.Ways, func(t *testing.T, way lab.Way) {
		r := h.Call(t, way, "git_info", "--toolset", "dev", "--allow-path", "/tmp/app", "--path", "/tmp/app", "--diff")
		if r.Status != status.OK || !strings.Contains(string(r.Data), "+two") {
			t.Error(r)
		}
		h.Run(t, "test ! -e /tmp/sprung")
	})
}

// A lab host's root is bound by the limit on processes, which a real root is not. So this looks at who git runs as.
func TestGitGivesUpRootWhereOthersCanWrite(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	h.Run(t, `cd /srv; for name in own theirs parent/app shared included closed/app; do git init -q $name; done
		chown -R diag theirs closed/app; chown diag parent; chmod 700 closed; chgrp diag shared/.git; chmod g+w shared/.git
		touch included/more; chown diag included/more; git -C included config include.path ../more`)
	h.Write(t, "/usr/local/bin/git", `#!/bin/bash
		[ $1 = config ] && exec /usr/bin/git "$@"
		echo "fatal: as $UID." >&2; exit 128`, 0o755)
	session := h.MCP(t, lab.LocalRoot, "--toolset", "dev", "--allow-path", "/srv")
	diag := h.Run(t, "id -u diag")
	for name, uid := range map[string]string{"own": "0", "closed/app": "0", "theirs": diag, "parent/app": diag, "included": diag, "shared": "65534"} {
		wantText(t, lookingCall{"git_info", lab.Args{"path": "/srv/" + name}}.run(t, session).Text, []string{"as " + uid + "."})
	}
}
