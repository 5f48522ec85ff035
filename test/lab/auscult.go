package lab

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Way is where Auscult runs and as whom it sees the host.
type Way struct {
	// SSH runs Auscult on this machine; otherwise it runs inside the host.
	SSH  bool
	User User
	Sudo bool
	// Gate first puts the host behind a gate, which runs as root only for the User Root.
	Gate bool
}

// The ways.
var (
	LocalRoot = Way{User: Root}
	LocalDiag = Way{User: Diag}
	SSHRoot   = Way{SSH: true, User: Root}
	SSHDiag   = Way{SSH: true, User: Diag}
	SSHSudo   = Way{SSH: true, User: Ops, Sudo: true}
	GateRoot  = Way{SSH: true, User: Root, Gate: true}
	GateDiag  = Way{SSH: true, User: Diag, Gate: true}

	// RootWays see everything, DiagWays are unprivileged, and Ways is both.
	RootWays = []Way{LocalRoot, SSHRoot}
	DiagWays = []Way{LocalDiag, SSHDiag}
	Ways     = []Way{LocalRoot, SSHRoot, LocalDiag, SSHDiag}
)

// String names a subtest.
func (w Way) String() string {
	name := "local-" + string(w.User)
	if w.SSH {
		name = "ssh-" + string(w.User)
	}
	if w.Gate {
		name = "gate-" + string(w.User)
	}
	if w.Sudo {
		name += "-sudo"
	}
	return name
}

// Each runs a subtest for each way, in order.
func Each(t *testing.T, ways []Way, test func(t *testing.T, way Way)) {
	t.Helper()
	for _, way := range ways {
		t.Run(way.String(), func(t *testing.T) { test(t, way) })
	}
}

// ModuleDir is the root of the source tree.
func ModuleDir() string {
	dir, _ := os.Getwd() // under -trimpath, a program does not know where its source is
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}

// Binary builds the static auscult, once, and returns its path.
func Binary() (string, error) { return binary() }

var binary = sync.OnceValues(func() (string, error) { return Build("./cmd/auscult") })

// Build compiles one of the module's programs, without cgo, into bin/.
func Build(pkg string) (string, error) {
	path := filepath.Join(ModuleDir(), "bin", filepath.Base(pkg))
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", path, pkg)
	cmd.Dir = ModuleDir()
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	_, err := output(cmd)
	return path, err
}

// Install puts auscult on the host's PATH.
func (h *Host) Install() error {
	path, err := Binary()
	if err != nil {
		return err
	}
	return h.Copy(path)
}

// Target is the name by which Auscult, run that way, knows the host.
func (h *Host) Target(way Way) string {
	if way.SSH {
		return h.Alias(way.User)
	}
	return "local"
}

// Auscult prepares a subcommand. Over SSH it adds --ssh-config, and --host unless args has one.
func (h *Host) Auscult(way Way, args ...string) *exec.Cmd {
	args = slices.Clone(args)
	if way.Sudo {
		args = append(args, "--sudo")
	}
	if !way.SSH {
		return h.Command(way.User, "auscult", args...)
	}
	if !slices.Contains(args, "--host") {
		args = append(args, "--host", h.Target(way))
	}
	var err error
	if way.Gate {
		var file string
		file, err = h.gate(way)
		args = append(args, "--config", file)
	}
	cmd := h.Outside(append(args, "--ssh-config", h.SSHConfig)...)
	cmd.Err = cmp.Or(cmd.Err, err)
	return cmd
}

// Outside prepares auscult on this machine with exactly these arguments, its files in Scratch.
func (h *Host) Outside(args ...string) *exec.Cmd {
	path, err := Binary()
	cmd := exec.Command(path, args...)
	cmd.Env = h.Environ()
	if err != nil {
		cmd.Err = err
	}
	return cmd
}

// Environ is the whole environment of a program that must keep its files in Scratch.
func (h *Host) Environ() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + h.Scratch, "XDG_CONFIG_HOME=" + h.Scratch + "/config",
		"XDG_STATE_HOME=" + h.Scratch + "/state", "XDG_RUNTIME_DIR=" + h.Scratch + "/run",
	}
}

// Configure sets Auscult's configuration, inside the host and outside it, for what starts from now on.
func (h *Host) Configure(t testing.TB, toml string) {
	t.Helper()
	check(t, h.SetConfiguration(toml))
}

// SetConfiguration is Configure outside a test.
func (h *Host) SetConfiguration(toml string) error {
	return cmp.Or(h.Put("/etc/auscult/config.toml", strings.NewReader(toml), 0o644), h.configureOutside(toml))
}

// configureOutside always writes a file, so that this machine's own /etc/auscult is never read.
func (h *Host) configureOutside(toml string) error {
	for _, dir := range []string{"/config/auscult", "/run"} {
		if err := os.MkdirAll(h.Scratch+dir, 0o700); err != nil {
			return err
		}
	}
	return os.WriteFile(h.Scratch+"/config/auscult/config.toml", []byte(toml), 0o600)
}
