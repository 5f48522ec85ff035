package diagnose

import (
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/linux"
)

// setIn words where the last of these settings stands: ", by MemoryMax=64M in /etc/…/limit.conf".
func (f *Facts) setIn(u linux.Unit, settings ...string) string {
	found := ""
	for _, file := range append([]string{u.File}, u.DropIns...) {
		if file == "" {
			continue
		}
		lines, _ := f.Text(file)
		for _, line := range lines {
			if name, _, ok := strings.Cut(line, "="); ok && slices.Contains(settings, strings.TrimSpace(name)) {
				found = ", by " + strings.TrimSpace(line) + " in " + file
			}
		}
	}
	return found
}
