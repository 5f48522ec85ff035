package lab

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// Up boots a fresh host that has auscult on its PATH, and stops it when the test ends.
// VMImage implies Full.
func Up(t testing.TB, image Image) *Host {
	t.Helper()
	h := Bare(t, image)
	check(t, h.Install())
	return h
}

// Bare is Up with no auscult on the host.
func Bare(t testing.TB, image Image) *Host {
	t.Helper()
	Need(t, Available())
	if image == VMImage {
		Full(t)
		_, err := exec.LookPath("qemu-system-x86_64")
		Need(t, err)
	}
	h, err := Boot(image)
	check(t, err)
	t.Cleanup(func() { check(t, h.Close()) })
	return h
}

// Available says why this machine cannot boot hosts, if it cannot.
func Available() error {
	if os.Geteuid() != 0 {
		return errors.New("booting lab hosts needs root")
	}
	if _, err := os.Stat("/etc/debian_version"); err != nil {
		return errors.New("booting lab hosts needs Debian")
	}
	for _, program := range []string{"debootstrap", "systemd-nspawn", "ip", "ssh"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("booting lab hosts needs %s; make test installs it", program)
		}
	}
	return nil
}

// Need skips the test if something is missing. In CI it fails the test instead.
func Need(t testing.TB, missing error) {
	t.Helper()
	if missing == nil {
		return
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("CI may not skip this test: %v", missing)
	}
	t.Skip(missing)
}

// Full skips the test unless LAB_FULL is set, as "make test-full" does.
func Full(t testing.TB) {
	t.Helper()
	if os.Getenv("LAB_FULL") == "" {
		t.Skip("slow; make test-full runs it")
	}
}

// Eventually repeats try until it returns nil. After a minute it fails the test with the last error.
func Eventually(t testing.TB, try func() error) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := try()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("still after a minute: %v", err)
		}
		time.Sleep(pause)
	}
}

// Run runs a script as root under "sh -e", and returns what it printed, less surrounding space.
func (h *Host) Run(t testing.TB, script string) string {
	t.Helper()
	return h.RunAs(t, Root, script)
}

// RunAs is Run for any account.
func (h *Host) RunAs(t testing.TB, user User, script string) string {
	t.Helper()
	out, err := h.Try(user, script)
	check(t, err)
	return strings.TrimSpace(out)
}

// Await repeats a script as root until it succeeds.
func (h *Host) Await(t testing.TB, script string) {
	t.Helper()
	Eventually(t, func() error {
		_, err := h.Try(Root, script)
		return err
	})
}

// Write writes a file that root owns, and any missing directories above it.
func (h *Host) Write(t testing.TB, path, content string, mode fs.FileMode) {
	t.Helper()
	check(t, h.Put(path, strings.NewReader(content), mode))
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
