package policy

import (
	"net/netip"
	"path"

	"github.com/auscult/auscult/internal/command"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/netprobe"
	"github.com/auscult/auscult/internal/tool"
)

// CommandLine judges a line against the table of commands and the profile, and its paths by their names.
func (t *Target) CommandLine(text, dir string) (command.Line, error) {
	line, err := t.commands.Parse(text, dir)
	if err != nil {
		return line, Refuse("commands", "%w", err)
	}
	if line.Entry.Shows != command.Facts {
		if err := t.Paths.MayShowText(); err != nil {
			return line, err
		}
	}
	for a := range line.Values() {
		switch {
		case !a.Kind.IsPath():
		case host.IsGlob(a.Value): // each match is judged once it is known
			err = t.Paths.MayList(path.Dir(a.Value))
		case a.Kind != command.File, line.Has("-r") && line.Entry.Handler == command.Grep:
			err = t.Paths.MayList(a.Value)
		default:
			err = t.Paths.MayRead(a.Value)
		}
		if err != nil {
			break
		}
	}
	return line, err
}

// reaches judges the command line or the probe's target that a call names.
func (t *Target) reaches(call tool.Call) (err error) {
	if text, ok := tool.Given[tool.CommandLine](call); ok {
		dir, _ := tool.Given[tool.Dir](call)
		_, err = t.CommandLine(string(text), string(dir))
	}
	if target, ok := tool.Given[netprobe.Target](call); ok {
		err = t.Probe(target)
	}
	return err
}

// Probe judges a target by its name, before any lookup.
func (t *Target) Probe(target netprobe.Target) error {
	if err := t.probes.Allows(target); err != nil {
		return Refuse("probe.targets", "%w", err)
	}
	return nil
}

// ProbeAddress judges an address that a target's name led to.
func (t *Target) ProbeAddress(target netprobe.Target, address netip.Addr) error {
	if err := t.probes.AllowsAddress(target, address); err != nil {
		return Refuse("probe.networks", "%w", err)
	}
	return nil
}
