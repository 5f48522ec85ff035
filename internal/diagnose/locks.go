package diagnose

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

const procLocks = "/proc/locks"

// claim is a lock or pid file that stands in a unit's way.
type claim struct {
	host.Info
	line Line
	// pid is the process that the file names, and holder the one that lives and holds it.
	pid    int
	holder *linux.Process
}

func isLockName(name string) bool {
	return containsAny(strings.ToLower(path.Base(name)), "lock", "pid", "lck")
}

// claimOn finds the file behind a unit's failure: one that its last words name, or else, if they speak
// of a lock, one in the usual places.
func (f *Facts) claimOn(t *Trouble) (claim, bool) {
	if _, seen := f.Activity(); !seen || t.Plight == complaining {
		return claim{}, false
	}
	line, said := t.said(errLocked)
	named := line.paths(t.workingDirectory())
	for _, l := range t.telling(3) {
		paths := slices.DeleteFunc(l.paths(t.workingDirectory()), func(name string) bool { return !isLockName(name) })
		if len(named) == 0 && len(paths) > 0 && !l.fromManager() && (l.Errno == noErrno || l.Errno == errAgain) {
			line, named = l, paths
		}
	}
	// flock -n says nothing, and flock(2) only that a resource is unavailable.
	again, busy := t.said(errAgain)
	names := named
	if said || busy || len(t.telling(1)) == 0 {
		names = slices.Concat(named, f.usualLocks(t))
	}
	if line.Text == "" {
		line = again
	}
	for _, name := range names {
		info, ok := f.Stat(name)
		if !ok || info.Err != nil {
			continue
		}
		c := claim{Info: info, line: line, holder: f.lockHolder(info)}
		if isLockName(name) && info.Mode.IsRegular() {
			probed, known := f.Probe(host.Probe{Kind: host.ProbePID, Path: name})
			if c.pid = probed.PID; !known {
				continue
			}
		}
		// A process that is younger than the file has only inherited the number.
		if p := f.running(c.pid); c.holder == nil && p != nil && !p.Started.After(info.Modified.Add(2*time.Second)) {
			c.holder = f.process(c.pid)
		}
		if c.holder != nil || isLockName(name) && (said || slices.Contains(named, name) && c.pid != 0 && c.pid != t.LastPID && c.pid != line.PID) {
			return c, true
		}
	}
	return claim{}, false
}

func (f *Facts) usualLocks(t *Trouble) []string {
	names := append([]string{t.Settings.PIDFile}, t.paths()...)
	name := family(t.Name) + "*"
	for _, glob := range []string{"/run/" + name, "/run/" + name + "/*", "/run/lock/" + name, "/var/lib/" + name + "/*", "/tmp/" + name} {
		list, _ := f.List(glob)
		for _, info := range list {
			names = append(names, info.Path)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return !isLockName(name) })
}

// lockHolder finds the process that holds one of the kernel's locks on a file. The pid in /proc/locks is
// the one that took it, which may have handed the descriptor on and gone.
func (f *Facts) lockHolder(file host.Info) *linux.Process {
	data, _ := f.File(procLocks)
	for _, l := range linux.ParseLocks(data) {
		if l.Waiting || l.Inode != file.Inode {
			continue
		}
		if f.running(l.PID) != nil {
			return f.process(l.PID)
		}
		return f.holderOf(file.Path)
	}
	return nil
}

func staleLock(f *Facts, t *Trouble) *Finding {
	c, ok := f.claimOn(t)
	if !ok {
		return f.staleSocket(t)
	}
	if c.holder != nil {
		return nil
	}
	why := fmt.Sprintf("%s is stale: it names pid %d, which is gone", c.Path, c.pid)
	if c.pid == 0 {
		why = c.Path + " is likely stale: no process holds it"
	} else if f.running(c.pid) != nil {
		why = fmt.Sprintf("%s is stale: pid %d is now another process, %s", c.Path, c.pid, f.running(c.pid).Name)
	}
	n := f.explain(t, c.Path, why, c.line).note("file", "last written %s", f.clock(c.Modified))
	n.Remedy = "once sure that no other instance runs, remove " + c.Path + " and restart " + t.Name
	return n.callList(f, c.Path)
}

