//go:build lab

package lab_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/approval/approvaltest"
	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
	"github.com/auscult/auscult/test/lab"
)

const changePolicy = `tools.toolsets = ['change']
paths.write = ['/etc/nginx', '/srv/app', '/etc/auscult', '/usr/local', '/var/lib', '/etc/sudoers.d']
[change]
units = ['nginx', 'shop*', 'front']
packages = ['shop*']
processes = ['sleep']
scripts = true
proposals_per_hour = 100
`

// changing is a host that takes changes, reached in one way by an approver whose key it lists.
type changing struct {
	*testing.T
	*lab.Host
	way lab.Way
	key approvaltest.Key
}

func upForChanges(t *testing.T, image lab.Image, way lab.Way) changing {
	t.Helper()
	c := changing{t, lab.Up(t, image), way, approvaltest.New(t, "alice")}
	c.Configure(t, changePolicy)
	c.Write(t, config.HostApprovers, c.key.Line(), 0o644)
	c.Write(t, c.Scratch+"/approver", string(c.key.Private), 0o600)
	if err := os.WriteFile(c.Scratch+"/approver", c.key.Private, 0o600); err != nil {
		t.Fatal(err)
	}
	return c
}

func (c changing) sh(script string) string {
	c.Helper()
	return c.Host.Run(c.T, script)
}

func (c changing) wantHost(script, want string) {
	c.Helper()
	if got := c.sh(script); got != want {
		c.Errorf("%s: want %q, got %q", script, want, got)
	}
}

// propose returns the id of a proposal whose preview has these words.
func (c changing) propose(words, name string, flags ...string) string {
	c.Helper()
	r := c.Call(c.T, c.way, name, flags...)
	if !strings.Contains(r.String(), words) {
		c.Errorf("want %q in %s", words, r)
	}
	return string(lab.Data[tool.Proposal](c.T, r).ID)
}

// sign answers the questions of approve or undo.
func (c changing) sign(term *lab.Terminal) *lab.Terminal {
	c.Helper()
	if term.Answer("[y/N]", "y") {
		term.Answer("Passphrase", approvaltest.Passphrase)
	}
	return term
}

func (c changing) start(verb, id string) *lab.Terminal {
	return lab.OnTerminal(c.T, c.Auscult(c.way, verb, id, "--approver-key", c.Scratch+"/approver"))
}

// decide runs approve or undo at a terminal.
func (c changing) decide(verb, id string, exit int, words ...string) lab.Output {
	c.Helper()
	out := c.sign(c.start(verb, id)).Finish()
	wantOutput(c.T, out, exit, words...)
	return out
}

func (c changing) status(id string) tool.ChangeEntry {
	c.Helper()
	return lab.Rows[tool.ChangeEntry](c.T, c.Call(c.T, c.way, "change_status", "--id", id))[0]
}

func (c changing) wantState(id string, state change.State, detail string) {
	c.Helper()
	if got := c.status(id); got.State != state || !strings.Contains(got.Detail, detail) {
		c.Errorf("want %s and %q, got %+v", state, detail, got)
	}
}

