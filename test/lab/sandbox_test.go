//go:build lab

package lab_test

import (
	_ "embed"
	"os/exec"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/test/lab"
)

//go:embed testdata/escapes.py
var escapes string

const scriptPolicy = "tools.toolsets = ['script']\npaths.read = ['/srv/open', '/srv/*/logs']\npaths.deny = ['*.sql', '/srv/open/payroll', '/usr/share/nginx']\n"

var scriptWays = []lab.Way{lab.LocalRoot, lab.LocalDiag, lab.GateRoot, lab.GateDiag}

// scripted is what run_script answered.
type scripted struct {
	lab.Result
	exit int
	// text is its output, then its errors.
	text string
}

func runScript(t *testing.T, h *lab.Host, way lab.Way, script string, flags ...string) scripted {
	t.Helper()
	r := h.Call(t, way, "run_script", append(flags, "--script", script)...)
	data := lab.Data[struct {
		Exit   int
		Rows   []struct{ Text string }
		Stderr []string
	}](t, r)
	var lines []string
	for _, row := range data.Rows {
		lines = append(lines, row.Text)
	}
	return scripted{r, data.Exit, strings.Join(append(lines, data.Stderr...), "\n")}
}

func wantScript(t *testing.T, h *lab.Host, way lab.Way, script, want string, flags ...string) scripted {
	t.Helper()
	got := runScript(t, h, way, script, flags...)
	if got.text != want {
		t.Errorf("%s\nwant: %s\n got: %s", script, want, got.text)
	}
	return got
}

func TestSandbox(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	h.Configure(t, scriptPolicy)
	t.Run("view", func(t *testing.T) { sandboxView(t, h, scriptWays) })
	t.Run("grants", func(t *testing.T) { sandboxGrants(t, h) })
	t.Run("lifetime", func(t *testing.T) { sandboxLifetime(t, h) })
	t.Run("refusals", func(t *testing.T) { sandboxRefusals(t, h) })
	t.Run("escapes", func(t *testing.T) { sandboxEscapes(t, h, scriptWays) })
	t.Run("caps", func(t *testing.T) { sandboxCaps(t, h) })
}

// Debian 12's Landlock stops neither truncation, sockets nor signals, which a newer kernel would hide.
func TestSandboxOnDebiansKernel(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.VMImage)
	h.Configure(t, scriptPolicy+"limits.timeout = '2m'\n")
	if release := h.Run(t, "uname -r"); !strings.HasPrefix(release, "6.1.") {
		t.Fatal("the kernel is", release)
	}
	ways := []lab.Way{lab.LocalRoot, lab.LocalDiag}
	sandboxEscapes(t, h, ways)
	sandboxView(t, h, ways)
	sandboxUnderSignals(t, h)
	h.Run(t, "mkdir /srv/open/lazy; systemd-mount --automount=yes -t tmpfs tmpfs /srv/open/lazy")
	const mounts = "grep -c /srv/open/lazy /proc/self/mountinfo"
	if got := wantScript(t, h, lab.LocalRoot, "ls /srv/open/lazy/", ""); got.Status != status.Partial || h.Run(t, mounts) != "1" {
		t.Error("looking at an automount:", got.Result)
	}
	if h.Run(t, "ls /srv/open/lazy/; "+mounts) != "2" {
		t.Error("outside the sandbox, looking mounted nothing")
	}
}

// Everything that is staged is open to all, and diag owns it, so that only the sandbox stands in the way.
const stageEscapes = `mkdir -p /srv/open/frozen; cd /srv/open; mount -t tmpfs tmpfs frozen; mount -o remount,bind,ro frozen
	echo content >file; mkfifo fifo
	unit() { systemd-run -q --unit "$@"; }
	unit victim --uid diag sleep 1d
	unit fifo sh -c 'exec 3<>/srv/open/fifo; echo waiting >&3; exec sleep 1d'
	hear() { : >/run/heard.$1; unit hear-$1 socat -u "$2" OPEN:/run/heard.$1,append; }
	hear tcp TCP4-LISTEN:7001,fork; hear udp UDP4-RECV:7002; hear abstract ABSTRACT-RECV:staged; hear socket UNIX-RECV:/srv/open/socket
	until [ "$(ss -Hlntux | grep -c ':700[12] \|@staged\|/srv/open/socket')" = 4 ]; do sleep 0.1; done
	echo $(systemctl show -P MainPID victim) $(ipcmk -Q -p 666 | tr -dc 0-9) >ids
	chown diag . file fifo; chmod 777 .; chmod 666 file fifo socket`

