package apply

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/status"
)

// manager is a package manager. Its verbs are ours, or those of its own wayBack.
type manager interface {
	simulate(ctx context.Context, verb string, names []string) ([]linux.PackageStep, error)
	// commands hold the manager to the steps, since it plans again, by when the lists or the host may have changed.
	commands(verb string, names []string, steps []linux.PackageStep) [][]string
	wayBack(ctx context.Context, steps []linux.PackageStep) (wayBack, string, error)
}

func (s Site) planPackage(ctx context.Context, r change.Request, applied *record) (*plan, error) {
	var m manager
	switch _, noDpkg := os.Stat("/var/lib/dpkg/status"); {
	case noDpkg == nil && installed(ctx, "apt-get"):
		m = apt{}
	case installed(ctx, "dnf"):
		m = dnf{}
	default:
		return nil, status.Errorf(status.Unavailable, "the host has neither apt nor dnf")
	}
	verb, names := r.Action, []string{r.Target}
	if applied != nil {
		verb, names = applied.Back.Verb, applied.Back.Names
	}
	steps, err := m.simulate(ctx, verb, names)
	if err != nil {
		return nil, err
	}
	// A manager would also take the name of a file, of a group or of something that a package provides.
	if !slices.ContainsFunc(steps, func(step linux.PackageStep) bool { return step.Is(r.Target) }) {
		return nil, fmt.Errorf("the package manager would do nothing to a package named %s; package_list shows its state", r.Target)
	}
	p := &plan{commands: m.commands(verb, names, steps)}
	for _, step := range steps {
		// Dependencies may come and go with a package. Anything else that goes must be allowed by name.
		if policy.IsOwn(step.Name) || step.New == "" && (applied == nil || !slices.Contains(applied.Back.Added, step.Name)) {
			if err := s.Rules.MayChange(change.Package, step.Name); err != nil {
				return nil, fmt.Errorf("it would also %s: %w", step, err)
			}
		}
		p.Lines = append(p.Lines, step.String())
	}
	p.pin = change.Sum(p.Lines...)
	p.Add("steps", fmt.Sprintf("%d, by the package manager's simulation", len(steps)))
	if applied == nil {
		p.back, p.Undo, err = m.wayBack(ctx, steps)
	}
	for _, step := range steps {
		if step.Verb == "install" {
			p.back.Added = append(p.back.Added, step.Name)
		}
	}
	return p, err
}

type apt struct{}

func (apt) args(verb string, names []string) []string {
	action := map[string][]string{"upgrade": {"--only-upgrade", "install"}, "undo": {"--allow-downgrades", "install"}}[verb]
	if action == nil {
		action = []string{verb}
	}
	return slices.Concat([]string{"-q", "-o", "APT::Cmd::Pattern-Only=true", "-o", "APT::Get::AutomaticRemove=false"}, action, []string{"--"}, names)
}

// aptNoCache keeps apt from saving its caches: it cannot write the first, and then leaves both.
const aptNoCache = "--option=Dir::Cache::pkgcache=/proc/none/pkgcache.bin"

func (a apt) simulate(ctx context.Context, verb string, names []string) ([]linux.PackageStep, error) {
	text, err := ask(ctx, append([]string{"apt-get", "--simulate", aptNoCache, "--option=Dir::Log::Planner="}, a.args(verb, names)...)...)
	return linux.ParseAptSimulation(text), err
}

// aptHook is an awk program that fails unless the steps are those in $AUSCULT_STEPS. apt runs it under its lock, before
// dpkg, and gives it its settings, a blank line, and then "name old < new action" for each step.
const aptHook = `BEGIN { n = split(ENVIRON["AUSCULT_STEPS"], steps, " "); for (i = 1; i <= n; i++) left[steps[i]]++ }
listed && $5 != "**CONFIGURE**" { left[$1 "=" ($5 == "**REMOVE**" ? "" : $4)]-- }
!NF { listed = 1 }
END { for (step in left) if (left[step]) { print "apt now plans otherwise for " step ", so nothing was changed; propose it again"; exit 1 } }`

