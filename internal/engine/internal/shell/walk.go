package shell

import (
	"bufio"
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/status"
)

// The loop's own exit statuses.
const (
	exitReplaced   = 125
	exitCannotOpen = 126
	exitMissing    = 127
)

// Walk implements host.Files.
func (h *Host) Walk(ctx context.Context, dir string, depth int, visit func(host.Info) error) error {
	maxDepth := ""
	if depth > 0 {
		maxDepth = strconv.Itoa(depth)
	}
	r, err := h.send(ctx, "walk", dir, maxDepth)
	if err != nil {
		return err
	}
	defer r.Close()
	// find prints paths that start with ".".
	absolute := func(path string) string { return strings.TrimSuffix(dir, "/") + strings.TrimPrefix(path, ".") }
	var info host.Info
	nonce := []byte(r.sep)
	entries := bufio.NewScanner(r)
	entries.Buffer(make([]byte, 64<<10), 1<<20)
	entries.Split(func(data []byte, _ bool) (int, []byte, error) {
		if len(data) == 0 {
			return 0, nil, nil
		}
		var rest []byte
		var whole bool
		if data[0] == 'F' {
			info, rest, whole = parseFound(data)
		} else {
			var entry record
			entry, rest, whole = parseStat(data, nonce)
			info = entry.info()
		}
		if !whole {
			return 0, nil, nil
		}
		return len(data) - len(rest), data[:1], nil
	})
	for entries.Scan() {
		info.Path = absolute(info.Path)
		if err := visit(info); err != nil {
			return err
		}
	}
	if err := entries.Err(); err != nil {
		return err
	}
	stderr, err := r.complaint(ctx)
	switch {
	case err != nil:
		return err
	case r.status == exitMissing:
		return status.Errorf(status.Unavailable, "find is not installed")
	case r.status == exitReplaced:
		return pathError("open", dir, host.ErrReplaced)
	case r.status == exitCannotOpen:
		return h.whyClosed(ctx, dir)
	}
	said := parseComplaints(stderr)
	if said.other != nil {
		said.byPath["./"] = said.other
	}
	for path, cause := range said.byPath {
		if path = absolute(path); status.Of(cause) != status.NotFound {
			if err := visit(host.Info{Path: path, Err: pathError("open", path, cause)}); err != nil {
				return err
			}
		}
	}
	return nil
}

// whyClosed asks why a path could not be opened, since the shell's own message may not say.
func (h *Host) whyClosed(ctx context.Context, path string) error {
	if matches, err := h.Readable(ctx, path); err == nil && len(matches) == 1 && matches[0].Err != nil {
		return matches[0].Err
	}
	return pathError("open", path, errors.New("cannot be opened"))
}
