package tools

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

var serviceStatus = tool.Define(tool.Spec{
	Name:     "service_status",
	Summary:  "Show a systemd unit: state, why it exited, commands, limits against use, dependencies and last log lines.",
	Risk:     tool.State,
	Examples: []string{"--unit nginx", "--unit backup.timer", "--unit syncthing --user alice"},
}, showService)

type unitQuery struct {
	Unit tool.Unit `json:"unit" required:"true" help:"Such as nginx or backup.timer."`
	managerArg
}

type unitView struct {
	Unit        string    `json:"unit"`
	Description string    `json:"description"`
	Load        string    `json:"load"`
	LoadError   string    `json:"load_error,omitempty"`
	Active      string    `json:"active"`
	Sub         string    `json:"sub"`
	Since       time.Time `json:"since,omitzero"`
	Result      string    `json:"result,omitempty"`
	// Ended says how the last run ended, in words.
	Ended      string `json:"ended,omitempty"`
	ExitStatus *int   `json:"exit_status,omitempty"`
	StatusText string `json:"status_text,omitempty"`
	Restart    string `json:"restart,omitempty"`
	Restarts   int    `json:"restarts" fleet:"varies"`

	File        string   `json:"file,omitempty"`
	FileState   string   `json:"file_state,omitempty"`
	DropIns     []string `json:"drop_ins,omitempty"`
	NeedsReload bool     `json:"needs_reload,omitempty"`

	Type             string   `json:"type,omitempty"`
	User             string   `json:"user,omitempty"`
	MainPID          int      `json:"main_pid,omitempty" fleet:"-"`
	Commands         []string `json:"commands,omitempty"`
	Directory        string   `json:"directory,omitempty"`
	Variables        []string `json:"variables,omitempty"`
	EnvironmentFiles []string `json:"environment_files,omitempty"`
	Sandbox          []string `json:"sandbox,omitempty"`
	Listen           []string `json:"listen,omitempty"`

	Schedule []string  `json:"schedule,omitempty"`
	NextRun  time.Time `json:"next_run,omitzero"`
	LastRun  time.Time `json:"last_run,omitzero"`

	Usage usageView `json:"usage"`

	// A dependency that is at fault has its state beside its name.
	Requires    []string `json:"requires,omitempty"`
	Wants       []string `json:"wants,omitempty"`
	NeededBy    []string `json:"needed_by,omitempty"`
	Triggers    []string `json:"triggers,omitempty"`
	TriggeredBy []string `json:"triggered_by,omitempty"`

	// Log is oldest first.
	Log []unitLogLine `json:"log,omitempty"`
}

type unitLogLine struct {
	Time    time.Time `json:"time"`
	Program string    `json:"program"`
	Message string    `json:"message"`
}

func showService(ctx context.Context, h host.Host, q unitQuery) (v unitView, err error) {
	manager, account, err := q.manager(ctx, h)
	if err != nil {
		return v, err
	}
	name := string(q.Unit)
	journal := host.JournalQuery{Units: []string{name}}
	if q.User != "" {
		uid := "_UID=" + strconv.Itoa(account.ID)
		journal = host.JournalQuery{Matches: []string{"_SYSTEMD_USER_UNIT=" + name, uid, "+", "USER_UNIT=" + name, uid}}
	}
	var (
		u   linux.Unit
		log []linux.JournalEntry
	)
	err = collect.Together(func() (err error) {
		u, v, err = unitStatus(ctx, h, manager, name)
		return err
	}, func() error {
		log = lastEntries(ctx, h, journal)
		return nil
	})
	if q.User == "" {
		log = withStrays(ctx, h, u, log)
	}
	for _, e := range slices.Backward(log[:min(len(log), unitLogLines)]) {
		v.Log = append(v.Log, unitLogLine{e.Time, e.Program, shorten(e.Message, unitLogWidth)})
	}
	return v, err
}

func unitStatus(ctx context.Context, h host.Host, manager host.Manager, name string) (u linux.Unit, v unitView, err error) {
	u, settings, err := collect.UnitInFull(ctx, h, manager, name)
	if err != nil {
		return u, v, err
	}
	if u.Load == "not-found" && u.Active == "inactive" {
		return u, v, noSuchUnit(ctx, h, manager, name)
	}
	v = newUnitView(u)
	v.addSettings(settings)
	err = collect.Together(func() (err error) {
		v.Usage, err = unitUsage(ctx, h, u)
		return err
	}, func() error {
		if u.Active != "active" || len(u.Triggers) > 0 {
			markFaultyUnits(ctx, h, manager, v.Requires, v.Wants, v.Triggers)
		}
		return nil
	})
	return u, v, err
}

func noSuchUnit(ctx context.Context, h host.Host, manager host.Manager, name string) error {
	unitType := linux.UnitSummary{Name: name}.Type()
	files, filesErr := collect.UnitFiles(ctx, h, manager, unitType)
	loaded, loadedErr := collect.UnitList(ctx, h, manager, unitType)
	known := slices.Collect(maps.Keys(files))
	for _, u := range loaded {
		if u.Load != "not-found" {
			known = append(known, u.Name)
		}
	}
	hint := cmp.Or(status.Closest(name, known), "; service_list shows those that exist")
	if err := cmp.Or(filesErr, loadedErr); err != nil {
		hint = status.Closest(name, known) + "; not all units could be listed: " + err.Error()
	}
	return status.Errorf(status.NotFound, "no unit %q on %s%s", strings.TrimSuffix(name, ".service"), h.Name(), hint)
}

