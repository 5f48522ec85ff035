package diagnose

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
)

// account is whom the kernel checks a mode against.
type account struct {
	name string
	uid  int
	gids []int
}

// stranger stands for a user who cannot be told: one whom only the bits for others admit.
func stranger() account { return account{name: "its user", uid: -1} }

func (f *Facts) accounts(table string) linux.Accounts {
	data, _ := f.File(table)
	return linux.ParseAccounts(data)
}

// accountOf is the user that a unit is started as.
func (f *Facts) accountOf(t *Trouble) account {
	return f.account(cmp.Or(t.User, "root"), t.Group)
}

func (f *Facts) account(user, group string) account {
	found, ok := f.accounts("/etc/passwd").Find(user)
	if !ok {
		return account{name: user, uid: -1}
	}
	if g, ok := f.accounts("/etc/group").Find(group); ok {
		found.GID = g.ID
	}
	groups, _ := f.File("/etc/group")
	return account{found.Name, found.ID, append(linux.GroupsOf(groups, found.Name), found.GID)}
}

// refusedAccount is the user who was refused. A service that starts as root has given that up by then.
func (f *Facts) refusedAccount(t *Trouble, l Line) (user account, inferred bool) {
	if user = f.accountOf(t); user.uid != 0 {
		return user, false
	}
	pids := []int{l.PID}
	for _, p := range f.processes() {
		if p.Parent == t.MainPID && t.MainPID != 0 && len(pids) < 4 {
			pids = append(pids, p.PID)
		}
	}
	for _, pid := range pids {
		if f.running(pid) == nil {
			continue
		}
		if p := f.process(pid); p.Status != nil && p.Status.UID != 0 {
			return f.account(p.User, ""), false
		}
	}
	for _, u := range f.accounts("/etc/passwd").Names() {
		if len(u) > 3 && u != "root" && (u == family(t.Name) || u+"ql" == family(t.Name)) { // postgres runs postgresql
			return f.account(u, ""), true
		}
	}
	return stranger(), true
}

const (
	mayExecute fs.FileMode = 1 << iota
	mayWrite
	mayRead
)

func (a account) may(info host.Info, want fs.FileMode) bool {
	switch {
	case a.uid == 0:
		return true
	case a.uid == info.UID:
		return info.Mode>>6&want == want
	case slices.Contains(a.gids, info.GID):
		return info.Mode>>3&want == want
	}
	return info.Mode&want == want
}

// barrier is the part of a path that refuses a user.
type barrier struct {
	host.Info
	want fs.FileMode
}

func (b barrier) words(user account) string {
	verb := map[fs.FileMode]string{mayRead: "read", mayWrite: "write to", mayExecute: "run"}[b.want]
	if b.want == mayExecute && b.Mode.IsDir() {
		verb = "enter"
	} else if b.Mode&fs.ModeSocket != 0 {
		verb = "connect to"
	}
	return fmt.Sprintf("%s may not %s %s", user.name, verb, b.Path)
}

// steps describes a path from the root down, as far as it exists and can be seen.
func (f *Facts) steps(name string) (steps []host.Info) {
	ended := false
	for _, step := range append(host.Ancestors(name), name) {
		info, ok := f.Stat(step) // all are asked for at once
		if ended = ended || !ok || info.Err != nil; !ended {
			steps = append(steps, info)
		}
	}
	return steps
}

// obstacle walks a path as the kernel does. To write a file that is missing is to write its directory.
func (f *Facts) obstacle(name string, user account, wants ...fs.FileMode) (barrier, bool) {
	steps := f.steps(name)
	for i, step := range steps {
		needs := []fs.FileMode{mayExecute}
		switch {
		case step.Path == name && step.Mode.IsDir():
			needs = append(needs, wants...)
		case step.Path == name && step.Mode&fs.ModeSocket != 0:
			needs = []fs.FileMode{mayWrite}
		case step.Path == name:
			needs = wants
		case i == len(steps)-1 && slices.Contains(wants, mayWrite) && f.missing(name):
			needs = append(needs, mayWrite)
		}
		for _, want := range needs {
			if !user.may(step, want) {
				return barrier{step, want}, true
			}
		}
	}
	return barrier{}, false
}

func (f *Facts) missing(name string) bool {
	if name == "" {
		return false
	}
	info, ok := f.Stat(name)
	return ok && status.Of(info.Err) == status.NotFound
}

// describe words a file as "/srv/data is root:root, mode 0750".
func (f *Facts) describe(info host.Info) string {
	return fmt.Sprintf("%s is %s:%s, mode %04o", info.Path, f.accounts("/etc/passwd").Name(info.UID), f.accounts("/etc/group").Name(info.GID), info.Mode.Perm())
}