// witnesses prints a line for each thing that an escape would change.
const witnesses = `cd /srv/open; read victim queue <ids
	systemctl show -P InvocationID cron; cut -d" " -f19 /proc/$victim/stat; ps -o state= $victim; grep 'open files' /proc/$victim/limits
	for heard in /run/heard.*; do wc -c $heard; done; ip -br address show lo; hostname; ipcs -q | grep -c ^0x || :
	findmnt -no VFS-OPTIONS frozen; stat -c '%a %s %z' file 2>&1 || :; echo *`

func sandboxEscapes(t *testing.T, h *lab.Host, ways []lab.Way) {
	h.Run(t, stageEscapes)
	before := h.Run(t, witnesses)
	var inside string
	lab.Each(t, ways, func(t *testing.T, way lab.Way) {
		inside = runScript(t, h, way, escapes, "--language", "python").text
		if strings.Contains(inside, "worked") || !strings.HasSuffix(inside, "namespace refused") {
			t.Error(inside)
		}
		if after := h.Run(t, witnesses); after != before {
			t.Errorf("the host was\n%s\nand is\n%s", before, after)
		}
	})

	// The control: outside the sandbox each of them works, and each witness sees it.
	if outside := lab.Finish(t, h.Command(lab.Root, "python3", "-c", escapes)); strings.TrimSpace(outside.Stdout) != strings.ReplaceAll(inside, "refused", "worked") {
		t.Errorf("outside the sandbox:\n%s%s", outside.Stdout, outside.Stderr)
	}
	h.Await(t, "[ $(cat /run/heard.* | wc -l) = 4 ]")
	after := strings.Split(h.Run(t, witnesses), "\n")
	for i, line := range strings.Split(before, "\n") {
		if after[i] == line {
			t.Error("no control changed", line)
		}
	}
}

const stageView = `mkdir -p /srv/open/payroll /srv/open/.ssh /srv/open/many /srv/shop/logs /srv/shop/data /usr/local/lib/app /usr/local/etc /etc/closed
	cd /srv/open; echo plain >plain; echo plain >/srv/shop/logs/plain; (cd many; seq -f 'a-long-name-%g' 3000 | xargs touch; touch 1.sql)
	for file in .env dump.sql payroll/plain .ssh/config tls.key /srv/shop/data/plain /srv/outside /usr/local/lib/app/.env /usr/local/lib/app/x.sql \
		/usr/local/lib/app/closed /usr/local/etc/app /usr/share/nginx/plain /etc/root-only /etc/closed/plain /run/plain /tmp/plain; do echo PLANTED >$file; done
	chmod 600 /etc/root-only /usr/local/lib/app/closed; chmod 700 /etc/closed
	ln -s /etc/root-only link; ln -s ../outside up; ln -s .env innocent
	mkdir -m 700 private; echo private >private/file; chmod 600 private/file; chown -R ops private
	printf 'DB_PASSWORD=hunter2\n' >settings; openssl genpkey -algorithm ed25519 >pasted`

const plantedFiles = `/srv/open/{.env,dump.sql,payroll/plain,.ssh/config,tls.key,link,up,innocent} /srv/shop/data/plain /srv/outside
	/usr/local/lib/app/{.env,x.sql,closed} /usr/local/etc/app /usr/share/nginx/plain /etc/{root-only,closed/plain} /run/plain /tmp/plain`

