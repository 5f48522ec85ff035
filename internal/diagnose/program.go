package diagnose

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

// The statuses with which systemd, a shell or the loader gives up before a program runs.
const (
	exitNotExecutable = 126
	exitNotFound      = 127
	exitChdir         = 200
	exitExec          = 203
	exitStdout        = 209
	exitGroup         = 216
	exitUser          = 217
	exitStderr        = 222
	exitNamespace     = 226
)

func startRules() []Rule {
	troubles := (*Facts).troubles
	return []Rule{
		{"unit.library", "The loader cannot find a shared library, or a version or symbol in one.", each(troubles, missingLibrary)},
		{"unit.program", "Status 203, 126 or 127: a program or its interpreter is missing, or cannot be run.", each(troubles, badProgram)},
		{"unit.user", "Status 217 or 216: the unit's user or group does not exist.", each(troubles, missingUser)},
		{"unit.directory", "Status 200, 209, 222 or 226: its working directory, its output file or a path of its sandbox cannot be reached.", each(troubles, missingDirectory)},
		{"unit.environment_file", "Result `resources`: a required environment file is missing.", each(troubles, missingEnvironment)},
	}
}

// exited reports whether any command of the failed run ended with one of these statuses.
func (t *Trouble) exited(statuses ...int) bool {
	is := func(e linux.Exit) bool { return e.Code == linux.Exited && slices.Contains(statuses, e.Status) }
	return t.Plight != complaining &&
		(is(t.Exit) || slices.ContainsFunc(t.Settings.Commands, func(c linux.UnitCommand) bool { return is(c.Exit) && !c.MayFail }))
}

func missingLibrary(f *Facts, t *Trouble) *Finding {
	l, ok := t.said(errLibrary)
	if !ok || t.Plight == complaining {
		return nil
	}
	library := "a shared library"
	for word := range strings.FieldsSeq(l.Text) {
		if word = strings.Trim(word, `:'"(),`); strings.Contains(word, ".so") {
			library = word
		}
	}
	n := f.explain(t, library, library+" cannot be loaded", l)
	n.Remedy = "install or restore the library, or tell the loader where it is (ld.so.conf and ldconfig, or LD_LIBRARY_PATH)"
	return n
}

func badProgram(f *Facts, t *Trouble) *Finding {
	if !t.exited(exitExec, exitNotExecutable, exitNotFound) {
		return nil
	}
	var programs []string
	l, said := t.said(errMissing, errDenied)
	if said && t.exited(exitNotExecutable, exitNotFound) {
		programs = l.paths("")
	}
	for _, c := range t.Settings.Commands {
		if !c.MayFail && path.IsAbs(c.Path) {
			programs = append(programs, c.Path)
		}
	}
	for _, program := range programs {
		if n := f.programDefect(t, program); n != nil {
			n.because = f.mountsAbove(n.Culprit)
			return n.quote(t.telling(1)...)
		}
	}
	culprit, why := t.Name, "its program cannot be run"
	if before, _, found := strings.Cut(strings.Replace(l.Text, "command not found", "not found", 1), ": not found"); found {
		culprit = before[strings.LastIndexByte(before, ' ')+1:]
		why = "the command " + culprit + " is not found"
	} else if !t.exited(exitExec) {
		return nil // a program may use these statuses for its own ends
	}
	n := f.explain(t, culprit, why, t.telling(2)...)
	n.Remedy = "install the program, or correct its name or the unit's PATH"
	return n
}

