package render_test

import (
	"context"
	"os/exec"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/render"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

func TestDefaultLayout(t *testing.T) {
	type row struct {
		PID    int            `json:"pid"`
		Memory *measure.Bytes `json:"memory"`
		Unit   string         `json:"unit,omitempty"`
		Note   string         `json:"note,omitempty"`
		Name   string         `json:"name"`
	}
	type answer struct {
		Booted time.Time       `json:"booted_at"`
		Window measure.Seconds `json:"window"`
		tool.Table[row]
	}
	data := &answer{time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC), 0.2, tool.Table[row]{Rows: []row{
		{1, new(measure.Bytes(1536)), "init.scope", "", "systemd"}, {812, nil, "", "", "not seen"},
	}}}
	got := render.Result(tool.Result{
		Host: "web1", Status: status.Partial, Untrusted: true, Data: data, Gaps: []tool.Gap{{What: "I/O", Why: "needs root"}},
		Page: &tool.PageInfo{Shown: 2, Total: new(9), Resume: tool.Resume{Cursor: "2"}},
	}, render.Style{})
	const want = `web1: partial [untrusted host data]
  booted at  2027-01-02 03:04:05 UTC
  window     0.2s
  PID   MEMORY  UNIT        NAME
    1  1.5 KiB  init.scope  systemd
  812        ?  -           not seen
shown     2 of 9; go on with cursor=2
not seen  I/O (needs root)
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

type suggestion struct{ path string }

func (s suggestion) Lay(p tool.Printer) {
	p.Next(tool.Next{Tool: "file_read", Args: map[string]string{"host": "web1", "path": s.path}})
}

// A person pastes suggested commands, and a host chooses the names in them.
func TestASuggestedCommandHoldsHostTextAsOneWord(t *testing.T) {
	for _, path := range []string{"/a b", "/$(echo x)", "/'; echo x; '", `/\'`, "/`echo x`", "/*"} {
		text := render.Result(tool.Result{Status: status.OK, Data: suggestion{path}}, render.Style{Person: true})
		_, word, _ := strings.Cut(text, "auscult file-read --host web1 --path ")
		if out, err := exec.CommandContext(t.Context(), "sh", "-c", "printf '<%s>' "+word).Output(); err != nil || string(out) != "<"+path+">" {
			t.Errorf("%s became %s, %v", word, out, err)
		}
	}
}

func FuzzEscape(f *testing.F) {
	for _, seed := range []string{"hi\xff", "a\nb\r", "\x1b]0;x\a", "\u202eabc\u2028\u0085", "\U000e0041", "naïve\t日本"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		got := render.Escape(s)
		hidden := strings.ContainsFunc(got, func(r rune) bool {
			return r != '\t' && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
		})
		if hidden || !utf8.ValidString(got) || render.Escape(got) != got || !utf8.ValidString(render.Clip(got, 3)) {
			t.Errorf("%q became %q", s, got)
		}
	})
}

type suggested map[string]string

func (s suggested) Lay(p tool.Printer) { p.Next(tool.Next{Tool: "look", Args: s}) }

func TestASuggestedCallHasTheTypesOfItsSchema(t *testing.T) {
	type query struct {
		Depth  int       `json:"depth" help:"-"`
		Width  int       `json:"width" help:"-"`
		Follow bool      `json:"follow" help:"-"`
		Port   tool.Text `json:"port" help:"-"`
		Match  tool.Text `json:"match" help:"-"`
	}
	look := tool.DefineService(tool.Spec{Name: "look"}, func(context.Context, tool.Service, query) (suggested, error) { return suggested{}, nil })
	args := suggested{"depth": "216", "width": "x", "follow": "true", "port": "1234", "match": "true", "unknown": "1"}
	const want = `look {"depth":216,"follow":true,"match":"true","port":"1234","unknown":"1","width":"x"}`
	if text := render.Result(tool.Result{Status: status.OK, Data: args}, render.Style{Tools: []*tool.Tool{look}}); !strings.Contains(text, want) {
		t.Errorf("want %s in:\n%s", want, text)
	}
}
