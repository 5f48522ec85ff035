package collect

import (
	"context"
	"path"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

// CgroupUsage reads the use and limits of groups, in the order given and in one round trip.
// For a unit, pass linux.CgroupAt of its ControlGroup.
func CgroupUsage(ctx context.Context, h host.Host, groups ...linux.Cgroups) ([]linux.CgroupUsage, error) {
	var paths []string
	for _, g := range groups {
		paths = append(paths, g.Files()...)
	}
	files, err := Read(ctx, h, paths...)
	if err != nil {
		return nil, err
	}
	usage := make([]linux.CgroupUsage, len(groups))
	var hidden error
	for i, g := range groups {
		named := map[string][]byte{}
		for _, name := range g.Files() {
			if f := files[name]; unseen(f.Err) {
				hidden = f.Err
			} else if len(f.Data) > 0 {
				named[path.Base(name)] = f.Data
			}
		}
		usage[i] = linux.ParseCgroupUsage(named)
	}
	if hidden != nil {
		h.Missed("cgroup limits", hidden)
	}
	return usage, nil
}
