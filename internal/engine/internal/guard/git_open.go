package guard

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/git"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/status"
)

// mostPointers bounds the alternates and included files of one repository.
const mostPointers = 32

// Repository implements host.Workspace. Git is never left to find anything: each file that could lead it
// elsewhere is read here first, and where it leads must be granted.
func (h *Host) Repository(ctx context.Context, name string) (host.Repository, error) {
	at, err := h.Granted(ctx, name)
	if err != nil {
		return nil, err
	}
	r := &repository{h: h, held: map[string]host.Info{}}
	if err := r.find(ctx, at); err != nil {
		return nil, err
	}
	h.use(r.Root())
	r.trees = []string{r.Root()}
	if err := r.examine(ctx); err != nil {
		return nil, late(err, r.Root())
	}
	return r, r.chooseAccount(ctx)
}

// find looks upwards, as far as the grant goes.
func (r *repository) find(ctx context.Context, at host.Resolved) error {
	steps := append(slices.Clone(at.Parents), at.Info)
	var dirs []host.Info
	var marks []string
	for _, dir := range slices.Backward(steps) {
		if dir.Mode.IsDir() && r.h.rules().Granted(dir.Path) == nil {
			dirs = append(dirs, dir)
			for _, mark := range []string{".git", "HEAD", "objects", ".gitmodules"} {
				marks = append(marks, path.Join(dir.Path, mark))
			}
		}
	}
	found, err := r.h.system.Stat(ctx, host.NoFollow, marks...)
	if err != nil {
		return late(err, at.Path)
	}
	for i, dir := range dirs {
		dotGit, head, objects, modules := found[4*i], found[4*i+1], found[4*i+2], found[4*i+3]
		top := host.Resolved{Info: dir, Parents: steps[:len(host.Ancestors(dir.Path))]}
		switch {
		case dotGit.Err == nil:
			r.WorkTree, r.submodules = dir.Path, modules.Err == nil
			r.scope = strings.TrimPrefix(at.Path[len(dir.Path):], "/")
			if dotGit, err = r.followDotGit(ctx, dotGit); err != nil {
				return err
			}
			dir = dotGit
		case status.Of(dotGit.Err) != status.NotFound:
			return dotGit.Err
		case head.Err != nil || objects.Err != nil:
			continue
		case strings.Contains(dir.Path+"/", "/.git/"): // its files have their rules by their place in the work tree
			return fmt.Errorf("%s is git's own directory; give the work tree that it serves", dir.Path)
		}
		r.Dir, r.Common, r.held[dir.Path] = dir.Path, dir.Path, dir
		r.watch(top)
		return nil
	}
	return status.Errorf(status.NotFound, "no git repository holds %s within the granted paths; the top of its work tree must be granted", at.Path)
}

func (r *repository) followDotGit(ctx context.Context, dotGit host.Info) (host.Info, error) {
	if dotGit.Mode&fs.ModeSymlink != 0 {
		target, err := r.h.Granted(ctx, dotGit.Path)
		if err != nil {
			return dotGit, err
		}
		r.watch(target)
		dotGit = target.Info
	}
	if dotGit.Mode.IsDir() {
		return dotGit, nil
	}
	r.held[dotGit.Path] = dotGit
	texts, err := r.read(ctx, dotGit.Path)
	if err != nil {
		return dotGit, err
	}
	target, ok := strings.CutPrefix(texts[0], "gitdir: ")
	if !ok {
		return dotGit, fmt.Errorf("%s names no git directory", dotGit.Path)
	}
	return r.follow(ctx, dotGit.Path, r.WorkTree, strings.TrimRight(target, "\r\n"))
}

func (r *repository) examine(ctx context.Context) error {
	if err := r.list(ctx, r.Dir); err != nil {
		return err
	}
	if pointer := r.Dir + "/commondir"; r.holds(pointer) {
		texts, err := r.read(ctx, pointer)
		if err != nil {
			return err
		}
		common, err := r.follow(ctx, pointer, r.Dir, strings.TrimRight(texts[0], "\r\n"))
		if err != nil {
			return err
		}
		r.Common = common.Path
		if err := r.list(ctx, r.Common); err != nil {
			return err
		}
	}
	if err := r.alternates(ctx, r.Common+"/objects"); err != nil {
		return err
	}
	sparse := make(chan error, 1)
	go func(index host.Info) { sparse <- r.noteSparse(ctx, index) }(r.held[r.Dir+"/index"])
	err := r.settings(ctx, r.Common+"/config", r.Dir+"/config.worktree")
	return cmp.Or(err, <-sparse)
}

