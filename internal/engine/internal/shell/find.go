package shell

import (
	"bytes"
	"context"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

// Descriptors implements host.Files.
func (h *Host) Descriptors(ctx context.Context, search host.DescriptorSearch) (host.Held, error) {
	switch {
	case search.Early:
		return h.held(ctx, "early")
	case search.Deleted:
		return h.held(ctx, "deleted")
	case len(search.Sockets) == 0:
		return h.held(ctx, "all")
	}
	args := []string{"sockets"}
	for _, inode := range search.Sockets {
		args = append(args, "-e"+linux.SocketTarget(inode))
	}
	// Most sockets have one holder, so the search can end after as many matches as there are sockets.
	wanted := len(search.Sockets)
	held, err := h.held(ctx, append(args, "-m"+strconv.Itoa(wanted))...)
	found := map[string]bool{}
	for _, d := range held.Descriptors {
		if d.PID > 1 {
			found[d.Target] = true
		}
	}
	if err == nil && len(held.Descriptors) == wanted && len(found) < wanted {
		return h.held(ctx, args...)
	}
	return held, err
}

func (h *Host) held(ctx context.Context, args ...string) (held host.Held, err error) {
	res, err := h.ask(ctx, "held", args...)
	if err != nil {
		return held, err
	}
	// Without GNU find, or with more processes than a command line holds.
	if res.status > 1 || strings.Contains(res.stderr, "list too long") {
		links, err := h.Links(ctx, "/proc/*/fd/*")
		for _, link := range links {
			held.Add(link)
		}
		return held, err
	}
	for entry := range strings.SplitSeq(string(res.output), "\x00") {
		if path, target, _ := strings.Cut(entry, " "); target != "" {
			held.Add(host.Link{Path: path, Target: target})
		}
	}
	for line := range strings.Lines(res.stderr) {
		if strings.Contains(line, "/proc/") { // not that grep has stopped reading
			held.Add(host.Link{Err: pathError("open", "/proc/*/fd", errnoOf(line))})
		}
	}
	return held, nil
}

// parseFound reads one entry in the loop's FOUND format, whose path is below the top of the walk.
func parseFound(out []byte) (info host.Info, rest []byte, whole bool) {
	entry, rest, _ := bytes.Cut(out, []byte{0})
	target, rest, whole := bytes.Cut(rest, []byte{0})
	if !whole {
		return info, nil, false
	}
	kinds := [...]uint32{'p': 0o1, 'c': 0o2, 'd': 0o4, 'b': 0o6, 'f': 0o10, 'l': 0o12, 's': 0o14, 255: 0}
	if len(entry) < len("Ff") {
		return host.Info{Err: errGarbled}, rest, true
	}
	var n [9]uint64
	fields, base := string(entry[2:]), 8
	for i := range n {
		var field string
		field, fields, _ = strings.Cut(fields, " ")
		field, _, _ = strings.Cut(field, ".")
		value, err := strconv.ParseUint(field, base, 64)
		// A time before 1970 is negative, and reads as 1970.
		if err != nil && !strings.HasPrefix(field, "-") {
			return host.Info{Err: errGarbled}, rest, true
		}
		n[i], base = value, 10
	}
	n[0] |= uint64(kinds[entry[1]]) << 12
	info = infoOf("./"+fields, n)
	if info.Mode&fs.ModeSymlink != 0 {
		info.Target = string(target)
	}
	return info, rest, true
}

// infoOf takes the numbers of the loop's INFO format.
func infoOf(path string, n [9]uint64) host.Info {
	return host.Info{
		Path: path, Mode: host.FileMode(uint32(n[0])), UID: int(n[1]), GID: int(n[2]), Size: int64(n[3]), Used: int64(n[4]) * 512,
		Links: n[5], Dev: n[6], Inode: n[7], Modified: time.Unix(int64(n[8]), 0),
	}
}
