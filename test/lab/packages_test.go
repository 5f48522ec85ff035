//go:build lab

package lab_test

import (
	"fmt"
	"testing"

	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/test/lab"
)

// packagesDebs installs two packages, and offers upgrades from a security suite, an ordinary one, and
// one that apt must not choose by itself.
const packagesDebs = `
deb() {
	mkdir -p /build/$1$2/DEBIAN /repo/dists/$3/main/binary-all
	printf 'Package: %s\nVersion: %s\nArchitecture: all\nMaintainer: lab\nDescription: The %s tool\n' $1 $2 $1 >/build/$1$2/DEBIAN/control
	dpkg-deb -Znone -b /build/$1$2 /build/$1$2.deb
	{ cat /build/$1$2/DEBIAN/control; printf 'Filename: x\nSize: 1\n\n'; } >>/repo/dists/$3/main/binary-all/Packages
}
deb orders 1 lab; deb orders 2 lab-security; deb orders 3 lab-updates; deb orders 4 lab-backports
deb billing 1 lab-security; deb billing 2 lab-updates; deb orders-extra 1 lab; deb torn 1 lab
dpkg -i /build/orders1.deb /build/billing1.deb
dpkg --unpack /build/torn1.deb
rm -f /etc/apt/sources.list
for suite in lab lab-security lab-updates lab-backports; do
	list=/repo/dists/$suite/main/binary-all/Packages
	printf 'Suite: %s\nDate: %s\nArchitectures: all\nComponents: main\nSHA256:\n %s %s main/binary-all/Packages\n' \
		$suite "$(date -Ru)" $(sha256sum <$list | cut -c1-64) $(wc -c <$list) >/repo/dists/$suite/Release
	echo "deb [trusted=yes arch=all] file:/repo $suite main" >>/etc/apt/sources.list
done
echo 'NotAutomatic: yes' >>/repo/dists/lab-backports/Release
apt-get update
touch -d '1 hour ago' /var/lib/dpkg/status # the cache is now out of date, so apt would save another
`

const packagesRPMMaker = `
mkdir -p /rpms /etc/rpm
echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros.db
build() {
	printf 'Name: %s\nVersion: %s\nRelease: 1\nEpoch: %s\nSummary: The tool\nLicense: MIT\nBuildArch: noarch\n' $1 $2 $3 >/rpms/spec
	printf '%%description\n%%install\ninstall -D /dev/null %%{buildroot}/opt/%s/run\n%%files\n/opt/%s\n' $1 $1 >>/rpms/spec
	rpmbuild --quiet -bb --define '_rpmdir /rpms' --define '__os_install_post %nil' /rpms/spec
}
`

// packagesRPMs builds packages in /rpms/noarch, and installs two of them.
const packagesRPMs = packagesRPMMaker + `build till 1 0; build stock 1 3
rpm -i --force-debian --nodeps /rpms/noarch/*
`

// packagesState shows any write to the package managers' files, or to where they keep logs and locks.
const packagesState = `find /var/cache /var/lib/apt /var/lib/dpkg /var/lib/rpm /var/lib/dnf /var/log/apt /var/log/dnf* /var/tmp /root/.rpmdb \
	-printf '%p %s %T@\n' 2>/dev/null | sha256sum`

type packagesRow struct {
	Name, Installed, Available, State string
	Security                          bool
}

func packagesOf(t *testing.T, h *lab.Host, way lab.Way, word func(packagesRow) string, flags ...string) []string {
	t.Helper()
	return factsRows(t, h.Call(t, way, "package_list", append(flags, "--limit", "500")...), word)
}

func packagesInstalled(p packagesRow) string { return p.Name + " " + p.Installed }
func packagesOffered(p packagesRow) string {
	return fmt.Sprint(p.Name, " ", p.Available, " ", p.Security)
}
func packagesName(p packagesRow) string { return p.Name }

