package cli

import "testing"

func TestEveryRowOfALineHasAMargin(t *testing.T) {
	for _, c := range []struct {
		columns    int
		line, want string
	}{
		{10, "rm -rf  1 | ls", "1 | rm -rf\n  :   1 | \n  : ls"},
		{10, "a\t\tb", "1 | a\t\n  : \tb"},
		{10, "漢漢漢漢", "1 | 漢漢漢\n  : 漢"},
		{0, "no terminal, no rows", "1 | no terminal, no rows"},
	} {
		if got := fold(c.columns, "1 | ", "  : ", c.line); got != c.want {
			t.Errorf("want %q, got %q", c.want, got)
		}
	}
}
