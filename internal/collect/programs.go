package collect

import (
	"context"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/status"
)

// FindPrograms gives the first of each program's places that holds a program, or "".
func FindPrograms(ctx context.Context, h host.Host, places [][]string) ([]string, error) {
	infos, err := h.Stat(ctx, host.Follow, slices.Concat(places...)...)
	if err != nil {
		return nil, err
	}
	runs := map[string]bool{}
	for _, info := range infos {
		runs[info.Path] = info.Err == nil && info.Mode.IsRegular() && info.Mode&0o111 != 0
		if status.Of(info.Err) != status.NotFound {
			h.Missed("some programs", info.Err)
		}
	}
	found := make([]string, len(places))
	for i, some := range places {
		if at := slices.IndexFunc(some, func(place string) bool { return runs[place] }); at >= 0 {
			found[i] = some[at]
		}
	}
	return found, nil
}

// DevTool is a developer tool that the host has.
type DevTool struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty" mask:"version"`
	Path    string `json:"path"`
}

// DevTools finds the tools of host.DevTools, and asks each for its version.
func DevTools(ctx context.Context, h host.Host) ([]DevTool, error) {
	table := host.DevTools()
	places := make([][]string, len(table))
	for i, t := range table {
		places[i] = t.Places()
	}
	found, err := FindPrograms(ctx, h, places)
	tools := make([]DevTool, len(found))
	var jobs []func() error
	for i, place := range found {
		tools[i] = DevTool{Name: table[i].Name, Path: place}
		if cmd, ok := table[i].Version(place); ok {
			jobs = append(jobs, func() error {
				out, err := h.Run(ctx, cmd)
				h.Missed("the version of "+table[i].Name, err)
				tools[i].Version = versionIn(string(out))
				return nil
			})
		}
	}
	if err == nil {
		err = Together(jobs...)
	}
	return slices.DeleteFunc(tools, func(t DevTool) bool { return t.Path == "" }), err
}

// versionIn finds the first dotted number.
func versionIn(text string) string {
	for word := range strings.FieldsFuncSeq(text, func(c rune) bool { return c != '.' && (c < '0' || c > '9') }) {
		if word = strings.Trim(word, "."); strings.Contains(word, ".") {
			return word
		}
	}
	return ""
}
