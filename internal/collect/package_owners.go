package collect

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
)

// Owners names the package of each path that has one, in one round trip (two with rpm). Links are not followed.
func Owners(ctx context.Context, h host.Host, paths ...string) map[string]string {
	all, err := AllOwners(ctx, h, paths...)
	h.Missed("the packages that own files", err)
	owners := make(map[string]string, len(all))
	for name, packages := range all {
		owners[name] = packages[0]
	}
	return owners
}

// AllOwners is Owners for paths that several packages may share, as directories are.
func AllOwners(ctx context.Context, h host.Host, paths ...string) (linux.Owners, error) {
	wanted := map[string]bool{}
	for _, name := range paths {
		// No database can list a name with a line break.
		if path.IsAbs(name) && !strings.ContainsAny(name, "\n\x00") {
			for _, alias := range linux.UsrAliases(name) {
				wanted[alias] = true
			}
		}
	}
	if len(wanted) == 0 {
		return nil, nil
	}
	var dpkg, apk, rpm linux.Owners
	err := Together(
		func() (err error) { dpkg, err = dpkgOwners(ctx, h, wanted); return err },
		func() (err error) { rpm, err = rpmOwners(ctx, h, wanted); return err },
		func() error {
			files, err := Read(ctx, h, apkInstalled)
			if _, apk = linux.ParseApkInstalled(files[apkInstalled].Data, wanted); unseen(files[apkInstalled].Err) {
				return files[apkInstalled].Err
			}
			return err
		},
	)
	owners := linux.Owners{}
	for _, name := range paths {
		for _, alias := range linux.UsrAliases(name) {
			if found := slices.Concat(dpkg[alias], apk[alias], rpm[alias]); len(found) > 0 {
				slices.Sort(found)
				owners[name] = slices.Compact(found)
				break
			}
		}
	}
	return owners, err
}

// dpkgOwners searches while it finds out whether the host has dpkg at all, to save a round trip.
func dpkgOwners(ctx context.Context, h host.Host, wanted map[string]bool) (linux.Owners, error) {
	var out []byte
	var grepErr error
	err := Together(
		func() error {
			out, grepErr = h.Run(ctx, host.DpkgOwners(slices.Sorted(maps.Keys(wanted))...))
			return nil
		},
		func() error {
			matches, err := h.Glob(ctx, dpkgStatus)
			if err != nil {
				return err
			}
			return matches[0].Err
		},
	)
	if status.Of(err) == status.NotFound {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if exit, ok := errors.AsType[*host.ExitError](grepErr); ok && exit.Status == 1 {
		return nil, nil
	}
	return linux.ParseDpkgOwners(out), asPermission(grepErr)
}

func rpmOwners(ctx context.Context, h host.Host, wanted map[string]bool) (linux.Owners, error) {
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(wanted)), func(name string) bool { return strings.Contains(name, "%") })
	out, found, err := queryRPM(ctx, h, func(db host.RPM) host.Command { return db.Owners(paths...) })
	if found && len(paths) < len(wanted) {
		return linux.ParseRPMOwners(out, wanted), errors.New(`a path with "%" is not given to rpm, where it could start a macro`)
	}
	// rpm fails for each path that no package owns, with "error: file" if it is not on disk either.
	if exit, ok := errors.AsType[*host.ExitError](err); ok {
		err = nil
		for line := range strings.Lines(exit.Stderr) {
			if !strings.HasPrefix(line, "error: file ") && !strings.HasPrefix(line, "warning: ") && strings.HasSuffix(line, "\n") {
				exit.Stderr, err = line, exit
			}
		}
	}
	return linux.ParseRPMOwners(out, wanted), err
}
