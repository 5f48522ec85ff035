// Package lab boots throw-away Debian hosts, with real systemd and sshd, and runs Auscult against them.
// Nothing that it runs reads or writes the configuration or state of the person who runs it.
//
// Tests that use it carry the build tag "lab". Any number of processes may use it at once.
package lab

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"time"
)

// Image is what a host boots. Its recipe is in images/.
type Image string

// The images.
const (
	BaseImage Image = "base"
	// FullImage adds containers, databases, Java and PCP, all stopped.
	FullImage Image = "full"
	// ManagersImage adds dnf, ufw and firewalld to BaseImage. Its tests call Full.
	ManagersImage Image = "managers"
	// VMImage boots BaseImage on an emulated machine, slowly: cgroup v2, a kernel log and 1 GiB of its own.
	VMImage Image = "vm"
)

// User is an account on every host.
type User string

// The accounts.
const (
	Root User = "root"
	// Diag has no privileges and cannot read the journal.
	Diag User = "diag"
	// Ops has sudo without a password.
	Ops User = "ops"
)

// Host is a booted host.
type Host struct {
	Name string
	Addr string
	// SSHConfig defines each Alias of the host. To reach the host another way, change it in a copy.
	SSHConfig string
	// Key opens every account. KnownHosts holds the host's key under Addr.
	Key, KnownHosts string
	// Scratch holds the configuration and state of Auscult when it runs outside the host.
	Scratch string

	slot   *slot
	gating *sync.Mutex
}

// Boot starts a host without Auscult, building its image first if need be. Tests call Up instead.
func Boot(image Image) (*Host, error) {
	slot, err := claimSlot()
	if err != nil {
		return nil, err
	}
	state := slot.state()
	h := &Host{
		Name: slot.name(), Addr: fmt.Sprintf("10.203.%d.2", slot.number), slot: slot,
		SSHConfig: state + "/ssh_config", Key: state + "/id_ed25519", KnownHosts: state + "/known_hosts",
		Scratch: state + "/scratch", gating: new(sync.Mutex),
	}
	up := testhost("up", h.Name, strconv.Itoa(slot.number))
	up.Env = append(os.Environ(), "TESTHOST_IMAGE="+string(image))
	if _, err = output(up); err == nil {
		err = h.configureOutside("")
	}
	if err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

// Close stops the host and discards all that it wrote.
func (h *Host) Close() error { return h.slot.release() }

// Alias is the name under which SSHConfig reaches an account.
func (h *Host) Alias(user User) string {
	if user == Diag {
		return h.Name
	}
	return h.Name + "-" + string(user)
}

// Command prepares a program that runs inside the host, with no login. Killing it here leaves it running there.
func (h *Host) Command(user User, program string, args ...string) *exec.Cmd {
	argv := []string{"run", h.Name, "env"}
	if user != Root {
		name := string(user)
		argv = append(argv, "HOME=/home/"+name, "setpriv", "--init-groups", "--reuid", name, "--regid", name)
	}
	return testhost(append(append(argv, program), args...)...)
}

// Try runs a script under "sh -e" and returns what it printed. An error quotes its standard error.
func (h *Host) Try(user User, script string) (string, error) {
	return output(h.Command(user, "sh", "-ec", script))
}

// Put writes a file that root owns, and any missing directories above it.
func (h *Host) Put(path string, content io.Reader, mode fs.FileMode) error {
	cmd := h.Command(Root, "sh", "-ec", `mkdir -p "${1%/*}/"; cat >"$1"; chmod "$2" "$1"`, "sh", path, fmt.Sprintf("%o", mode.Perm()))
	cmd.Stdin = content
	_, err := output(cmd)
	return err
}

// Copy installs a program from this machine in the host's /usr/local/bin.
func (h *Host) Copy(program string) error {
	f, err := os.Open(program)
	if err != nil {
		return err
	}
	defer f.Close()
	return h.Put("/usr/local/bin/"+filepath.Base(program), f, 0o755)
}

func testhost(args ...string) *exec.Cmd {
	return exec.Command(filepath.Join(ModuleDir(), "test/lab/testhost"), args...)
}

// pipeGrace is how long to wait for a background process to let go of a script's output.
const pipeGrace = 2 * time.Second

// output is cmd.Output, with the standard error in the error.
func output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.WaitDelay = pipeGrace
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return stdout.String(), fmt.Errorf("%q: %w\n%s", cmd.Args[1:], err, &stderr)
	}
	return stdout.String(), nil
}
