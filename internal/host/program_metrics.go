package host

import (
	"strings"
	"time"

	"github.com/auscult/auscult/internal/linux"
)

// Sadf prints one day's file of sysstat, for linux.ParseSadf. The file's path is absolute.
func Sadf(file string) Command {
	return command(Facts, "sadf", "-d", "-U", file, "--", "-u", "-q", "-r", "-S", "-b", "-n", "DEV")
}

// PCPArchive is the absolute base name of one of pmlogger's archives. It is read with pmdumplog, which comes with
// every PCP and gives the values as recorded; pmrep is a package of its own, and interpolates peaks away.
type PCPArchive string

// Describe lists its metrics, for linux.ParsePCPMetrics.
func (a PCPArchive) Describe() Command { return command(Facts, "pmdumplog", "-d", string(a)) }

// HostValues prints linux.PCPHostMetrics, for linux.ParsePCPValues.
func (a PCPArchive) HostValues(since, until time.Time) Command {
	return a.values(Facts, since, until, strings.Fields(linux.PCPHostMetrics)...)
}

// LinkValues prints linux.PCPLinkMetrics.
func (a PCPArchive) LinkValues(since, until time.Time) Command {
	return a.values(Facts, since, until, strings.Fields(linux.PCPLinkMetrics)...)
}

// ProcessValues prints linux.PCPProcessMetrics, whose instances are named by their command lines.
func (a PCPArchive) ProcessValues(since, until time.Time) Command {
	return a.values(Text, since, until, strings.Fields(linux.PCPProcessMetrics)...)
}

// Values prints a numeric metric that Describe has listed.
func (a PCPArchive) Values(m linux.PCPMetric, since, until time.Time) Command {
	return a.values(Text, since, until, m.Name)
}

func (a PCPArchive) values(output Output, since, until time.Time, metrics ...string) Command {
	at := func(t time.Time) string { return "@" + t.UTC().Format(time.ANSIC) }
	return command(output, "pmdumplog", append([]string{"-x", "-Z", "UTC", "-S", at(since), "-T", at(until), "--", string(a)}, metrics...)...)
}
