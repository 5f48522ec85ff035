package host

import (
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/linux"
)

// DpkgOwners finds paths in dpkg's lists of files, which dpkg-query would first load whole.
// A path must not hold a line break, which grep takes for another pattern.
func DpkgOwners(paths ...string) Command {
	args := []string{"--recursive", "--text", "--with-filename", "--null", "--line-regexp", "--fixed-strings", "--include=*.list"}
	for _, path := range paths {
		args = append(args, "--regexp="+path)
	}
	return command(Facts, "grep", append(args, "--", "/var/lib/dpkg/info")...)
}

// AptUpgrades lists every version of the packages that can be upgraded.
func AptUpgrades() Command { return aptList("--upgradable", "--all-versions") }

// AptOffers lists the packages whose name holds a word.
func AptOffers(word string) Command { return aptList("--verbose", "--", "*"+strings.ToLower(word)+"*") }

// apt saves both of its caches whenever the directory of the first is writable. Given one that cannot
// exist, it still reads the second, and builds what is out of date in memory.
func aptList(args ...string) Command {
	return command(Facts, "apt", append([]string{"--option=Dir::Cache::pkgcache=/proc/none/pkgcache.bin", "list"}, args...)...)
}

// ApkUpgrades lists the packages that can be upgraded. apk locks its database only to change it.
func ApkUpgrades() Command { return command(Facts, "apk", "--no-network", "list", "--upgradable") }

// ApkOffers lists the packages whose name holds a word.
func ApkOffers(word string) Command {
	return command(Facts, "apk", "--no-network", "list", "--available", "--", "*"+strings.ToLower(word)+"*")
}

// RPM is an rpm database.
type RPM struct {
	Dir string
	// AsRoot gives up root first. Even for a query, root's rpm writes beside the database, and
	// Berkeley DB's locks outlive a query that is killed.
	AsRoot bool
}

// Packages lists what is installed.
func (r RPM) Packages() Command { return r.query("--all", "--queryformat="+linux.RPMPackageFormat) }

// Owners lists the files of the packages that own some paths. A path must not hold "%", which starts a macro.
func (r RPM) Owners(paths ...string) Command {
	return r.query(append([]string{"--file", "--queryformat=" + linux.RPMFilesFormat, "--"}, paths...)...)
}

func (r RPM) query(args ...string) Command {
	args = append([]string{"--dbpath=" + r.Dir, "--query", "--nodigest", "--nosignature"}, args...)
	if !r.AsRoot {
		return command(Facts, "rpm", args...)
	}
	return command(Facts, "setpriv", asNobody("rpm", args)...)
}

func asNobody(program string, args []string) []string {
	return slices.Concat([]string{"--reuid=65534", "--regid=65534", "--clear-groups", "--no-new-privs", program}, args)
}

// DNFUpgrades lists the newest upgrade of each package, or the upgrades that a security advisory names.
func DNFUpgrades(security bool) Command {
	if security {
		return dnfQuery("--upgrades", "--security")
	}
	return dnfQuery("--upgrades", "--latest-limit=1")
}

// DNFOffers lists the packages whose name holds a word.
func DNFOffers(word string) Command {
	return dnfQuery("--available", "--latest-limit=1", "*"+word+"*") // dnf5 refuses "--"; the star keeps it from being an option
}

// dnfQuery needs root. No flag stops dnf from writing logs and locks, which for any account but root go to
// /var/tmp; so it runs as nobody, with no network and a /var/tmp of its own that vanishes with it.
// dnf5 copies root's lists to the account's home instead, so that is there too.
func dnfQuery(args ...string) Command {
	args = append([]string{
		"--cacheonly", "--quiet", "--noplugins", "--setopt=*.skip_if_unavailable=0", "repoquery", "--queryformat=" + linux.DNFOfferFormat,
	}, args...)
	private := []string{"--mount", "--propagation=private", "--net", "sh", "-c", `mount -n -t tmpfs tmpfs /var/tmp && HOME=/var/tmp exec setpriv "$@"`, "sh"}
	return command(Facts, "unshare", append(private, asNobody("dnf", args)...)...)
}

// DpkgUnfinished prints the first state in dpkg's database that an unfinished run left, if there is one.
func DpkgUnfinished() Command {
	return command(Facts, "grep", "-m1", "-E", "^Status: .*(half-|unpacked|triggers-|reinstreq)", "/var/lib/dpkg/status")
}
