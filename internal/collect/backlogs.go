package collect

import (
	"context"
	"errors"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

// Backlogs gives how many connections each TCP listener may queue, by inode, which /proc does not show.
// Asking loads tcp_diag, so it is done only if that is in the kernel already.
func Backlogs(ctx context.Context, h host.Host) (map[int64]int64, error) {
	files, err := Read(ctx, h, procModules, kernelRelease, builtinModules("*"))
	if err != nil {
		return nil, err
	}
	if loaded, _ := inKernel(files, "tcp_diag"); !loaded {
		return nil, errors.New("tcp_diag is not loaded, and looking loads nothing; running ss once loads it")
	}
	out, err := ip(ctx, h, host.ListenQueues())
	return linux.ParseBacklogs(out), err
}
