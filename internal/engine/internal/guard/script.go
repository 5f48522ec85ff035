package guard

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/redact"
	"github.com/auscult/auscult/internal/status"
)

// RunScript implements host.Host.
func (h *Host) RunScript(ctx context.Context, script host.Script) (host.ScriptRun, error) {
	sandbox, ok := h.system.(host.Sandboxing)
	if !ok {
		return host.ScriptRun{}, status.Errorf(status.Unavailable, "the script was not run, because only Auscult's own process can build its sandbox; in place of --sudo, run auscult as root")
	}
	view, err := h.view(ctx)
	if err != nil {
		return host.ScriptRun{}, err
	}
	h.use(string(script.Language))
	run, err := sandbox.RunScript(ctx, script, view)
	// Whole, because a key's lines are known by those around them.
	run.Stdout, run.Stderr = redact.String(run.Stdout), redact.String(run.Stderr)
	return run, err
}

// view is the path rules as a sandbox takes them.
func (h *Host) view(ctx context.Context) (host.View, error) {
	rules, err := h.settled(ctx)
	if err != nil {
		return host.View{}, err
	}
	v := host.View{Links: map[string]string{}}
	for _, name := range rules.ScriptTrees() {
		if err := h.addTree(ctx, &v, name); err != nil && status.Of(err) != status.NotFound {
			h.Missed(name, err)
		}
	}
	slices.Sort(v.Trees)
	all := slices.Compact(v.Trees)
	v.Trees = slices.DeleteFunc(slices.Clone(all), func(tree string) bool {
		return slices.ContainsFunc(all, func(above string) bool { return above != tree && linux.Within(tree, above) })
	})
	mounts, _ := h.machine.table.get()
	for _, m := range mounts {
		if top, _ := linux.MountOf(mounts, m.Path); m.Type == "autofs" && top.Type == "autofs" && !linux.Within(m.Path, "/proc") &&
			slices.ContainsFunc(v.Trees, func(tree string) bool { return linux.Within(m.Path, tree) }) {
			v.Covered = append(v.Covered, m.Path)
			h.Missed(m.Path, errors.New("an automount that is not mounted now, and looking would mount it"))
		}
	}

	rules = h.rules() // now with the granted folders that are links
	v.Shows = func(name string, kind fs.FileMode) bool {
		shown, hidden := rules.ScriptSees(name, kind)
		// Interpreters list their own folders, which the script did not ask for.
		if hidden && !linux.Within(name, "/usr") {
			h.Missed("some files where the script looked", errHidden)
		}
		return shown
	}
	v.Reads = func(file host.Resolved) bool {
		rule, err := rules.ScriptReads(file)
		if rule != "" {
			h.note(&h.trail.Rules, rule)
			h.note(&h.trail.Paths, file.Path)
		}
		if err != nil {
			h.Missed(file.Path, errHidden)
		}
		return h.judged(err) == nil
	}
	return v, ctx.Err()
}

var errHidden = errors.New("policy does not show them")

func (h *Host) addTree(ctx context.Context, v *host.View, name string) error {
	if shown, _ := h.rules().ScriptSees(name, fs.ModeDir); !shown {
		return nil
	}
	if name == "/" { // the sandbox has a root of its own
		return h.system.Walk(ctx, name, 1, func(entry host.Info) error {
			if shown, _ := h.rules().ScriptSees(entry.Path, entry.Mode.Type()); shown && entry.Err == nil && entry.Target != "" {
				v.Links[entry.Path] = entry.Target
			} else if shown && entry.Err == nil {
				v.Trees = append(v.Trees, entry.Path)
			}
			return nil
		})
	}
	tree, err := h.resolveTree(ctx, name)
	if err != nil {
		return err
	}
	if shown, _ := h.rules().ScriptSees(tree.Path, tree.Mode.Type()); !shown || tree.Path == "/" {
		return policy.Refuse("not granted", "it leads to what policy does not show")
	}
	if v.Trees = append(v.Trees, tree.Path); tree.Path != name {
		v.Links[name] = tree.Path
	}
	return nil
}

// resolveTree is resolve for a name that policy itself gave, which may lie above all that the caller may list.
func (h *Host) resolveTree(ctx context.Context, name string) (host.Resolved, error) {
	var beside sync.WaitGroup
	defer beside.Wait()
	if err := h.approach(ctx, name, &beside); err != nil {
		return host.Resolved{}, err
	}
	tree, err := h.system.Resolve(ctx, name)
	if err == nil && tree.Path != name && h.rules().Grant(name) != "" && h.rules().MayList(name) == nil {
		return h.resolve(ctx, name) // which lets the grant follow the link
	}
	return tree, err
}
