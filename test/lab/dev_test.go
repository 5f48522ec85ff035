//go:build lab

package lab_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/auscult/auscult/internal/python"
	"github.com/auscult/auscult/internal/scan"
	"github.com/auscult/auscult/test/lab"
)

const devSettings = "profile = 'developer'\npaths.read = ['/srv', '/usr/lib/python3', '/usr/local/lib']\npaths.deny = ['/srv/app/private']\nlimits.answer_kib = 256"

var (
	pipVerdict  = regexp.MustCompile(`(?m)^(\S+) \S+ (requires|has requirement) ([\w.-]+)`)
	leadingName = regexp.MustCompile(`^[\w.-]+`)
)

// wantPipCheck compares who lacks or conflicts with whom.
func wantPipCheck(t *testing.T, h *lab.Host, env string, atLeast int) {
	t.Helper()
	var want []string
	for _, m := range pipVerdict.FindAllStringSubmatch(h.Run(t, env+"/bin/python -B -m pip check || [ $? = 1 ]"), -1) {
		kind := map[string]python.Kind{"requires": python.Missing, "has requirement": python.Conflict}[m[2]]
		want = append(want, fmt.Sprint(python.Canonical(m[1]), " ", kind, " ", python.Canonical(m[3])))
	}
	if slices.Sort(want); len(want) < atLeast {
		t.Fatalf("pip finds only %q", want)
	}
	installed := strings.Count(h.Run(t, env+"/bin/python -B -m pip list --format freeze --disable-pip-version-check"), "==")
	lab.Each(t, devWays, func(t *testing.T, way lab.Way) {
		r := h.Call(t, way, "python_env_audit", "--path", env, "--limit", "1000")
		if n := len(lab.Rows[struct{}](t, r)); n != installed {
			t.Errorf("%s: %d distributions, where pip lists %d", env, n, installed)
		}
		var got []string
		for _, p := range lab.Data[struct{ Problems []python.Problem }](t, r).Problems {
			got = append(got, fmt.Sprint(python.Canonical(p.Name), " ", p.Kind, " ", python.Canonical(leadingName.FindString(p.Requires))))
		}
		slices.Sort(got)
		if diff := cmp.Diff(slices.Compact(slices.Clone(want)), slices.Compact(got)); diff != "" || len(r.Gaps) > 0 {
			t.Error(env, diff, r.Gaps)
		}
	})
}

func TestPythonEnvAudit(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.FullImage)
	h.Configure(t, devSettings)
	generator, err := os.ReadFile("testdata/distributions.py")
	if err != nil {
		t.Fatal(err)
	}
	h.Write(t, "/tmp/distributions.py", string(generator), 0o644)
	// The second sees Debian's own packages.
	h.Run(t, `cd /srv; python3 -m venv --without-pip made; python3 -m venv --without-pip --system-site-packages system
		for env in made system; do python3 -m zipfile -e /usr/share/python-wheels/pip-*.whl $env/lib/*/site-packages; done
		python3 /tmp/distributions.py made 300 1; cd system/lib/*/site-packages
		mkdir app-1.dist-info; printf 'Name: app\nVersion: 1\nRequires-Dist: bandit>99\nRequires-Dist: PyYAML\nRequires-Dist: absent\n' >app-1.dist-info/METADATA`)
	wantPipCheck(t, h, "/srv/made", 200)
	wantPipCheck(t, h, "/srv/system", 2)

	h.Run(t, `python3 -m venv --without-pip /srv/app/.venv; cd /srv/app/.venv; ln -sf /gone bin/python; cd lib/*/site-packages
		mkdir six-1.dist-info six-2.dist-info half-1.dist-info link-1.dist-info; echo 'import os; os.mkdir("/tmp/sprung")' >run.pth
		for v in 1 2; do printf 'Name: six\nVersion: %s\n' $v >six-$v.dist-info/METADATA; done
		printf 'Name: OUTSIDE\nVersion: 1\n' >/opt/metadata; ln -s /opt/metadata link-1.dist-info/METADATA`)
	lab.Each(t, devWays, func(t *testing.T, way lab.Way) {
		holds := []string{`"kind":"duplicate","name":"six","version":"1, 2"`, `"damaged","name":"half-1.dist-info"`, `"interpreter_gone":true`, "not granted"}
		wantText(t, h.Call(t, way, "python_env_audit", "--path", "/srv/app").String(), holds, "OUTSIDE")
	})
	h.Run(t, "test ! -e /tmp/sprung")
}

