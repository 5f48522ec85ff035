package collect

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
)

// Presence is who is logged in.
type Presence struct {
	Sessions []linux.Login
	// above holds the parents and grandparents of our own shells, among which is the sshd that let each in.
	above map[int]bool
	user  string
}

// Owns reports whether a login that is still open is one of Auscult's connections.
func (p Presence) Owns(l linux.Login) bool { return p.above[l.PID] && l.User == p.user }

// Sessions joins logind's sessions with utmp's, in two round trips.
func Sessions(ctx context.Context, h host.Host) (Presence, error) {
	const logind = "/run/systemd/sessions"
	utmps := []string{"/run/utmp", "/run/utmps/utmp"}
	self, err := h.Self(ctx)
	if err != nil {
		return Presence{}, err
	}
	var shells []string
	if self.PID == 0 && len(self.Sessions) > 0 { // a local Auscult logs in nowhere
		shells = procPaths("stat", self.Sessions)
	}
	var files Files
	var hasLogind []host.Match
	err = Together(
		func() (err error) {
			files, err = Read(ctx, h, slices.Concat(utmps, shells, []string{logind + "/*"})...)
			return err
		},
		func() (err error) { hasLogind, err = h.Glob(ctx, logind); return err },
	)
	if err != nil {
		return Presence{}, err
	}
	p := Presence{above: map[int]bool{}, user: self.User}
	var terminals []linux.Login
	var parents []int
	for name, f := range files {
		switch {
		case slices.Contains(shells, name):
			if shell, ok := linux.ParseProcessStat(f.Data); ok {
				parents = append(parents, shell.Parent)
			}
		case strings.HasSuffix(name, ".ref"): // logind's FIFO
		case unseen(f.Err):
			h.Missed("some sessions", f.Err)
		case slices.Contains(utmps, name):
			for _, r := range linux.ParseUtmp(self.Order, f.Data) {
				if r.Type == linux.UtmpUser && r.User != "" {
					terminals = append(terminals, r.Login())
				}
			}
		default:
			if l, ok := linux.ParseLogindSession(f.Data); ok {
				p.Sessions = append(p.Sessions, l)
			}
		}
	}
	if hasLogind[0].Err != nil && !slices.ContainsFunc(utmps, files.Has) {
		h.Missed("current sessions", errors.New("neither logind nor utmp records them on this host; process_list shows the shells"))
	}
	err = p.complete(ctx, h, terminals, parents)
	return p, err
}

// complete adds the terminals whose process lives, and marks our own sessions.
func (p *Presence) complete(ctx context.Context, h host.Host, terminals []linux.Login, parents []int) error {
	pids := slices.Clone(parents)
	for _, l := range terminals {
		pids = append(pids, l.PID)
	}
	if len(pids) == 0 {
		return nil
	}
	files, err := Read(ctx, h, procPaths("stat", append(pids, 1))...)
	for _, pid := range parents {
		parent, _ := linux.ParseProcessStat(files[linux.ProcPath(pid, "stat")].Data)
		p.above[pid], p.above[parent.Parent] = true, parent.Parent != 0
	}
	hidden := !files.Has(linux.ProcPath(1, "stat")) // by hidepid, when a live process looks gone too
	p.Sessions = mergeLogins(p.Sessions, slices.DeleteFunc(terminals, func(l linux.Login) bool {
		return !hidden && status.Of(files[linux.ProcPath(l.PID, "stat")].Err) == status.NotFound
	}))
	for i, l := range p.Sessions {
		p.Sessions[i].Own = p.Owns(l)
	}
	return err
}
