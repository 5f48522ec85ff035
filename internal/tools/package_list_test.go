package tools

import (
	"testing"

	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/status"
)

const dpkgHost = `
-- /var/lib/dpkg/status --
Package: libcurl4
Status: install ok installed
Architecture: amd64
Version: 8.1

Package: curl
Status: hold ok installed
Architecture: amd64
Version: 8.1

Package: zsh
Status: install ok installed
Architecture: amd64
Version: 5.9
-- /var/lib/dpkg/updates/tmp.i --
-- /usr/bin/zsh --
-- /etc/alternatives/sh -> /usr/bin/zsh --
-- $ grep | exit=1 --
-- $ grep --regexp=/bin/zsh --
/var/lib/dpkg/info/zsh.list␀/bin/zsh
-- $ apt --upgradable --
curl/stable 8.2 amd64 [upgradable from: 8.1]

zsh/stable-security 5.10 amd64 [upgradable from: 5.9]
`

const aptLists = "-- /var/lib/apt/lists/main_binary-amd64_Packages.lz4 --\n"

func TestPackageList(t *testing.T) {
	rig := enginetest.New(t, All(), hosttest.New(dpkgHost, aptLists))
	reads(t, rig.Ask("package_list", "match", "CURL"), status.OK, "2 packages installed", "curl 8.1 yes amd64 libcurl4", "!interrupted")
	reads(t, rig.Ask("package_list", "state", "upgradable"), status.OK, "2 packages upgradable, 1 for security", "not refreshed", "REPOSITORY zsh 5.9 5.10 yes")
	reads(t, rig.Ask("package_list", "path", "/etc/alternatives/sh"), status.OK, "leads to /usr/bin/zsh", "zsh 5.9 amd64 /usr/bin/zsh", "!curl")
	reads(t, rig.Ask("package_list", "path", "/var/lib/dpkg/status"), status.OK, "no package owns")
	reads(t, rig.Ask("package_list", "path", "/nowhere"), status.NotFound)
	for _, pattern := range []string{"", "?installed", "-o", "a b"} {
		reads(t, rig.Ask("package_list", "state", "available", "match", pattern), status.Failed, "part of a package's name")
	}
}

func TestPackageListSaysWhatItCannotKnow(t *testing.T) {
	reads(t, enginetest.New(t, All(), hosttest.New(dpkgHost)).Ask("package_list", "state", "upgradable"), status.Unavailable, `no cached lists; "apt update"`)
	reads(t, enginetest.New(t, All(), hosttest.New(dpkgHost), "paths.deny = ['/var/lib/dpkg']").Ask("package_list", "path", "/usr/bin/zsh"), status.Denied, "!5.9")
	failing := "-- $ apt --upgradable | exit=100 --\n\nWARNING: apt does not have a stable CLI interface.\n\nE: The list of sources could not be read.\n"
	reads(t, enginetest.New(t, All(), hosttest.New(dpkgHost, aptLists, failing)).Ask("package_list", "state", "upgradable"), status.Failed, "list of sources")
}

func TestPackageListAfterAnInterruptedUpgrade(t *testing.T) {
	journal := "-- /var/lib/dpkg/updates/0000 --\nPackage: zsh\nStatus: install ok unpacked\nArchitecture: amd64\nVersion: 5.10\n"
	reads(t, enginetest.New(t, All(), hosttest.New(dpkgHost, journal)).Ask("package_list"), status.OK, "1 broken", "--configure -a", "ARCH zsh 5.10 unpacked")
	reads(t, enginetest.New(t, All(), hosttest.New(dpkgHost, "-- /var/lib/dpkg/updates/ | denied --")).Ask("package_list"), status.Partial, "unfinished run of dpkg")
}

// These outputs are written from apk's documented formats.
func TestPackageListOnAlpine(t *testing.T) {
	rig := enginetest.New(t, All(), hosttest.New(`
-- /lib/apk/db/installed --
P:busybox
V:1.36.1-r28
A:x86_64
F:bin
R:busybox
-- /bin/busybox --
-- /bin/ls -> /bin/busybox --
-- $ grep | exit=2 --
grep: unrecognized option: recursive
-- /var/cache/apk/APKINDEX.b0a4f3c1.tar.gz --
-- $ apk --no-network --upgradable --
busybox-1.36.1-r29 x86_64 {busybox} (GPL-2.0-only) [upgradable from: busybox-1.36.1-r28]
`))
	reads(t, rig.Ask("package_list", "path", "/bin/ls"), status.OK, "busybox 1.36.1-r28")
	reads(t, rig.Ask("package_list", "state", "upgradable"), status.OK, "not all repositories say", "1.36.1-r28 1.36.1-r29", "!0 for security")
}

func TestPackageListOnRHEL(t *testing.T) {
	const rhel = "-- /var/lib/rpm/Packages --\n-- /opt/%x --\n-- $ setpriv rpm --all --\nbash\t4.4-1.el8\tx86_64\tThe shell\n"
	locked := "-- $ setpriv rpm --file | exit=1 --\nerror: cannot open Packages database in /var/lib/rpm\nerror: file /a: No such file or directory\n"
	rig := enginetest.New(t, All(), hosttest.New(rhel, locked))
	reads(t, rig.Ask("package_list"), status.OK, "bash 4.4-1.el8")
	reads(t, rig.Ask("package_list", "path", "/var/lib/rpm"), status.Failed, "cannot open Packages")
	reads(t, rig.Ask("package_list", "path", "/opt/%x"), status.Failed, "macro")
}
