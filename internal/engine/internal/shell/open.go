package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/logs"
)

// Open implements host.System. It costs no round trip: every read opens the file and checks its descriptor.
func (h *Host) Open(_ context.Context, file host.Resolved) (logs.Raw, error) {
	if !file.Mode.IsRegular() {
		return nil, pathError("open", file.Path, host.ErrNotRegular)
	}
	id := fmt.Sprintf("%d %d", file.Dev, file.Inode)
	// Only someone who can write to a directory on the way could swap a link in.
	if !slices.ContainsFunc(file.Parents, func(dir host.Info) bool { return dir.UID != 0 || dir.Mode&0o022 != 0 }) {
		id = "=" + id
	}
	return raw{h, file.Path, id}, nil
}

type raw struct {
	host     *Host
	path, id string
}

func (f raw) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	r, err := f.host.send(ctx, "pread", f.path, f.id, strconv.FormatInt(off, 10), strconv.Itoa(len(p)))
	if err != nil {
		return 0, err
	}
	defer r.Close()
	n, err := io.ReadFull(r, p)
	switch {
	case err == nil:
		if extra, _ := r.Read(make([]byte, 1)); extra > 0 {
			return 0, errGarbled
		}
		return n, nil
	case !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
		return 0, err
	case r.status != 0:
		return 0, f.failure(ctx, r)
	}
	return n, io.EOF
}

// failure explains an operation on a pinned file that ended with a status.
func (f raw) failure(ctx context.Context, r *reply) error {
	stderr, err := r.complaint(ctx)
	switch {
	case err != nil:
		return err
	case r.status == exitReplaced:
		return pathError("open", f.path, host.ErrReplaced)
	case stderr == "":
		return pathError("read", f.path, fmt.Errorf("failed on the host with status %d", r.status))
	}
	return pathError("open", f.path, errnoOf(stderr))
}

func (raw) Close() error { return nil }