// programDefect says why a file cannot be run, if its state shows that.
func (f *Facts) programDefect(t *Trouble, program string) *Finding {
	defect := func(culprit, why, remedy string) *Finding {
		n := f.explain(t, culprit, why)
		n.Remedy = remedy
		return n.callList(f, culprit)
	}
	info, known := f.Stat(program)
	user := f.accountOf(t)
	mount, _ := f.mountOf(program)
	switch block, blocked := f.obstacle(program, user, mayExecute); {
	case !known:
		return nil
	case info.Err != nil:
		return defect(program, "its program "+program+" does not exist", "restore the program, or correct its path in the unit")
	case !info.Mode.IsRegular():
		return defect(program, "its program "+program+" is a "+host.Kind(info.Mode), "correct its path in the unit")
	case info.Mode&0o111 == 0:
		return defect(program, "its program "+program+" is not executable", "chmod +x "+program).note("mode", "%s", f.describe(info))
	case blocked:
		return defect(block.Path, block.words(user), "give "+user.name+" access to "+block.Path).note("mode", "%s", f.describe(block.Info))
	case slices.Contains(mount.Options, "noexec"):
		return defect(mount.Path, program+" lies on "+mount.Path+", which is mounted noexec", "move the program, or mount without noexec")
	}
	probed, known := f.Probe(host.Probe{Kind: host.ProbeProgram, Path: program})
	p := probed.Program
	switch {
	case !known || p.ELF:
	case p.CRLF:
		return defect(program, program+" has Windows line endings, so its interpreter "+p.Interpreter+" is not found", "convert it to LF line endings")
	case p.Interpreter == "" && t.exited(exitExec):
		return defect(program, program+" is no binary and has no #! line", "start the script with a line such as #!/bin/sh")
	case f.missing(p.Interpreter):
		return defect(p.Interpreter, "the interpreter "+p.Interpreter+" of "+program+" does not exist", "install the interpreter, or correct the #! line")
	case p.Command != "" && slices.ContainsFunc(t.Lines, func(l Line) bool { return strings.Contains(l.Text, "env: ") }):
		return defect(program, "the interpreter "+p.Command+" of "+program+" is not found", "install the interpreter, or correct the #! line")
	}
	return nil
}

func missingUser(f *Facts, t *Trouble) *Finding {
	if !t.exited(exitUser, exitGroup) {
		return nil
	}
	kind, name, table, settings := "user", t.User, "/etc/passwd", []string{"User"}
	if t.exited(exitGroup) {
		kind, name, table, settings = "group", t.Group, "/etc/group", []string{"Group", "SupplementaryGroups"}
	}
	why := "its " + kind + " " + name + " does not exist"
	if _, exists := f.accounts(table).Find(name); exists || name == "" {
		why = "its " + kind + " could not be set"
	}
	n := f.explain(t, cmp.Or(name, t.Name), why, t.telling(1)...)
	n.note("setting", "named%s", f.setIn(t.Unit, settings...))
	n.Remedy = "create the " + kind + " or correct the setting; if it comes from a directory service, check that"
	return n
}

func missingDirectory(f *Facts, t *Trouble) *Finding {
	var role string
	var settings, paths []string
	switch {
	case t.exited(exitChdir):
		role, settings, paths = "working directory", []string{"WorkingDirectory"}, pathsIn(strings.TrimLeft(t.Settings.WorkingDirectory, "!"), "")
	case t.exited(exitStdout, exitStderr):
		role, settings = "output directory", []string{"StandardOutput", "StandardError"}
		for _, file := range f.settingPaths(t.Unit, settings...) {
			paths = append(paths, path.Dir(file))
		}
	case t.exited(exitNamespace):
		role, settings = "sandbox path", []string{"ReadWritePaths", "ReadOnlyPaths", "InaccessiblePaths", "BindPaths", "BindReadOnlyPaths"}
		paths = f.settingPaths(t.Unit, settings...)
	}
	for _, dir := range paths {
		var n *Finding
		user := f.accountOf(t)
		if f.missing(dir) {
			n = f.explain(t, dir, "its "+role+" "+dir+" does not exist", t.telling(1)...)
			n.Remedy = "create it, or correct the setting"
		} else if block, ok := f.obstacle(dir, user, mayExecute); ok && t.exited(exitChdir) {
			n = f.explain(t, block.Path, block.words(user), t.telling(1)...).note("mode", "%s", f.describe(block.Info))
			n.Remedy = "give " + user.name + " access to " + block.Path
		} else {
			continue
		}
		n.because = f.mountsAbove(dir)
		return n.note("setting", "named%s", f.setIn(t.Unit, settings...)).callList(f, dir)
	}
	return nil
}

func missingEnvironment(f *Facts, t *Trouble) *Finding {
	for _, file := range t.Settings.EnvironmentFiles {
		if t.Plight != complaining && !file.Optional && f.missing(file.Path) {
			n := f.explain(t, file.Path, "its environment file "+file.Path+" does not exist", t.telling(1)...)
			n.Remedy, n.because = `restore the file, or put "-" before its path to make it optional`, f.mountsAbove(file.Path)
			return n.callList(f, file.Path)
		}
	}
	return nil
}
