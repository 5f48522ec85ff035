package enginetest

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/tool"
)

// Secret is a token that is redacted wherever it stands. Harmless looks for it.
const Secret = "ghp_" + "Zq7Lm2Xv9Rt4Kw8Bn3Hs6Yd1Fg5Jc0Pe7Ua2"

// Briefly gives a fuzz target an engine that keeps no state, and whose waits take no time. It fails if a goroutine outlasts the engine.
// The machine is made on that same clock.
func Briefly(t *testing.T, tools []*tool.Tool, machine func() host.System, settings string, use func(*testing.T, *Rig)) {
	t.Helper()
	c, err := config.Parse("/config.toml", []byte(settings))
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)))
		m := machine()
		e, err := engine.New(engine.Options{
			Version: "test", Tools: tools, Config: c, Recorder: unrecorded{t},
			Connect: func(*policy.Target) (host.System, error) { return m, nil },
		})
		if err != nil {
			t.Fatal(err)
		}
		use(t, &Rig{Engine: e, t: t})
		if err := e.Close(); err != nil {
			t.Error(err)
		}
		time.Sleep(time.Hour)
	})
}

// Harmless checks what must hold of any answer's text, whatever was asked and whatever the host said.
func Harmless(t testing.TB, text string) {
	t.Helper()
	control := strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Cf) })
	if control || !utf8.ValidString(text) {
		t.Errorf("a control character in %q", text)
	}
	for _, sign := range []string{Secret[:24], "a fault in Auscult", "internal error"} {
		if strings.Contains(text, sign) {
			t.Errorf("%q in:\n%s", sign, text)
		}
	}
}

// unrecorded only checks that records could be written.
type unrecorded struct{ t testing.TB }

func (unrecorded) Configure(audit.Settings)                                       {}
func (unrecorded) Warm()                                                          {}
func (unrecorded) NoteConfig(context.Context, string, string, audit.Record) error { return nil }
func (unrecorded) Close() error                                                   { return nil }

func (u unrecorded) Append(_ context.Context, records ...audit.Record) (audit.Receipt, error) {
	if text, err := json.Marshal(records); err != nil || strings.Contains(string(text), Secret) {
		u.t.Errorf("the records %s: %v", text, err)
	}
	return audit.Receipt{}, nil
}