func (f *Facts) staleSocket(t *Trouble) *Finding {
	l, ok := t.said(errAddressInUse)
	if !ok || t.Plight == complaining {
		return nil
	}
	data, known := f.File("/proc/net/unix")
	for _, name := range append(l.paths(""), t.paths()...) {
		info, _ := f.Stat(name)
		if known && host.Kind(info.Mode) == "socket" && !slices.ContainsFunc(linux.ParseUnixSockets(data), func(s linux.Socket) bool { return s.Path == name }) {
			n := f.explain(t, name, "the socket "+name+" is stale: nothing listens on it", l)
			n.Remedy = "remove " + name + " and restart " + t.Name
			return n.callList(f, name)
		}
	}
	return nil
}

func heldLock(f *Facts, t *Trouble) *Finding {
	c, ok := f.claimOn(t)
	if !ok || c.holder == nil || serviceOf(c.holder) == t.Name {
		return nil
	}
	n := f.explain(t, owner(c.holder), c.Path+" is held by "+who(c.holder), c.line).command(c.holder)
	n.Remedy, n.because = "let the holder finish or stop it, then restart "+t.Name, []subject{processSubject(c.holder.PID)}
	return n.callProcess(c.holder.PID)
}

// lockWaits reports the waits that outlast a second look, one finding for each file.
func lockWaits(f *Facts) (found []Finding) {
	data, _ := f.File(procLocks)
	ours := func(l linux.Lock) bool { return l.Waiting && f.running(l.PID) != nil }
	if !slices.ContainsFunc(linux.ParseLocks(data), ours) {
		return nil
	}
	trend, _ := f.Trend(procLocks)
	for _, c := range trend {
		before, after := unnumbered(c.Before), unnumbered(c.After)
		for _, lock := range after {
			var waiters []*linux.Process
			for _, l := range after {
				if ours(l) && l.Inode == lock.Inode && l.Device == lock.Device && slices.Contains(before, l) {
					waiters = append(waiters, f.process(l.PID))
				}
			}
			if !lock.Waiting && len(waiters) > 0 && slices.Contains(before, lock) {
				found = append(found, *f.lockWait(lock, waiters))
			}
		}
	}
	return found
}

// unnumbered drops the locks' numbers, which shift as others come and go.
func unnumbered(data []byte) []linux.Lock {
	locks := linux.ParseLocks(data)
	for i := range locks {
		locks[i].ID = 0
	}
	return locks
}

func (f *Facts) lockWait(lock linux.Lock, waiters []*linux.Process) *Finding {
	file, holder := "a file", f.running(lock.PID)
	descriptors, _ := f.Descriptors()
	for _, d := range descriptors {
		if d.PID == waiters[0].PID && path.IsAbs(d.Target) {
			if info, _ := f.Stat(d.Target); info.Inode == lock.Inode {
				file = d.Target
			}
		}
	}
	for _, d := range descriptors {
		if holder == nil && d.Target == file && !slices.ContainsFunc(waiters, func(p *linux.Process) bool { return p.PID == d.PID || p.Parent == d.PID }) {
			holder = f.running(d.PID)
		}
	}
	n := &Finding{Severity: Warning, Culprit: file, about: subject(fmt.Sprint("lock ", lock.Inode)), breaks: []subject{pathSubject(file)}}
	n.Title = fmt.Sprintf("%s waits for a lock on %s", who(waiters[0]), file)
	n.Remedy = "find why the holder keeps the lock; stopping it frees those who wait"
	if holder != nil {
		holder = f.process(holder.PID)
		n.Title += ", which " + who(holder) + " holds"
		n.Culprit, n.because = owner(holder), []subject{processSubject(holder.PID)}
		n.note("holder", "%s, %s, started %s", who(holder), holder.State, f.clock(holder.Started)).command(holder).callProcess(holder.PID)
	}
	var names []string
	for _, p := range waiters {
		names = append(names, who(p))
		f.halts(n, p)
	}
	return n.note("waiting", "%s", some(names, 4)).callProcess(waiters[0].PID)
}
