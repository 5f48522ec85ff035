package diagnose

import (
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/linux"
)

// setting is one assignment in a unit's files.
type setting struct{ file, name, value string }

// unitText reads the assignments of a unit's files, in the order in which they apply.
func (f *Facts) unitText(u linux.Unit) (all []setting) {
	for _, file := range append([]string{u.File}, u.DropIns...) {
		lines, _ := f.Text(file)
		for _, line := range lines {
			if name, value, ok := strings.Cut(line, "="); ok {
				all = append(all, setting{file, strings.TrimSpace(name), strings.TrimSpace(value)})
			}
		}
	}
	return all
}

// setIn words where the last of these settings stands: " by MemoryMax=64M in /etc/…/limit.conf".
func (f *Facts) setIn(u linux.Unit, names ...string) string {
	for _, s := range slices.Backward(f.unitText(u)) {
		if slices.Contains(names, s.name) {
			return " by " + s.name + "=" + clip(s.value, 100) + " in " + s.file
		}
	}
	return ""
}

// settingPaths lists the paths that these settings name.
func (f *Facts) settingPaths(u linux.Unit, names ...string) (all []string) {
	for _, s := range f.unitText(u) {
		if slices.Contains(names, s.name) {
			all = append(all, pathsIn(s.value, "")...)
		}
	}
	return all
}
