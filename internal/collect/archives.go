package collect

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/status"
)

// Archives are the files in which sysstat and PCP recorded a window of time, newest first.
type Archives struct {
	window  logs.Window
	sysstat []string
	pcp     []pcpArchive
	// These say why some archives may be missing from the lists.
	unreadSysstat, unreadPCP error
	// Newest is when any archive was last written, inside the window or not. It is zero if there is none.
	Newest time.Time
}

type pcpArchive struct {
	name       host.PCPArchive
	start, end time.Time
}

const pcpHome = "/var/log/pcp/pmlogger/"

// FindArchives looks where the distributions keep them, in one round trip.
func FindArchives(ctx context.Context, h host.Host, w logs.Window) (Archives, error) {
	a := Archives{window: w}
	self, err := h.Self(ctx)
	if err != nil {
		return a, err
	}
	var infos []host.Info
	var files Files
	err = Together(
		func() (err error) {
			infos, err = h.Stat(ctx, host.NoFollow, "/var/log/sysstat/sa*", "/var/log/sa/sa*", pcpHome+"*/2*")
			return err
		},
		func() (err error) { files, err = Read(ctx, h, hostname); return err },
	)
	short := func(name string) string { name, _, _ = strings.Cut(name, "."); return name }
	slices.SortStableFunc(infos, func(a, b host.Info) int { return b.Modified.Compare(a.Modified) })
	pcp := map[string]pcpArchive{}
	for _, info := range infos {
		dir, name := path.Split(info.Path)
		logged, _, _ := strings.Cut(strings.TrimPrefix(info.Path, pcpHome), "/")
		switch {
		case logged == "*" && unseen(info.Err):
			a.unreadPCP = missArchive(h, pcpHome, info.Err)
		case strings.HasPrefix(dir, pcpHome) && short(logged) != short(files.Text(hostname)): // a central logger keeps other hosts' too
		case strings.HasPrefix(dir, pcpHome) && unseen(info.Err):
			a.unreadPCP = missArchive(h, dir, info.Err)
		case unseen(info.Err):
			a.unreadSysstat = missArchive(h, dir, info.Err)
		case info.Err != nil || !info.Mode.IsRegular():
		case !strings.HasPrefix(dir, pcpHome):
			a.addSysstat(h, info)
		default:
			if base, start, ok := pcpName(name, self.Zone); ok && pcp[base].name == "" {
				pcp[base] = pcpArchive{host.PCPArchive(dir + base), start, info.Modified.Add(time.Second)}
				a.saw(info)
			}
		}
	}
	var next time.Time
	for _, archive := range slices.SortedFunc(maps.Values(pcp), func(a, b pcpArchive) int { return cmp.Or(b.start.Compare(a.start), cmp.Compare(b.name, a.name)) }) {
		// The nightly merge rewrites an archive well after its last record. A name holds no seconds.
		if !next.IsZero() && next.Add(time.Minute).Before(archive.end) {
			archive.end = next.Add(time.Minute)
		}
		if next = archive.start; archive.start.Equal(midnight(archive.start)) {
			next = next.Add(time.Hour) // a day's archive starts when it was rotated, some minutes in
		}
		if !archive.start.After(w.Until) && !archive.end.Before(w.Since) {
			a.pcp = append(a.pcp, archive)
		}
	}
	return a, err
}

func midnight(t time.Time) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, t.Location())
}

func (a *Archives) saw(info host.Info) {
	if info.Modified.After(a.Newest) {
		a.Newest = info.Modified
	}
}

// addSysstat takes saDD and saYYYYMMDD, which hold the day before they were last written. sarDD is a report.
func (a *Archives) addSysstat(h host.Host, info host.Info) {
	const longestDay = 26 * time.Hour
	day, compression, _ := strings.Cut(strings.TrimPrefix(path.Base(info.Path), "sa"), ".")
	if day == "" || strings.Trim(day, "0123456789") != "" {
		return
	}
	switch a.saw(info); {
	case info.Modified.Add(time.Second).Before(a.window.Since) || info.Modified.Add(-longestDay).After(a.window.Until):
	case compression != "":
		a.unreadSysstat = missArchive(h, info.Path, status.Errorf(status.Unavailable, "sadf cannot read a compressed file; raise COMPRESSAFTER in sysstat's settings"))
	default:
		a.sysstat = append(a.sysstat, info.Path)
	}
}

// pcpName reads a file of the archive YYYYMMDD[.HH.MM][-NN]: a numbered volume, .meta or .index, perhaps compressed.
func pcpName(file string, zone *time.Location) (base string, start time.Time, ok bool) {
	for _, compression := range []string{".xz", ".zst", ".gz", ".bz2", ".lzma"} {
		file = strings.TrimSuffix(file, compression)
	}
	base = strings.TrimSuffix(file, path.Ext(file))
	stamp, _, _ := strings.Cut(base, "-")
	for _, layout := range []string{"20060102", "20060102.15.04"} {
		if start, err := time.ParseInLocation(layout, stamp, zone); err == nil {
			return base, start, true
		}
	}
	return "", start, false
}
