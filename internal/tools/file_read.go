package tools

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

var fileRead = tool.Define(tool.Spec{
	Name:      "file_read",
	Summary:   "Read numbered lines of a text file, compressed or not.",
	Risk:      tool.Content,
	Rows:      180,
	FleetRows: 1000,
	Examples: []string{
		"--path /etc/nginx/nginx.conf",
		"--path /etc/ssh/sshd_config --from-line 80 --limit 20",
		"--path /var/log/dpkg.log --from-line -20  # the last 20 lines",
	},
}, readFile)

type fileQuery struct {
	Path     tool.Path `json:"path" required:"true" help:"Absolute path."`
	FromLine int       `json:"from_line" default:"1" min:"-2147483647" help:"First line; -20 gives the last 20."`
	tool.Top
}

type fileLines struct {
	Path     string        `json:"path"`
	Size     measure.Bytes `json:"size" fleet:"same"`
	Modified time.Time     `json:"modified"`
	// Stored names the compression or encoding that was undone.
	Stored string `json:"stored,omitempty"`
	tool.Table[logs.Line]
}

func readFile(ctx context.Context, h host.Host, q fileQuery) (fileLines, error) {
	f, err := h.Open(ctx, string(q.Path))
	if err != nil {
		return fileLines{}, err
	}
	defer f.Close()
	file := fileLines{Path: f.Path, Size: measure.Bytes(f.Size), Modified: f.Modified.In(f.Zone)}
	part, err := f.Read(ctx, cmp.Or(q.FromLine, 1), int(q.Limit))
	if err != nil {
		return file, err
	}
	if len(part.Lines) == 0 && part.Total > 0 {
		return file, status.Errorf(status.NotFound, "%s has only %s; a negative from_line counts from its end",
			f.Path, measure.Count(part.Total, "line", "lines"))
	}
	h.Missed("the rest of "+f.Path, part.Damage)
	file.Stored, file.Rows, file.Total = part.Stored, part.Lines, part.Total
	file.After = func(shown int) tool.Resume {
		if shown == 0 || shown == len(part.Lines) && !part.More {
			return tool.Resume{}
		}
		return tool.Resume{FromLine: part.Lines[shown-1].Number + 1}
	}
	return file, nil
}

// Lay implements tool.Layout.
func (f *fileLines) Lay(p tool.Printer) {
	about := []string{f.Path}
	if len(f.Rows) == 0 {
		about = append(about, "empty")
	}
	// The kernel makes up the sizes and times of its own files.
	if !strings.HasPrefix(f.Path, "/proc/") && !strings.HasPrefix(f.Path, "/sys/") {
		about = append(about, strings.TrimSpace(f.Size.String()+" "+f.Stored), "modified "+measure.Clock(f.Modified))
	}
	p.Headline(strings.Join(about, ", "))
	for _, l := range f.Rows {
		if l.Cut {
			l.Text += "… (line cut)"
		}
		p.Line(strconv.Itoa(l.Number), l.Text)
	}
}
