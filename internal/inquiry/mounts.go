package inquiry

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
)

// mountTable keeps the mount points that the operator denies from the rules. They get each under an alias,
// because a denied disk that is full must still be reported.
type mountTable struct {
	real, shown []linux.Mount
	// aliases is by mount point, and points by alias.
	aliases, points map[string]string
}

func readMounts(ctx context.Context, h host.Host) (t mountTable, err error) {
	t.real, err = collect.Mounts(ctx, h)
	t.aliases, t.points = map[string]string{}, map[string]string{}
	for _, m := range t.real {
		if h.UnlessDenied(m.Path) == m.Path {
			t.shown = append(t.shown, m)
			continue
		}
		// Without its path, a container's root could not be told from a disk.
		stores := len(linux.Storage([]linux.Mount{m})) > 0
		switch _, named := t.aliases[m.Path]; {
		case !stores && !named:
			t.aliases[m.Path] = host.Hidden + " mount"
		case stores && t.points[t.aliases[m.Path]] == "":
			alias := host.Hidden
			if n := len(t.points); n > 0 {
				alias += "#" + strconv.Itoa(n+1)
			}
			t.aliases[m.Path], t.points[alias] = alias, m.Path
		}
		if m.Path = t.aliases[m.Path]; stores {
			t.shown = append(t.shown, m)
		}
	}
	return t, err
}

// alias implements diagnose.Facts.Alias.
func (t mountTable) alias(name string) string {
	if len(t.aliases) == 0 {
		return name
	}
	holder, _ := linux.MountOf(t.real, name)
	switch alias, denied := t.aliases[holder.Path]; {
	case !denied:
		return name
	case name == holder.Path:
		return alias
	default:
		return alias + "/…"
	}
}

// point undoes alias for a mount point.
func (t mountTable) point(name string) string { return cmp.Or(t.points[name], name) }

// measure gives file systems by the mount points that the rules know.
func (t mountTable) measure(ctx context.Context, h host.Host, points []string) (map[string]linux.FileSystem, error) {
	wanted := make([]linux.Mount, len(points))
	for i, point := range points {
		wanted[i], _ = linux.MountOf(t.real, t.point(point))
	}
	systems, err := collect.FileSystems(ctx, h, wanted)
	byPoint := map[string]linux.FileSystem{}
	for _, fs := range systems {
		alias := t.alias(fs.Path)
		if alias != fs.Path && fs.Err != nil {
			fs.Err = status.Errorf(status.Of(fs.Err), "%s", strings.ReplaceAll(fs.Err.Error(), fs.Path, alias))
		}
		fs.Path = alias
		byPoint[alias] = fs
	}
	return withBlanks(byPoint, points, err)
}
