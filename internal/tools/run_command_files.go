package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/command"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/redact"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

// mostBack is how many lines from a log's end a cursor may lead, since those after them are read again.
const mostBack = 100_000

var errTooFarBack = fmt.Errorf("the cursor leads more than %d lines back; use log_search", mostBack)

func expanded(ctx context.Context, h host.Host, operands []command.Arg) (names []string, err error) {
	for _, a := range operands {
		matches, err := h.Expand(ctx, a.Value)
		if err != nil {
			return nil, err
		}
		names = append(names, matches...)
	}
	return names, nil
}

// eachFile opens files until the page is full. If some can be read, the others are gaps.
func (t *transcript) eachFile(ctx context.Context, h host.Host, names []string, read func(name string, f *logs.File) error) error {
	var first error
	anyRead := false
	for _, name := range names {
		if t.Total == tool.Unknown {
			break
		}
		f, err := h.Open(ctx, name)
		if err == nil {
			err = errors.Join(read(name, f), f.Close())
		}
		if ctx.Err() != nil && len(t.Lines) > 0 {
			h.Missed(name+" and what follows", ctx.Err())
			t.Total = tool.Unknown
			return nil
		} else if ctx.Err() != nil {
			return ctx.Err()
		}
		if first, anyRead = cmp.Or(first, err), anyRead || err == nil; len(names) > 1 {
			h.Missed(name, err)
		}
	}
	if anyRead {
		return nil
	}
	return first
}

func shownText(l logs.Line) string {
	if l.Cut {
		return l.Text + "… (line cut)"
	}
	return l.Text
}

// files serves cat, head and tail.
func (t *transcript) files(ctx context.Context, h host.Host, line command.Line) error {
	names, err := expanded(ctx, h, line.Operands)
	if err != nil {
		return err
	}
	handler, lines := line.Entry.Handler, cmp.Or(line.Last("-n"), "10")
	count, _ := strconv.Atoi(strings.TrimLeft(lines, "+-")) // the table's grammar has judged it
	from := 1
	switch {
	case handler == command.Cat:
		count = math.MaxInt32
	case handler == command.Tail && lines[0] == '+':
		from, count = max(count, 1), math.MaxInt32
	case handler == command.Tail:
		if t.fromEnd = true; t.skip > mostBack {
			return errTooFarBack
		}
		slices.Reverse(names)
	}
	headed := len(names) > 1 && handler != command.Cat && !line.Has("-q --quiet")
	return t.eachFile(ctx, h, names, func(name string, f *logs.File) error {
		heading := "==> " + name + " <=="
		if headed {
			t.separate()
		}
		if headed && !t.fromEnd {
			t.add(heading)
		}
		err := t.lines(ctx, h, f, from, count, handler == command.Cat && line.Has("-n --number"))
		if headed && t.fromEnd {
			t.add(heading)
		}
		return err
	})
}

// separate puts an empty line between two files.
func (t *transcript) separate() {
	if t.Total > 0 {
		t.add("")
	}
}

// lines adds up to count lines of a file: from a line on or, for a log, its last.
func (t *transcript) lines(ctx context.Context, h host.Host, f *logs.File, from, count int, numbered bool) error {
	if count = min(count, t.wanted()); count == 0 || t.Total == tool.Unknown {
		return nil
	}
	passed := 0
	if t.fromEnd {
		from = -count
	} else {
		passed = min(max(t.skip-t.Total, 0), count-1) // lines of earlier pages need not be read
	}
	part, err := f.Read(ctx, from+passed, count-passed)
	if err != nil {
		return err
	}
	if len(part.Lines) == 0 {
		passed = min(passed, max(part.Total-from+1, 0))
	}
	if t.Total += passed; t.fromEnd {
		slices.Reverse(part.Lines)
	}
	if h.Missed("the rest of "+f.Path, part.Damage); part.More && len(part.Lines) < count-passed {
		h.Missed("the rest of "+f.Path, logs.ErrOutOfTime)
	}
	for _, l := range part.Lines {
		if numbered { // on through all the files
			l.Text = fmt.Sprintf("%6d\t%s", t.Total+1, l.Text)
		}
		t.add(shownText(l))
	}
	return nil
}

func (t *transcript) sysctl(ctx context.Context, h host.Host, line command.Line) error {
	var names []string
	swapped := strings.NewReplacer(".", "/", "/", ".") // the key of the link eth0.5 holds eth0/5
	for _, a := range line.Operands {
		if at := strings.IndexAny(a.Value, "./"); at >= 0 && a.Value[at] == '.' {
			a.Value = swapped.Replace(a.Value)
		}
		names = append(names, "/proc/sys/"+a.Value)
	}
	return t.eachFile(ctx, h, names, func(name string, f *logs.File) error {
		part, err := f.Read(ctx, 1, t.wanted())
		for _, l := range part.Lines {
			if key := swapped.Replace(strings.TrimPrefix(name, "/proc/sys/")); !line.Has("-n --values") {
				l.Text = key + " = " + l.Text
			} else if redact.Sensitive(key) {
				l.Text = redact.Mark
			}
			t.add(l.Text)
		}
		return err
	})
}

// unitFiles serves systemctl cat, whose files must pass the path rules like any other.
func (t *transcript) unitFiles(ctx context.Context, h host.Host, line command.Line) error {
	var typed, asked, names []string
	for _, a := range line.Operands {
		typed, asked = append(typed, a.Value), append(asked, instance(a.Value))
	}
	out, err := h.Run(ctx, host.Manager{}.ShowUnits(asked...)) // empty for a pattern that matches none
	if err != nil {
		return err
	}
	units := linux.ParseProperties(out)
	for _, properties := range units {
		u := properties.Unit(time.UTC)
		switch {
		case u.Load == "masked":
			t.add("# Unit " + u.Name + " is masked.")
		case u.File != "":
			names = append(append(names, u.File), u.DropIns...)
		case len(u.DropIns) > 0:
			names = append(names, u.DropIns...)
		case len(units) > 1:
			h.Missed(u.Name, errors.New("no file defines it"))
		}
		if u.NeedsReload {
			h.Missed("what systemd has loaded for "+u.Name, errors.New("its files have changed since the last daemon-reload, and new drop-ins are left out"))
		}
	}
	if len(names) == 0 && t.Total > 0 {
		return nil
	} else if len(names) == 0 {
		return status.Errorf(status.NotFound, "no file defines %s on %s; service_list names the units", strings.Join(typed, " or "), h.Name())
	}
	found, err := h.Glob(ctx, names...)
	if err != nil {
		return err
	}
	names = names[:0]
	for _, m := range found { // a gap must not name a file that is denied
		if h.Missed("a file of the unit", m.Err); m.Err == nil {
			names = append(names, m.Path)
		}
	}
	return t.eachFile(ctx, h, names, func(name string, f *logs.File) error {
		t.separate()
		t.add("# " + name)
		return t.lines(ctx, h, f, 1, math.MaxInt32, false)
	})
}

// instance makes up one for a template such as getty@.service, about which systemd answers no question.
func instance(unit string) string {
	if template, kind, found := strings.Cut(unit, "@"); found && (kind == "" || strings.LastIndexByte(kind, '.') == 0) {
		return template + "@auscult" + kind
	}
	return unit
}