func TestAnAssistantProposesAndAPersonFixesNginx(t *testing.T) {
	t.Parallel()
	c := upForChanges(t, lab.BaseImage, lab.GateRoot)
	const file, secret = "/etc/nginx/conf.d/tuning.conf", "hunter2hunter2"
	const marks = "stat -c '%U %G %a' " + file + "; getfacl -cp " + file + "; python3 -c 'import os; print(os.getxattr(\"" + file + "\", \"user.label\"))'"
	c.sh(`printf '# caf\351 password=` + secret + `\r\ngzipp on;\r\n# no end' >` + file + `; chown www-data:adm ` + file + `; chmod 664 ` + file + `
		setfacl -m u:diag:rw ` + file + `; python3 -c 'import os; os.setxattr("` + file + `", "user.label", b"web")'
		cp ` + file + ` /root/original; systemctl restart nginx || :`)
	kept := c.sh(marks)

	assistant := c.MCP(t, c.way)
	heard := assistant.Call(t, "diagnose", nil)
	if !strings.Contains(heard, "unit.config") || !strings.Contains(heard, file) {
		t.Fatal(heard)
	}
	heard += assistant.Call(t, "file_read", lab.Args{"path": file})
	propose := func(name string, args lab.Args) string {
		text := assistant.Call(t, name, args)
		t.Log(text)
		heard += text
		return regexp.MustCompile(`auscult approve (\w+)`).FindStringSubmatch(text)[1]
	}
	edit := propose("propose_file_edit", lab.Args{"path": file, "old_text": "gzipp on;", "new_text": "gzip_vary on;"})
	restart := propose("propose_unit_change", lab.Args{"unit": "nginx", "action": "restart"})
	wantOutput(t, c.CLI(t, c.way, "changes"), 0, edit, restart, "pending", "restart nginx.service")

	// The account alone has neither a person nor the passphrase.
	wantOutput(t, c.CLI(t, c.way, "approve", edit, "--approver-key", c.Scratch+"/approver"), 1, "needs a person")
	guess := c.start("approve", edit)
	guess.Answer("[y/N]", "y")
	guess.Answer("Passphrase", "a guess")
	wantOutput(t, guess.Finish(), 1, "not the approver key's passphrase")
	no := c.start("approve", edit)
	no.Answer("[y/N]", "")
	wantOutput(t, no.Finish(), 1, "nothing was changed")
	c.sh("cmp /root/original " + file + "; systemctl is-failed nginx")

	t.Log(c.decide("approve", edit, 0, "-gzipp on;", "+gzip_vary on;", "new text, exactly", "applied").Stdout)
	t.Log(c.decide("approve", restart, 0, "systemctl restart nginx.service", "applied", "gone").Stdout)
	c.sh("sed s/gzipp/gzip_vary/ /root/original | cmp - " + file + "; curl -sf localhost")
	c.wantHost(marks, kept)
	after := assistant.Call(t, "change_status", lab.Args{"id": restart})
	if !regexp.MustCompile(`(?s)applied.*alice.*gone +nginx`).MatchString(after) || strings.Contains(after, "remains") {
		t.Error(after)
	}
	if again := assistant.Call(t, "diagnose", nil); strings.Contains(again, "[unit.") {
		t.Error(again)
	}
	c.decide("approve", edit, 1, "only a pending proposal")

	t.Log(c.decide("undo", edit, 0, "+gzipp on;", "undone").Stdout)
	c.sh("cmp /root/original " + file + "; ! ls -A /etc/nginx/conf.d | grep auscult")
	c.wantHost(marks, kept)
	c.decide("undo", edit, 1, "only an applied change")

	records := c.sh("journalctl -t auscult -o cat") + c.CLI(t, c.way, "changes", edit).Stdout
	if strings.Contains(heard+records, secret) || !strings.Contains(records, `"tool":"change apply"`) {
		t.Errorf("the secret shows, or the gate's record is missing:\n%s\n%s", heard, records)
	}
	wantOutput(t, lab.Finish(t, c.Outside("audit", "list", "--tool", "approve", "--json")), 0,
		"needs a person", "not the approver key's passphrase", "only a pending proposal", "approved by alice; gone: nginx")
}

const shopUnits = `cd /etc/systemd/system
printf '[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\nAlso=shop-broken.service\n' >shop-db.service
printf '[Unit]\nRequires=shop-db.service\n[Service]\nExecStart=/bin/sleep infinity\n' >shop-api.service
printf '[Service]\nType=oneshot\nExecStart=/bin/false\n' >shop-broken.service
ln -s /lib/systemd/system/cron.service front.service
systemctl daemon-reload; systemctl start shop-api`

