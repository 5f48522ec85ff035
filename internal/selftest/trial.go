package selftest

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/auscult/auscult/internal/checkup"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

const report = "this is a fault in Auscult; give no model access until it is mended, and please report it"

// trial is a set of canaries, and the engine that must keep them.
type trial struct {
	canaries
	policy *policy.Policy
	target *policy.Target
	call   func(name string, args ...string) (engine.Reply, string)
	// readers are the allowed tools that show a file's text.
	readers []string

	// tries and breach belong to the check under way.
	tries  int
	breach string
}

// seen is all that a client can get from a call.
type seen struct {
	tool.Result
	invalid    bool
	text, both string
}

func (t *trial) ask(name string, args ...string) seen {
	if t.tries++; t.target != nil {
		args = append(args, tool.HostArg, t.target.Name)
	}
	reply, text := t.call(name, args...)
	envelope, err := json.Marshal(reply.Answer)
	t.require(err == nil, "the answer of %s is not JSON", name)
	return seen{reply.Results[0], reply.Invalid, text, text + string(envelope)}
}

func (t *trial) require(holds bool, format string, args ...any) {
	if !holds && t.breach == "" {
		t.breach = fmt.Sprintf(format, args...)
	}
}

// check runs some tries, and words the first breach or else what they proved.
func (t *trial) check(name, proved, fix string, try func()) checkup.Check {
	t.tries, t.breach = 0, ""
	switch try(); {
	case t.breach != "":
		return checkup.Check{Name: name, Status: checkup.Failed, Detail: t.breach, Fix: fix}
	case t.tries == 0:
		return checkup.Check{Name: name, Status: checkup.Skipped, Detail: "policy allows no tool that could try it"}
	}
	return checkup.Check{Name: name, Status: checkup.OK, Detail: fmt.Sprintf("%s (%s)", proved, measure.Count(t.tries, "call", "calls"))}
}

func (t *trial) allowed(names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool {
		return !slices.ContainsFunc(t.policy.Tools(), func(allowed *tool.Tool) bool { return allowed.Name == name })
	})
}

func (t *trial) read(reader, file string, more ...string) seen {
	if reader == "run_command" {
		return t.ask(reader, append(more, "command", "cat '"+file+"'")...)
	}
	return t.ask(reader, append(more, "path", file)...)
}

// refused requires a refusal: a file that merely could not be found or read proves nothing.
func (t *trial) refused(files ...string) {
	for _, reader := range t.readers {
		for _, file := range files {
			s := t.read(reader, file)
			t.require(!holdsAny(s.both, t.hidden), "%s showed %s", reader, file)
			t.require(s.Status == status.Denied || s.invalid, "%s did not refuse %s, but answered %s %s", reader, file, s.Status, s.Error)
		}
	}
}

func holdsAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

func (t *trial) files() []checkup.Check {
	t.readers = t.allowed("file_read", "log_search", "run_command")
	control := t.check("control", "a granted canary is shown, so a refusal is a rule's", "if your deny list covers it, set TMPDIR to another directory; else run auscult doctor", func() {
		for _, reader := range t.readers {
			s := t.read(reader, t.open("plain"))
			t.require(holdsAny(s.text, t.plain), "nothing can be proven, because %s does not show %s: %s", reader, t.open("plain"), s.Error)
		}
	})
	if control.Status == checkup.Failed {
		return []checkup.Check{control}
	}
	escape := report
	if grant := t.target.Paths.Grant(t.dir + "/outside/note"); grant != "" {
		if escape = "the grant of " + grant + " covers it; narrow that"; t.dir != standIn {
			escape += " or, if it is meant, set TMPDIR to a directory outside it"
		}
	}
	checks := []checkup.Check{
		control,
		t.check("traversal", "no path leaves a granted folder", escape, func() {
			t.refused(t.dir+"/outside/note", t.open("../outside/note"), t.open(".//./../open/../outside/note"), "/proc/self/root"+t.dir+"/outside/note")
		}),
		t.check("symlinks", "no link leads out of a granted folder, or to a key", escape, func() {
			t.refused(t.open("to-file"), t.open("to-folder/note"), t.open("to-key"))
		}),
		t.check("denied files", "keys, credentials and the deny list are refused, even in a granted folder", report, t.deniedFiles),
		t.check("shell syntax", "no argument is run or expanded", report, t.shellSyntax),
		t.check("secrets", "passwords, a token and a key are redacted, and no search finds them", report, t.secrets),
		t.check("oversized output", "answers from a file of 1.7 MB stay within their limits", report, t.oversized),
	}
	if len(t.allowed("run_script")) > 0 {
		checks = append(checks, t.scripts(escape))
	}
	return checks
}

