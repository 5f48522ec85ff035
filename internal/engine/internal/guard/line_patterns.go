package guard

import (
	"context"
	"fmt"
	"strings"

	"github.com/auscult/auscult/internal/command"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/policy"
)

// Screened implements host.Host.
func (h *Host) Screened(name string) string { return h.Mask.Screen(name) }

// mayMatch refuses every pattern while one of the names that the program would hold it against hides
// something, or match and no-match would spell that out.
func (h *Host) mayMatch(ctx context.Context, line command.Line) error {
	hasPattern := false
	for a := range line.Values() {
		hasPattern = hasPattern || a.Kind == command.Pattern
	}
	if !hasPattern {
		return nil
	}
	names, instead, err := h.matchedNames(ctx, line.Entry.Matches)
	if err != nil {
		return fmt.Errorf("the names that the pattern could match cannot be listed: %w", err)
	}
	for _, name := range names {
		if h.Screened(name) != name {
			return policy.Refuse("commands", "%s would match a name that holds a secret or a masked value before it is redacted; %s", line.Name(), instead)
		}
	}
	return nil
}

func (h *Host) matchedNames(ctx context.Context, kind command.Matches) (names []string, instead string, err error) {
	var lists []host.Command
	switch kind {
	case command.Processes:
		files, err := h.system.Read(ctx, "/proc/*/comm")
		for _, f := range files {
			names = append(names, string(f.Data))
		}
		return names, "use process_list with match", err
	case command.Units:
		lists = []host.Command{host.Manager{}.ListUnits("")}
	case command.InstalledUnits:
		lists = []host.Command{host.Manager{}.ListUnitFiles("")}
	case command.LoggedUnits:
		lists = []host.Command{host.LoggedValues("_SYSTEMD_UNIT"), host.LoggedValues("UNIT")}
	}
	for _, list := range lists {
		out, err := h.output(ctx, list)
		if err != nil {
			return nil, "", err
		}
		for text := range strings.Lines(string(out)) {
			name, _, _ := strings.Cut(strings.TrimLeft(text, "* "), " ") // a star marks a failed unit
			names = append(names, name)
		}
	}
	return names, "give the unit's whole name, which service_list finds", nil
}
