package guard

import (
	"context"

	"github.com/auscult/auscult/internal/host"
)

// Descriptors implements host.Host, under the rules for Links.
func (h *Host) Descriptors(ctx context.Context, search host.DescriptorSearch) (host.Held, error) {
	h.use("/proc")
	held, err := h.system.Descriptors(ctx, search)
	if err != nil || len(h.target.Paths.Deny) == 0 {
		return held, late(err, "/proc")
	}
	rules, err := h.settled(ctx)
	if err != nil {
		return host.Held{}, late(err, "/proc")
	}
	kept := held.Descriptors[:0]
	for _, d := range held.Descriptors {
		if link := d.Path(); rules.NotDenied(link) == nil {
			d.Target = h.shownTarget(link, d.Target)
			kept = append(kept, d)
		}
	}
	held.Descriptors = kept
	return held, nil
}