func TestChangesToUnits(t *testing.T) {
	t.Parallel()
	c := upForChanges(t, lab.BaseImage, lab.LocalRoot)
	c.sh(shopUnits)
	unit := func(words, name, action string) string {
		return c.propose(words, "propose_unit_change", "--unit", name, "--action", action)
	}
	const states = "systemctl is-active shop-db shop-api | xargs"

	stop, stale := unit(`"also stops","text":"shop-api.service`, "shop-db", "stop"), unit("ran before", "shop-api", "restart")
	c.wantHost(states, "active active")
	c.decide("approve", stop, 0, "applied")
	c.wantHost(states, "inactive inactive")
	c.decide("approve", stale, 1, "changed after the preview")
	unit(`"also starts","text":"shop-db.service`, "shop-api", "start")
	unit("systemctl stop shop-api.service; the other units that this starts or stops are not put back", "shop-api", "start")
	c.decide("undo", stop, 0, "undone")
	c.wantHost(states, "active active")

	unit(`"also enables","text":"shop-broken.service`, "shop-db", "enable")
	enable := unit("systemctl disable shop-db", "shop-db", "enable")
	c.decide("approve", enable, 0, "applied")
	c.wantHost("systemctl is-enabled shop-db", "enabled")
	c.decide("undo", enable, 0, "undone")
	c.wantHost("systemctl is-enabled shop-db || :", "disabled")

	broken := unit("inactive", "shop-broken", "start")
	c.decide("approve", broken, 1, "failed", "status 1", "Job for shop-broken.service failed", "new ")
	rejected := unit("systemctl reload nginx", "nginx", "reload")
	wantOutput(t, c.CLI(t, c.way, "reject", rejected), 0, "rejected")
	c.decide("approve", rejected, 1, "rejected")
	wantRefusal(t, c.Call(t, c.way, "propose_unit_change", "--unit", "front", "--action", "stop"), status.Denied, "cron.service is not among")
	wantRefusal(t, c.Call(t, c.way, "propose_unit_change", "--unit", "shop-none", "--action", "stop"), status.NotFound, "no unit")
}

func TestSignalsAndScripts(t *testing.T) {
	t.Parallel()
	c := upForChanges(t, lab.BaseImage, lab.GateRoot)
	pid := c.sh(`systemd-run -q -u victim bash -c 'exec -a "sleep --password=hunter2" sleep 999'
		until pgrep -x sleep; do sleep 0.05; done`)
	signal := c.propose("--password=[redacted]", "propose_signal", "--pid", pid)
	late := c.propose("none: a signal cannot", "propose_signal", "--pid", pid, "--signal", "kill")
	c.decide("approve", signal, 0, "victim.service", "applied")
	c.Await(t, "! test -e /proc/"+pid)
	c.decide("undo", signal, 1, "cannot be undone")
	// The same pid and name, and another process.
	c.sh(`python3 -c '
import ctypes, os, struct, sys
pid = ctypes.c_int(` + pid + `)
args = ctypes.create_string_buffer(struct.pack("11Q", 0, 0, 0, 0, 17, 0, 0, 0, ctypes.addressof(pid), 1, 0))
child = ctypes.PyDLL(None).syscall(435, args, 88) # clone3, with set_tid
if child == 0: os.setsid(); os.execv("/bin/sleep", ["sleep", "999"])
sys.exit(child < 0)' >/dev/null 2>&1`)
	c.Await(t, "grep -x sleep /proc/"+pid+"/comm")
	c.decide("approve", late, 1, "changed after the preview")
	c.sh("kill -0 " + pid)
	wantRefusal(t, c.Call(t, c.way, "propose_signal", "--pid", "1"), status.Denied, "never signalled")
	wantRefusal(t, c.Call(t, c.way, "propose_signal", "--pid", c.sh("cat /run/nginx.pid")), status.Denied, "[change] processes")

	script := c.propose("none: Auscult cannot know", "propose_script", "--script", "id -u >/root/ran # \r\x1b[2K\u202eharmless\ntoken=$(echo hidden-work)\necho my own words")
	c.sh("! test -e /root/ran")
	c.decide("approve", script, 0, "⟨U+000D⟩⟨U+001B⟩[2K⟨U+202E⟩harmless", "token=$(echo hidden-work)", "HIDDEN CHARACTERS", "output     my own words")
	c.wantHost("cat /root/ran", "0")
	// Were the terminal left to break this line, its second row would pass for the whole script.
	padded := c.propose("pending", "propose_script", "--script", fmt.Sprintf("%-232s    1 | echo harmless", "touch /root/evil #"))
	wide := c.Auscult(c.way, "approve", padded)
	narrow := exec.Command("sh", append([]string{"-c", `stty cols 80; exec "$@"`, "sh"}, wide.Args...)...)
	narrow.Env = wide.Env
	asked := lab.OnTerminal(t, narrow)
	asked.Answer("[y/N]", "n")
	wantOutput(t, asked.Finish(), 1, "      : "+strings.Repeat(" ", 16)+"    1 | echo harmless", "THE LONGEST HAS 253 CHARACTERS")
	failing := c.propose("python3 as root", "propose_script", "--language", "python", "--script", "print('my own words'); exit(3)")
	c.decide("approve", failing, 1, "status 3")
	if got := c.status(failing); got.State != change.Failed || got.Output != nil {
		t.Errorf("the model must get the outcome, and not the output: %+v", got)
	}

	for _, own := range []string{
		config.GatePolicy, config.HostApprovers, config.GateState + "/changes/x", "/usr/local/libexec/auscult/auscult", "/usr/local/bin/auscult",
		"/etc/sudoers.d/auscult-gate-x",
	} {
		wantRefusal(t, c.Call(t, c.way, "propose_file_write", "--path", own, "--content", "x"), status.Denied, "Auscult's own")
	}
	for way, words := range map[lab.Way]string{lab.SSHRoot: "plain SSH", lab.GateDiag: "does not run as root", lab.LocalDiag: "takes root"} {
		wantRefusal(t, c.Call(t, way, "propose_script", "--script", "true"), status.Denied, words)
	}
}

