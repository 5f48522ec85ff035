package change

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestHiddenCharactersAreMadeVisible(t *testing.T) {
	got := Request{Kind: Script, Text: "ls\r rm\x1b[2K\n\u202eevil\u200b\u00a0\ufe0f\u3164\U000e0041\n\t⟨U+000D⟩ é \\ "}.Blocks()
	want := []Block{{"script", []string{
		"ls⟨U+000D⟩ rm⟨U+001B⟩[2K", "⟨U+202E⟩evil⟨U+200B⟩⟨U+00A0⟩⟨U+FE0F⟩⟨U+3164⟩⟨U+E0041⟩", "\t⟨U+27E8⟩U+000D⟩ é \\⟨U+0020⟩",
	}, "3 lines, no line break at the end, HOLDS HIDDEN CHARACTERS, not all ASCII"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyACheckThatRanCallsAFindingGone(t *testing.T) {
	a, b, c := Finding{"unit.failed", "a", "A"}, Finding{"disk.full", "/", "B"}, Finding{"unit.failed", "c", "C"}
	before := Checkup{Findings: []Finding{a, b}}
	for _, test := range []struct {
		after Checkup
		want  Recheck
	}{
		{Checkup{Findings: []Finding{b, c}}, Recheck{Gone: []Finding{a}, Remain: []Finding{b}, New: []Finding{c}}},
		{Checkup{Skipped: []string{"disk.full"}}, Recheck{Gone: []Finding{a}, Unseen: []Finding{b}}},
		{Checkup{Cut: true}, Recheck{Unseen: []Finding{a, b}}},
		{Checkup{Failure: "down"}, Recheck{Unseen: []Finding{a, b}, Failure: "down"}},
	} {
		if diff := cmp.Diff(test.want, Compare(before, test.after)); diff != "" {
			t.Error(diff)
		}
	}
}
