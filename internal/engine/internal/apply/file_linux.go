package apply

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/status"
)

func (s Site) planFile(r change.Request, applied *record) (*plan, error) {
	if err := s.MayWrite(r.Target); err != nil {
		return nil, err
	}
	f, err := find(r.Target)
	if link, ok := errors.AsType[linkError](err); ok {
		return nil, s.refuseLink(r.Target, link)
	} else if err != nil {
		return nil, err
	}
	p := &plan{pin: f.pin(), release: f.close}
	if err = f.writable(); err == nil && applied == nil {
		err = s.planRewrite(p, f, r)
	} else if err == nil {
		err = s.planRestore(p, f, applied)
	}
	if err != nil {
		f.close()
		return nil, err
	}
	return p, nil
}

// refuseLink says where a link leads only if that could be proposed.
func (s Site) refuseLink(name string, link linkError) error {
	if dir, err := filepath.EvalSymlinks(link.link); err == nil {
		if target := dir + strings.TrimPrefix(name, link.link); s.MayWrite(target) == nil {
			return policy.Refuse("link", "%w; propose the change to %s", link, target)
		}
	}
	return policy.Refuse("link", "%w; it leads to nothing in the writable paths", link)
}

// writable tells at the preview what would otherwise fail after the approval.
func (p *place) writable() error {
	uid := os.Geteuid()
	if err := unix.Faccessat(int(p.dir.Fd()), ".", unix.W_OK, 0); err != nil {
		return fmt.Errorf("%s cannot be written: %w", p.dir.Name(), err)
	} else if uid != 0 && p.file != nil && int(p.stat.Uid) != uid {
		return status.Errorf(status.Denied, "%s belongs to another account, and only root could keep it so; run Auscult as root, or use a gate", p.name)
	}
	return nil
}

func (s Site) planRewrite(p *plan, f *place, r change.Request) error {
	switch {
	case f.file == nil && r.Kind == change.Edit:
		return status.Errorf(status.NotFound, "there is no %s; propose_file_write creates a file", r.Target)
	case len(f.missing) > 0 && !r.CreateDirs:
		return status.Errorf(status.NotFound, "there is no directory %s; create_dirs makes it", path.Dir(r.Target))
	}
	rewrite, err := r.Rewrite(f.content, s.Mask)
	if err != nil {
		return fmt.Errorf("%s: %w", r.Target, err)
	}
	p.Lines, p.exposes, p.do = rewrite.Diff, rewrite.Exposes, func() error { return s.write(f, rewrite.Content) }
	p.back = wayBack{Before: f.sum(), After: change.Sum(rewrite.Content), Dirs: len(f.missing)}
	if f.file != nil {
		p.Add("file", fmt.Sprintf("keeps its owner %s:%s, mode %04o and labels", nameIn("/etc/passwd", int(f.stat.Uid)), nameIn("/etc/group", int(f.stat.Gid)), f.stat.Mode&0o7777))
		p.files, p.Undo = map[string]string{savedFile: f.content}, "puts back a saved copy"
		return nil
	}
	p.Add("file", "is new, with owner "+nameIn("/etc/passwd", os.Geteuid())+" and mode 0644")
	p.Undo = "removes it"
	for i := range f.missing {
		dir := path.Join(f.dir.Name(), path.Join(f.missing[:i+1]...))
		if err := s.MayWrite(dir); err != nil {
			return err
		}
		p.Add("makes", dir)
	}
	return nil
}

func (s Site) planRestore(p *plan, f *place, applied *record) error {
	back := applied.Back
	if f.sum() != back.After {
		return policy.Refuse("changed", "the file has changed since, and an undo would lose that; undo later changes first")
	}
	if back.Before == "" {
		p.Add("file", "is removed")
		p.Lines, p.do = change.Diff(f.content, ""), func() error { return f.remove(back.Dirs) }
		return nil
	}
	saved, err := os.ReadFile(applied.file(savedFile))
	if err != nil || change.Sum(string(saved)) != back.Before {
		return fmt.Errorf("the saved copy %s is missing or damaged", applied.file(savedFile))
	}
	p.Add("file", "becomes the saved copy again")
	p.Lines, p.do = change.Diff(f.content, string(saved)), func() error { return s.write(f, string(saved)) }
	return nil
}

// write draws on the reserve only if that is on the file's disk.
func (s Site) write(f *place, content string) error {
	var ours, theirs unix.Stat_t
	if unix.Stat(s.Dir, &ours) != nil || unix.Fstat(int(f.dir.Fd()), &theirs) != nil || ours.Dev != theirs.Dev {
		return f.write(content)
	}
	return withRoom(s.Dir, func() error { return f.write(content) })
}

// nameIn gives the name of a user or a group, or else its number.
func nameIn(file string, id int) string {
	text, _ := os.ReadFile(file)
	return linux.ParseAccounts(text).Name(id)
}
