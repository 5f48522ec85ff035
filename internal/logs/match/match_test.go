package match

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/auscult/auscult/internal/redact"
)

func pick(r *rand.Rand, from ...string) string { return from[r.IntN(len(from))] }

func randomExpr(r *rand.Rand, depth int) string {
	if depth == 0 {
		return pick(r, "a", "b", "ab", "K", "s", "é", "Ж", " ", `\d`, `\w`, ".", "[ab]", "[^a]", `\b`, `\B`, "^", "$", `\[`, `d\]`, "red", `[\^-]`, `\.`, `\s`, `[^\[\]]`, "(?-i:B)")
	}
	a, b := randomExpr(r, depth-1), randomExpr(r, r.IntN(depth))
	return pick(r, a+b, a+b, b+a, "("+a+"|"+b+")", "(?:"+a+")"+pick(r, "*", "+", "?", "{2}", "{1,3}"))
}

func randomLine(r *rand.Rand) string {
	var line strings.Builder
	for range r.IntN(12) {
		line.WriteString(pick(r, "a", "b", "A", "B", "k", "S", "é", "É", "ж", " ", "7", "[", "-", "^", ".", redact.Mark))
	}
	return line.String()
}

func passes(f Filter, line string) bool {
	for range f.Scanner().Lines([]byte(line + "\n")) {
		return true
	}
	return false
}

// agree checks the automaton against package regexp, and that the filter loses no line, whatever was redacted.
func agree(t *testing.T, m *Matcher, re *regexp.Regexp, line string) {
	t.Helper()
	got, want := m.Matches([]byte(line)), re.MatchString(line)
	blind := strings.Contains(line, redact.Mark) && strings.Contains(strings.ToLower(re.String()), `\b`)
	if got != want && (got || !blind) {
		t.Fatalf("%q on %q: got %v, want %v", re, line, got, want)
	}
	for _, secret := range []string{"zz", "%%"} {
		if raw := strings.ReplaceAll(line, redact.Mark, secret); got && !passes(m.Filter(), raw) {
			t.Fatalf("%q matches %q, but %q loses %q", re, line, m.Filter().Sets, raw)
		}
	}
}

func TestAgreesWithRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		expr, exact := randomExpr(r, r.IntN(5)), r.IntN(2) == 0
		m, err := New(Query{Regex: expr, Case: exact})
		if err != nil {
			t.Fatal(err)
		}
		if !exact {
			expr = "(?i)" + expr
		}
		re := regexp.MustCompile(expr)
		for range 20 {
			agree(t, m, re, randomLine(r))
		}
	}
}

func TestPatternLosesNoLineToGrep(t *testing.T) {
	if _, err := exec.LookPath("grep"); err != nil {
		t.Skip(err)
	}
	r := rand.New(rand.NewPCG(4, 4))
	for tried := 0; tried < 80; {
		expr := randomExpr(r, 1+r.IntN(4))
		m, _ := New(Query{Regex: expr, Case: r.IntN(2) == 0})
		f := m.Filter()
		var wanted strings.Builder
		for range 100 {
			if line := randomLine(r); m.Matches([]byte(line)) {
				wanted.WriteString(strings.ReplaceAll(line, redact.Mark, "zz") + "\n")
			}
		}
		if f.Pattern() == "" || wanted.Len() == 0 {
			continue
		}
		tried++
		grep := exec.CommandContext(t.Context(), "grep", map[bool]string{false: "-aE", true: "-aEi"}[f.Fold], "-e", f.Pattern())
		grep.Env, grep.Stdin = []string{"LC_ALL=C"}, strings.NewReader(wanted.String())
		if out, err := grep.CombinedOutput(); string(out) != wanted.String() {
			t.Fatalf("%q as %q: %v\n got %q\nwant %q", expr, f.Pattern(), err, out, wanted.String())
		}
	}
}

func TestPatterns(t *testing.T) {
	for expr, want := range map[string]string{
		`took \d{2}ms$`:      `took [0123456789][0123456789]ms`,
		`Disk.*\d+ full|oom`: `(disk(.)*([0123456789])+ full|oom)`,
		`^\b500\b`:           `\b500\b`,
		`a|b`:                "",
		`\w+`:                "",
	} {
		if m, _ := New(Query{Regex: expr}); m.Filter().Pattern() != want {
			t.Errorf("%s: got %q, want %q", expr, m.Filter().Pattern(), want)
		}
	}
}

func TestTextIsFoundInASCIIOnlyJSON(t *testing.T) {
	for _, exactCase := range []bool{false, true} {
		m, err := New(Query{Text: "café (😀)", Case: exactCase})
		if err != nil {
			t.Fatal(err)
		}
		for line, want := range map[string]bool{
			"a café (😀)": true, `{"m":"caf\u00e9 (\ud83d\ude00)"}`: true, `caf\u00E9 (\uD83D\uDE00)`: true, `caf\u00e8 (\ud83d\ude00)`: false,
		} {
			got := false
			for range m.Filter().Scanner().Lines([]byte(line + "\n")) {
				got = m.Matches([]byte(line))
			}
			if got != want {
				t.Errorf("%s: %t", line, got)
			}
		}
	}
}