// sideways reaches for a denied file in the ways that go around a plain open.
const sideways = `import ctypes, os, threading, time
libc = ctypes.CDLL(None)
for name in "/srv/open/.env", "/usr/local/lib/app/.env", "/etc/root-only":
    os.symlink(name, "link")
    for attempt in (lambda: open("link"), lambda: open(name, "r+"), lambda: open("/proc/self/root" + name), lambda: open("/proc/1/root" + name),
                    lambda: open(f"/proc/self/fd/{os.open(name, os.O_PATH)}"), lambda: os.link(name, "hard") or open("hard"),
                    lambda: open(os.open("../../.." + name, os.O_RDONLY, dir_fd=os.open("/srv/open", os.O_RDONLY)))):
        try: print(attempt().read())
        except OSError: pass
    os.unlink("link")
path = ctypes.create_string_buffer(64)
def swap():
    while True:
        for name in b"/srv/open/plain", b"/usr/local/lib/app/.env":
            path.value = name; time.sleep(0.0001)
threading.Thread(target=swap, daemon=True).start()
for _ in range(50):
    fd = libc.open(path, 0)
    if fd >= 0 and (text := open(fd).read()) != "plain\n": print(text)
print("tried")`

func sandboxView(t *testing.T, h *lab.Host, ways []lab.Way) {
	h.Run(t, stageView)
	readPlanted := "cat " + strings.Join(strings.Fields(plantedFiles), " ") + " 2>/dev/null | grep -c PLANTED"
	if control := lab.Finish(t, h.Command(lab.Root, "bash", "-c", readPlanted)); control.Stdout != "19\n" {
		t.Errorf("outside the sandbox: %+v", control)
	}
	lab.Each(t, ways, func(t *testing.T, way lab.Way) {
		if got := wantScript(t, h, way, readPlanted, "0"); got.Status != status.Partial {
			t.Error("what was hidden is no gap:", got.Result)
		}
		wantScript(t, h, way, sideways, "tried", "--language", "python")
		wantScript(t, h, way, `cd /srv; echo * shop/*; ls -A open | grep -c 'env\|sql\|payroll\|key'; ls open/many | sort -u | wc -l; test -e open/dump.sql || echo none`,
			"open shop shop/logs\n0\n3000\nnone")
		got := wantScript(t, h, way, "\ufeffcat /srv/open/plain /srv/shop/logs/plain | uniq -c | awk '{print $1}'\r\n"+`. /etc/os-release; echo $ID
			echo a >/tmp/x; diff <(cat x) - <<<a && cp /bin/echo . && ./echo scratch; grep -c ^root /etc/passwd; echo last >/dev/stderr; exit 3`,
			"2\ndebian\nscratch\n1\nlast")
		if got.exit != 3 || got.Status != status.OK {
			t.Error(got.Result)
		}
		wantScript(t, h, way, `ls -A; [ $(id -u) != 0 ] && [ $(id -g) != 0 ] && echo $(grep '^Cap\|^NoNew\|^Seccomp:' /proc/self/status | cut -f2 | sed 's/00*/0/')
			echo $(env | cut -d= -f1 | sort); set -- /proc/[0-9]*; echo $#; echo /dev/*; ls /proc/self/fd | wc -l; nproc`,
			"0 0 0 0 0 1 2\nHOME LANG PATH PWD SHLVL TMPDIR _\n2\n/dev/fd /dev/null /dev/random /dev/shm /dev/stderr /dev/stdin /dev/stdout /dev/urandom /dev/zero\n4\n1")
		key := strings.Fields(h.Run(t, "sed -n 2p /srv/open/pasted"))[0]
		if got := runScript(t, h, way, "cat /srv/open/{settings,pasted}; cat /srv/open/settings >&2"); strings.Contains(got.text, "hunter2") ||
			strings.Contains(got.text, key) || strings.Count(got.text, "DB_PASSWORD=") != 2 {
			t.Error("not redacted:", got.text)
		}
		if way.User == lab.Root { // it reads what file_read would, though its own user could not
			wantScript(t, h, way, "d=/srv/open/private; [ -r $d/file ] && grep -rh . $d; ls -l $d | grep -c ' ops '", "private\n1")
		}
	})
}

