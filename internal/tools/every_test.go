package tools

import (
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/status"
)

// everyTool is an engine with every toolset on.
func everyTool(t *testing.T, machine host.System, settings ...string) *enginetest.Rig {
	t.Helper()
	return enginetest.New(t, All(), machine, append(settings, enginetest.EveryToolset(All()))...)
}

func TestEveryOptInToolIsOffByDefault(t *testing.T) {
	fake := hosttest.New()
	rig := enginetest.New(t, All(), fake)
	for _, each := range All() {
		if listed := slices.Contains(rig.Policy().Tools(), each); listed != (each.Toolset == "") {
			t.Errorf("%s: listed is %t", each.Name, listed)
		}
		if each.Toolset != "" {
			reads(t, rig.Ask(each.Name, enginetest.Required(t, each)...), status.Denied, each.Toolset+" toolset")
		}
	}
	if fake.Uses() != 0 {
		t.Errorf("%d uses of the host", fake.Uses())
	}
}

func TestEveryDeniedCallTouchesNoHost(t *testing.T) {
	for _, each := range All() {
		fake := hosttest.New()
		denied := []enginetest.Result{
			everyTool(t, fake, "tools.deny = ['"+each.Name+"']").Ask(each.Name, enginetest.Required(t, each)...),
		}
		if each.OnHost {
			rig := everyTool(t, fake, "paths.deny = ['/var']")
			denied = append(denied, rig.Ask(each.Name, append(enginetest.Required(t, each), "host", "elsewhere")...))
			if path, takesPath := each.Arg("path"); takesPath {
				args := enginetest.Required(t, each)
				if !path.Required {
					args = append(args, "path", "/var/log/syslog")
				}
				denied = append(denied, rig.Ask(each.Name, args...))
			}
		}
		for _, got := range denied {
			if got.Status != status.Denied || fake.Uses() != 0 {
				t.Errorf("%s: %d uses of the host, and %s", each.Name, fake.Uses(), got.Text)
			}
		}
	}
}

// A host that shows nothing at all is the extreme of what could not be seen.
func TestEveryToolIsRecordedAndNoneCallsABlankHostFine(t *testing.T) {
	rig := everyTool(t, hosttest.New())
	for _, each := range All() {
		got := rig.Ask(each.Name, enginetest.Required(t, each)...)
		fine := got.Status == status.OK
		if each.OnHost && fine || !each.OnHost && each.Toolset == "" && !fine || strings.Contains(got.Text, "a fault in Auscult") {
			t.Errorf("%s: %s", each.Name, got.Text)
		}
	}
	for _, each := range All() {
		if got := enginetest.Records(t, rig.StateDir, audit.Filter{Tools: []string{each.Name}}); len(got) != 2 {
			t.Errorf("%s: %d records", each.Name, len(got))
		}
	}
}

// A result crosses a gate as JSON, and is redacted through its exported fields, so it may show nothing else.
// A private field tagged json:"-" declares that it is only working state.
func TestEveryResultIsPlainData(t *testing.T) {
	seen := map[reflect.Type]bool{reflect.TypeFor[time.Time](): true}
	var check func(owner string, of reflect.Type)
	check = func(owner string, of reflect.Type) {
		if seen[of] {
			return
		}
		seen[of] = true
		if writes := of.Implements(reflect.TypeFor[json.Marshaler]()) || of.Implements(reflect.TypeFor[encoding.TextMarshaler]()); writes {
			reads := reflect.PointerTo(of)
			if of.Kind() != reflect.Pointer && !reads.Implements(reflect.TypeFor[json.Unmarshaler]()) && !reads.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) {
				t.Errorf("%s: %s is written in a form that cannot be read back", owner, of)
			}
		}
		switch of.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Array:
			check(owner, of.Elem())
		case reflect.Interface, reflect.Func:
			t.Errorf("%s is a %s", owner, of)
		case reflect.Struct:
			for f := range of.Fields() {
				switch tag := f.Tag.Get("json"); {
				case tag == "-" && (!f.IsExported() || strings.HasPrefix(of.String(), "tool.Table[")):
				case f.Anonymous && tag == "", f.IsExported() && tag != "" && tag != "-":
					check(of.String()+"."+f.Name, f.Type)
				default:
					t.Errorf("%s.%s is not in the JSON under a name of its own", of, f.Name)
				}
			}
		}
	}
	for _, each := range All() {
		check(each.Name, each.Result)
	}
}