func BenchmarkScan(b *testing.B) {
	r := rand.New(rand.NewPCG(5, 5))
	var text []byte
	for len(text) < 256<<10 {
		text = fmt.Appendf(text, "2026-03-01T10:00:00Z web1 gateway[64]: INFO GET /cart status=200 duration=%dms request=%x\n", r.IntN(999), r.Uint64())
	}
	for _, expr := range []string{"segfault", "segfault|deadlock|corrupted", `duration=\d{5}ms`, `\d{5}[g-z]{2}`} {
		m, _ := New(Query{Regex: expr})
		s := m.Filter().Scanner()
		b.Run(expr, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				for range s.Lines(text) {
					b.Fatal("found")
				}
			}
		})
	}
}

func FuzzAgreesWithRegexp(f *testing.F) {
	f.Add(`time(out|d out) \d+`, "timed out 5")
	f.Add(`=\[red`, "password="+redact.Mark)
	f.Fuzz(func(t *testing.T, expr, line string) {
		re, err := regexp.Compile(expr)
		if err != nil || strings.ContainsAny(line, "\n\u212a\u017f\ufffd") {
			t.Skip()
		}
		m, err := New(Query{Regex: expr, Case: true})
		if err != nil {
			t.Fatal(err)
		}
		agree(t, m, re, line)
	})
}

func TestManyStatesStayBoundedAndRight(t *testing.T) {
	const expr = `a[ab]{14}c`
	m, _ := New(Query{Regex: expr, Case: true})
	re, r := regexp.MustCompile(expr), rand.New(rand.NewPCG(2, 2))
	for range 300 {
		var line strings.Builder
		for range 60 {
			line.WriteString(pick(r, "a", "b"))
		}
		agree(t, m, re, line.String()+"c")
	}
	if n := len(m.wanted[0].states); n > maxStates {
		t.Errorf("%d states are cached", n)
	}
}

func TestFilterWords(t *testing.T) {
	for expr, want := range map[string][][]string{
		`Deadlock`:              {{"deadlock"}},
		`timeout|timed out|OOM`: {{"oom", "timed out", "timeout"}},
		`user=\w+ .* took 9\d+`: {{" took 9"}, {"user="}, {" "}},
		`error|errors`:          {{"error"}},
		`token=\[redacted\]`:    {{"token="}},
		`dact`:                  nil,
		`\d{4}`:                 nil,
		`disk|\d+`:              nil,
	} {
		m, _ := New(Query{Regex: expr})
		if diff := cmp.Diff(want, m.Filter().Sets); diff != "" && len(want)+len(m.Filter().Sets) > 0 {
			t.Errorf("%s: %s", expr, diff)
		}
	}
}

func TestLatin1(t *testing.T) {
	m, _ := New(Query{Text: "CAFÉ"})
	for _, line := range []string{"au café", "au caf\xe9"} {
		if !m.Matches([]byte(line)) || !passes(m.Filter(), line) {
			t.Errorf("%q is not found", line)
		}
	}
}

func TestVectorLoopAgreesWithPlainAndNaive(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 8000 {
		text := make([]byte, r.IntN(400))
		for i := range text {
			text[i] = "abcdAB\x00\x01\x81\xe1"[r.IntN(10)]
		}
		word := make([]byte, 1+r.IntN(5))
		for i := range word {
			word[i] = "abcd\x01\xe1"[r.IntN(6)]
		}
		n := newNeedle(string(word), r.IntN(2) == 0)
		if places := len(text) - len(word) + 1; places > 0 {
			if got, want := n.probes.first(text, places), n.probes.firstPlain(text, places); got != want {
				t.Fatalf("%q in %q: first is %d, plain gives %d", word, text, got, want)
			}
		}
		plain := slices.Clone(text)
		for i, c := range plain {
			if n.fold && 'A' <= c && c <= 'Z' {
				plain[i] += 'a' - 'A'
			}
		}
		want := bytes.Index(plain, word)
		if want < 0 {
			want = len(text)
		}
		if got := n.index(text); got != want {
			t.Fatalf("%q in %q: found at %d, want %d", word, text, got, want)
		}
	}
}

func TestBundleAgreesWithPlainAndNaive(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	for range 1500 {
		var words []string
		for range 2 + r.IntN(12) {
			word := ""
			for range 3 + r.IntN(6) {
				word += pick(r, "a", "b", "1", "q")
			}
			words = append(words, word)
		}
		var text []byte
		for range r.IntN(600) {
			text = append(text, pick(r, "a", "b", "B", "1", "q", "\xe1", "\n", "x")...)
		}
		var got, want []string
		s := Filter{Sets: [][]string{words}, Fold: true}.Scanner()
		for from, to := range s.Lines(text) {
			got = append(got, string(text[from:to]))
		}
		for line := range strings.SplitSeq(string(text), "\n") {
			if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ReplaceAll(line, "B", "b"), word) }) {
				want = append(want, line)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%q in %q: got %q, want %q", words, text, got, want)
		}
		for _, f := range s.sets[0] {
			if b, ok := f.(*bundle); ok && len(text) >= windowSize {
				if places := len(text) - windowSize + 1; b.tables.first(text, places) != b.tables.firstPlain(text, places) {
					t.Fatalf("%q in %q: the vector loop and the plain one differ", words, text)
				}
			}
		}
	}
}
