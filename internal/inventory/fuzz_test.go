package inventory

import (
	"slices"
	"strings"
	"testing"
)

func FuzzDirective(f *testing.F) {
	f.Add(` Host = web1 "web 2"	'a' !b # c` + "\r\n")
	f.Fuzz(func(t *testing.T, line string) {
		_, args := directive(line)
		if len(args) == 0 || strings.Contains(strings.Join(args, ""), `"`) {
			return
		}
		if _, again := directive(`Host "` + strings.Join(args, `" "`) + `"`); !slices.Equal(again, args) {
			t.Errorf("%q reads back as %q", args, again)
		}
	})
}
