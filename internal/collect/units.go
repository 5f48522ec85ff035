package collect

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
)

// UnitList lists the units that a manager has in memory, of one type or, given "", of all.
// Like every question about units, it is status.Unavailable on a host without systemd.
func UnitList(ctx context.Context, h host.Host, m host.Manager, unitType string) ([]linux.UnitSummary, error) {
	out, err := systemctl(ctx, h, m.ListUnits(unitType))
	return linux.ParseUnitList(out), err
}

// Units gives the state of each named unit. One that does not exist has the Load "not-found".
func Units(ctx context.Context, h host.Host, m host.Manager, names ...string) ([]linux.Unit, error) {
	if len(names) == 0 {
		return nil, nil
	}
	out, err := systemctl(ctx, h, m.ShowUnits(names...))
	if err != nil {
		return nil, err
	}
	return unitsIn(ctx, h, linux.ParseProperties(out))
}

// UnitInFull is Units and UnitSettings for one unit, from one run of systemctl where the profile shows text.
func UnitInFull(ctx context.Context, h host.Host, m host.Manager, name string) (u linux.Unit, s linux.UnitSettings, err error) {
	out, err := systemctl(ctx, h, m.ShowUnitInFull(name))
	denied := status.Of(err) == status.Denied
	if denied {
		h.Missed(unitSettings, err)
		out, err = systemctl(ctx, h, m.ShowUnits(name))
	}
	properties := linux.ParseProperties(out)
	if err != nil || len(properties) == 0 {
		return u, s, cmp.Or(err, errors.New("systemctl printed no unit"))
	}
	units, err := unitsIn(ctx, h, properties)
	if err != nil {
		return u, s, err
	}
	if !denied {
		s = properties[0].Settings()
	}
	return units[0], s, nil
}

const unitSettings = "commands and settings of units"

func unitsIn(ctx context.Context, h host.Host, properties []linux.Properties) ([]linux.Unit, error) {
	self, err := h.Self(ctx)
	if err != nil {
		return nil, err
	}
	var units []linux.Unit
	for _, p := range properties {
		units = append(units, p.Unit(self.Zone))
	}
	return units, dateTimers(ctx, h, units)
}

// dateTimers folds each timer's time after boot into its NextRun.
func dateTimers(ctx context.Context, h host.Host, units []linux.Unit) error {
	if !slices.ContainsFunc(units, func(u linux.Unit) bool { return u.NextAfterBoot > 0 }) {
		return nil
	}
	files, err := Read(ctx, h, procStat)
	stat, ok := linux.ParseStat(files[procStat].Data)
	for i, u := range units {
		if next := stat.Boot.Add(u.NextAfterBoot).Truncate(time.Second); ok && u.NextAfterBoot > 0 && (u.NextRun.IsZero() || next.Before(u.NextRun)) {
			units[i].NextRun = next
		}
	}
	return err
}

// UnitSettings gives what the named units run, by name. Where that cannot be had, as under a profile
// that shows no text, it is a gap.
func UnitSettings(ctx context.Context, h host.Host, m host.Manager, names ...string) map[string]linux.UnitSettings {
	if len(names) == 0 {
		return nil
	}
	out, err := systemctl(ctx, h, m.ShowUnitSettings(names...))
	h.Missed(unitSettings, err)
	settings := map[string]linux.UnitSettings{}
	for _, p := range linux.ParseProperties(out) {
		settings[p.Text("Id")] = p.Settings()
	}
	return settings
}

// UnitFiles gives the state of each installed unit, loaded or not. It is slow: systemd reads every file.
func UnitFiles(ctx context.Context, h host.Host, m host.Manager, unitType string) (map[string]string, error) {
	out, err := systemctl(ctx, h, m.ListUnitFiles(unitType))
	return linux.ParseUnitFiles(out), err
}

func systemctl(ctx context.Context, h host.Host, cmd host.Command) ([]byte, error) {
	out, err := h.Run(ctx, cmd)
	exit, failed := errors.AsType[*host.ExitError](err)
	switch {
	// In a chroot, systemctl prints nothing and succeeds.
	case err == nil && len(out) == 0, cmd.Program() == "systemctl" && status.Of(err) == status.Unavailable,
		failed && strings.Contains(exit.Stderr, "not been booted with systemd"):
		return nil, status.Errorf(status.Unavailable, "%s does not run systemd, so it has no units", h.Name())
	case failed && cmd.Program() != "systemctl" && strings.Contains(exit.Stderr, "Failed to connect to"):
		return nil, status.Errorf(status.Unavailable, "that user's systemd is not running; it runs only while they are logged in or set to linger")
	case failed && strings.Contains(exit.Stderr, "Failed to connect to"):
		return nil, status.Errorf(status.Unavailable, "systemd does not answer: %w", err)
	}
	return out, err
}