// commands never ask, and keep a configuration file that was edited.
func (a apt) commands(verb string, names []string, steps []linux.PackageStep) [][]string {
	var approved []string
	for _, step := range steps {
		name, _, _ := strings.Cut(step.Name, ":") // the hook is not told the architecture
		approved = append(approved, name+"="+step.New)
	}
	return [][]string{append([]string{
		"env", "DEBIAN_FRONTEND=noninteractive", "NEEDRESTART_MODE=l", "AUSCULT_STEPS=" + strings.Join(approved, " "), "AUSCULT_HOOK=" + aptHook,
		"apt-get", "--yes", "-o", "DPkg::Lock::Timeout=60", "-o", "Dpkg::Use-Pty=0",
		"-o", "Dpkg::Options::=--force-confdef", "-o", "Dpkg::Options::=--force-confold",
		"-o", `DPkg::Pre-Install-Pkgs::=command awk "$AUSCULT_HOOK"`, "-o", "DPkg::Tools::Options::command::Version=2",
	}, a.args(verb, names)...)}
}

func (apt) wayBack(ctx context.Context, steps []linux.PackageStep) (wayBack, string, error) {
	back := wayBack{Verb: "undo"}
	var earlier []string
	for _, step := range steps {
		if step.Old == "" {
			back.Names = append(back.Names, step.Name+"-")
		} else {
			back.Names, earlier = append(back.Names, step.Name+"="+step.Old), append(earlier, step.Name)
		}
	}
	if len(earlier) == 0 {
		return back, "removes what was installed", nil
	}
	offers, err := ask(ctx, append([]string{"apt-cache", aptNoCache, "madison", "--"}, earlier...)...)
	offers = "\n" + strings.ReplaceAll(offers, " ", "")
	for _, step := range steps {
		if step.Old != "" && !strings.Contains(offers, "\n"+step.Name+"|"+step.Old+"|") {
			return wayBack{None: "no repository offers " + step.Name + " " + step.Old + " any more"}, "", err
		}
	}
	return back, "installs the earlier versions, and removes what is new", err
}

type dnf struct{}

func (dnf) args(verb string, names []string, flags ...string) []string {
	// The lists stay as they were at the preview. Before 5.2.13, dnf5 has no --color.
	args := []string{"dnf", "--setopt=color=never", "--setopt=*.metadata_expire=-1", "--setopt=clean_requirements_on_remove=0"}
	return slices.Concat(args, flags, strings.Fields(verb), names)
}

func (d dnf) simulate(ctx context.Context, verb string, names []string) ([]linux.PackageStep, error) {
	text, err := ask(ctx, d.args(verb, names, "--assumeno")...)
	if steps := linux.ParseDNFTransaction(text); len(steps) > 0 {
		return steps, nil // it exits with 1 for having been told no
	}
	return nil, err
}

// commands hide all but the approved versions from dnf, which has no hook. With one of them gone it may do less, and succeed.
func (d dnf) commands(verb string, names []string, steps []linux.PackageStep) [][]string {
	var approved []string
	for _, step := range steps {
		if step.New != "" {
			approved = append(approved, step.Name+"-"+step.New)
		}
	}
	if len(approved) == 0 {
		return [][]string{d.args(verb, names, "--assumeyes")}
	}
	return [][]string{
		d.args(verb, names, "--assumeyes", "--setopt=*.includepkgs="+strings.Join(approved, ",")),
		append([]string{"rpm", "--query", "--"}, approved...),
	}
}

func (dnf) wayBack(ctx context.Context, _ []linux.PackageStep) (wayBack, string, error) {
	history, err := ask(ctx, "dnf", "history", "list")
	last := 0
	for line := range strings.Lines(history) {
		var id int
		if _, err := fmt.Sscan(line, &id); err == nil {
			last = max(last, id)
		}
	}
	return wayBack{Verb: "history undo", Names: []string{fmt.Sprint(last + 1)}}, "dnf history undo, if the earlier versions are still offered", err
}
