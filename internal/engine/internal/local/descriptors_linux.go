package local

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

func (s *system) Descriptors(ctx context.Context, search host.DescriptorSearch) (host.Held, error) {
	names, err := list("/proc")
	if err != nil {
		return host.Held{Hidden: err}, nil
	}
	var pids []int
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	slices.Sort(pids)
	scan := descriptorScan{DescriptorSearch: search, wanted: map[string]bool{}, found: map[string]bool{}}
	for _, inode := range search.Sockets {
		scan.wanted[linux.SocketTarget(inode)] = true
	}
	parts := make([][]linux.Descriptor, len(pids))
	// One at a time, so that the processes are begun in order and none below a holder is passed over.
	inBatches(ctx, len(pids), 1, func(i int) {
		if !scan.over(pids[i]) {
			parts[i] = scan.process(ctx, pids[i])
		}
	})
	scan.Descriptors = slices.Concat(parts...)
	return scan.Held, ctx.Err()
}

type descriptorScan struct {
	host.DescriptorSearch
	wanted map[string]bool

	mu sync.Mutex
	host.Held
	found map[string]bool
	// highest is the last process that was the first to show a wanted socket.
	highest int
}

func (s *descriptorScan) over(pid int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.wanted) > 0 && len(s.found) == len(s.wanted) && pid > s.highest
}

func (s *descriptorScan) failed(pid int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Add(host.Link{Err: pathError("open", linux.ProcPath(pid, "fd"), err)})
}

// process reads each link relative to its directory, which spares the kernel most of the work.
func (s *descriptorScan) process(ctx context.Context, pid int) (held []linux.Descriptor) {
	dir, err := unix.Open(linux.ProcPath(pid, "fd"), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		s.failed(pid, err)
		return nil
	}
	defer closeFD(dir)
	const entry = 24 // the size of a short name's dirent; they come in order of number
	var entries [entry * (host.EarlyDescriptors + len("..") + 1)]byte
	var target [unix.PathMax]byte
	var names []string
	for ctx.Err() == nil {
		n, err := unix.Getdents(dir, entries[:])
		if n <= 0 {
			s.failed(pid, err)
			break
		}
		_, _, names = unix.ParseDirent(entries[:n], -1, names[:0])
		for _, name := range names {
			fd, _ := strconv.Atoi(name)
			if s.Early && !s.Keeps(linux.Descriptor{PID: pid, FD: fd}) {
				return held
			}
			if n, err := unix.Readlinkat(dir, name, target[:]); err != nil {
				s.failed(pid, err)
			} else if s.keeps(pid, target[:n]) {
				held = append(held, linux.Descriptor{PID: pid, FD: fd, Target: string(target[:n])})
			}
		}
	}
	return held
}

func (s *descriptorScan) keeps(pid int, target []byte) bool {
	switch {
	case s.Deleted:
		return bytes.HasSuffix(target, []byte(" (deleted)"))
	case len(s.wanted) == 0:
		return true
	case !s.wanted[string(target)]:
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if pid > 1 && !s.found[string(target)] {
		s.found[string(target)], s.highest = true, max(s.highest, pid)
	}
	return true
}