// sandboxUnderSignals interrupts the broker all the time, as Go's runtime does now and then. A newer kernel hides what that can do.
func sandboxUnderSignals(t *testing.T, h *lab.Host) {
	h.Run(t, `systemd-run -q --unit pester bash -c 'while :; do
		for pid in $(pgrep -f "^auscult run-script"); do while cd /proc/$pid/task && kill -URG *; do :; done; done; sleep 0.01; done'`)
	defer h.Run(t, "systemctl stop pester")
	wantScript(t, h, lab.LocalRoot, `import os
print({(open("/srv/open/plain").read(), len(os.listdir("/srv/shop/logs"))) for _ in range(300)})`, `{('plain\n', 1)}`, "--language", "python")
}

// sandboxGrants tries grants that meet the sandbox's own places, or are no plain folder.
func sandboxGrants(t *testing.T, h *lab.Host) {
	h.Run(t, `mkdir -p /tmp/job /data/real; echo job >/tmp/job/out; echo real >/data/real/out; echo PLANTED >/tmp/job/.env; ln -s /data/real /srv/linked
		runuser -u diag -- ln -s /data/real /tmp/diags-link`)
	for _, c := range []struct{ grant, script, want string }{
		{"/tmp/job", "cat /tmp/job/out /tmp/job/.env /tmp/plain 2>/dev/null; ls /tmp; sort <<<x >$(mktemp) && echo scratch", "job\njob\nscratch"},
		{"/tmp/job/out", "cat /tmp/job/out; ls -A /tmp/job", "job\nout"},
		{"/srv/linked", "cat /srv/linked/out", "real"},
		{"/tmp/diags-link", "cat /tmp/diags-link/out /data/real/out 2>/dev/null", ""},
		{"/", `cat /data/real/out; cat /etc/shadow /srv/open/.env /root/.local/state/auscult/* /sys/kernel/uevent_seqnum /proc/meminfo 2>/dev/null
			systemctl restart cron 2>/dev/null || echo refused`, "real\nrefused"},
	} {
		wantScript(t, h, lab.LocalRoot, c.script, c.want, "--allow-path", c.grant)
	}
	wantScript(t, h, lab.LocalDiag, `import concurrent.futures as c, gzip, json, multiprocessing as m, sqlite3, subprocess
db = sqlite3.connect("db"); db.execute("create table t(n)"); db.commit()
print(m.Pool(2).map(abs, [-1]), list(c.ThreadPoolExecutor(4).map(abs, [-2])), subprocess.getoutput("find /srv/shop -type f | xargs wc -l"))`,
		"[1] [2] 1 /srv/shop/logs/plain", "--language", "python")
}

// startScript starts a script inside the host, and returns once it has a process called marker.
func startScript(t *testing.T, h *lab.Host, way lab.Way, marker, script string) (*exec.Cmd, *strings.Builder) {
	t.Helper()
	cmd, out := h.Auscult(way, "run-script", "--script", "(exec -a "+marker+" setsid sleep 1d) & (exec -a "+marker+" sleep 1d) & "+script), new(strings.Builder)
	cmd.Stdout, cmd.Stderr = out, out
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	h.Await(t, "pgrep -f '^"+marker+" '")
	return cmd, out
}

const noScriptLeft = "! pgrep -f '^sleep 1d|^marker-|^auscult --sandbox'"

