package tools

import (
	"encoding"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

// requiredArgs gives a tool just what it cannot do without.
func requiredArgs(t *testing.T, each *tool.Tool) []string {
	t.Helper()
	var args []string
	for _, a := range each.Args {
		if !a.Required {
			continue
		}
		value, known := map[string]string{"path": "/var/log/syslog", "unit": "cron", "pid": "1", "container": "web"}[a.Name]
		if !known {
			t.Fatalf("%s: no sample for the argument %s", each.Name, a.Name)
		}
		args = append(args, a.Name, value)
	}
	return args
}

func TestEveryDeniedCallTouchesNoHost(t *testing.T) {
	for _, each := range All() {
		fake := hosttest.New()
		denied := []enginetest.Result{
			enginetest.New(t, All(), fake, "tools.deny = ['"+each.Name+"']").Ask(each.Name, requiredArgs(t, each)...),
		}
		if each.OnHost {
			rig := enginetest.New(t, All(), fake, "paths.deny = ['/var']")
			denied = append(denied, rig.Ask(each.Name, append(requiredArgs(t, each), "host", "elsewhere")...))
			if _, takesPath := each.Arg("path"); takesPath {
				denied = append(denied, rig.Ask(each.Name, "path", "/var/log/syslog"))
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
	rig := enginetest.New(t, All(), hosttest.New())
	for _, each := range All() {
		got := rig.Ask(each.Name, requiredArgs(t, each)...)
		if each.OnHost == (got.Status == status.OK) || strings.Contains(got.Text, "a fault in Auscult") {
			t.Errorf("%s: %s", each.Name, got.Text)
		}
	}
	log, err := audit.Read(t.Context(), rig.StateDir)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	for _, each := range All() {
		if got, _, err := log.List(t.Context(), audit.Filter{Tools: []string{each.Name}}, 10); err != nil || len(got) != 2 {
			t.Errorf("%s: %d records, %v", each.Name, len(got), err)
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
