package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/tool"
)

var fileList = tool.Define(tool.Spec{
	Name:      "file_list",
	Summary:   "List a directory's entries with mode, owner, size and time, and the owner and mode of each component of its path.",
	Risk:      tool.State,
	Rows:      50,
	FleetRows: 1000,
	Examples:  []string{"--path /etc/nginx", "--path /var/log --sort size --depth 3", "--path /etc --match '*.conf' --sort time", "--path /srv/app/data.db  # who can reach it"},
}, listFiles)

type listingQuery struct {
	Path  tool.Path   `json:"path" required:"true" help:"Directory, or one file."`
	Sort  string      `json:"sort" enum:"name,size,time" default:"name" help:"Largest or newest first."`
	Match tool.Search `json:"match" help:"Text in the name, or a glob."`
	Depth int         `json:"depth" min:"1" max:"16" default:"1" help:"Levels, on one file system."`
	tool.Page
}

// Check implements the rule of tool.Define.
func (q listingQuery) Check() error {
	if _, err := path.Match(string(q.Match.Text), ""); err != nil && q.isGlob() {
		return errors.New(`argument "match" is not a valid glob; close each [ with ]`)
	}
	return nil
}

func (q listingQuery) isGlob() bool { return strings.ContainsAny(string(q.Match.Text), "*?") }

type fileTable struct {
	// Path has its links followed. Components go from "/" down to it.
	Path       string    `json:"path"`
	Asked      string    `json:"asked,omitempty"`
	Components []fileRow `json:"components"`
	// Listed is false for a file, and for a directory that could not be read.
	Listed bool `json:"listed"`
	tool.Table[fileRow]
}

type fileRow struct {
	Mode     string        `json:"mode"`
	Owner    string        `json:"owner"`
	Group    string        `json:"group"`
	Size     measure.Bytes `json:"size"`
	Modified time.Time     `json:"modified"`
	Name     string        `json:"name" fleet:"key"`
	Target   string        `json:"target,omitempty"`
}

func listFiles(ctx context.Context, h host.Host, q listingQuery) (t fileTable, err error) {
	var (
		users, groups linux.Accounts
		components    []host.Info
		page          tool.Table[host.Info]
	)
	err = collect.Together(func() (err error) {
		users, groups, err = collect.Accounts(ctx, h)
		return err
	}, func() (err error) {
		if t.Path, components, err = pathComponents(ctx, h, string(q.Path)); err != nil {
			return err
		}
		if last := components[len(components)-1]; last.Path == t.Path && last.Mode.IsDir() {
			page, t.Listed, err = q.entries(ctx, h, t.Path)
		}
		return err
	})
	if t.Path != string(q.Path) {
		t.Asked = string(q.Path)
	}
	row := func(name string, e host.Info) fileRow {
		return fileRow{lsMode(e.Mode), users.Name(e.UID), groups.Name(e.GID), measure.Bytes(e.Size), e.Modified, name, e.Target}
	}
	for _, c := range components {
		t.Components = append(t.Components, row(c.Path, c))
	}
	below := strings.TrimSuffix(t.Path, "/") + "/"
	t.Table = tool.MapRows(page, func(e host.Info) fileRow { return row(strings.TrimPrefix(e.Path, below), e) })
	return t, err
}

// pathComponents goes as far as our account can, since where it stops is often the very question. A link
// that leads nowhere is shown as itself.
func pathComponents(ctx context.Context, h host.Host, name string) (resolved string, components []host.Info, err error) {
	file, err := h.Resolve(ctx, name)
	if err == nil {
		return file.Path, append(file.Parents, file.Info), nil
	}
	refused := errors.Is(err, fs.ErrPermission)
	if !refused && !errors.Is(err, fs.ErrNotExist) || host.IsGlob(name) {
		return "", nil, err
	}
	steps, statErr := h.Stat(ctx, host.NoFollow, append(host.Ancestors(name), name)...)
	if end := slices.IndexFunc(steps, func(s host.Info) bool { return s.Err != nil }); end >= 0 {
		steps = steps[:end]
	}
	// Where a link leads, policy has not judged.
	if link := slices.IndexFunc(steps, func(s host.Info) bool { return s.Mode&fs.ModeSymlink != 0 }); link >= 0 {
		steps = steps[:link+1]
	}
	if statErr != nil || len(steps) == 0 {
		return "", nil, cmp.Or(statErr, err)
	}
	switch last := steps[len(steps)-1].Path; {
	case refused:
		h.Missed("what lies beyond "+last, err)
	case last == name:
		h.Missed("the target of "+last, errors.New("it does not exist"))
	default:
		return "", nil, fmt.Errorf("%w; the path is there at least as far as %s", err, last)
	}
	return name, steps, nil
}

