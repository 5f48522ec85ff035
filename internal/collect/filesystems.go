package collect

import (
	"context"
	"errors"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

// Mounts lists every mount.
func Mounts(ctx context.Context, h host.Host) ([]linux.Mount, error) {
	const mountinfo = "/proc/self/mountinfo"
	files, err := Read(ctx, h, mountinfo)
	if err != nil {
		return nil, err
	}
	return Parse(files, mountinfo, func(data []byte) ([]linux.Mount, bool) {
		mounts := linux.ParseMountinfo(data)
		return mounts, len(mounts) > 0
	})
}

// FileSystems measures mounts, usually linux.Storage of them all. One that cannot be measured keeps its
// Err, and is a gap. Those without a size are left out, as df leaves them.
func FileSystems(ctx context.Context, h host.Host, mounts []linux.Mount) ([]linux.FileSystem, error) {
	spaces, err := h.StatFS(ctx, mounts...)
	if err != nil {
		return nil, err
	}
	systems := make([]linux.FileSystem, 0, len(spaces))
	for i, s := range spaces {
		switch {
		case unseen(s.Err):
			missFill(h, mounts[i].Path, s.Err)
			systems = append(systems, linux.FileSystem{Mount: mounts[i], Err: s.Err})
		case s.Err == nil && s.Size > 0:
			systems = append(systems, linux.FileSystem{
				Mount: mounts[i], Size: s.Size, Used: s.Size - s.Free, Available: s.Available,
				Inodes: s.Inodes, UsedInodes: s.Inodes - min(s.FreeInodes, s.Inodes),
			})
		}
	}
	return systems, nil
}

func missFill(h host.Host, mount string, why error) {
	if h.UnlessDenied(mount) != mount {
		mount, why = host.Hidden, errors.New("it cannot be measured") // the cause would name it
	}
	h.Missed("the fill of "+mount, why)
}
