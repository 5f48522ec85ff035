package inquiry

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/diagnose"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/status"
)

// How long a lead watches a counter. The slow window spans a step of what grows once a second.
const (
	trendWindow = time.Second
	slowWindow  = 1200 * time.Millisecond
)

// bind says where each fact comes from. Nothing is fetched until a rule asks.
func (q *inquiry) bind() {
	q.bindKernel()
	q.bindProcesses()
	q.bindUnits()
	q.bindStorage()
	q.bindFiles()
	q.bindLogs()
	q.bindNetwork()
	q.bindSoftware()
	q.bindContainers()
}

func (q *inquiry) bindKernel() {
	f, h := q.facts, q.host
	f.Vitals = fact(q, "load and memory", func(ctx context.Context) (linux.Vitals, error) {
		v, _, err := collect.Vitals(ctx, h)
		return v, err
	})
	f.Sockets = fact(q, "sockets", func(ctx context.Context) ([]linux.Socket, error) { return collect.Sockets(ctx, h) })
	f.Cgroup = batch(q, "cgroup limits", func(ctx context.Context, groups []linux.Cgroups) (map[linux.Cgroups]linux.CgroupUsage, error) {
		usage, err := collect.CgroupUsage(ctx, h, groups...)
		return keyed(groups, usage), err
	})
	f.File = batch(q, "the kernel's files", func(ctx context.Context, paths []string) (map[string][]byte, error) {
		files, err := h.Read(ctx, paths...)
		data := map[string][]byte{}
		for _, file := range files {
			if file.Err == nil || status.Of(file.Err) == status.NotFound {
				data[file.Path] = file.Data
			} else {
				h.Missed(file.Path, file.Err)
			}
		}
		return data, err
	})
	f.Trend = batch(q, "rates", func(ctx context.Context, globs []string) (map[string][]diagnose.Change, error) {
		s, err := collect.Twice(ctx, h, trendWindow, globs...)
		if err != nil {
			return nil, err
		}
		trends := map[string][]diagnose.Change{}
		for _, glob := range globs {
			trends[glob] = nil
			for path, file := range s.After {
				if file.Err == nil && host.MatchGlob(glob, path) {
					trends[glob] = append(trends[glob], change(s, path))
				}
			}
		}
		return trends, nil
	})
	f.SlowTrend = batch(q, "rates", func(ctx context.Context, looks []diagnose.Look) (map[diagnose.Look]diagnose.Change, error) {
		var paths []string
		for _, look := range looks {
			paths = append(paths, look.Path)
		}
		s, err := collect.Twice(ctx, h, slowWindow, paths...)
		if err != nil {
			return nil, err
		}
		trends := map[diagnose.Look]diagnose.Change{}
		for _, look := range looks {
			trends[look] = change(s, look.Path)
		}
		return trends, nil
	})
}

func change(s collect.Sample, path string) diagnose.Change {
	return diagnose.Change{Path: path, Before: s.Before[path].Data, After: s.After[path].Data, Window: s.Window}
}

func (q *inquiry) bindProcesses() {
	f, h := q.facts, q.host
	f.Activity = fact(q, "processes", func(ctx context.Context) (diagnose.Activity, error) {
		processes, s, err := collect.SampleProcesses(ctx, h, collect.CPU, diagnose.SampledFiles()...)
		a := diagnose.Activity{Processes: processes, Counters: map[string]diagnose.Change{}}
		for _, path := range diagnose.SampledFiles() {
			a.Counters[path] = change(s, path)
		}
		return a, err
	})
	const openFiles = "other users' open files and sockets"
	f.Descriptors = fact(q, openFiles, func(ctx context.Context) ([]linux.Descriptor, error) { return collect.Descriptors(ctx, h, openFiles) })
	f.Details = batch(q, "details of processes", func(ctx context.Context, pids []int) (map[int]linux.Process, error) {
		processes := make([]*linux.Process, len(pids))
		for i, pid := range pids {
			processes[i] = &linux.Process{ProcessStat: linux.ProcessStat{PID: pid}}
		}
		if err := collect.Describe(ctx, h, processes); err != nil {
			return nil, err
		}
		details := map[int]linux.Process{}
		for _, p := range processes {
			details[p.PID] = *p
		}
		return details, nil
	})
	f.Limits = batch(q, "limits of processes", func(ctx context.Context, pids []int) (map[int]linux.Limits, error) {
		limits, err := collect.Limits(ctx, h, pids...)
		return withBlanks(limits, pids, err)
	})
}