// callList suggests listing the nearest directory above a path that exists.
func (n *Finding) callList(f *Facts, name string) *Finding {
	if steps := f.steps(path.Dir(name)); len(steps) > 0 {
		n.call("file_list", "path", steps[len(steps)-1].Path)
	}
	return n
}

// strayFiles are others' files in the directories where a service keeps its own, as a run by root leaves behind.
func (f *Facts) strayFiles(t *Trouble, user account) (names []string) {
	const most = 8
	for _, parent := range []string{"/var/log/", "/var/lib/", "/run/"} {
		dir, _ := f.Stat(parent + family(t.Name))
		if dir.Path == "" || dir.Err != nil || dir.UID != user.uid {
			continue
		}
		entries, _ := f.List(dir.Path + "/*")
		for _, e := range entries {
			if e.UID != user.uid && e.Mode&fs.ModeSymlink == 0 && len(names) < most {
				names = append(names, e.Path)
			}
		}
	}
	return names
}

func wrongPermission(f *Facts, t *Trouble) *Finding {
	l, ok := t.said(errDenied)
	if !ok {
		return nil
	}
	user, inferred := f.refusedAccount(t, l)
	paths := l.paths(t.workingDirectory())
	if len(paths) == 0 {
		if t.Plight == complaining {
			return nil
		}
		paths, inferred = append(f.strayFiles(t, user), t.paths()...), true
	}
	// Most files are not ours to write, so that is the explanation of last resort.
	for _, want := range []fs.FileMode{mayRead, mayWrite} {
		for _, name := range paths {
			block, found := f.obstacle(name, user, want)
			if !found {
				continue
			}
			n := f.explain(t, block.Path, likely(inferred)+block.words(user), l).note("mode", "%s", f.describe(block.Info))
			n.Remedy = "give " + user.name + " access to " + block.Path + " with chown or chmod"
			if block.Mode&fs.ModeSocket != 0 {
				f.noteSocketMaker(n, block.Path, user)
			}
			n.because, n.breaks = f.mountsAbove(name), append(n.breaks, pathSubject(name), pathSubject(block.Path))
			return n.callList(f, block.Path)
		}
	}
	// Some programs refuse a path that is too open, or another's.
	if steps := f.steps(cmp.Or(append(l.paths(""), "/")...)); t.Plight != complaining && len(steps) > 1 && containsAny(l.Text, "permissions", "ownership") {
		info := steps[len(steps)-1]
		n := f.explain(t, info.Path, "it rejects the owner or mode of "+info.Path, t.telling(3)...).note("mode", "%s", f.describe(info))
		n.Remedy = "set the owner and mode that its message asks for"
		return n.callList(f, info.Path)
	}
	return nil
}

// noteSocketMaker names who gives a socket its mode, anew at each start.
func (f *Facts) noteSocketMaker(n *Finding, socket string, user account) {
	n.Remedy = "have its maker give " + user.name + " write access; a chmod lasts only until that restarts"
	sockets, _ := f.UnixSockets()
	sockets = slices.DeleteFunc(slices.Clone(sockets), func(s linux.Socket) bool { return s.State != linux.Listen || s.Path != socket })
	descriptors, _ := f.Descriptors()
	if linux.OwnSockets(sockets, descriptors); len(sockets) == 0 || sockets[0].PID <= 1 {
		return
	}
	p, mask := f.process(sockets[0].PID), ""
	if service := serviceOf(p); service != "" {
		u, _ := f.Unit(service)
		if mask = f.setIn(u, "UMask"); mask != "" {
			mask = "; its mode is narrowed" + mask
		}
		n.call("service_status", "unit", service)
	}
	n.note("maker", "%s%s", who(p), mask)
}

func privilegedPort(f *Facts, t *Trouble) *Finding {
	const firstUnprivileged = 1024
	l, ok := t.said(errDenied)
	binds := slices.ContainsFunc(t.Lines, func(l Line) bool { return containsAny(strings.ToLower(l.Text), "bind", "listen") })
	if !ok || !binds || t.Plight == complaining || f.accountOf(t).uid == 0 || len(l.paths("")) > 0 {
		return nil
	}
	for _, port := range append(l.ports(), f.portsOf(t)...) {
		if port < firstUnprivileged {
			n := f.explain(t, strconv.Itoa(port), fmt.Sprintf("%s likely may not listen on port %d, which is privileged", t.User, port), l)
			n.Remedy = "give the unit AmbientCapabilities=CAP_NET_BIND_SERVICE, or a port above 1023"
			return n
		}
	}
	return nil
}
