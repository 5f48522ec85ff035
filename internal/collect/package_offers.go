package collect

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
)

// Offered is what the cached lists of a host's repositories hold. Nothing refreshes them.
type Offered struct {
	Offers []linux.Offer
	// Dated is the time of the newest list.
	Dated time.Time
}

// repositories is one package manager's view of its lists.
type repositories struct {
	name, refresh string
	lists         []string
	used          bool
	ask           func(ctx context.Context, h host.Host, word string) ([]linux.Offer, error)
}

// Offers lists the packages whose name holds a word or, given none, the upgrades of what is installed.
// The package managers themselves answer, since pins, priorities, excludes and modules decide what is on offer.
func Offers(ctx context.Context, h host.Host, in Installed, word string) (Offered, error) {
	var all Offered
	var failure error
	answered := false
	for _, r := range []repositories{
		{"apt", "apt update", []string{"/var/lib/apt/lists/*_Packages*"}, in.dpkg, askApt},
		{"dnf", "dnf makecache", []string{"/var/cache/dnf/*/repodata/repomd.xml", "/var/cache/libdnf5/*/repodata/repomd.xml"}, in.rpm, askDNF},
		{"apk", "apk update", []string{"/var/cache/apk/APKINDEX.*", "/etc/apk/cache/APKINDEX.*"}, in.apk, askApk},
	} {
		if !r.used {
			continue
		}
		var offers []linux.Offer
		var dated time.Time
		err := Together(
			func() (err error) { dated, err = r.dated(ctx, h); return err },
			func() (err error) { offers, err = r.ask(ctx, h, word); return err },
		)
		if err != nil {
			h.Missed("what "+r.name+" offers", err)
			failure = cmp.Or(failure, err)
			continue
		}
		if answered, all.Offers = true, append(all.Offers, offers...); dated.After(all.Dated) {
			all.Dated = dated
		}
	}
	if answered {
		return all, nil
	}
	return all, failure
}

// dated fails where there are no lists, when a package manager would say that all is up to date.
func (r repositories) dated(ctx context.Context, h host.Host) (newest time.Time, err error) {
	lists, err := h.Stat(ctx, host.Follow, r.lists...)
	for _, list := range lists {
		if list.Err == nil && list.Modified.After(newest) {
			newest = list.Modified
		} else if unseen(list.Err) {
			err = list.Err
		}
	}
	if err == nil && newest.IsZero() {
		err = status.Errorf(status.Unavailable, "%s has no cached lists; %q fetches them", r.name, r.refresh)
	}
	return newest, err
}

func askApt(ctx context.Context, h host.Host, word string) ([]linux.Offer, error) {
	cmd, parse := host.AptUpgrades(), linux.ParseAptUpgrades
	if word != "" {
		cmd, parse = host.AptOffers(word), linux.ParseAptList
	}
	out, err := h.Run(ctx, cmd)
	if exit, ok := errors.AsType[*host.ExitError](err); ok {
		exit.Stderr = lastLine(exit.Stderr) // apt opens with a warning about scripts
	}
	return parse(out), asPermission(err)
}

func askApk(ctx context.Context, h host.Host, word string) ([]linux.Offer, error) {
	cmd := host.ApkOffers(word)
	if word == "" {
		cmd = host.ApkUpgrades()
	}
	out, err := h.Run(ctx, cmd)
	return linux.ParseApkList(out), err
}

func askDNF(ctx context.Context, h host.Host, word string) ([]linux.Offer, error) {
	if self, err := h.Self(ctx); err != nil || self.UID != 0 {
		return nil, cmp.Or(err, fs.ErrPermission)
	}
	query := func(cmd host.Command) ([]linux.Offer, error) {
		out, err := runFrom(ctx, h, cmd, "util-linux")
		if exit, ok := errors.AsType[*host.ExitError](err); ok {
			exit.Program, exit.Stderr = "dnf", lastLine(exit.Stderr)
		}
		return linux.ParseDNFOffers(out), asPermission(err)
	}
	if word != "" {
		return query(host.DNFOffers(word))
	}
	var offers, fixes []linux.Offer
	var advisories []host.Match
	err := Together(
		func() (err error) { offers, err = query(host.DNFUpgrades(false)); return err },
		func() (err error) { fixes, err = query(host.DNFUpgrades(true)); return err },
		func() (err error) {
			advisories, err = h.Glob(ctx, "/var/cache/dnf/*/repodata/*updateinfo*", "/var/cache/libdnf5/*/repodata/*updateinfo*")
			return err
		},
	)
	fixed := map[string]bool{}
	for _, o := range fixes {
		fixed[o.Name] = true
	}
	// CentOS Stream, for one, publishes no advisories.
	for i := 0; i < len(offers) && len(advisories) > 0; i++ {
		offers[i].Security = new(fixed[offers[i].Name])
	}
	return offers, err
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}