// list refuses a git directory with a link, a FIFO or a device among the files that git reads.
func (r *repository) list(ctx context.Context, dir string) error {
	if err := r.h.judged(r.h.rules().MayRead(dir + "/HEAD")); err != nil {
		return err
	}
	if tree, below, ok := strings.Cut(dir+"/", "/.git/"); ok && !strings.HasPrefix(below, "modules/") && !slices.Contains(r.trees, tree) {
		r.trees = append(r.trees, tree)
	}
	return r.h.system.Walk(ctx, dir, 0, func(info host.Info) error {
		top, rest, _ := strings.Cut(strings.TrimPrefix(info.Path, dir+"/"), "/")
		switch {
		case slices.Contains([]string{"hooks", "modules", "worktrees", "lfs", "annex", "fsmonitor--daemon.ipc"}, top):
		case info.Err != nil:
			return info.Err
		case !info.Mode.IsRegular() && !info.Mode.IsDir():
			return r.refuse("%s is a %s, which could lead git outside the granted paths", info.Path, host.Kind(info.Mode))
		case rest == "" || path.Base(rest) == "alternates":
			r.held[info.Path] = info
			if dir == r.Dir && strings.HasPrefix(top, "sharedindex.") {
				r.fragile = "split"
			}
		}
		return nil
	})
}

func (r *repository) alternates(ctx context.Context, objects string) error {
	pointer := objects + "/info/alternates"
	texts, err := r.read(ctx, pointer)
	if err != nil {
		return err
	}
	for line := range strings.SplitSeq(texts[0], "\n") {
		if line == "" || line[0] == '#' {
			continue
		}
		other, err := r.follow(ctx, pointer, objects, line)
		if err == nil {
			err = r.list(ctx, other.Path)
		}
		if err == nil {
			err = r.alternates(ctx, other.Path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// settings learns the names of the filters, which git can only turn off one by one.
func (r *repository) settings(ctx context.Context, files ...string) error {
	texts, err := r.read(ctx, files...)
	if err != nil {
		return err
	}
	for i, file := range files {
		// A section's name has no escapes, so most files need no parsing.
		if text := strings.ToLower(texts[i]); !strings.Contains(text, "filter") && !strings.Contains(text, "include") {
			continue
		}
		out, err := r.output(ctx, host.GitSettings(file))
		if err != nil {
			return err
		}
		for _, s := range git.ParseSettings(out) {
			if err := r.setting(ctx, file, s); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *repository) setting(ctx context.Context, file string, s git.Setting) error {
	section, rest, _ := strings.Cut(s.Key, ".")
	switch dot := strings.LastIndexByte(rest, '.'); {
	case section == "filter" && dot >= 0 && !slices.Contains(r.Filters, rest[:dot]):
		if r.Filters = append(r.Filters, rest[:dot]); strings.Contains(rest, "=") || len(r.Filters) > mostPointers {
			return r.refuse("%s defines filters that cannot be turned off", file)
		}
	case s.Key == "include.path", section == "includeif" && strings.HasSuffix(rest, ".path"):
		included, err := r.follow(ctx, file, path.Dir(file), s.Value)
		if status.Of(err) == status.NotFound {
			r.exposed = append(r.exposed, host.Info{GID: nobody}) // it is not known who could make it
			return nil
		} else if err != nil {
			return err
		}
		// What a linked file includes in turn starts from the link's directory.
		if included.Path != joined(path.Dir(file), s.Value) || r.h.rules().MayRead(included.Path) != nil {
			return r.refuse("%s includes a link, or a file that is never shown", file)
		}
		r.held[included.Path] = included
		return r.settings(ctx, included.Path)
	}
	return nil
}

// follow resolves a path that one of the repository's files names. It takes no form that git could read in
// another way, and repeats no path that is refused.
func (r *repository) follow(ctx context.Context, file, base, target string) (host.Info, error) {
	inner := target
	for strings.HasPrefix(inner, "../") {
		inner = inner[len("../"):]
	}
	if r.pointers++; r.pointers > mostPointers || strings.IndexAny(target, `"~%`) == 0 || strings.ContainsAny(target, "\x00\n") ||
		inner != ".." && slices.Contains(strings.Split(inner, "/"), "..") {
		return host.Info{}, r.refuse("%s names a path that cannot be checked, or too many", file)
	}
	to, err := r.h.Granted(ctx, joined(base, target))
	if status.Of(err) == status.Denied {
		return host.Info{}, r.refuse("%s leads outside the granted paths; the operator can grant the path that it names", file)
	}
	if err == nil {
		r.watch(to)
	}
	return to.Info, err
}

func joined(base, name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(base, name)
}

func (r *repository) holds(name string) bool {
	_, ok := r.held[name]
	return ok
}

// read gives the text of each file, which is empty if the file was not seen.
func (r *repository) read(ctx context.Context, names ...string) ([]string, error) {
	texts := make([]string, len(names))
	for i, name := range names {
		info, seen := r.held[name]
		if !seen {
			continue
		}
		if !info.Mode.IsRegular() || info.Size > 4<<20 {
			return nil, r.refuse("%s is not a regular file of up to 4 MiB", name)
		}
		files, err := r.h.system.Read(ctx, name)
		if err != nil {
			return nil, err
		} else if files[0].Err != nil {
			return nil, files[0].Err
		}
		texts[i] = string(files[0].Data)
	}
	return texts, nil
}

func (r *repository) refuse(format string, args ...any) error {
	return r.h.judged(policy.Refuse("repository", format, args...))
}
