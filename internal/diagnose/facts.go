package diagnose

import (
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
)

// Fact gives a value, or false while it is unknown: not fetched yet, or out of reach. Once known, it
// never changes. Rules share it, and must not change it either.
type Fact[V any] func() (V, bool)

// Lookup is a Fact for each key. Keys that are asked for together are fetched together.
type Lookup[K comparable, V any] func(K) (V, bool)

// Focus is what the caller asks about. The zero value is the whole host, now.
type Focus struct {
	Unit, Path   string
	Port         int
	Since, Until time.Time
}

// past reports whether the caller asks about a period.
func (f Focus) past() bool { return !f.Since.IsZero() || !f.Until.IsZero() }

// Facts is all that rules know of a host.
type Facts struct {
	Focus
	Now        time.Time
	Self       host.Self
	Thresholds host.Thresholds

	Vitals      Fact[linux.Vitals]
	Activity    Fact[Activity]
	Descriptors Fact[[]linux.Descriptor]
	Sockets     Fact[[]linux.Socket] // TCP and UDP, without owners
	Mounts      Fact[[]linux.Mount]
	UnitList    Fact[[]linux.UnitSummary]
	// Filling is how fast each file system filled while Activity was sampled, by mount point.
	Filling Fact[map[string]measure.Rate]
	Deleted Fact[[]linux.DeletedFile]

	Space        Lookup[string, linux.FileSystem] // by mount point
	Fill         Lookup[string, linux.Fill]
	Unit         Lookup[string, linux.Unit]
	UnitSettings Lookup[string, linux.UnitSettings]
	Cgroup       Lookup[linux.Cgroups, linux.CgroupUsage]
	Details      Lookup[int, linux.Process] // owner, command and cgroups; see process
	Limits       Lookup[int, linux.Limits]
	Journal      Lookup[Excerpt, []Line] // oldest first
	// File is one of the guard's table of files. One that does not exist is known, and empty.
	File Lookup[string, []byte]
	// Trend reads such a file, or a glob of them, twice. It takes a second, so it is for leads.
	Trend Lookup[string, []Change]
	// Text is the first lines of a file, redacted. Where policy keeps them back, it is known and empty.
	Text Lookup[string, []string]
	// Tail is the last lines of a log, and Errors its warnings and worse between Since and Until; oldest first.
	Tail, Errors Lookup[string, []Line]
	// History is a longer Tail, for leads.
	History Lookup[string, []Line]
	// SlowTrend is a longer Trend of one file, for what grows slowly.
	SlowTrend Lookup[Look, Change]
	// Growth is how fast a file grows. Like Trend, it is for leads.
	Growth Lookup[string, measure.Rate]
	// List is the matches of a glob, links not followed. Tree is the files a few levels below a directory.
	List, Tree Lookup[string, []host.Info]
	Probe      Lookup[host.Probe, host.Probed]
	// Resolved is a path without its links, or "" if it does not exist.
	Resolved Lookup[string, string]
	// Stat follows links. A path that does not exist is known, and has an Err.
	Stat Lookup[string, host.Info]

	// Alias gives a path as Mounts and Space know it: one on a mount that the operator denies starts with host.Hidden.
	Alias func(path string) string

	NetworkFacts
	SoftwareFacts

	// Tally is kept by whoever supplies the facts.
	Tally Tally
	memos memos
}

// Tally counts the answers that were unknown, which tells whether a rule has had its last word.
type Tally struct {
	// Round goes up whenever facts arrive.
	Round           int
	Pending, Failed int
}

// Activity is the host over a fraction of a second.
type Activity struct {
	Processes []*linux.Process // by pid
	// Counters holds the files of SampledFiles.
	Counters map[string]Change
}

// SampledFiles are the counters that every diagnosis reads twice.
func SampledFiles() []string {
	return []string{"/proc/stat", "/proc/vmstat", "/proc/diskstats", "/proc/net/dev"}
}

// Look is one watch of a file. Each Turn is watched anew, once it is asked for.
type Look struct {
	Path string
	Turn int
}

// Change is two readings of one file.
type Change struct {
	Path          string
	Before, After []byte
	Window        time.Duration
}

// Rate is how fast a counter in the file grew, each second.
func (c Change) Rate(counter func([]byte) int64) float64 {
	if c.Window <= 0 || len(c.Before) == 0 {
		return 0
	}
	return float64(max(counter(c.After)-counter(c.Before), 0)) / c.Window.Seconds()
}

// Excerpt selects the newest entries of the journal.
type Excerpt struct {
	Unit string
	// Match is one FIELD=value, and Priority the least grave level wanted.
	Match, Priority string
	Since, Until    time.Time
	Limit           int
}

// memos holds what several rules derive from the facts.
type memos struct {
	units     memo[[]linux.Unit]
	troubles  memo[[]*Trouble]
	logFiles  memo[[]host.Info]
	written   memo[[]host.Info]
	missed    memo[missed]
	recent    memo[[]Line]
	running   memo[[]Line]
	listeners memo[[]linux.Socket]
	attempts  memo[[]*attempt]
}

type memo[V any] struct {
	value V
	done  bool
	tally Tally // the round in which it was made, and what was unknown then
}

// get computes a value once or, while it rests on pending facts, once a round.
func (m *memo[V]) get(f *Facts, compute func() V) V {
	if m.done && (m.tally.Pending == 0 || m.tally.Round == f.Tally.Round) {
		f.Tally.Pending += m.tally.Pending
		f.Tally.Failed += m.tally.Failed
		return m.value
	}
	before := f.Tally
	m.value, m.done = compute(), true
	m.tally = Tally{before.Round, f.Tally.Pending - before.Pending, f.Tally.Failed - before.Failed}
	return m.value
}

// settled reports whether all that ask wanted has arrived or failed. It keeps a rule from following a
// costly lead on half the facts.
func (f *Facts) settled(ask func()) bool {
	before := f.Tally.Pending
	ask()
	return f.Tally.Pending == before
}
