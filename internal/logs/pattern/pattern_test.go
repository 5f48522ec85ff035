package pattern

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// skeleton shows slots as "*".
func skeleton(message string) string {
	tokens, _ := Split(nil, []byte(message))
	var words []string
	for _, t := range tokens {
		if t.isSlot() {
			words = append(words, message[t.from:t.value]+"*")
		} else {
			words = append(words, message[t.from:t.to])
		}
	}
	return strings.Join(words, " ")
}

func TestSplit(t *testing.T) {
	for message, want := range map[string]string{
		"ok":                                     "ok",
		"  connect  to 10.0.0.1:80\tfailed":      "connect to * failed",
		"extraordinarily-long-word-with-a-9 end": "* end",
		"open /etc/hosts for bob@example.org":    "open * for *",
		`user=bob msg="a b \" c" done`:           "user=* msg=* done",
		`can't find 'a b' in "unclosed text`:     `can't find * in "unclosed text`,
		"took 5 ms on Mon, ms":                   "took * * on * ms",
		`{"a":"x y","b":2}`:                      `{"a":* "b":*`,
		"root(uid=0) größe 数据":                   "* größe 数据",
	} {
		if got := skeleton(message); got != want {
			t.Errorf("%q splits as %q, want %q", message, got, want)
		}
	}
}

func mine(messages ...string) (texts []string) {
	m := NewMiner()
	for _, message := range messages {
		r := Record{Message: []byte(message)}
		r.Tokens, r.Shape = Split(nil, r.Message)
		m.Add(&r)
	}
	patterns, _ := m.Patterns()
	for _, p := range patterns {
		texts = append(texts, fmt.Sprint(p.Count, " ", p.Text))
	}
	return texts
}

func TestPatterns(t *testing.T) {
	for name, c := range map[string]struct{ messages, want []string }{
		"a value that never varies is shown": {
			[]string{"errno 111 on fd 3", "errno 111 on fd 4"}, []string{"2 errno 111 on fd <*>"},
		},
		"verbs are events": {
			[]string{"the session was opened", "the session was closed", "the session was locked"},
			[]string{"1 the session was closed", "1 the session was locked", "1 the session was opened"},
		},
		"names are values": {
			[]string{"no mail for alice today", "no mail for bob today", "no mail for u7 today"}, []string{"3 no mail for <*> today"},
		},
		"lists of any length": {
			[]string{"lost peers 1 today", "lost peers 1 2 3 today"}, []string{"2 lost peers <*> today"},
		},
		"punctuation stays": {
			[]string{`got (1), "a b" n=1;`, `got (2), "c" n=2;`}, []string{`2 got (<*>), "<*>" n=<*>;`},
		},
	} {
		if got := mine(c.messages...); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func FuzzSplit(f *testing.F) {
	f.Add([]byte(`user=bob msg="a b" {"a":"x","b":2} 5 ms`))
	f.Fuzz(func(t *testing.T, message []byte) {
		tokens, _ := Split(nil, message)
		var covered []byte
		for _, token := range tokens {
			covered = append(covered, message[token.from:token.to]...)
		}
		visible := func(b []byte) []byte {
			return slices.DeleteFunc(slices.Clone(b), func(c byte) bool { return c <= ' ' })
		}
		if len(tokens) < maxTokens && len(message) <= maxMessage && string(visible(covered)) != string(visible(message)) {
			t.Errorf("the tokens of %q hold %q", message, covered)
		}
	})
}
