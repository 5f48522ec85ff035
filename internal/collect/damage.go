package collect

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

// LikelyDamage is brokenPackages for a host that is probably well. The databases take megabytes, so they are read
// only on a sign: an unfinished state in dpkg's, a journal that it left, or a change to rpm's or apk's in the last day.
func LikelyDamage(ctx context.Context, h host.Host) (linux.PackageDamage, error) {
	var unfinished []byte
	var infos []host.Info
	self, err := h.Self(ctx)
	if err != nil {
		return linux.PackageDamage{}, err
	}
	err = Together(
		// grep fails when it finds nothing, and where there is no dpkg.
		func() error { unfinished, _ = h.Run(ctx, host.DpkgUnfinished()); return nil },
		func() (err error) {
			infos, err = h.Stat(ctx, host.Follow, dpkgJournal+"*", apkInstalled, "/var/lib/rpm/rpmdb.sqlite", "/var/lib/rpm/Packages", dpkgStatus)
			return err
		},
	)
	if err != nil {
		return linux.PackageDamage{}, err
	}
	hasDpkg := infos[len(infos)-1].Err == nil
	if len(unfinished) == 0 && !slices.ContainsFunc(infos, func(i host.Info) bool {
		return i.Err == nil && (strings.HasPrefix(i.Path, dpkgJournal) || !hasDpkg && self.Now().Sub(i.Modified) < 24*time.Hour)
	}) {
		return linux.PackageDamage{}, nil
	}
	return brokenPackages(ctx, h)
}
