package guard

import (
	"context"
	"fmt"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/logs"
)

// Open implements host.Host.
func (h *Host) Open(ctx context.Context, name string) (*logs.File, error) {
	if err := h.judged(h.rules().MayRead(name)); err != nil {
		return nil, err
	}
	file, err := h.resolve(ctx, name)
	if err != nil {
		return nil, err
	}
	rule, err := h.rules().MayOpen(name, file)
	if err != nil {
		return nil, h.judged(err)
	}
	h.note(&h.trail.Rules, rule)
	if !file.Mode.IsRegular() {
		return nil, fmt.Errorf("%s is a %s, %w", name, host.Kind(file.Mode), host.ErrNotRegular)
	}
	self, err := h.Self(ctx)
	if err != nil {
		return nil, err
	}
	h.use(file.Path)
	raw, err := h.system.Open(ctx, file)
	if err != nil {
		return nil, err
	}
	meta := logs.Meta{Path: file.Path, Size: file.Size, Modified: file.Modified, Zone: self.Zone}
	return logs.NewFile(meta, raw).Masked(h.Mask), nil
}