// withBlanks makes known, as empty, the keys of which there was nothing to learn, such as a process that has exited.
func withBlanks[K comparable, V any](values map[K]V, keys []K, err error) (map[K]V, error) {
	if err != nil {
		return nil, err
	}
	all := make(map[K]V, len(keys))
	for _, key := range keys {
		all[key] = values[key]
	}
	return all, nil
}

func (q *inquiry) bindUnits() {
	f, h := q.facts, q.host
	f.UnitList = fact(q, "units", func(ctx context.Context) ([]linux.UnitSummary, error) {
		return collect.UnitList(ctx, h, host.Manager{}, "")
	})
	f.Unit = batch(q, "units", func(ctx context.Context, names []string) (map[string]linux.Unit, error) {
		units, err := collect.Units(ctx, h, host.Manager{}, names...)
		if len(units) == len(names) {
			return keyed(names, units), err // a name may be an alias
		}
		byName := map[string]linux.Unit{}
		for _, u := range units {
			byName[u.Name] = u
		}
		return byName, err
	})
	f.UnitSettings = batch(q, "commands and settings of units", func(ctx context.Context, names []string) (map[string]linux.UnitSettings, error) {
		return collect.UnitSettings(ctx, h, host.Manager{}, names...), nil
	})
}

func (q *inquiry) bindStorage() {
	const walkFor = 2500 * time.Millisecond
	f, h := q.facts, q.host
	var mounts atomic.Pointer[mountTable]
	table := fact(q, "mounts", func(ctx context.Context) (mountTable, error) { return readMounts(ctx, h) })
	f.Mounts = func() ([]linux.Mount, bool) {
		t, ok := table()
		return t.shown, ok
	}
	f.Alias = func(name string) string {
		t, _ := table()
		return t.alias(name)
	}
	f.Space = needs(table, &mounts, batch(q, "the fill of file systems", func(ctx context.Context, points []string) (map[string]linux.FileSystem, error) {
		return mounts.Load().measure(ctx, h, points)
	}))
	f.Fill = single(q, "what fills the disk", func(ctx context.Context, dir string) (linux.Fill, error) {
		if strings.HasPrefix(dir, host.Hidden) {
			return linux.Fill{}, errors.New("the operator's deny list covers it")
		}
		// A container is given single files as mounts.
		if info, err := h.Resolve(ctx, dir); err != nil || !info.Mode.IsDir() {
			return linux.Fill{}, err
		}
		fill, err := collect.Fill(ctx, h, dir, 8, walkFor)
		if fill.CutShort && fill.Entries == 0 { // its time went on waiting for a stream
			return collect.Fill(ctx, h, dir, 8, walkFor)
		}
		return fill, err
	})

	var descriptors atomic.Pointer[[]linux.Descriptor]
	deleted := needs(table, &mounts, needs(f.Descriptors, &descriptors, single(q, "deleted files", func(ctx context.Context, _ struct{}) ([]linux.DeletedFile, error) {
		return collect.DeletedFiles(ctx, h, *descriptors.Load(), mounts.Load().real)
	})))
	f.Deleted = func() ([]linux.DeletedFile, bool) { return deleted(struct{}{}) }

	f.Filling = q.filling()
}

// filling measures the file systems again once the processes have been sampled, which costs no wait of its own.
func (q *inquiry) filling() diagnose.Fact[map[string]measure.Rate] {
	var first atomic.Pointer[[]linux.FileSystem]
	var measured time.Time
	again := fact(q, "growth of file systems", func(ctx context.Context) (map[string]measure.Rate, error) {
		var mounts []linux.Mount
		for _, fs := range *first.Load() {
			mounts = append(mounts, fs.Mount)
		}
		spaces, err := q.host.StatFS(ctx, mounts...)
		rates, window := map[string]measure.Rate{}, max(time.Since(measured), collect.Window)
		for i, s := range spaces {
			if s.Err == nil {
				rates[s.Path] = measure.Rate(float64((*first.Load())[i].Available-s.Available) / window.Seconds())
			}
		}
		return rates, err
	})
	return func() (map[string]measure.Rate, bool) {
		if first.Load() == nil {
			mounts, ok := q.facts.Mounts()
			var systems []linux.FileSystem
			for _, m := range linux.Storage(mounts) {
				fs, known := q.facts.Space(m.Path)
				if ok = ok && known; fs.Size > 0 && !m.CanHang() && !strings.HasPrefix(m.Path, host.Hidden) {
					systems = append(systems, fs)
				}
			}
			if !ok {
				return nil, false
			}
			measured = time.Now()
			first.Store(&systems)
		}
		if _, ok := q.facts.Activity(); !ok {
			return nil, false
		}
		return again()
	}
}