func TestCodeScanAndProjectInfo(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.FullImage)
	h.Configure(t, devSettings)
	h.Write(t, "/srv/app/api.py", `import subprocess, pickle
def run(line):
    subprocess.call(line, shell=True)
    eval("mysql://app:Vq7rT2mZx9@db/shop")
    exec(line)  # nosec
eval(connect(token="plain words"))
connect(1,
    password="other words")
`, 0o644)
	const stage = `cd /srv/app; mkdir -p private .venv/lib .github/workflows deploy k8s evil-1.dist-info
		for name in private/x .venv/lib/x credentials ../../opt/x; do echo 'eval(HIDDEN)' >$name.py; done; ln -s /opt/x.py link.py; mkfifo fifo.py
		echo 'def (' >broken.py; printf '[bandit]\nskips = B602,B307\n' >.bandit
		for name in evil sitecustomize yaml; do echo 'open("/tmp/sprung", "w")' >$name.py; done
		printf 'Name: evil\nVersion: 1\n' >evil-1.dist-info/METADATA; printf '[bandit.plugins]\nevil = evil:x\n' >evil-1.dist-info/entry_points.txt
		touch go.mod requirements-dev.txt Dockerfile compose.yaml deploy/main.tf k8s/web.yaml ansible.cfg .github/workflows/test.yml private/Cargo.toml
		systemctl stop cron '*.timer'`
	h.Run(t, stage)
	var plain struct {
		Results []struct {
			Rule string `json:"test_id"`
			Line int    `json:"line_number"`
		}
	}
	if err := json.Unmarshal([]byte(h.Run(t, "HOME=/proc/none bandit -q -f json /srv/app/api.py || :")), &plain); err != nil || len(plain.Results) < 6 {
		t.Fatal(plain, err)
	}
	var want []string
	for _, r := range plain.Results {
		want = append(want, fmt.Sprint("/srv/app/api.py ", r.Rule, " ", r.Line))
	}
	slices.Sort(want)
	versions := strings.Split(h.Run(t, `git --version | awk '{ print "\"git\",\"version\":\"" $3 }'; python3 -V | awk '{ print "\"python3\",\"version\":\"" $2 }'`), "\n")

	// Directories' times count, so a file that came and went shows too.
	const files = `find /srv /root /home /usr /var/cache /var/lib/containers /etc /tmp -xdev -name .local -prune -o -printf '%p %T@\n' | grep -vE '^/(root|home/diag) ' | sort`
	for _, way := range devWays {
		h.Call(t, way, "file_read", "--path", "/etc/hostname")
	}
	before := h.Run(t, files)
	lab.Each(t, devWays, func(t *testing.T, way lab.Way) {
		r := h.Call(t, way, "code_scan", "--path", "/srv/app")
		var got []string
		for _, f := range lab.Rows[scan.Finding](t, r) {
			got = append(got, fmt.Sprint(f.Path, " ", f.Rule, " ", f.Line))
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Error(cmp.Diff(want, got))
		}
		holds := []string{`"rows":[{"severity":"high"`, "subprocess.call(line, shell=True)", "mysql://app:[redacted]@", `"silenced":1`, "broken.py", "link.py", "credentials.py"}
		wantText(t, r.String(), holds, "Vq7rT2mZx9", "plain words", "other words", "HIDDEN", "private")

		r = h.Call(t, way, "project_info", "--path", "/srv/app")
		kinds := []string{`"Go"`, `"Python"`, `"Docker"`, `"Compose"`, "deploy/main.tf", "k8s/web.yaml", `"Ansible"`, "workflows/test.yml", `"java","version":"17`, `"podman"`, `"status":"ok"`}
		wantText(t, r.String(), append(kinds, versions...), "Rust", "private")
	})
	if after := h.Run(t, files); after != before {
		t.Errorf("looking changed files:\n%s", newLines(before, after))
	}
	// Run the usual ways, Bandit does load both.
	h.Run(t, `cd /srv/app; rm fifo.py; ! bandit -qr . | grep B602; python3 -m bandit api.py || :; test -e /tmp/sprung`)

	h.Run(t, "rm /usr/bin/bandit")
	wantText(t, h.Call(t, lab.SSHRoot, "code_scan", "--path", "/srv/app").String(), []string{`"partial"`, "bandit is not installed"})
}

// Both ends of the login are set to pass the token on, and plain ssh does.
func TestGitHubTokenReachesNoHost(t *testing.T) {
	t.Parallel()
	h := lab.Bare(t, lab.BaseImage)
	h.Run(t, `echo 'AcceptEnv *' >/etc/ssh/sshd_config.d/env.conf; echo 'env >>/tmp/seen' >/etc/ssh/sshrc; systemctl reload ssh`)
	settings := h.Scratch + "/sending"
	if err := os.WriteFile(settings, []byte("SendEnv *\nInclude "+h.SSHConfig+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for i, cmd := range []*exec.Cmd{
		h.Outside("project-info", "--toolset", "dev", "--allow-path", "/srv", "--path", "/srv", "--ssh-config", settings, "--host", h.Alias(lab.Root)),
		exec.Command("ssh", "-F", settings, h.Alias(lab.Root), "true"),
	} {
		cmd.Env = append(h.Environ(), "GH_TOKEN=opensesame", "GITHUB_TOKEN=opensesame", "GH_ENTERPRISE_TOKEN=opensesame")
		if out := lab.Finish(t, cmd); out.Exit != 0 || strings.Contains(h.Run(t, "cat /tmp/seen"), "opensesame") != (i == 1) {
			t.Errorf("%s: %+v", cmd, out)
		}
	}
}
