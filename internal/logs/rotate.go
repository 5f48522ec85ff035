package logs

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Name is a file that a directory holds.
type Name struct {
	Path     string
	Modified time.Time
}

// rotation is what a name says: the log that it is a copy of, and its date or number.
type rotation struct {
	Name
	log, date string
	number    int
	// doubtful is set for app.1.log, which is a copy only if there is an app.log. It could be a worker's log.
	doubtful bool
}

var rotatedName = sync.OnceValue(func() *regexp.Regexp {
	const date = `20\d\d-?[01]\d-?[0-3]\d(?:[-_T]?\d[-_:.\d]*?)??|1\d{9}`
	// The mark follows the name (app.log.1, app.log-20270102) or comes before its extension (app.1.log).
	return regexp.MustCompile(`^(.+?)(?:[-_.](` + date + `)(?:[-.](\d{1,3}))?|\.(\d{1,3}|old))(\.[a-z]{3,5})?$`)
})

func rotationOf(n Name) rotation {
	r := rotation{Name: n, log: n.Path}
	switch ext := path.Ext(n.Path); ext {
	case ".gz", ".xz", ".zst", ".bz2":
		r.log = strings.TrimSuffix(n.Path, ext)
	}
	dir, base := path.Split(r.log)
	if !strings.ContainsAny(base, "0123456789") && !strings.HasSuffix(base, ".old") {
		return r
	}
	// In 192.0.2.7.log, the 7 is no generation.
	if m := rotatedName().FindStringSubmatch(base); m != nil && (m[4] == "" || !strings.ContainsAny(path.Ext(m[1]), "0123456789")) {
		r.log, r.date, r.doubtful = dir+m[1]+m[5], m[2], m[4] != "" && m[5] != ""
		r.number, _ = strconv.Atoi(m[3] + m[4])
	}
	return r
}

// Group sorts files into logs, in order of name. Each log lists its live file, if it has one, and then its
// rotated copies, newest first.
func Group(names []Name) [][]string {
	present := map[string]bool{}
	for _, n := range names {
		present[n.Path] = true
	}
	byLog := map[string][]rotation{}
	for _, n := range names {
		r := rotationOf(n)
		if r.doubtful && !present[r.log] {
			r = rotation{Name: n, log: n.Path}
		}
		byLog[r.log] = append(byLog[r.log], r)
	}
	var logs [][]string
	for _, log := range slices.Sorted(maps.Keys(byLog)) {
		logs = append(logs, newestFirst(log, byLog[log]))
	}
	return logs
}

// newestFirst goes by names, as compressing or restoring a copy can change its time, unless schemes are mixed.
func newestFirst(live string, files []rotation) []string {
	mixed := slices.ContainsFunc(files, func(r rotation) bool { return r.date != "" }) &&
		slices.ContainsFunc(files, func(r rotation) bool { return r.date == "" && r.Path != live })
	slices.SortFunc(files, func(a, b rotation) int {
		switch {
		case a.Path == live:
			return -1
		case b.Path == live:
			return 1
		case mixed:
			return cmp.Or(b.Modified.Compare(a.Modified), strings.Compare(a.Path, b.Path))
		case a.date != "":
			return cmp.Or(strings.Compare(b.date, a.date), b.number-a.number, strings.Compare(a.Path, b.Path))
		}
		return cmp.Or(a.number-b.number, strings.Compare(a.Path, b.Path))
	})
	paths := make([]string, len(files))
	for i, r := range files {
		paths[i] = r.Path
	}
	return paths
}

// Copies lists the rotated copies of a live file among its neighbours, newest first. A copy has none.
func Copies(live string, neighbours []Name) []string {
	stem := strings.TrimSuffix(live, path.Ext(live))
	var copies []rotation
	for _, n := range neighbours {
		if n.Path == live || !strings.HasPrefix(n.Path, stem) {
			continue
		}
		if r := rotationOf(n); r.log == live {
			copies = append(copies, r)
		}
	}
	return newestFirst(live, copies)
}
