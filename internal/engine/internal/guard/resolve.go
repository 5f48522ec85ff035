package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/status"
)

// Resolve implements host.Host.
func (h *Host) Resolve(ctx context.Context, name string) (host.Resolved, error) {
	file, err := h.resolve(ctx, name)
	if err == nil {
		err = h.judged(h.rules().MayList(file.Path))
	}
	if err != nil {
		return host.Resolved{}, err
	}
	return file, nil
}

// resolve judges the name, and brings the rules up to date with the host's links for judging the result.
func (h *Host) resolve(ctx context.Context, name string) (host.Resolved, error) {
	if !path.IsAbs(name) || name != path.Clean(name) {
		return host.Resolved{}, fmt.Errorf("%q is not a clean absolute path", name)
	}
	if err := h.judged(h.rules().MayList(name)); err != nil {
		return host.Resolved{}, err
	}
	var beside sync.WaitGroup
	if err := h.approach(ctx, name, &beside); err != nil {
		beside.Wait()
		return host.Resolved{}, err
	}
	var unsettled error
	if len(h.target.Paths.Deny) > 0 {
		beside.Go(func() { _, unsettled = h.settled(ctx) })
	}
	file, err := h.system.Resolve(ctx, name)
	if beside.Wait(); unsettled != nil {
		return host.Resolved{}, unsettled
	}
	if err != nil && len(h.target.Paths.Deny) > 0 {
		err = cmp.Or(h.judged(h.wouldBeDenied(ctx, name)), err)
	}
	if status.Of(err) == status.NotFound {
		return host.Resolved{}, status.Errorf(status.NotFound, "%s: %w on %s", name, fs.ErrNotExist, h.Name())
	} else if err != nil {
		return host.Resolved{}, late(err, name)
	}
	h.note(&h.trail.Paths, file.Path)
	for rules, depth := new(h.rules()), 0; rules != nil; rules, depth = rules.Caller, depth+1 {
		if grant := rules.Grant(name); grant != "" && rules.Grant(file.Path) == "" {
			h.followGrant(ctx, grant, name, depth)
		}
	}
	return file, nil
}

// wouldBeDenied judges a path that does not resolve by where its parents lead, or the error would tell
// which names exist in a denied folder.
func (h *Host) wouldBeDenied(ctx context.Context, name string) error {
	for _, parent := range slices.Backward(host.Ancestors(name)) {
		dir, err := h.system.Resolve(ctx, parent)
		if err == nil {
			return h.rules().NotDenied(path.Join(dir.Path, name[len(parent):]))
		}
		if !errors.As(err, new(*fs.PathError)) {
			return err
		}
	}
	return nil
}

// followDenied also denies the places that denied folders lead to.
func (h *Host) followDenied(ctx context.Context) error {
	deny := h.target.Paths.Deny
	failures := make([]error, len(deny))
	var wg sync.WaitGroup
	for i, pattern := range deny {
		if !path.IsAbs(pattern) {
			continue
		}
		fixed, rest := pattern, ""
		if at := strings.IndexAny(pattern, `*?[\`); at >= 0 {
			slash := strings.LastIndexByte(pattern[:at], '/')
			fixed, rest = pattern[:max(slash, 1)], pattern[slash:]
		}
		wg.Go(func() {
			switch dir, err := h.system.Resolve(ctx, fixed); {
			case err == nil && dir.Path != fixed:
				h.mu.Lock()
				defer h.mu.Unlock()
				h.paths.Deny = append(slices.Clip(h.paths.Deny), path.Clean(linux.Literal(dir.Path)+rest))
			case !errors.As(err, new(*fs.PathError)): // a path that we cannot reach leads nowhere
				failures[i] = err
			}
		})
	}
	wg.Wait()
	return errors.Join(failures...)
}

// followGrant lets a granted folder be a link, as /var/log often is. Whoever owns a link could point it
// at another user's files, so it must belong to root, to us, or to the owner of where it leads.
func (h *Host) followGrant(ctx context.Context, grant, name string, depth int) {
	root, _ := policy.Covered(grant, name)
	dir, err := h.system.Resolve(ctx, root)
	if err != nil || dir.Path == root || !h.linksAreTrusted(ctx, root, dir) {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	rules := &h.paths
	for range depth {
		rules.Caller = new(*rules.Caller) // copies of the rules are in use
		rules = rules.Caller
	}
	rules.Read = append(slices.Clip(rules.Read), linux.Literal(dir.Path))
}

// linksAreTrusted follows name to dir hop by hop, and checks who owns each link.
func (h *Host) linksAreTrusted(ctx context.Context, name string, dir host.Resolved) bool {
	const mostHops = 16
	self, err := h.Self(ctx)
	for hops := 0; err == nil && hops < mostHops && !host.IsGlob(name); hops++ {
		var steps []host.Info
		steps, err = h.system.Stat(ctx, host.NoFollow, append(host.Ancestors(name), name)...)
		i := slices.IndexFunc(steps, func(s host.Info) bool { return s.Err != nil || s.Mode&fs.ModeSymlink != 0 })
		if i < 0 {
			return err == nil && name == dir.Path
		}
		link := steps[i]
		if link.Err != nil || link.UID != 0 && link.UID != self.UID && link.UID != dir.UID {
			return false
		}
		if !path.IsAbs(link.Target) {
			link.Target = path.Join(path.Dir(link.Path), link.Target)
		}
		name = path.Join(link.Target, name[len(link.Path):])
	}
	return false
}

// Walk implements host.Host.
func (h *Host) Walk(ctx context.Context, dir string, depth int, visit func(host.Info) error) error {
	if err := h.judged(h.rules().MayList(dir)); err != nil {
		return err
	}
	if err := h.mayEnter(ctx, h.mountOf(dir)); err != nil {
		return err
	}
	h.use(dir)
	if len(h.target.Paths.Deny) == 0 {
		return late(h.system.Walk(ctx, dir, depth, visit), dir)
	}
	rules, err := h.settled(ctx)
	if err != nil {
		return err
	}
	told := depth > 0 // a listing just hides; a whole tree is walked for its size, which must not read as complete
	return late(h.system.Walk(ctx, dir, depth, func(info host.Info) error {
		if rules.NotDenied(info.Path) != nil {
			if told {
				return nil
			}
			told, info = true, host.Info{Path: dir, Err: policy.Refuse("deny", "the operator's deny list covers some of it")}
		}
		info.Target = h.shownTarget(info.Path, info.Target)
		return visit(info)
	}), dir)
}