func TestPackagesAgreeWithDpkgAndApt(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	h.Run(t, packagesDebs)
	before := h.Run(t, packagesState)
	lab.Each(t, lab.Ways, func(t *testing.T, way lab.Way) {
		factsSame(t, packagesOf(t, h, way, packagesInstalled), h.Run(t, `dpkg-query -Wf '${Package} ${Version}\n'`))
		if first := lab.Rows[packagesRow](t, h.Call(t, way, "package_list"))[0]; first.Name != "torn" || first.State != "unpacked" {
			t.Errorf("the broken package does not lead: %+v", first)
		}
		factsSame(t, packagesOf(t, h, way, packagesOffered, "--state", "upgradable"), h.RunAs(t, lab.Diag,
			`apt-get -s upgrade | awk '/^Inst/ { print $2, substr($4, 2), ($2 == "orders" ? "true" : "false") }'`))
		factsSame(t, packagesOf(t, h, way, packagesName, "--state", "available", "--match", "ORDER"),
			h.RunAs(t, lab.Diag, "apt-cache search --names-only order | cut -d' ' -f1"))
		for path, registered := range map[string]string{"/usr/bin/ls": "/bin/ls", "/sbin/nginx": "/usr/sbin/nginx", "/usr/bin/awk": "$(readlink -f /usr/bin/awk)"} {
			factsSame(t, packagesOf(t, h, way, packagesName, "--path", path), h.Run(t, "dpkg-query -S "+registered+" | cut -d: -f1"))
		}
	})
	if h.Run(t, packagesState) != before {
		t.Error("looking changed the package managers' files")
	}
}

func TestPackagesAgreeWithRPM(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.FullImage)
	// Asked without a database, rpm would make one.
	before := h.Run(t, packagesState)
	packagesOf(t, h, lab.LocalRoot, packagesName, "--path", "/usr/bin/ls")
	if h.Run(t, packagesState) != before {
		t.Error("looking made a database")
	}
	h.Run(t, packagesRPMs+"rm /var/lib/dpkg/status")
	installed := h.Run(t, `rpm -qa --qf '%{NAME} %{EVR}\n' | sed 's/ 0:/ /'`)
	before = h.Run(t, packagesState)
	lab.Each(t, lab.Ways, func(t *testing.T, way lab.Way) {
		factsSame(t, packagesOf(t, h, way, packagesInstalled), installed)
		factsSame(t, packagesOf(t, h, way, packagesName, "--path", "/opt/stock/run"), "stock")
		if r := h.Call(t, way, "package_list", "--path", "/etc/hosts"); r.Status != status.OK || len(lab.Rows[packagesRow](t, r)) > 0 {
			t.Errorf("a file that no package owns: %s", r)
		}
		wantRefusal(t, h.Call(t, way, "package_list", "--state", "upgradable"), status.Unavailable, "no cached lists")
	})
	if h.Run(t, packagesState) != before {
		t.Error("looking changed rpm's files")
	}
}

const packagesRepository = `
build till 2 0; build till 3 0; build stock 2 3; build till-extra 1 0
createrepo_c -q /rpms/noarch
echo '<updates><update type="security"><id>A-1</id><pkglist><collection>
<package name="till" version="2" release="1" epoch="0" arch="noarch"/></collection></pkglist></update></updates>' >/rpms/updateinfo.xml
modifyrepo_c /rpms/updateinfo.xml /rpms/noarch/repodata
mkdir -p /etc/yum.repos.d /etc/dnf/vars
printf '[shop]\nname=shop\nbaseurl=file:///rpms/noarch\nmetadata_expire=0\n' >/etc/yum.repos.d/shop.repo
echo 9 >/etc/dnf/vars/releasever
dnf -q makecache
rm /var/lib/dpkg/status
`

func TestPackagesAgreeWithDNF(t *testing.T) {
	lab.Full(t)
	t.Parallel()
	h := lab.Up(t, lab.ManagersImage)
	h.Run(t, packagesRPMs+packagesRepository)
	upgrades := h.Run(t, `dnf -qC check-update | sed 's/.noarch//' | while read -r name version _; do
		[ -z "$name" ] || echo $name $version $(dnf -qC check-update --security $name >/dev/null && echo false || echo true); done`)
	before := h.Run(t, packagesState)
	lab.Each(t, append(lab.RootWays, lab.SSHSudo), func(t *testing.T, way lab.Way) {
		factsSame(t, packagesOf(t, h, way, packagesOffered, "--state", "upgradable"), upgrades)
		factsSame(t, packagesOf(t, h, way, packagesOffered, "--state", "available", "--match", "till"), "till 3-1 false\ntill-extra 1-1 false")
	})
	wantRefusal(t, h.Call(t, lab.LocalDiag, "package_list", "--state", "upgradable"), status.Denied, "needs root")
	if h.Run(t, packagesState) != before {
		t.Error("looking changed dnf's files")
	}
	// dnf would pass over a repository that it has no cache of, and call the rest all that there is.
	h.Run(t, `printf '[new]\nname=new\nbaseurl=file:///none\nskip_if_unavailable=1\n' >/etc/yum.repos.d/new.repo`)
	wantRefusal(t, h.Call(t, lab.LocalRoot, "package_list", "--state", "upgradable"), status.Failed, "no cache for")
}
