package tools

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/tool"
)

var projectInfo = tool.Define(tool.Spec{
	Name:     "project_info",
	Summary:  "Name the kinds of project in a directory, its infrastructure files, and the host's developer tools.",
	Details:  "Granted paths only. Goes by file names, at the top and one level down.",
	Risk:     tool.State,
	Toolset:  "dev",
	Examples: []string{"--path /srv/app"},
}, showProject)

type projectQuery struct {
	Path tool.Path `json:"path" required:"true" help:"Directory."`
}

type project struct {
	Path           string            `json:"path"`
	Languages      []projectKind     `json:"languages"`
	Infrastructure []projectKind     `json:"infrastructure"`
	Tools          []collect.DevTool `json:"tools"`
}

type projectKind struct {
	Kind  string   `json:"kind"`
	Files []string `json:"files"`
	More  int      `json:"more,omitempty"`
}

// projectSign gives the globs that show a kind. One without a slash also matches one level down.
type projectSign struct{ kind, globs string }

func languageSigns() []projectSign {
	return []projectSign{
		{"Go", "go.mod go.work"},
		{"Python", "pyproject.toml setup.py setup.cfg requirements*.txt Pipfile uv.lock poetry.lock"},
		{"JavaScript", "package.json deno.json"},
		{"TypeScript", "tsconfig.json"},
		{"Rust", "Cargo.toml"},
		{"Java or Kotlin", "pom.xml build.gradle build.gradle.kts"},
		{"Scala", "build.sbt"},
		{"Ruby", "Gemfile *.gemspec"},
		{"PHP", "composer.json"},
		{".NET", "*.sln *.csproj *.fsproj"},
		{"C or C++", "CMakeLists.txt meson.build configure.ac"},
		{"Elixir", "mix.exs"},
		{"Swift", "Package.swift"},
		{"Perl", "cpanfile Makefile.PL"},
		{"Make", "Makefile GNUmakefile"},
	}
}

func infrastructureSigns() []projectSign {
	return []projectSign{
		{"git", ".git"},
		{"Docker", "Dockerfile Dockerfile.* *.Dockerfile Containerfile"},
		{"Compose", "compose.y*ml compose.*.y*ml docker-compose*.y*ml"},
		{"Terraform", "*.tf *.tofu terragrunt.hcl .terraform.lock.hcl"},
		{"Kubernetes", "kustomization.y*ml skaffold.y*ml deployment.y*ml k8s/* kubernetes/*"},
		{"Helm", "Chart.yaml helmfile.y*ml charts/*"},
		{"Ansible", "ansible.cfg site.y*ml playbook*.y*ml galaxy.yml playbooks/* group_vars host_vars"},
		{"CI", ".github/workflows/*.y*ml .gitlab-ci.yml Jenkinsfile .circleci/config.yml azure-pipelines.yml .travis.yml " +
			"bitbucket-pipelines.yml .drone.yml .woodpecker.y*ml .buildkite/*.y*ml"},
		{"Vagrant", "Vagrantfile"},
		{"Nix", "flake.nix default.nix"},
		{"systemd", "*.service *.timer"},
	}
}

func showProject(ctx context.Context, h host.Host, q projectQuery) (p project, err error) {
	dir, err := h.Granted(ctx, string(q.Path))
	if err != nil {
		return p, err
	}
	if !dir.Mode.IsDir() {
		return p, fmt.Errorf("%s is a %s; give its directory", q.Path, host.Kind(dir.Mode))
	}
	var names []string
	err = collect.Together(
		func() (err error) { names, err = projectFiles(ctx, h, dir.Path); return err },
		func() (err error) { p.Tools, err = collect.DevTools(ctx, h); return err },
	)
	p.Path, p.Languages, p.Infrastructure = dir.Path, kindsOf(names, languageSigns()), kindsOf(names, infrastructureSigns())
	return p, err
}

// projectFiles lists names below dir, the shallowest first. It follows no link.
func projectFiles(ctx context.Context, h host.Host, dir string) (names []string, err error) {
	const workflows = ".github/workflows"
	hasWorkflows := false
	visit := func(info host.Info) error {
		name := strings.TrimPrefix(info.Path[len(dir):], "/")
		switch top, _, _ := strings.Cut(name, "/"); {
		case top != name && (top == ".git" || top == "node_modules" || top == "vendor"):
		case info.Err != nil:
			h.Missed("files in "+info.Path, info.Err)
		default:
			names, hasWorkflows = append(names, name), hasWorkflows || name == workflows && info.Mode.IsDir()
		}
		return nil
	}
	if err = h.Walk(ctx, dir, 2, visit); err == nil && hasWorkflows {
		err = h.Walk(ctx, path.Join(dir, workflows), 1, visit)
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), cmp.Compare(a, b)) })
	return names, err
}

func kindsOf(names []string, signs []projectSign) (kinds []projectKind) {
	const shown = 8
	for _, sign := range signs {
		k, globs := projectKind{Kind: sign.kind}, strings.Fields(sign.globs)
		for _, name := range names {
			base := path.Base(name)
			if slices.ContainsFunc(globs, func(glob string) bool { return host.MatchName(glob, base) || host.MatchGlob(glob, name) }) {
				k.Files = append(k.Files, name)
			}
		}
		if n := len(k.Files); n > 0 {
			k.Files, k.More = k.Files[:min(n, shown)], max(n-shown, 0)
			kinds = append(kinds, k)
		}
	}
	return kinds
}
