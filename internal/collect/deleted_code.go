package collect

import (
	"context"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

// DeletedCode lists the programs and libraries that each process has loaded, and that were deleted or replaced since.
func DeletedCode(ctx context.Context, h host.Host, pids ...int) (map[int][]string, error) {
	files, err := Read(ctx, h, procPaths("maps", pids)...)
	code := map[int][]string{}
	for name, f := range files {
		if unseen(f.Err) {
			h.Missed("libraries of other users' processes", f.Err)
		}
		pid, _ := linux.SplitProcPath(name)
		for _, m := range linux.ParseDeletedMaps(f.Data) {
			if m.Executable {
				code[pid] = append(code[pid], m.Path)
			}
		}
	}
	return code, err
}
