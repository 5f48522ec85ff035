//go:build lab

package lab_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/tools"
	"github.com/auscult/auscult/test/lab"
)

// manualException is a command that is not simply run and required to succeed.
type manualException struct {
	// pattern is held against "PAGE: COMMAND".
	pattern string
	// notRun gives the reason. TestManualNamesWhatExists still checks the words.
	notRun string
	// slow ones run only in make test-full.
	slow bool
	// through is a function of testdata/manual.sh that runs it.
	through string
	// mayFail is in the one error that it may give: the page's own, or for want of something on this host.
	mayFail string
}

func manualExceptions() []manualException {
	return []manualException{
		{pattern: `: (\w+=\S+ )*(go|make) `, notRun: "a lab host has no toolchain"},
		{pattern: `^docs/install.md: `, notRun: "it needs a release; make test-full installs the packages and runs the image"},
		{pattern: `^docs/testing.md: `, notRun: "it starts lab hosts"},
		{pattern: `^docs/cluster.md: `, notRun: "it needs a database with a certificate; cluster_test.go runs such servers"},
		{pattern: `: auscult approve \w+$`, notRun: "its id is made up; change_test.go approves real ones"},
		{pattern: `approver init --hardware`, notRun: "it needs a hardware key"},
		{pattern: `ssh-keygen -Y verify`, notRun: "it needs a statement and its signature"},

		{pattern: `^docs/(certificates|changes|grants).md: auscult harden`, slow: true},
		{pattern: `: auscult grant script`, slow: true, through: "with_passphrase"}, // it needs that gate
		{pattern: `: auscult approver init`, through: "with_passphrase"},
		{pattern: `: auscult-server( +#|$)`, through: "until_healthy"},

		{pattern: `tail -f `, mayFail: "it follows for ever"},
		{pattern: `: auscult github-info`, mayFail: "repositories"}, // none is listed, so nothing is sent
		{pattern: `metric-history .*--until`, mayFail: "no samples of that time"},
		{pattern: `metric-history --metric pcp`, mayFail: "PCP has no archive"},
		{pattern: `service-status .*--user`, mayFail: "that user's systemd is not running"},
		{pattern: `--boot -1`, mayFail: "has no boot -1"},
		{pattern: `propose-package-change .*upgrade`, mayFail: "would do nothing"},
		{pattern: `change-status --id`, mayFail: "no proposal"},
	}
}

// TestManualCommandsRun types each page's commands, in order, into a shell of a host that is also each host they name.
func TestManualCommandsRun(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.FullImage)
	if err := h.InstallServer(); err != nil {
		t.Fatal(err)
	}
	for from, to := range map[string]string{"testdata/manual.sh": "manual.sh", "../../deploy/auscult-server.service": "deploy/auscult-server.service"} {
		content, err := os.ReadFile(from)
		if err != nil {
			t.Fatal(err)
		}
		h.Write(t, "/root/"+to, string(content), 0o644)
	}
	h.Write(t, "/root/toolsets.toml", enginetest.Toolsets(tools.All())+"\n", 0o644)
	h.Run(t, "cd; bash -ec '. ./manual.sh; stage'")

	exceptions, used, diagnosed := manualExceptions(), map[int]bool{}, map[string]bool{}
	for _, p := range readManual(t) {
		args, wanted := []string{"300", "bash", "-c", `cd; . ./manual.sh; type_page "$@"`, "bash", p.name}, []manualException{}
		for _, line := range p.commands {
			line, e := asInstalled(line), manualException{}
			if i := slices.IndexFunc(exceptions, func(e manualException) bool {
				return regexp.MustCompile(e.pattern).MatchString(p.name + ": " + line)
			}); i >= 0 {
				e, used[i] = exceptions[i], true
			}
			// Several pages show the same diagnosis, which can take seconds.
			command := strings.TrimSpace(strings.Split(line, " # ")[0])
			if e.notRun == "" && (!e.slow || os.Getenv("LAB_FULL") != "") && !diagnosed[command] {
				diagnosed[command] = strings.HasPrefix(command, "auscult diagnose")
				args, wanted = append(args, e.through, line), append(wanted, e)
			}
		}
		if len(wanted) == 0 {
			continue
		}
		out := lab.Finish(t, h.Command(lab.Root, "timeout", args...))
		results := slices.Collect(slices.Chunk(strings.Split(strings.TrimSuffix(out.Stdout, "\x00"), "\x00"), 3))
		if out.Exit != 0 || len(results) != len(wanted) {
			t.Fatalf("%s: %+v", p.name, out)
		}
		for i, r := range results {
			line, exit, said := r[0], r[1], r[2]
			if excuse := wanted[i].mayFail; exit != "0" && (exit != "1" || excuse == "" || !strings.Contains(said, excuse)) {
				t.Errorf("%s: %s: exit status %s; mend it, stage what it needs in testdata/manual.sh, or list it in manualExceptions:\n%s", p.name, line, exit, said)
			}
		}
	}
	for i, e := range exceptions {
		if !used[i] {
			t.Errorf("no command matches the exception %s", e.pattern)
		}
	}
}
