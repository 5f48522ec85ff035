package main

import (
	"fmt"

	"github.com/auscult/auscult/test/lab"
)

// devSettings turns the toolset on for what its cases stage.
const devSettings = "tools.toolsets = ['dev']\npaths.read = ['/srv/dev']"

// repositoryOf stages a packed history, 3 commits ahead of its upstream, with 5 files edited.
func repositoryOf(commits, files int) load {
	return load{Down: "rm -r /srv/dev", Up: fmt.Sprintf(`git init -qb main /srv/dev; cd /srv/dev
		awk -v n=$((%d * SCALE)) -v files=%d 'BEGIN { for (i = 1; i <= n; i++) { f = i %% files
			printf "commit refs/heads/main\ncommitter Ann <a@example.com> %%d +0000\ndata <<E\nChange %%d\nE\n", 1e9 + i, i
			printf "M 644 inline d%%d/f%%d\ndata <<E\nline %%d\nE\n", f %% 50, f, i } }' | git fast-import --quiet
		git reset -q --hard; git branch -q base HEAD~3; git branch -qu base; sleep 1; git status -s
		for i in 1 2 3 4 5; do echo edited >>d$i/f$i; done`, commits, files)}
}

func environmentOf(packages int) load {
	return load{Down: "rm -r /srv/dev", Up: fmt.Sprintf(`python3 -m venv /srv/dev; cd /srv/dev/lib/*/site-packages
		for i in $(seq $((%d * SCALE))); do
			mkdir p$i-1.0.dist-info
			printf 'Name: p%%s\nVersion: 1.0\nRequires-Dist: p1>=1\nRequires-Dist: pip; os_name == "posix"\nRequires-Dist: x; extra == "x"\n\n%%08000d\n' $i 0 \
				>p$i-1.0.dist-info/METADATA
		done`, packages)}
}

func sourcesOf(files int) load {
	return load{Full: true, Down: "rm -r /srv/dev", Up: fmt.Sprintf(`mkdir /srv/dev; cd /srv/dev; touch pyproject.toml Dockerfile
		for i in $(seq $((%d * SCALE))); do { seq -f 'print(%%g)' 10; echo 'eval(input())'; } >m$i.py; done`, files)}
}

func devCases() (cases []benchCase) {
	const (
		look     = "cd /srv/dev; git status -sb; git log -n 10; git diff --stat HEAD"
		versions = "ls /srv/dev; for p in git python3 perl java docker; do $p --version; done"
	)
	add := func(name, tool string, diff bool, staged load, classic, want string) {
		args := lab.Args{"path": "/srv/dev"}
		if diff {
			args["diff"] = true
		}
		staged.Settings = devSettings
		near := goal{Classic: 1.2}
		cases = append(cases, benchCase{Name: tool + ", " + name, Tool: tool, Args: args, Load: staged, Classic: classic, Want: want, Local: near, SSH: near})
	}
	for _, size := range [][2]int{{100, 50}, {100_000, 5000}} {
		name, staged := fmt.Sprint(size[0], " commits"), repositoryOf(size[0], size[1])
		add(name, "git_info", false, staged, look, "d5/f5")
		add(name+", diff", "git_info", true, staged, look+"; git diff HEAD", "+edited")
	}
	for _, n := range []int{10, 500} {
		add(fmt.Sprint(n, " packages"), "python_env_audit", false, environmentOf(n), "/srv/dev/bin/pip check && echo 0 problems", "0 problems")
	}
	for _, n := range []int{2, 200} {
		add(fmt.Sprint(n, " files"), "code_scan", false, sourcesOf(n), "bandit -qr /srv/dev || :", "B322")
		add(fmt.Sprint(n, " files"), "project_info", false, sourcesOf(n), versions, "Dockerfile")
	}
	return append(cases, githubCases()...)
}

// githubCases ask the lab host's nginx, which stands in for the API.
func githubCases() (cases []benchCase) {
	const list = "/repos/acme/shop/issues"
	for _, n := range []int{2, 100} {
		staged := load{
			Settings: devSettings + "\ngithub = { repositories = ['acme/shop'], api = 'http://127.0.0.1' }",
			Down:     "rm -r /var/www/html/repos", Up: fmt.Sprintf(`mkdir -p /var/www/html/repos/acme/shop
			for i in $(seq %d); do printf '{"number":%%d,"state":"open","title":"Fault %%d","body":"%%04000d"}\n' $i $i 0; done |
				paste -sd, | sed 's/.*/[&]/' >/var/www/html%s`, n, list),
		}
		cases = append(cases, benchCase{
			Name: fmt.Sprint("github_info, ", n, " issues"), Tool: "github_info", Args: lab.Args{"repository": "acme/shop", "section": "issues"},
			Classic: "curl -s http://127.0.0.1" + list, Want: "Fault 2", Load: staged, Local: goal{Classic: 1.2}, NoSSH: true,
		})
	}
	return cases
}
