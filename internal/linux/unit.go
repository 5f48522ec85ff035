package linux

import (
	"strings"
	"time"
)

// UnitProperties are the states and names that make a Unit. systemctl skips those that it does not know.
const UnitProperties = "Id,Description,LoadState,ActiveState,SubState,Result,UnitFileState,FragmentPath,DropInPaths," +
	"NeedDaemonReload,Type,Restart,NRestarts,MainPID,ExecMainPID,ExecMainCode,ExecMainStatus,InvocationID," +
	"StateChangeTimestamp,ExecMainStartTimestamp,ExecMainExitTimestamp,ConditionResult,ConditionTimestamp," +
	"User,Group,ControlGroup,MemoryMax,MemoryLimit,TasksMax,LimitNOFILESoft,CPUQuotaPerSecUSec,TimeoutStartUSec," +
	"Requires,Requisite,BindsTo,Wants,RequiredBy,WantedBy,Triggers,TriggeredBy," +
	"NextElapseUSecRealtime,NextElapseUSecMonotonic,LastTriggerUSec"

// Unit is the state of one systemd unit. Times that never came are zero, and limits not set are Unlimited.
type Unit struct {
	UnitSummary
	// Result is how it last ended: success, exit-code, signal, oom-kill, timeout, start-limit-hit, resources.
	Result      string
	FileState   string // enabled, disabled, static, masked
	File        string
	DropIns     []string
	NeedsReload bool
	// ConditionFailed means that its last start was skipped.
	ConditionFailed bool

	ServiceType, Restart     string
	Restarts                 int
	MainPID, LastPID         int
	Exit                     Exit
	Invocation               string
	Changed, Started, Exited time.Time

	User, Group, ControlGroup       string
	MemoryMax, TasksMax, OpenFiles  int64
	CPUQuota                        float64 // percent of one core
	StartTimeout                    time.Duration
	Requires, Wants                 []string // Requires includes Requisite and BindsTo
	NeededBy, Triggers, TriggeredBy []string

	// A timer's next run is by the calendar, or a time after boot, or the earlier of the two.
	NextRun, LastRun time.Time
	NextAfterBoot    time.Duration
}

// LastRunSpan is when journald can have recorded the main process that has ended, if one has. journald learns a
// sender's unit from /proc, so the entries of one that has gone by then may carry only its pid. Within this span
// that pid is still the unit's.
func (u Unit) LastRunSpan() (since, until time.Time, ended bool) {
	const backlog = 10 * time.Second
	return u.Started, u.Exited.Add(backlog), u.LastPID > 1 && u.MainPID == 0 && !u.Started.IsZero() && !u.Exited.Before(u.Started)
}

// Unit reads UnitProperties.
func (p Properties) Unit(zone *time.Location) Unit {
	lists := func(names ...string) (all []string) {
		for _, name := range names {
			all = append(all, p.List(name)...)
		}
		return all
	}
	count := func(name string) int { return int(number(p.Text(name))) }
	u := Unit{
		UnitSummary: UnitSummary{p.Text("Id"), p.Text("LoadState"), p.Text("ActiveState"), p.Text("SubState"), description(p.Text("Description"))},
		Result:      p.Text("Result"), FileState: p.Text("UnitFileState"), File: p.Text("FragmentPath"),
		DropIns: p.List("DropInPaths"), NeedsReload: p.Text("NeedDaemonReload") == "yes",
		ConditionFailed: p.Text("ConditionResult") == "no" && !p.Time("ConditionTimestamp", zone).IsZero(),

		ServiceType: p.Text("Type"), Restart: p.Text("Restart"), Restarts: count("NRestarts"),
		MainPID: count("MainPID"), LastPID: count("ExecMainPID"), Exit: Exit{count("ExecMainCode"), count("ExecMainStatus")},
		Invocation: p.Text("InvocationID"), Changed: p.Time("StateChangeTimestamp", zone),
		Started: p.Time("ExecMainStartTimestamp", zone), Exited: p.Time("ExecMainExitTimestamp", zone),

		User: p.Text("User"), Group: p.Text("Group"), ControlGroup: p.Text("ControlGroup"),
		MemoryMax: ceiling(p.Text("MemoryMax")), TasksMax: ceiling(p.Text("TasksMax")), OpenFiles: ceiling(p.Text("LimitNOFILESoft")),
		CPUQuota: Unlimited, StartTimeout: p.Span("TimeoutStartUSec"),
		Requires: lists("Requires", "Requisite", "BindsTo"), Wants: p.List("Wants"), NeededBy: lists("RequiredBy", "WantedBy"),
		Triggers: p.List("Triggers"), TriggeredBy: p.List("TriggeredBy"),

		NextRun: p.Time("NextElapseUSecRealtime", zone), LastRun: p.Time("LastTriggerUSec", zone),
		NextAfterBoot: p.Span("NextElapseUSecMonotonic"),
	}
	if u.MemoryMax == Unlimited {
		u.MemoryMax = ceiling(p.Text("MemoryLimit"))
	}
	if quota := p.Span("CPUQuotaPerSecUSec"); quota > 0 {
		u.CPUQuota = percent(float64(quota), float64(time.Second))
	}
	return u
}

