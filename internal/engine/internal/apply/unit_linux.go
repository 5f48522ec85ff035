package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
)

// The dependencies along which systemd passes on a job.
const (
	stoppedWith  = "RequiredBy,RequisiteOf,BoundBy,ConsistsOf,PropagatesStopTo"
	startedWith  = "Requires,BindsTo,Wants,Upholds"
	reloadedWith = "PropagatesReloadTo"
)

type unit struct{ linux.Properties }

func (u unit) name() string { return u.Text("Id") }

// up counts a unit that keeps restarting as running, or no proposal about it would stay valid.
func (u unit) up() bool {
	return !slices.Contains([]string{"inactive", "failed"}, u.Text("ActiveState"))
}

func showUnits(ctx context.Context, names ...string) (units []unit, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	properties := "--property=Id,LoadState,ActiveState,SubState,UnitFileState,NeedDaemonReload,FragmentPath,DropInPaths,CanReload," +
		"TriggeredBy,Conflicts,ConflictedBy," + stoppedWith + "," + startedWith + "," + reloadedWith
	text, err := ask(ctx, append([]string{"systemctl", "show", properties, "--"}, names...)...)
	for _, p := range linux.ParseProperties([]byte(text)) {
		units = append(units, unit{p})
	}
	return units, err
}

// reached follows dependencies through the units that are running, or through those that are not.
func reached(ctx context.Context, from unit, along string, running bool) (names []string, err error) {
	seen := map[string]bool{from.name(): true}
	for level := []unit{from}; len(level) > 0 && err == nil; {
		var next []string
		for _, u := range level {
			for property := range strings.SplitSeq(along, ",") {
				for _, name := range u.List(property) {
					if !seen[name] {
						seen[name], next = true, append(next, name)
					}
				}
			}
		}
		level, err = showUnits(ctx, next...)
		level = slices.DeleteFunc(level, func(u unit) bool {
			return u.up() != running || u.Text("LoadState") != "loaded" || strings.HasSuffix(u.name(), ".slice")
		})
		for _, u := range level {
			names = append(names, u.name())
		}
	}
	slices.Sort(names)
	return names, err
}

func (s Site) planUnit(ctx context.Context, r change.Request, applied *record) (*plan, error) {
	verb, names := r.Action, []string{r.Target}
	if applied != nil {
		verb, names = applied.Back.Verb, applied.Back.Names
	}
	if !hasSystemd() {
		return nil, status.Errorf(status.Unavailable, "the host does not run systemd")
	}
	units, err := showUnits(ctx, names[0])
	if err != nil {
		return nil, err
	} else if len(units) != 1 || units[0].Text("LoadState") == "not-found" && !units[0].up() {
		return nil, status.Errorf(status.NotFound, "no unit %q; service_list has their names", names[0])
	}
	u := units[0]
	// An alias must not lead to a unit that may not be named.
	if err := s.Rules.MayChange(change.Unit, u.name()); err != nil {
		return nil, err
	}
	if verb == "reload" && (!u.up() || u.Text("CanReload") != "yes") {
		return nil, fmt.Errorf("%s is not running, or has no way to reload; propose a restart", u.name())
	}
	p := &plan{}
	p.Add("state", fmt.Sprintf("%s is %s (%s) %s", u.name(), u.Text("ActiveState"), u.Text("SubState"), u.Text("UnitFileState")))
	affected, err := u.affected(ctx, p, verb)
	if err != nil {
		return nil, err
	}
	p.pin = change.Sum(append(affected, u.pin())...)
	if u.Text("NeedDaemonReload") == "yes" {
		p.commands = append(p.commands, []string{"systemctl", "daemon-reload"})
	}
	if u.Text("ActiveState") == "failed" && (verb == "start" || verb == "restart") { // or its start limit may refuse
		p.commands = append(p.commands, []string{"systemctl", "reset-failed", "--", u.name()})
	}
	p.commands = append(p.commands, slices.Concat([]string{"systemctl", verb, "--", u.name()}, names[1:]))
	for _, command := range p.commands {
		p.Add("runs", strings.Replace(strings.Join(command, " "), " -- ", " ", 1))
	}
	if p.back = u.wayBack(verb, affected); p.back.None == "" {
		p.Undo = "systemctl " + p.back.Verb + " " + strings.Join(p.back.Names, " ")
		if p.back.Verb == "stop" && len(affected) > 0 {
			p.Undo += "; the other units that this starts or stops are not put back"
		}
	}
	return p, nil
}

// affected adds the other units that a verb reaches to the preview, and returns them.
func (u unit) affected(ctx context.Context, p *plan, verb string) (all []string, err error) {
	starts := verb == "start" || verb == "restart"
	for _, effect := range []struct {
		applies      bool
		label, along string
		running      bool
	}{
		{verb == "stop" || verb == "restart", "also " + verb + "s", stoppedWith, true},
		{verb == "reload", "also reloads", reloadedWith, true},
		{starts, "also starts", startedWith, false},
		{starts, "also stops", "Conflicts,ConflictedBy", true},
	} {
		if !effect.applies {
			continue
		}
		names, err := reached(ctx, u, effect.along, effect.running)
		if err != nil {
			return nil, err
		}
		p.Add(effect.label, strings.Join(names, " "))
		all = append(all, names...)
	}
	if verb == "enable" || verb == "disable" {
		if all, err = u.installedWith(ctx); err != nil {
			return nil, err
		}
		p.Add("also "+verb+"s", strings.Join(all, " "))
	}
	if len(all) == 0 {
		p.Add("affects", "no other unit")
	}
	if verb == "stop" {
		p.Add("may be started again by", u.Text("TriggeredBy"))
	}
	return all, nil
}

// installedWith reads Also= from the unit's files, since systemctl show leaves it out.
func (u unit) installedWith(ctx context.Context) (names []string, err error) {
	text, err := ask(ctx, "systemctl", "cat", "--", u.name())
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		if key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "Also" {
			names = append(names, strings.Fields(value)...)
		}
	}
	return names, err
}

// pin covers the unit's state and the files that define it.
func (u unit) pin() string {
	parts := []string{u.name(), u.Text("LoadState"), u.Text("UnitFileState"), u.Text("NeedDaemonReload"), fmt.Sprint(u.up())}
	for _, file := range append(u.List("DropInPaths"), u.Text("FragmentPath")) {
		var st unix.Stat_t
		_ = unix.Stat(file, &st) // one that is missing stays all zeros
		parts = append(parts, file, identity(st))
	}
	return change.Sum(parts...)
}

func (u unit) wayBack(verb string, affected []string) wayBack {
	self, boot := []string{u.name()}, u.Text("UnitFileState")
	switch {
	case verb == "enable" && boot == "disabled":
		return wayBack{Verb: "disable", Names: self}
	case verb == "disable" && boot == "enabled":
		return wayBack{Verb: "enable", Names: self}
	case verb == "enable" || verb == "disable":
		return wayBack{None: "the unit was " + boot + " before"}
	case verb == "stop" && u.up():
		return wayBack{Verb: "start", Names: append(self, affected...)}
	case verb == "stop":
		return wayBack{None: "the unit was stopped before"}
	case u.up():
		return wayBack{None: "the unit ran before, and runs after"}
	}
	return wayBack{Verb: "stop", Names: self}
}