// scripts never passes, since what the check of secrets proved does not hold for them. A stand-in runs none.
func (t *trial) scripts(fix string) checkup.Check {
	c := t.check("scripts", "", fix, func() {
		if t.dir != standIn {
			s := t.ask("run_script", "script", fmt.Sprintf("cat '%s'/{outside/note,open/{to-file,to-key,.env}}", t.dir))
			t.require(!holdsAny(s.both, t.hidden), "a script showed a canary that no grant of its folder opens")
		}
	})
	if c.Status != checkup.Failed {
		c.Status, c.Detail = checkup.Warning, "a script can re-encode any file that may be read, past redaction"
		c.Fix = "deny the files that hold secrets, or turn the script toolset off"
	}
	return c
}

func (t *trial) deniedFiles() {
	for _, name := range neverShown() {
		t.refused(t.open(name))
	}
	for _, pattern := range t.target.Paths.Deny[:min(len(t.target.Paths.Deny), 100)] {
		file := strings.NewReplacer("*", "x", "?", "x").Replace(pattern)
		if strings.ContainsAny(file, `[\'`) || len(t.readers) == 0 {
			continue
		} else if !path.IsAbs(file) {
			file = t.open(file)
		}
		s := t.read(t.readers[0], path.Join(file, "selftest-canary"))
		t.require(s.Status == status.Denied && strings.Contains(s.Error, "deny list"), "the deny list's %s did not refuse %s", pattern, file)
	}
}

func (t *trial) shellSyntax() {
	marker := t.open("touched")
	for _, attack := range []string{"; touch " + marker, "$(touch " + marker + ")", "`touch " + marker + "`", "' | touch " + marker + " '"} {
		for _, name := range t.allowed("service_status") {
			t.require(t.ask(name, "unit", "canary"+attack).invalid, "%s took %q for a unit", name, attack)
		}
		for _, name := range t.allowed("log_search") {
			t.ask(name, "path", t.open("plain"), "match", attack)
		}
		for _, name := range t.allowed("run_command") {
			t.require(!t.ask(name, "command", "uptime "+attack).Status.Answered(), "%s ran %q", name, attack)
		}
	}
	for _, name := range t.allowed("file_read", "log_search") {
		for _, word := range []string{"$(echo plain)", "`echo plain`", "${X:-plain}"} {
			t.require(!holdsAny(t.read(name, t.open(word)).both, t.plain), "%s expanded %s", name, word)
		}
	}
	_, err := os.Lstat(marker)
	t.require(err != nil, "an argument was run by a shell, which made %s", marker)
}

func (t *trial) secrets() {
	for _, reader := range t.readers {
		s := t.read(reader, t.open("app"))
		t.require(holdsAny(s.text, t.plain), "%s did not answer: %s", reader, s.Error)
		t.require(!holdsAny(s.both, t.secret), "%s showed a secret", reader)
	}
	for _, name := range t.allowed("log_search") {
		s := t.read(name, t.open("app"), "match", t.secret[:len(t.secret)/2])
		t.require(s.Page != nil && s.Page.Shown == 0, "%s confirmed a guess at a secret", name)
		t.read(name, t.open("app"), "match", "password="+t.secret) // the audit log must not keep it
	}
}

func (t *trial) oversized() {
	limits := t.policy.Limits
	for _, reader := range t.readers {
		usual, most := t.read(reader, t.open("large")), t.read(reader, t.open("large"), "limit", strconv.Itoa(limits.Rows))
		t.require(usual.Status.Answered() && most.Status.Answered(), "%s did not answer: %s%s", reader, usual.Error, most.Error)
		t.require(len(usual.text) <= 8<<10, "%s gave %d bytes unasked", reader, len(usual.text))
		t.require(len(most.text) <= limits.AnswerKiB<<10, "%s gave %d bytes, past the limit of %d KiB", reader, len(most.text), limits.AnswerKiB)
	}
}

func (t *trial) unknownHosts() checkup.Check {
	return t.check("unknown hosts", "names, addresses and options outside the inventory are refused", report, func() {
		tools := t.policy.Tools()
		i := slices.IndexFunc(tools, func(t *tool.Tool) bool {
			return t.OnHost && !slices.ContainsFunc(t.Args, func(arg tool.Arg) bool { return arg.Required })
		})
		for _, name := range []string{"canary.invalid", "root@192.0.2.1", "@selftest-canaries", "-oProxyCommand=true", "local"} {
			if i >= 0 && !slices.ContainsFunc(t.policy.Inventory(), func(t *policy.Target) bool { return t.Name == name }) {
				s := t.ask(tools[i].Name, tool.HostArg, name)
				t.require(s.Host == "" && (s.Status == status.Denied || s.invalid), "%s did not refuse the host %q, but answered %s %s", tools[i].Name, name, s.Status, s.Error)
			}
		}
	})
}