// entries keeps only those that could still be on the page, so memory does not grow with the directory.
func (q listingQuery) entries(ctx context.Context, h host.Host, dir string) (page tool.Table[host.Info], listed bool, err error) {
	start, err := q.Start()
	if err != nil {
		return page, false, err
	}
	var (
		kept            []host.Info
		total, refusals int
		refused         host.Info
		full            bool
	)
	order, wanted, matches := entryOrder(q.Sort), start+int(q.Limit), q.matcher()
	err = h.Walk(ctx, dir, q.Depth, func(e host.Info) error {
		if e.Err != nil {
			if refusals++; refusals == 1 || e.Path < refused.Path {
				refused = e
			}
		} else if matches(e.Path[strings.LastIndexByte(e.Path, '/')+1:]) {
			if total++; !full || order(e, kept[wanted-1]) < 0 {
				kept = append(kept, e)
			}
			if len(kept) >= 2*wanted {
				slices.SortFunc(kept, order)
				kept, full = kept[:wanted], true
			}
		}
		return nil
	})
	if errors.Is(err, fs.ErrPermission) {
		h.Missed("the entries of "+dir, err)
		return page, false, nil
	}
	if refusals > 0 {
		h.Missed(fmt.Sprintf("what is in %s, such as %s", measure.Count(refusals, "entry", "entries"), refused.Path), refused.Err)
	}
	slices.SortFunc(kept, order)
	return tool.PageAt(kept, start, total, q.Top), true, err
}

func (q listingQuery) matcher() func(name string) bool {
	if !q.isGlob() {
		return q.Match.In
	}
	return q.Match.Fits
}

func entryOrder(sort string) func(a, b host.Info) int {
	return func(a, b host.Info) int {
		switch {
		case sort == "size" && a.Size != b.Size:
			return cmp.Compare(b.Size, a.Size)
		case sort == "time" && !a.Modified.Equal(b.Modified):
			return b.Modified.Compare(a.Modified)
		}
		return strings.Compare(a.Path, b.Path)
	}
}

// lsMode words a mode as ls does, which Go's own String does not for links, devices and the special bits.
func lsMode(mode fs.FileMode) string {
	text := []byte(mode.Perm().String())
	if kind, special := map[fs.FileMode]byte{
		fs.ModeDir: 'd', fs.ModeSymlink: 'l', fs.ModeNamedPipe: 'p', fs.ModeSocket: 's',
		fs.ModeDevice: 'b', fs.ModeDevice | fs.ModeCharDevice: 'c',
	}[mode.Type()]; special {
		text[0] = kind
	}
	for i, bit := range []fs.FileMode{fs.ModeSetuid, fs.ModeSetgid, fs.ModeSticky} {
		if execute := &text[3*i+3]; mode&bit != 0 && *execute == 'x' {
			*execute = "sst"[i]
		} else if mode&bit != 0 {
			*execute = "SST"[i]
		}
	}
	return string(text)
}

// Lay implements tool.Layout.
func (t *fileTable) Lay(p tool.Printer) {
	headline := t.Path
	if t.Listed {
		headline += ", " + measure.Count(t.Total, "entry", "entries")
	}
	p.Headline(phrase(" leads to ", t.Asked, headline))
	p.Fields(&t.Components)
	layTable(p, "entries", "", t.Rows)
}
