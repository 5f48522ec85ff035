package prose

import (
	"strings"
	"testing"
	"unicode"
)

func outline(nodes []Node) (s string) {
	for _, n := range nodes {
		if n.Kind == Text {
			s += n.Text
		} else {
			s += string(n.Kind) + "(" + n.Text + outline(n.Children) + ")"
		}
	}
	return s
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"# A\r\n**b** `c`\r\nd":       "heading(A)paragraph(bold(b) code(c)\nd)",
		"- a\n  1. b":                 "bullets(item(anumbers(item(b))))",
		"```sh\n**a**\n\n  b\n```":    "block(**a**\n\n  b)",
		"|a|b|\n|-|-|\n|`c`|d|":       "table(row(title(a)title(b))row(cell(code(c))cell(d)))",
		"|a|b|\n|-|-|\n|`ps | wc`|d|": "paragraph(|a|b|\n|-|-|\n|code(ps | wc)|d|)",
		"a\u202eb\x1b":                `paragraph(a\u202eb\x1b)`,
		"|a|\n|-|\n|`ps \\| wc`|":     "table(row(title(a))row(cell(code(ps | wc))))",
	} {
		if got := outline(Parse(text)); got != want {
			t.Errorf("%q gave %q, not %q", text, got, want)
		}
	}
}

func TestWhatStaysAsItWasWritten(t *testing.T) {
	for _, text := range []string{
		"[a](https://example.com) ![b](//example.com/b.png) <https://example.com>", "[a]: https://example.com", "<script>a</script> &amp; <!-- b -->",
		"rm /var/*/log* __init__.py", "rm -r a/**/b/**/c", `grep 'a\.b\*'`, "tar \\\n--create", "> /etc/motd",
		strings.Repeat("- ", 5000) + "a", strings.Repeat("**a", 5000), strings.Repeat("a\n\n", 20000),
	} {
		if got := outline(Parse(text)); got != "paragraph("+text+")" {
			t.Errorf("%.80q became %.80q", text, got)
		}
	}
}

// FuzzParse checks that no letter of a paragraph is hidden from the reader. A fence's language is the one exception.
func FuzzParse(f *testing.F) {
	f.Add("# a\n- b\n\n|c|d|\n|-|-|\n|e|f|g|\n**h** *i* `j`")
	f.Add("a\n-\n|*|d")
	letters := func(s string) string {
		return strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) {
				return r
			}
			return -1
		}, s)
	}
	var flat func([]Node) string
	flat = func(nodes []Node) (s string) {
		for _, n := range nodes {
			s += n.Text + flat(n.Children)
		}
		return s
	}
	f.Fuzz(func(t *testing.T, s string) {
		if got := flat(Parse(s)); letters(got) != letters(Visible(s)) && !strings.Contains(s, "```") && !strings.Contains(s, "~~~") {
			t.Errorf("%q shows as %q", s, got)
		}
	})
}
