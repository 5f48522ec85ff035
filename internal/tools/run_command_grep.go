package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/auscult/auscult/internal/command"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/logs/match"
	"github.com/auscult/auscult/internal/tool"
)

// grep decides on redacted lines, as every search does.
func (t *transcript) grep(ctx context.Context, h host.Host, line command.Line) error {
	patterns, operands := line.All("-e"), line.Operands
	if len(patterns) == 0 {
		patterns, operands = []string{operands[0].Value}, operands[1:]
	}
	pattern, err := command.GrepPattern(line, patterns)
	if err != nil {
		return err
	}
	m, err := match.New(match.Query{Regex: pattern, Case: !line.Has("-i")})
	if err != nil {
		return err
	}
	names, err := expanded(ctx, h, operands)
	named := !line.Has("-h") && (line.Has("-H") || len(names) > 1)
	included := func(name string) bool {
		return !line.Has("--include") || slices.ContainsFunc(line.All("--include"), func(glob string) bool {
			matched, _ := path.Match(glob, path.Base(h.Screened(name))) // a bad pattern matches nothing, as in grep
			return matched
		})
	}
	if err == nil && line.Has("-r") {
		given := names
		names, err = filesBelow(ctx, h, names, included)
		named = named || !line.Has("-h") && !slices.Equal(given, names)
	} else {
		names = slices.DeleteFunc(names, func(name string) bool { return !included(name) })
	}
	if err != nil {
		return err
	}
	number := func(flags string, fallback int) int {
		if n, err := strconv.Atoi(line.Last(flags)); err == nil {
			return n
		}
		return fallback
	}
	g := grepping{transcript: t, line: line, named: named, most: number("-m", math.MaxInt)}
	g.query = logs.Grep{Match: m, Invert: line.Has("-v"), Numbered: line.Has("-n")}
	switch {
	case line.Has("-o"):
		g.parts, err = command.GrepParts(line, patterns)
	case !line.Has("-c -l"):
		g.query.Before, g.query.After = number("-B", number("-C", 0)), number("-A", number("-C", 0))
	}
	if err != nil {
		return err
	}
	early, cancel := logs.Early(ctx)
	defer cancel()
	t.Exit = 1
	return t.eachFile(early, h, names, func(name string, f *logs.File) error { return g.file(early, name, f) })
}

type grepping struct {
	*transcript
	line  command.Line
	query logs.Grep
	named bool
	most  int
	// parts, for -o, finds what is shown of a line.
	parts func(text string) []string
}

func (g *grepping) file(ctx context.Context, name string, f *logs.File) error {
	count, last, owed := 0, -1, 0
	counting, listing, numbered := g.line.Has("-c"), g.line.Has("-l"), g.line.Has("-n")
	label := func(mark string) string {
		if g.named {
			return name + mark
		}
		return ""
	}
	err := f.Grep(ctx, g.query, func(l logs.Line, selected bool) bool {
		mark := "-"
		if count == g.most {
			if owed--; owed < 0 {
				return false
			}
		} else if selected {
			count, owed, mark, g.Exit = count+1, g.query.After, ":", 0
		}
		if counting || listing {
			return !listing && count < g.most
		}
		if g.query.Before+g.query.After > 0 && g.Total > 0 && l.Number != last+1 {
			g.add("--")
		}
		start, texts := label(mark), []string{shownText(l)}
		if last = l.Number; numbered {
			start += strconv.Itoa(l.Number) + mark
		}
		if g.parts != nil {
			texts = slices.DeleteFunc(g.parts(l.Text), func(part string) bool { return part == "" })
		}
		for _, text := range texts {
			g.add(start + text)
		}
		return g.Total != tool.Unknown && (count < g.most || owed > 0)
	})
	switch {
	case err != nil:
	case listing && count > 0:
		g.add(name)
	case counting && !listing:
		g.add(label(":") + strconv.Itoa(count))
	}
	return err
}

// filesBelow replaces each directory with its regular files, on that one file system.
func filesBelow(ctx context.Context, h host.Host, names []string, included func(name string) bool) (files []string, err error) {
	const mostFiles = 10_000
	for _, name := range names {
		top, err := h.Resolve(ctx, name)
		if err != nil || !top.Mode.IsDir() {
			if err != nil || included(name) { // opening it gives the error
				files = append(files, name)
			}
			continue
		}
		before := len(files)
		err = h.Walk(ctx, top.Path, 0, func(info host.Info) error {
			if info.Err == nil && info.Mode.IsDir() && info.Dev != top.Dev {
				info.Err = errors.New("on another file system; name it too")
			}
			if h.Missed(info.Path, info.Err); info.Err == nil && info.Mode.IsRegular() && included(info.Path) {
				files = append(files, path.Join(name, strings.TrimPrefix(info.Path, top.Path)))
			}
			if len(files) > mostFiles {
				return fmt.Errorf("%s holds more than %d files; name a directory inside it, or give --include", name, mostFiles)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		slices.SortFunc(files[before:], cmp.Compare)
	}
	return files, nil
}
