package guard

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/status"
)

// knowsLocally refuses a name that no line of file starts with. The list is divided by commas, and a port starts with a colon.
func (h *Host) knowsLocally(ctx context.Context, file, list string) error {
	names := slices.DeleteFunc(strings.Split(strings.TrimPrefix(list, ":"), ","), func(name string) bool {
		return len(name) <= len("4294967295") && strings.Trim(name, "0123456789") == ""
	})
	if len(names) == 0 {
		return nil
	}
	files, err := h.system.Read(ctx, file)
	if err != nil {
		return err
	}
	known := linux.ParseNames(files[0].Data)
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(known, name) })
	if len(names) == 0 {
		return nil
	}
	return h.judged(policy.Refuse("commands", "%.64q is not in %s, and asking a directory service could carry data out; give its number", names[0], file))
}

func (h *Host) hasInterface(ctx context.Context, name string) error {
	files, err := h.system.Read(ctx, "/proc/net/dev")
	if err != nil || files[0].Err != nil {
		return fmt.Errorf("the interfaces cannot be listed: %w", cmp.Or(err, fs.ErrNotExist))
	}
	names := slices.Sorted(maps.Keys(linux.ParseNetDev(files[0].Data)))
	if slices.Contains(names, name) {
		return nil
	}
	return status.Errorf(status.NotFound, "no interface %q on %s%s", name, h.Name(), status.Closest(name, names))
}