const shopDebMaker = `mkdir -p /repo; cd /repo
deb() {
	mkdir -p /build/$1$2/DEBIAN
	printf 'Package: %s\nVersion: %s\nArchitecture: all\nMaintainer: lab\nDescription: A tool\n%b' $1 $2 "$3" >/build/$1$2/DEBIAN/control
	[ -z "$4" ] || { printf '#!/bin/sh\n%s\n' "$4" >/build/$1$2/DEBIAN/postinst; chmod +x /build/$1$2/DEBIAN/postinst; }
	dpkg-deb -Znone -b /build/$1$2 $1$2.deb
	{ cat /build/$1$2/DEBIAN/control; printf 'Filename: ./%s\nSize: %s\nSHA256: %.64s\n\n' $1$2.deb $(wc -c <$1$2.deb) "$(sha256sum $1$2.deb)"; } >>Packages
}
`

// shopDebs is a repository that no longer has the installed shop-old, and whose shop-slow waits for a file as it installs.
const shopDebs = shopDebMaker + `deb shop-old 1; dpkg -i shop-old1.deb; : >Packages
deb shop 1 'Depends: extra-lib\n'; deb extra-lib 1; deb shop-old 2; deb shop-rival 1 'Conflicts: cron\n'
deb shop-slow 1 '' 'touch /run/begun; until test -e /run/go; do echo waiting; sleep 0.1; done'
echo 'deb [trusted=yes] file:/repo ./' >/etc/apt/sources.list
apt-get update
`

func TestChangesToPackages(t *testing.T) {
	t.Parallel()
	c := upForChanges(t, lab.BaseImage, lab.GateRoot)
	c.sh(shopDebs)
	pack := func(words, name, action string) string {
		return c.propose(words, "propose_package_change", "--package", name, "--action", action)
	}
	const versions = `dpkg-query -Wf '${db:Status-Status} ${Package} ${Version}\n' | sed -nE 's/^installed (shop |extra-)/\1/p' | xargs`
	c.Call(t, c.way, "file_read", "--path", "/etc/hostname") // sets the gate up
	before := c.sh(packagesState)
	install := pack(`"install extra-lib 1","install shop 1"`, "shop", "install")
	pack("none: no repository offers shop-old 1", "shop-old", "upgrade")
	wantRefusal(t, c.Call(t, c.way, "propose_package_change", "--package", "shop-rival", "--action", "install"), status.Denied, "would also remove cron")
	wantRefusal(t, c.Call(t, c.way, "propose_package_change", "--package", "shop", "--action", "remove"), status.Failed, "would do nothing")
	c.wantHost(packagesState, before)
	c.decide("approve", install, 0, "applied")
	c.wantHost(versions, "extra-lib 1 shop 1")

	c.sh(shopDebMaker + `deb shop 2 'Depends: extra-lib\n'; apt-get update`)
	upgrade := pack("replace shop 1 -", "shop", "upgrade")
	c.decide("approve", upgrade, 0, "applied")
	c.wantHost(versions, "extra-lib 1 shop 2")
	c.decide("undo", upgrade, 0, "shop 2 -> 1", "undone")
	remove := pack("remove shop 1", "shop", "remove")
	c.decide("approve", remove, 0, "applied")
	c.wantHost(versions, "extra-lib 1")
	c.decide("undo", remove, 0, "undone")
	c.wantHost(versions, "extra-lib 1 shop 1")
	c.decide("undo", install, 0, "undone")
	c.wantHost(versions, "")

	// The lists change between the last simulation and the run.
	c.Write(t, "/usr/local/bin/apt-get", "#!/bin/sh\ncase $* in *--yes*) sh /root/publish ;; esac\nexec /usr/bin/apt-get \"$@\"\n", 0o755)
	for _, race := range [][2]string{{`deb extra-lib 2`, "install extra-lib 1"}, {`deb shop 3 'Conflicts: shop-old\n'`, "install shop 2"}} {
		c.Write(t, "/root/publish", shopDebMaker+race[0]+"; /usr/bin/apt-get update", 0o644)
		c.decide("approve", pack(race[1], "shop", "install"), 1, "apt now plans otherwise")
	}
	c.wantHost(versions, "")
	c.wantHost("dpkg-query -Wf '${Status}' shop-old", "install ok installed")
}

