package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/auscult/auscult/test/lab"
)

// withHost boots a lab host for as long as work takes. All that was started there ends with it.
func withHost(image lab.Image, work func(*lab.Host) error) error {
	if err := lab.Available(); err != nil {
		return err
	}
	h, err := lab.Boot(image)
	if err != nil {
		return err
	}
	return errors.Join(work(h), h.Close())
}

// withFleet is withHost for light hosts. One in forced runs that command for every login.
func withFleet(size int, forced map[int]string, work func(*lab.Fleet) error) error {
	return withHost(lab.BaseImage, func(h *lab.Host) error {
		fleet, err := lab.StartFleet(h, size, forced)
		if err != nil {
			return err
		}
		return work(fleet)
	})
}

// equip installs Auscult, this program and the peer in the host.
func equip(h *lab.Host, p peer) error {
	self, err := lab.Build("./bench")
	if err != nil {
		return err
	}
	return errors.Join(h.Install(), h.Copy(self), p.install(h))
}

// enter runs this program again, with the same flags, in a host that also has the server.
func enter(image lab.Image, p peer) error {
	return withHost(image, func(h *lab.Host) error {
		if err := errors.Join(equip(h, p), h.InstallServer()); err != nil {
			return err
		}
		cmd := h.Command(lab.Root, "bench", append([]string{"-inside"}, os.Args[1:]...)...)
		cmd.Stdout, cmd.Stderr, cmd.WaitDelay = os.Stdout, os.Stderr, time.Second
		return cmd.Run()
	})
}

// copyTree copies a directory to the same place in the host.
func copyTree(h *lab.Host, dir string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	pack, unpack := exec.Command("tar", "-cC", "/", "."+dir), h.Command(lab.Root, "sh", "-c", "tar -xoC / && sync -f /")
	pack.Stderr, unpack.Stderr = os.Stderr, os.Stderr
	if unpack.Stdin, err = pack.StdoutPipe(); err != nil {
		return err
	}
	if err := pack.Start(); err != nil {
		return err
	}
	return errors.Join(unpack.Run(), pack.Wait())
}
