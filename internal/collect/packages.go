package collect

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
)

const dpkgStatus, dpkgJournal, apkInstalled = "/var/lib/dpkg/status", "/var/lib/dpkg/updates/", "/lib/apk/db/installed"

// Installed is what a host's package databases hold. Nearly every host has just one.
type Installed struct {
	Packages []linux.Package
	// Interrupted is as in linux.PackageDamage.
	Interrupted    bool
	dpkg, apk, rpm bool
}

// Packages reads the databases of dpkg and apk in one round trip, and rpm's in a second.
func Packages(ctx context.Context, h host.Host) (Installed, error) {
	var in Installed
	var files Files
	var rpm []linux.Package
	var rpmErr error
	err := Together(
		func() (err error) { files, err = Read(ctx, h, dpkgStatus, dpkgJournal+"*", apkInstalled); return err },
		func() error {
			var out []byte
			out, in.rpm, rpmErr = queryRPM(ctx, h, host.RPM.Packages)
			rpm = linux.ParseRPMPackages(out)
			return nil
		},
	)
	if err != nil {
		return in, err
	}
	var journal [][]byte
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if number, ok := strings.CutPrefix(name, dpkgJournal); ok && unseen(files[name].Err) {
			h.Missed("what an unfinished run of dpkg left", files[name].Err)
		} else if ok && strings.Trim(number, "0123456789") == "" {
			journal = append(journal, files[name].Data)
		}
	}
	apk, _ := linux.ParseApkInstalled(files[apkInstalled].Data, nil)
	dpkg := linux.ParseDpkgStatus(files[dpkgStatus].Data, journal...)
	in.Packages, in.Interrupted, in.dpkg, in.apk = append(append(dpkg, apk...), rpm...), len(journal) > 0, len(dpkg) > 0, len(apk) > 0
	for _, failure := range []struct {
		what string
		err  error
	}{{"dpkg's database", files[dpkgStatus].Err}, {"apk's database", files[apkInstalled].Err}, {"rpm's database", rpmErr}} {
		if unseen(failure.err) && len(in.Packages) == 0 {
			return in, fmt.Errorf("%s: %w", failure.what, failure.err)
		} else if unseen(failure.err) {
			h.Missed(failure.what, failure.err)
		}
	}
	if len(in.Packages) == 0 {
		return in, status.Errorf(status.Unavailable, "%s has no database of dpkg, rpm or apk; other package managers are not read", h.Name())
	}
	return in, nil
}

// brokenPackages finds what an unfinished run of a package manager left behind.
// It is status.Unavailable on a host without dpkg, rpm or apk.
func brokenPackages(ctx context.Context, h host.Host) (linux.PackageDamage, error) {
	in, err := Packages(ctx, h)
	broken := slices.DeleteFunc(in.Packages, func(p linux.Package) bool { return p.State == "" })
	return linux.PackageDamage{Interrupted: in.Interrupted, Packages: broken}, err
}

// queryRPM looks for the database first, because rpm would make one.
func queryRPM(ctx context.Context, h host.Host, query func(host.RPM) host.Command) (out []byte, found bool, err error) {
	self, err := h.Self(ctx)
	if err != nil {
		return nil, false, err
	}
	matches, err := h.Glob(ctx, "/usr/lib/sysimage/rpm/rpmdb.sqlite", "/usr/lib/sysimage/rpm/Packages.db",
		"/var/lib/rpm/rpmdb.sqlite", "/var/lib/rpm/Packages")
	for _, m := range matches {
		if m.Err == nil {
			out, err = runFrom(ctx, h, query(host.RPM{Dir: path.Dir(m.Path), AsRoot: self.UID == 0}), "rpm and util-linux")
			return out, true, err
		} else if unseen(m.Err) {
			err = m.Err
		}
	}
	return nil, false, err
}