// UnitSettingProperties are the texts that make UnitSettings, which only some profiles may see.
const UnitSettingProperties = "Id,LoadError,StatusText,ExecStartPre,ExecStart,ExecStartPost,Environment,EnvironmentFiles," +
	"WorkingDirectory,PIDFile,ProtectSystem,ProtectHome,ReadOnlyPaths,ReadWritePaths,InaccessiblePaths,Listen,TimersCalendar,TimersMonotonic"

// UnitSettings is what a unit runs, and where.
type UnitSettings struct {
	Name, LoadError, StatusText string
	Commands                    []UnitCommand
	// Environment holds the variables' names, never their values.
	Environment                                      []string
	EnvironmentFiles                                 []EnvironmentFile
	WorkingDirectory, PIDFile                        string
	ProtectSystem, ProtectHome                       string
	ReadOnlyPaths, ReadWritePaths, InaccessiblePaths []string
	Listen, Schedule                                 []string
}

// UnitCommand is one command of a unit, with how it last ended.
type UnitCommand struct {
	Setting    string // ExecStartPre, ExecStart or ExecStartPost
	Path, Line string
	MayFail    bool
	Exit       Exit
}

// EnvironmentFile is a file of variables that a unit reads.
type EnvironmentFile struct {
	Path     string
	Optional bool
}

// Settings reads UnitSettingProperties.
func (p Properties) Settings() UnitSettings {
	s := UnitSettings{
		Name: p.Text("Id"), StatusText: p.Text("StatusText"), WorkingDirectory: p.Text("WorkingDirectory"),
		PIDFile: p.Text("PIDFile"), ProtectSystem: p.Text("ProtectSystem"), ProtectHome: p.Text("ProtectHome"),
		ReadOnlyPaths: p.List("ReadOnlyPaths"), ReadWritePaths: p.List("ReadWritePaths"),
		InaccessiblePaths: p.List("InaccessiblePaths"), Listen: p["Listen"],
	}
	_, message, _ := strings.Cut(p.Text("LoadError"), " ") // after the D-Bus name of the error
	s.LoadError = strings.Trim(message, `"`)
	for _, setting := range []string{"ExecStartPre", "ExecStart", "ExecStartPost"} {
		for _, value := range p[setting] {
			if c, ok := parseUnitCommand(setting, value); ok {
				s.Commands = append(s.Commands, c)
			}
		}
	}
	for _, assignment := range p.List("Environment") {
		if name, _, ok := strings.Cut(assignment, "="); ok {
			s.Environment = append(s.Environment, name)
		}
	}
	for _, value := range p["EnvironmentFiles"] {
		if path, rest, ok := strings.Cut(value, " (ignore_errors="); ok {
			s.EnvironmentFiles = append(s.EnvironmentFiles, EnvironmentFile{path, rest == "yes)"})
		}
	}
	for _, value := range append(p["TimersCalendar"], p["TimersMonotonic"]...) {
		if rule, _, ok := strings.Cut(strings.TrimPrefix(value, "{ "), " ; "); ok {
			s.Schedule = append(s.Schedule, strings.Replace(rule, "USec=", "Sec=", 1))
		}
	}
	return s
}

// parseUnitCommand reads "{ path=P ; argv[]=A ; ignore_errors=no ; … ; code=exited ; status=1 }".
// The arguments may hold " ; " themselves.
func parseUnitCommand(setting, value string) (UnitCommand, bool) {
	path, rest, ok := strings.Cut(strings.TrimPrefix(value, "{ path="), " ; argv[]=")
	c := UnitCommand{Setting: setting, Path: path, Line: rest}
	if end := strings.LastIndex(rest, " ; ignore_errors="); end >= 0 {
		c.Line, c.MayFail = rest[:end], strings.HasPrefix(rest[end:], " ; ignore_errors=yes")
		_, ending, _ := strings.Cut(rest[end:], " ; code=")
		code, status, _ := strings.Cut(strings.TrimSuffix(ending, " }"), " ; status=")
		status, _, _ = strings.Cut(status, "/")
		c.Exit = ExitOf(code, int(number(status)))
	}
	return c, ok
}
