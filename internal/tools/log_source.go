package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/logs/match"
	"github.com/auscult/auscult/internal/logs/stamp"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

// logSource is the arguments that choose log lines. With no path or container, they are the journal's.
type logSource struct {
	Path      tool.Path          `json:"path" help:"File, with its rotated copies, or directory."`
	Unit      tool.Unit          `json:"unit" help:"Its journal."`
	Container host.ContainerName `json:"container" help:"Its output."`
	Kernel    bool               `json:"kernel" help:"The kernel's messages."`
	Boot      host.Boot          `json:"boot" help:"0 this boot, -1 the one before."`
	Match     tool.Text          `json:"match" help:"Literal text."`
	Regex     tool.Regex         `json:"regex" help:"RE2, such as oom|timeout."`
	Exclude   tool.Regex         `json:"exclude" help:"RE2 for lines to leave out."`
	Case      bool               `json:"case_sensitive" help:"Match case."`
	Level     string             `json:"level" enum:"debug,info,notice,warning,error,critical" help:"This or worse."`
	tool.Window
}

// Check refuses two sources at once.
func (s logSource) Check() error {
	switch {
	case s.Container != "" && (s.Path != "" || s.Unit != "" || s.Kernel || s.Boot != ""):
		return errors.New(`a container has a log of its own; give "container" without "path", "unit", "kernel" or "boot"`)
	case s.Path != "" && (s.Unit != "" || s.Kernel || s.Boot != ""):
		return errors.New(`"unit", "kernel" and "boot" choose from the journal, and "path" is a file; give one or the other`)
	case s.Unit != "" && s.Kernel:
		return errors.New(`the kernel's messages belong to no unit; give "unit" or "kernel"`)
	}
	return nil
}

// query resolves the arguments against the host's clock.
func (s logSource) query(self host.Self) (q logs.Query, err error) {
	if q.Since, q.Until, err = s.At(self.Now()); err != nil {
		return q, err
	}
	// Everything is debug or worse, including lines that state no level.
	if level := stamp.Named([]byte(s.Level)); level > stamp.Debug {
		q.Level = level
	}
	q.Match, err = match.New(match.Query{Text: string(s.Match), Regex: string(s.Regex), Exclude: string(s.Exclude), Case: s.Case})
	return q, err
}

// journal selects the source's part of the journal.
func (s logSource) journal() host.JournalQuery {
	q := host.JournalQuery{Boot: s.Boot}
	if s.Unit != "" {
		q.Units = []string{string(s.Unit)}
	}
	if s.Kernel {
		q.Matches = []string{"_TRANSPORT=kernel"}
	}
	return q
}

// logFiles lists a file with its rotated copies, or the logs of a directory. Policy judges each as it is opened.
func logFiles(ctx context.Context, h host.Host, name tool.Path) (logs.Files, error) {
	files := logs.Files{Open: h.Open, Missed: h.Missed}
	at, err := h.Resolve(ctx, string(name))
	if errors.Is(err, fs.ErrNotExist) {
		return files, noSuchLog(ctx, h, string(name))
	} else if err != nil {
		return files, err
	}
	if files.Directory = at.Mode.IsDir(); files.Directory {
		files.Logs, err = directoryLogs(ctx, h, at.Info)
		return files, err
	}
	var near []logs.Name
	if at.Mode.IsRegular() && !strings.HasPrefix(at.Path, "/proc/") && !strings.HasPrefix(at.Path, "/sys/") {
		err = h.Walk(ctx, path.Dir(at.Path), 1, func(info host.Info) error {
			if info.Err == nil && info.Mode.IsRegular() {
				near = append(near, logs.Name{Path: info.Path, Modified: info.Modified})
			}
			return nil
		})
		h.Missed("rotated copies of "+at.Path, err)
	}
	files.Logs = [][]string{append([]string{string(name)}, logs.Copies(at.Path, near)...)}
	return files, nil
}

func noSuchLog(ctx context.Context, h host.Host, name string) error {
	var names []string
	// Without a listing there is just no hint.
	_ = h.Walk(ctx, path.Dir(name), 1, func(info host.Info) error {
		names = append(names, path.Base(info.Path))
		return nil
	})
	hint := status.Closest(path.Base(name), names)
	if host.IsGlob(name) {
		hint = "; a path takes no wildcard, but a file brings its rotated copies and a directory all its logs"
	}
	return status.Errorf(status.NotFound, "no file %s on %s%s", name, h.Name(), hint)
}

func directoryLogs(ctx context.Context, h host.Host, top host.Info) ([][]string, error) {
	const depth, mostFiles = 4, 10_000
	dir := top.Path
	tooMany := fmt.Errorf("%s holds more than %d logs or %d files; name a file or a directory inside it", dir, logs.MaxLogs, mostFiles)
	var names []logs.Name
	inside := strings.TrimSuffix(dir, "/") + "/"
	err := h.Walk(ctx, dir, depth, func(info host.Info) error {
		// A link that leads elsewhere is a log, as in /var/log/containers. One that stays inside would count twice.
		target := info.Target
		if !path.IsAbs(target) {
			target = path.Join(path.Dir(info.Path), target)
		}
		leaves := info.Target != "" && !strings.HasPrefix(target, inside) && path.Ext(info.Path) == ".log"
		switch {
		case info.Err != nil:
			h.Missed(info.Path, info.Err)
		case info.Mode.IsDir() && info.Dev != top.Dev:
			h.Missed(info.Path, errors.New("on another file system; name it as the path"))
		case info.Mode.IsDir() && strings.Count(strings.TrimPrefix(info.Path, inside), "/") == depth-1:
			h.Missed(info.Path, fmt.Errorf("more than %d directories down; name it as the path", depth-1))
		case slices.Contains([]string{".journal", ".journal~"}, path.Ext(info.Path)):
		case info.Mode.IsRegular() || leaves:
			if names = append(names, logs.Name{Path: info.Path, Modified: info.Modified}); len(names) > mostFiles {
				return tooMany
			}
		}
		return nil
	})
	found := logs.Group(names)
	switch {
	case err != nil:
		return nil, err
	case len(found) > logs.MaxLogs:
		return nil, tooMany
	}
	return found, nil
}