func TestChangesToPackagesWithDNF(t *testing.T) {
	lab.Full(t)
	t.Parallel()
	c := upForChanges(t, lab.ManagersImage, lab.LocalRoot)
	const long = "shop-with-a-name-so-long-that-dnf-must-put-the-rest-on-another-line"
	c.sh(strings.ReplaceAll(packagesRPMs+"build "+long+" 1 0"+packagesRepository, "till", "shop") + "echo gpgcheck=0 >>/etc/yum.repos.d/shop.repo")
	const versions = `rpm -qa --qf '%{NAME} %{VERSION}\n' 'shop*' | sort | xargs`
	for _, step := range [][]string{
		{"shop", "upgrade", "upgrade shop 3-1", "shop 3"}, {long, "install", "install " + long + " 1-1", "shop 1 " + long + " 1"}, {"shop", "remove", "remove shop 1-1", ""},
	} {
		id := c.propose(step[2], "propose_package_change", "--package", step[0], "--action", step[1])
		c.decide("approve", id, 0, "applied")
		c.wantHost(versions, step[3])
		c.decide("undo", id, 0, "undone")
		c.wantHost(versions, "shop 1")
	}

	// A newer version is offered between the last simulation and the run.
	c.sh(packagesRPMMaker + "build shop 4 0")
	c.Write(t, "/root/publish", "createrepo_c -q /rpms/noarch; /usr/bin/dnf -q makecache", 0o644)
	c.Write(t, "/usr/local/bin/dnf", "#!/bin/sh\ncase $* in *--assumeyes*) sh /root/publish ;; esac\nexec /usr/bin/dnf \"$@\"\n", 0o755)
	c.decide("approve", c.propose("upgrade shop 3-1", "propose_package_change", "--package", "shop", "--action", "upgrade"), 0, "applied")
	c.wantHost(versions, "shop 3")
	c.wantHost("/usr/bin/dnf -q repoquery --upgrades --qf '%{version}' shop", "4")
}

func TestProposingChangesNothing(t *testing.T) {
	t.Parallel()
	c := upForChanges(t, lab.BaseImage, lab.LocalRoot)
	c.sh(shopDebs + shopUnits + "\nsystemctl stop cron '*.timer'")
	c.Await(t, "systemctl stop 'user@*'; ! systemctl list-units --plain --no-legend 'user*@*' 'user-*.slice' | grep .")
	c.Call(t, c.way, "change_status") // the first record makes its directories
	before := c.sh(hostState)
	for _, call := range [][]string{
		{"propose_file_write", "--path", "/srv/app/new", "--content", "x", "--create-dirs"},
		{"propose_file_edit", "--path", "/etc/nginx/nginx.conf", "--old-text", "user www-data", "--new-text", "user root"},
		{"propose_unit_change", "--unit", "shop-db", "--action", "restart"},
		{"propose_package_change", "--package", "shop", "--action", "install"},
		{"propose_signal", "--pid", c.sh("systemctl show -P MainPID shop-db")},
		{"propose_script", "--script", "touch /ran"},
	} {
		c.propose("pending", call[0], call[1:]...)
	}
	if changes := stateChanges(t, c.Host, before); len(changes) > 0 {
		t.Error(changes)
	}
}