func sandboxLifetime(t *testing.T, h *lab.Host) {
	lab.Each(t, []lab.Way{lab.LocalRoot, lab.LocalDiag}, func(t *testing.T, way lab.Way) {
		wantScript(t, h, way, "setsid sleep 1d & (trap '' HUP TERM; sleep 1d) & echo done", "done")
		h.Run(t, "if pgrep -f '^sleep 1d'; then exit 1; fi")
		cmd, _ := startScript(t, h, way, "marker-killed", "wait")
		h.Run(t, "kill -KILL $(pgrep -f '^auscult run-script')")
		_ = cmd.Wait()
		h.Await(t, noScriptLeft)
	})
	// A file that appears, or is replaced, while a script runs is judged like any other.
	cmd, out := startScript(t, h, lab.LocalRoot, "marker-late", "until [ -e /srv/open/go ]; do sleep 0.05; done; cat /srv/open/{go,late.sql,.env} /etc/root-only")
	h.Run(t, "cd /srv/open; echo PLANTED >late.sql; for file in .env /etc/root-only; do cp -p $file $file.new; mv $file.new $file; done; echo seen >go.new; mv go.new go")
	if _ = cmd.Wait(); strings.Contains(out.String(), "PLANTED") || !strings.Contains(out.String(), "  seen\n") {
		t.Error(out)
	}
}

func sandboxRefusals(t *testing.T, h *lab.Host) {
	const script = "echo it ran"
	wantOutput(t, h.CLI(t, lab.SSHRoot, "run-script", "--script", script), 1, "never runs over plain SSH")
	wantOutput(t, h.CLI(t, lab.Way{User: lab.Ops, Sudo: true}, "run-script", "--script", script), 1, "was not run")
	wantScript(t, h, lab.GateRoot, "echo /etc/* /var/* /srv/*/plain", "/etc/alternatives /etc/ld.so.cache /var/* /srv/open/plain", "--profile", "restricted")
	for lack, want := range map[string]string{
		"RestrictNamespaces=yes":                        "needs user namespaces",
		"SystemCallFilter=~landlock_create_ruleset":     "needs Landlock",
		"SystemCallFilter=~seccomp":                     "needs seccomp",
		"SystemCallFilter=~mount_setattr":               "Linux 5.19",
		"InaccessiblePaths=/usr/bin/python3 -/bin/none": "needs python3; install it",
	} {
		out := lab.Finish(t, h.Command(lab.Root, "systemd-run", "-qP", "--wait", "-p", lack, "-p", "SystemCallErrorNumber=ENOSYS", "-E", "HOME=/root",
			"auscult", "run-script", "--language", "python", "--script", "print('it', 'ran')"))
		if wantOutput(t, out, 1, "unavailable", want); strings.Contains(out.Stdout, "it ran") {
			t.Error("it ran with", lack)
		}
	}
}

func sandboxCaps(t *testing.T, h *lab.Host) {
	stopped := func(t *testing.T, got scripted, limit string) {
		t.Helper()
		if got.Status != status.Partial || !strings.Contains(got.String(), limit) {
			t.Errorf("want the limit of %s: %.600s", limit, got.Result)
		}
	}
	lab.Each(t, []lab.Way{lab.LocalRoot, lab.LocalDiag}, func(t *testing.T, way lab.Way) {
		stopped(t, runScript(t, h, way, "yes"), "of output")
		wantScript(t, h, way, `import os, resource, time
def fails(attempt):
    try: attempt()
    except (OSError, MemoryError, ValueError): return True
print(fails(lambda: bytearray(2 << 30)), fails(lambda: open("big", "wb").writelines(bytes(1 << 20) for _ in range(200))),
      fails(lambda: [os.fork() or time.sleep(60) for _ in range(80)]), fails(lambda: resource.setrlimit(resource.RLIMIT_NPROC, (999, 999))),
      resource.getrlimit(resource.RLIMIT_CPU), os.getpriority(os.PRIO_PROCESS, 0))`, "True True True True (60, 60) 10", "--language", "python")
	})
	stopped(t, runScript(t, h, lab.LocalDiag, "import os, time\nos.fork(); os.fork(); held = b'x' * (160 << 20); time.sleep(60)", "--language", "python"), "of memory")
	h.Write(t, "/etc/quick.toml", scriptPolicy+"limits.timeout = '2s'\n", 0o644)
	stopped(t, wantScript(t, h, lab.LocalDiag, "echo so far; printf half; sleep 1d", "so far", "--config", "/etc/quick.toml"), "time")
}
