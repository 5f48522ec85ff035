package guard

import (
	"context"
	"io/fs"
	"slices"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

const nobody = 65534

// watch notes who, other than root, could replace a path while git reads it. Below a directory that only root
// can enter, nobody can.
func (r *repository) watch(at host.Resolved) {
	var exposed []host.Info
	for _, step := range append(slices.Clip(at.Parents), at.Info) {
		if isExposed(step) {
			exposed = append(exposed, step)
		} else if step.Mode.IsDir() && step.Mode&0o011 == 0 {
			r.closed = append(r.closed, step.Path)
			break
		}
	}
	slices.Reverse(exposed)
	r.exposed = append(r.exposed, exposed...)
}

func isExposed(info host.Info) bool {
	shared := info.Mode&0o002 != 0 || info.Mode&0o020 != 0 && info.GID != 0
	return info.UID != 0 || shared && info.Mode&fs.ModeSticky == 0
}

// chooseAccount keeps root for a repository that only root can change. Otherwise git runs as the account that
// can, which then gains nothing by changing it after it was examined.
func (r *repository) chooseAccount(ctx context.Context) error {
	self, err := r.h.Self(ctx)
	if err != nil || self.UID != 0 {
		return err
	}
	exposed := r.exposed
	for _, name := range []string{r.Dir, r.Common + "/config", r.Dir + "/config.worktree", r.Dir + "/commondir"} {
		info := r.held[name]
		if isExposed(info) && !slices.ContainsFunc(r.closed, func(dir string) bool { return linux.Within(name, dir) }) {
			exposed = slices.Insert(exposed, 0, info)
		}
	}
	if len(exposed) == 0 {
		return nil
	}
	i := slices.IndexFunc(exposed, func(info host.Info) bool { return info.UID != 0 })
	if i < 0 { // root's, but shared with a group
		r.As = &host.GitOwner{UID: nobody, GID: exposed[0].GID}
		return nil
	}
	r.As = &host.GitOwner{UID: exposed[i].UID, GID: exposed[i].GID}
	files, err := r.h.system.Read(ctx, "/etc/passwd")
	if err != nil {
		return err
	}
	accounts := linux.ParseAccounts(files[0].Data)
	if account, ok := accounts.Find(accounts.Name(r.As.UID)); ok && account.Home != "" {
		r.As.GID, r.As.Listed = account.GID, true
	}
	return nil
}