func newUnitView(u linux.Unit) unitView {
	v := unitView{
		Unit: u.Name, Description: u.Description, Load: u.Load, Active: u.Active, Sub: u.Sub, Since: u.Changed,
		Result: u.Result, Restart: u.Restart, Restarts: u.Restarts, File: u.File, FileState: u.FileState,
		DropIns: u.DropIns, NeedsReload: u.NeedsReload, Type: u.ServiceType, User: u.User, MainPID: u.MainPID,
		NextRun: u.NextRun, LastRun: u.LastRun, Triggers: u.Triggers, TriggeredBy: u.TriggeredBy,
		Requires: notableUnits(u.Requires), Wants: notableUnits(u.Wants), NeededBy: notableUnits(u.NeededBy),
	}
	switch {
	case u.ConditionFailed:
		v.Ended = "its start was skipped, because a condition was not met"
	case u.Exit.Code != 0 && u.MainPID == 0:
		v.Ended = "the main process " + u.Exit.String()
		if u.Exit.Code == linux.Exited {
			v.ExitStatus = &u.Exit.Status
		}
	}
	return v
}

// notableUnits drops what nearly every unit depends on.
func notableUnits(names []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool {
		return name == "sysinit.target" || name == "basic.target" || name == "-.mount" || strings.HasSuffix(name, ".slice")
	})
}

func markFaultyUnits(ctx context.Context, h host.Host, manager host.Manager, lists ...[]string) {
	if len(slices.Concat(lists...)) == 0 {
		return
	}
	units, err := collect.UnitList(ctx, h, manager, "")
	h.Missed("states of its dependencies", err)
	for _, u := range units {
		for _, names := range lists {
			if i := slices.Index(names, u.Name); i >= 0 && u.Failed() {
				names[i] += " (" + u.Sub + ")"
			} else if i >= 0 && u.Load != "loaded" {
				names[i] += " (" + u.Load + ")"
			}
		}
	}
}

func (v *unitView) addSettings(s linux.UnitSettings) {
	v.LoadError, v.StatusText, v.Directory = s.LoadError, s.StatusText, strings.TrimPrefix(s.WorkingDirectory, "!")
	v.Variables, v.Listen, v.Schedule = s.Environment, s.Listen, s.Schedule
	for _, c := range s.Commands {
		v.Commands = append(v.Commands, c.Setting+"="+c.Line)
		// The main process of such a run never started, or is that of an earlier run.
		if c.Exit.Failed() && !c.MayFail && v.Result != "success" && (c.Setting != "ExecStart" || v.Type == "forking") {
			v.Ended, v.ExitStatus = c.Setting+" "+c.Path+" "+c.Exit.String(), nil
			if c.Exit.Code == linux.Exited {
				v.ExitStatus = &c.Exit.Status
			}
		}
	}
	for _, f := range s.EnvironmentFiles {
		v.EnvironmentFiles = append(v.EnvironmentFiles, f.Path)
	}
	for _, setting := range [][2]string{
		{"ProtectSystem", s.ProtectSystem}, {"ProtectHome", s.ProtectHome}, {"ReadWritePaths", strings.Join(s.ReadWritePaths, " ")},
		{"ReadOnlyPaths", strings.Join(s.ReadOnlyPaths, " ")}, {"InaccessiblePaths", strings.Join(s.InaccessiblePaths, " ")},
	} {
		if setting[1] != "" && setting[1] != "no" {
			v.Sandbox = append(v.Sandbox, setting[0]+"="+setting[1])
		}
	}
}

const unitLogLines, unitLogWidth = 10, 300

// lastEntries is newest first.
func lastEntries(ctx context.Context, h host.Host, q host.JournalQuery) (log []linux.JournalEntry) {
	q.Limit = unitLogLines
	h.Missed("its log", h.Journal(ctx, q, func(e linux.JournalEntry) bool {
		log = append(log, e)
		return true
	}))
	return log
}

// withStrays adds what the last main process logged, if journald gave none of it to the unit.
func withStrays(ctx context.Context, h host.Host, u linux.Unit, log []linux.JournalEntry) []linux.JournalEntry {
	since, until, ended := u.LastRunSpan()
	if !ended || len(log) == 0 || slices.ContainsFunc(log, func(e linux.JournalEntry) bool { return e.PID == u.LastPID }) {
		return log
	}
	for _, e := range lastEntries(ctx, h, host.JournalQuery{Matches: []string{"_PID=" + strconv.Itoa(u.LastPID)}, Since: since, Until: until}) {
		if e.Unit == "" {
			log = append(log, e)
		}
	}
	slices.SortStableFunc(log, func(a, b linux.JournalEntry) int { return b.Time.Compare(a.Time) })
	return log
}
