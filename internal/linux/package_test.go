package linux

import (
	"fmt"
	"strings"
	"testing"
)

const dpkgSample = `Package: libc6
Status: hold ok installed
Architecture: amd64
Version: 2.36-9
Description: GNU C Library
 Package: not a field

Package: libc6
Status: install reinstreq half-installed
Architecture: i386
Version: 2.36-9

Package: gone
Status: deinstall ok config-files
Version: 1

Package: nginx
Status: install ok installed
Architecture: amd64
Version: 1.22
`

func TestDpkg(t *testing.T) {
	journal := []byte("Package: nginx\nStatus: install ok half-configured\nArchitecture: amd64\nVersion: 1.24\n")
	sameLines(t, ParseDpkgStatus([]byte(dpkgSample), journal), printed,
		"{libc6 2.36-9 amd64 GNU C Library true}", "{libc6 2.36-9 i386 half-installed false}", "{nginx 1.24 amd64 half-configured false}")
	sameLines(t, []any{
		ParseDpkgOwners([]byte("/var/lib/dpkg/info/libc6:amd64.list\x00/lib/a b\n/var/lib/dpkg/info/python3.11.list\x00/lib/a b\n")),
		UsrAliases("/usr/sbin/nginx"), UsrAliases("/bin/ls"), UsrAliases("/usr/share/x"), UsrAliases("/usrbin/x"), UsrAliases("/usr/bin"),
	}, printed, "map[/lib/a b:[libc6 python3.11]]",
		"[/usr/sbin/nginx /sbin/nginx]", "[/bin/ls /usr/bin/ls]", "[/usr/share/x]", "[/usrbin/x]", "[/usr/bin]")
}

const aptSample = `Listing...
curl/noble-backports 9.0 amd64
curl/noble-updates,noble-updates 8.5.3 amd64 [upgradable from: 8.5.1]
curl/noble-security 8.5.2 amd64
curl/now 8.5.1 amd64 [installed,upgradable to: 8.5.3]

tzdata/noble-updates 2026b all [upgradable from: 2026a]
tzdata/noble-security,now 2026a all [installed,upgradable to: 2026b]
tzdata/noble-security 2025a all
`

func offerWords(o Offer) string {
	if o.Security != nil {
		o.Summary += fmt.Sprint("security=", *o.Security)
	}
	return fmt.Sprintln(o.Name, o.Version, o.Arch, o.Repository, o.Summary)
}

func TestApt(t *testing.T) {
	sameLines(t, ParseAptUpgrades([]byte(aptSample)), offerWords,
		"curl 8.5.3 amd64 noble-updates security=true", "tzdata 2026b all noble-updates security=false")
	sameLines(t, ParseAptList([]byte("Listing...\na/stable,now 1 all [installed]\n  TCP/IP in a box\n\nb/now 2 all [installed,local]\n  by hand\n")),
		offerWords, "a 1 all stable TCP/IP in a box")
}

const rpmSample = "kernel-core\t5.14.0-1.el9\tx86_64\tK\nkernel-core\t5.14.0-2.el9\tx86_64\tK\ngpg-pubkey\tfd431d51-4ae0493b\t(none)\tkey\n" +
	"glibc\t2.34-1.el9\ti686\tC\nglibc\t2.34-1.el9\tx86_64\tC\nglibc\t1:2.34-2.el9\tx86_64\tC\n"

func TestRPM(t *testing.T) {
	sameLines(t, ParseRPMPackages([]byte(rpmSample)), func(p Package) string { return fmt.Sprintln(p.Name, p.Version, p.State) },
		"kernel-core 5.14.0-1.el9", "kernel-core 5.14.0-2.el9", "glibc 2.34-1.el9", "glibc 2.34-1.el9 duplicate", "glibc 1:2.34-2.el9 duplicate")
	sameLines(t, []Owners{ParseRPMOwners([]byte("file /x is not owned by any package\na\t/opt/a\na\t/opt/a/run\n"), map[string]bool{"/opt/a/run": true})},
		printed, "map[/opt/a/run:[a]]")
	sameLines(t, ParseDNFOffers([]byte("a\t0:1-1\tnoarch\tshop\tThe tool\n\na\t1-1\tsrc\tshop\tThe tool\n")), offerWords, "a 1-1 noarch shop The tool")
}

// Written from the documented formats of apk 2; the lab has no apk.
const (
	apkSample     = "C:Q1x=\nP:busybox\nV:1.36.1-r29\nA:x86_64\nT:Size optimized toolbox\nF:bin\nR:busybox\nF:etc\nR:securetty\n\nP:nginx\nV:1.26.2-r0\nA:x86_64\nf:s\nF:\nR:top\n"
	apkListSample = "py3-rich-13.7.1-r1 noarch {py3-rich} (MIT) [upgradable from: py3-rich-13.7.0-r0]\nWARNING: opening x-y-r: No such file\n"
)

func TestApk(t *testing.T) {
	packages, owners := ParseApkInstalled([]byte(apkSample), map[string]bool{"/bin/busybox": true, "/bin/securetty": true, "/top": true})
	sameLines(t, []any{packages, owners}, printed,
		"[{busybox 1.36.1-r29 x86_64 Size optimized toolbox false} {nginx 1.26.2-r0 x86_64 broken false}]", "map[/bin/busybox:[busybox] /top:[nginx]]")
	sameLines(t, ParseApkList([]byte(apkListSample)), offerWords, "py3-rich 13.7.1-r1 noarch")
}

func FuzzPackages(f *testing.F) {
	for _, seed := range []string{dpkgSample, aptSample, rpmSample, apkSample, apkListSample} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		wanted := map[string]bool{"/bin/busybox": true}
		apk, _ := ParseApkInstalled(data, wanted)
		records := max(len(apk), len(ParseDpkgStatus(data, data)), len(ParseDpkgOwners(data)), len(ParseAptList(data)), len(ParseAptUpgrades(data)),
			len(ParseRPMPackages(data)), len(ParseRPMOwners(data, wanted)), len(ParseDNFOffers(data)), len(ParseApkList(data)))
		if lines := strings.Count(string(data), "\n") + 1; records > lines || UsrAliases(string(data))[0] != string(data) {
			t.Errorf("%d records from %d lines", records, lines)
		}
	})
}
