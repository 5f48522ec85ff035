//go:build lab

package lab_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/auscult/auscult/internal/tools"
	"github.com/auscult/auscult/test/lab"
)

// inCheckout runs a script on this machine, at the root of the source tree.
func inCheckout(script string, args ...string) (string, error) {
	cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = lab.ModuleDir()
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out)), nil
}

func mustInCheckout(t *testing.T, script string, args ...string) string {
	t.Helper()
	out, err := inCheckout(script, args...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// sendFiles copies the files that a pattern names, from dir on this machine into /srv on the host.
func sendFiles(t *testing.T, h *lab.Host, dir, pattern string) {
	t.Helper()
	mustInCheckout(t, `tar -C "$1" -c $(cd "$1"; echo $2) | test/lab/testhost run "$3" tar -xC /srv --no-same-owner`, dir, pattern, h.Name)
}

// sendDebianPackages stands in for a mirror, which a host cannot reach.
func sendDebianPackages(t *testing.T, h *lab.Host, names string) {
	t.Helper()
	dir := t.TempDir()
	mustInCheckout(t, `cd "$1"; apt-get download $2`, dir, names)
	sendFiles(t, h, dir, "*.deb")
}

var (
	releaseTools  = sync.OnceValues(func() (string, error) { return inCheckout("make release-tools") })
	buildSnapshot = sync.OnceValues(func() (string, error) { return inCheckout(`make snapshot TARGETS="linux_$1"`, runtime.GOARCH) })
)

// snapshotHost boots a host that has a snapshot's files in /srv, and nothing installed.
func snapshotHost(t *testing.T) *lab.Host {
	t.Helper()
	lab.Full(t)
	lab.Need(t, lab.Available())
	_, missing := releaseTools()
	lab.Need(t, missing)
	if _, err := buildSnapshot(); err != nil {
		t.Fatal(err)
	}
	h := lab.Bare(t, lab.FullImage)
	sendFiles(t, h, "dist", "checksums.txt *.deb *.rpm *.apk *.tar.gz *.cdx.json")
	h.Run(t, "cd /srv; sha256sum --check --strict checksums.txt")
	return h
}

// wantMainJob stages a fault, and requires this command line of auscult to name it.
func wantMainJob(t *testing.T, h *lab.Host, command string) {
	t.Helper()
	s := loadStagings(t, "faults/deleted-open.sh")[0]
	h.Run(t, s.script)
	r := lab.Finish(t, h.Command(lab.Root, "sh", "-c", command+" --json")).Result(t)
	if !slices.ContainsFunc(lab.Data[tools.Diagnosis](t, r).Findings, s.expects[0].metBy) {
		t.Errorf("%s did not name the fault: %s", command, r)
	}
}

// wantLifeOfAPackage takes both packages through what an administrator does with them. Each command gets a package's name in $p.
func wantLifeOfAPackage(t *testing.T, h *lab.Host, install, upgrade, remove string) {
	t.Helper()
	const admin = "sudo -u auscult auscult-server "
	unit := func(want string) {
		t.Helper()
		if got := h.Run(t, "echo $(systemctl is-enabled auscult-server) $(systemctl is-active auscult-server)"); got != want {
			t.Fatalf("the unit is %q, want %q\n%s", got, want, h.Run(t, "journalctl -u auscult-server"))
		}
	}
	h.Run(t, "p=auscult; "+install)
	wantMainJob(t, h, "auscult diagnose")
	wantText(t, h.Run(t, "auscult --version; getent passwd; ls /etc /var/lib"), []string{"auscult v"}, "auscult:", "\nauscult")

	h.Run(t, "p=auscult-server; "+install)
	unit("disabled inactive")
	h.Run(t, "p=auscult-server; "+upgrade)
	unit("disabled inactive")
	h.Write(t, "/etc/auscult/config.toml", "server.listen = '127.0.0.1:8123'\n", 0o644)
	h.Run(t, admin+"token create --name alice --role viewer; systemctl enable -q --now auscult-server; systemctl reload auscult-server")

	const ready = "curl -fsSo /dev/null http://127.0.0.1:8123/readyz; systemctl show -P MainPID auscult-server"
	before := h.Run(t, ready)
	h.Run(t, "for p in auscult auscult-server; do "+upgrade+"; done")
	unit("enabled active")
	if h.Run(t, ready) == before {
		t.Error("the old server still runs after an upgrade")
	}

	h.Run(t, "for p in auscult-server auscult; do "+remove+"; done")
	unit("inactive")
	if left := h.Run(t, "pgrep -u auscult || :; find /usr /etc/systemd -name '*auscult*'"); left != "" {
		t.Errorf("left after removal: %s", left)
	}
	h.Run(t, "for p in auscult auscult-server; do "+install+"; done; grep 8123 /etc/auscult/config.toml")
	unit("disabled inactive")
	wantText(t, h.Run(t, admin+"token list; "+admin+"audit verify; stat -c '%U %a' /var/lib/auscult-server"), []string{"alice", "auscult 700"})
}

func TestReleaseDeb(t *testing.T) {
	t.Parallel()
	h := snapshotHost(t)
	sendDebianPackages(t, h, "mandoc bash-completion")
	h.Run(t, "cd /srv; dpkg -i mandoc_*.deb bash-completion_*.deb")
	wantLifeOfAPackage(t, h, "dpkg -i /srv/${p}_*.deb", "dpkg -i /srv/${p}_*.deb", "dpkg --purge $p")

	if faults := h.Run(t, `dpkg --verify auscult auscult-server
		for page in /usr/share/man/man1/auscult*; do zcat $page | mandoc -T lint -W warning || echo $page; done`); faults != "" {
		t.Error(faults)
	}
	for script, want := range map[string]string{
		`mman auscult | sed 's/.\x08//g'`:                     "auscult-log-search(1)",
		`mman auscult-log-search | sed 's/.\x08//g'`:          "--unit UNIT",
		`mman auscult-server-token-create | sed 's/.\x08//g'`: "--role",
		`bash -c '. /usr/share/bash-completion/bash_completion; _completion_loader auscult
			COMP_WORDS=(auscult diag) COMP_CWORD=1 COMP_LINE="auscult diag" COMP_POINT=12; __start_auscult; echo "${COMPREPLY[@]}"'`: "diagnose",
		"fish -c 'complete -C \"auscult process-list --sort \"'":                "memory",
		"fish -c 'complete -C \"auscult-server tok\"'":                          "token",
		"zsh -c 'autoload compinit; compinit -D; echo $_comps[auscult-server]'": "_auscult-server",
	} {
		if got := h.RunAs(t, lab.Diag, script); !strings.Contains(got, want) {
			t.Errorf("%s: want %q in:\n%s", script, want, got)
		}
	}

	// The account has no login shell, and ssh starts a jump through one.
	h.RunAs(t, lab.Ops, `sudo -u auscult sh -ec 'cd; mkdir .ssh; ssh-keygen -qt ed25519 -N "" -f .ssh/id_ed25519
		echo "127.0.0.1,localhost $(cat /etc/ssh/ssh_host_ed25519_key.pub)" >.ssh/known_hosts
		printf "User diag\nHost web\nHostName 127.0.0.1\nProxyJump localhost\n" >.ssh/config; cat .ssh/id_ed25519.pub' | sudo tee -a /etc/ssh/authorized_keys
		sudo -u auscult auscult system-info --host web`)
}

func TestReleaseRPM(t *testing.T) {
	t.Parallel()
	h := snapshotHost(t)
	// On Debian, rpm's database knows none of the dependencies.
	const rpm = "rpm --force-debian --nodeps "
	wantLifeOfAPackage(t, h, rpm+"-i /srv/${p}_*.rpm", rpm+"--reinstall /srv/${p}_*.rpm", rpm+"-e $p")
	h.Run(t, "rpm --checksig /srv/*.rpm; rpm --verify --nodeps auscult auscult-server")
}

// TestReleaseContents reads an apk with tar, since Debian 12 has no apk-tools.
func TestReleaseContents(t *testing.T) {
	t.Parallel()
	h := snapshotHost(t)
	notices, err := os.ReadFile(filepath.Join(lab.ModuleDir(), "THIRD-PARTY-NOTICES.txt"))
	if err != nil {
		t.Fatal(err)
	}
	for _, program := range []string{"auscult", "auscult-server"} {
		for format, list := range map[string]string{"deb": "dpkg-deb -c", "rpm": "rpm -qlvp", "apk": "tar -tvf", "tar.gz": "tar -tvf"} {
			files := h.Run(t, fmt.Sprintf("%s /srv/%s_*.%s 2>/dev/null", list, program, format))
			licence := map[bool]string{true: "/LICENSE", false: "/copyright"}[format == "tar.gz"]
			wantText(t, files+"\n", []string{"/" + program + "\n", "/" + program + ".1.gz", "/_" + program, "/" + program + ".fish", licence, "/THIRD-PARTY-NOTICES.txt"}, "etc/", "rw-rw")
			if strings.Contains(files, "auscult-server.service") != (program == "auscult-server") {
				t.Errorf("the unit belongs with the server alone; %s.%s has:\n%s", program, format, files)
			}
		}
		// The SBOM comes from the binary and the notices from the source, so each checks the other.
		modules := strings.Fields(h.Run(t, `jq -r '.components[] | select(.type == "library") | .name' /srv/`+program+"_*.cdx.json"))
		for _, module := range modules {
			if module != "stdlib" && module != "github.com/auscult/auscult" && !strings.Contains(string(notices), "\n"+module+": ") {
				t.Errorf("%s links %s, which has no notice", program, module)
			}
		}
		if !slices.Contains(modules, "stdlib") || slices.Contains(modules, "github.com/jackc/pgx/v5") != (program == "auscult-server") {
			t.Errorf("the SBOM of %s lists %q", program, modules)
		}
	}
	wantText(t, h.Run(t, "cd /tmp; tar -xf /srv/auscult_*.tar.gz; auscult_*/auscult demo"), []string{"disk.deleted_open"})
}

func TestInstallFromAClone(t *testing.T) {
	t.Parallel()
	lab.Full(t)
	h := lab.Bare(t, lab.BaseImage)
	dir := t.TempDir()
	// Some machines turn version stamping off for every build.
	mustInCheckout(t, `git clone "file://$PWD" "$1/clone"; cd "$1/clone"; GOBIN="$1/bin" go install -buildvcs=auto ./cmd/...`, dir)
	commit := mustInCheckout(t, "git describe --tags --exact-match 2>/dev/null || git rev-parse --short=12 HEAD")
	sendFiles(t, h, dir, "bin")
	for _, program := range []string{"auscult", "auscult-server"} {
		wantText(t, h.Run(t, "/srv/bin/"+program+" --version"), []string{program + " v", commit})
	}
	wantMainJob(t, h, "/srv/bin/auscult diagnose")
}

// containerBase makes the image "base" from the host's own essential packages. It lacks ssh, which its one source of packages has.
const containerBase = `mkdir -p /base/srv/debs /base/var/lib/dpkg/info /base/var/lib/dpkg/updates; cd /base
	essential=$(dpkg-query -Wf '${Package} ${Essential}\n' | sed -n 's/ yes$//p')
	packages=$(apt-cache depends --recurse --installed --important $essential mawk apt passwd openssh-client ca-certificates | grep '^[a-z]' | grep -vx openssh-client |
		xargs dpkg-query -Wf '${db:Status-Status} ${Package}\n' 2>/dev/null | sed -n 's/^installed //p')
	for d in bin sbin lib lib64; do mkdir -p usr/$d; ln -s usr/$d $d; done
	dpkg -L $packages | grep ^/ | grep -vE '^/usr/(share/(doc|man|locale|info)|lib/[^/]*/gconv)/' |
		tar -c --no-recursion --ignore-failed-read -T - /etc/passwd /etc/group /etc/shadow /etc/gshadow /etc/pam.d/common-* /etc/alternatives/* 2>/dev/null | tar -x --keep-directory-symlink
	dpkg -s $packages >var/lib/dpkg/status; cp /var/lib/dpkg/info/format var/lib/dpkg/info
	cp /srv/openssh-client_*.deb srv/debs/ssh.deb
	(cd srv/debs; dpkg-deb -f ssh.deb; echo "Filename: ./ssh.deb"; echo "Size: $(wc -c <ssh.deb)"; echo "SHA256: $(sha256sum <ssh.deb | cut -c-64)") >srv/debs/Packages
	echo 'deb [trusted=yes] file:/srv/debs ./' >etc/apt/sources.list
	systemctl start docker; tar -c . | docker import - base`

func TestContainerImage(t *testing.T) {
	t.Parallel()
	lab.Full(t)
	h := lab.Up(t, lab.FullImage)
	if err := h.InstallServer(); err != nil {
		t.Fatal(err)
	}
	h.Run(t, "mkdir /srv/bin; mv /usr/local/bin/auscult* /srv/bin; chmod 700 /srv/bin/*")
	sendFiles(t, h, ".", ".dockerignore deploy/Containerfile LICENSE THIRD-PARTY-NOTICES.txt")
	sendDebianPackages(t, h, "openssh-client")
	h.Run(t, containerBase)
	h.Run(t, "cd /srv; DOCKER_BUILDKIT=1 docker build --network none --build-arg BASE=base -f deploy/Containerfile -t auscult . >&2")

	const run = "docker run --rm -i --read-only --cap-drop ALL --security-opt no-new-privileges --network host -v auscult:/var/lib/auscult "
	h.Run(t, run+`--entrypoint sh auscult -ec 'test $(id -u) != 0; test ! -w /tmp; mkdir .ssh; cat >.ssh/known_hosts; ssh-keygen -qt ed25519 -N "" -f .ssh/id_ed25519
		printf "Host web\nHostName 127.0.0.1\nUser root\n" >.ssh/config; cat .ssh/id_ed25519.pub' >>/etc/ssh/authorized_keys <<END
127.0.0.1 $(cat /etc/ssh/ssh_host_ed25519_key.pub)
END`)
	wantMainJob(t, h, run+"auscult diagnose --host web")
	h.Run(t, run+"-d --entrypoint auscult-server auscult --listen :8000 --behind-proxy --url https://auscult.example.com")
	h.Await(t, "curl -fsS http://127.0.0.1:8000/readyz")
	// Another container finds the call's records, so they went to the volume and not to a spool.
	wantText(t, h.Run(t, "docker stop $(docker ps -q) >/dev/null; docker run --rm --read-only --network none -v auscult:/var/lib/auscult auscult audit list"), []string{"diagnose"})
}
