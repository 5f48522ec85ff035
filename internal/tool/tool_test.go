package tool_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/tool"
)

type query struct {
	Path  tool.Path  `json:"path"  help:"h"`
	Unit  tool.Unit  `json:"unit"  help:"h"`
	Regex tool.Regex `json:"regex" help:"h"`
	Sort  string     `json:"sort"  help:"h" enum:"cpu,memory" default:"cpu"`
	Port  int        `json:"port"  help:"h" min:"1" max:"65535"`
	All   bool       `json:"all"   help:"h"`
	tool.Top
}

func decode(ctx context.Context, object string) (string, error) {
	echo := tool.Define(tool.Spec{Name: "echo", Rows: 20}, func(_ context.Context, _ host.Host, q query) (query, error) { return q, nil })
	fields, err := tool.ParseJSON([]byte(object))
	if err != nil {
		return "", err
	}
	call, err := echo.Decode(fields, 500)
	if err != nil {
		return "", err
	}
	data, err := call.Run(ctx, tool.Target{})
	return fmt.Sprintf("%+v", data), err
}

func TestDecode(t *testing.T) {
	for object, want := range map[string]string{
		``:                                 "Sort:cpu Port:0 All:false Top:{Limit:20}",
		`{"limit": "50"}`:                  "Limit:50",
		`{"limit": 50.0}`:                  "Limit:50",
		`{"limit": null, "sort": ""}`:      "Sort:cpu Port:0 All:false Top:{Limit:20}",
		`{"all": "true", "sort":"MEMORY"}`: "Sort:memory Port:0 All:true",
		`{"unit": "nginx"}`:                "Unit:nginx.service",
		`{"unit": "-.mount"}`:              "Unit:-.mount",
		`{"path": "/var//log/"}`:           "Path:/var/log ",
		`{"limit": "50x"}`:                 `"limit" must be a whole number from 1 to 500`,
		`{"limit": 0}`:                     `"limit" must be a whole number`,
		`{"port": 18446744073709551696}`:   `"port" must be a whole number from 1 to 65535`,
		`{"sort": "mem"}`:                  "closest is memory",
		`{"unit": "a*"}`:                   `"unit" must be a unit name`,
		`{"unit": "a;id"}`:                 `"unit" must be a unit name`,
		`{"path": "/a/../b"}`:              `must not hold ".."`,
		`{"path": "/a\u0000"}`:             "NUL",
		`{"regex": "("}`:                   "missing closing )",
		`{"path": ["/a"]}`:                 "takes one value",
		`{"path": "/x", "PATH": "/y"}`:     `no argument "PATH"`,
		`{"path": "/x", "p\u0061th": "/"}`: "given twice",
		`["/x"]`:                           "must be a JSON object",
	} {
		if got, err := decode(t.Context(), object); !strings.Contains(fmt.Sprint(got, err), want) {
			t.Errorf("%s: got %s %v, want %s", object, got, err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(`{"path": "/x", "limit": "5", "all": true, "unit": null}`)
	f.Fuzz(func(t *testing.T, object string) {
		if got, err := decode(t.Context(), object); err == nil && (strings.Contains(got, "Limit:0}") || strings.Contains(got, "\x00")) {
			t.Errorf("accepted %s", got)
		}
	})
}

func TestTime(t *testing.T) {
	now := time.Date(2027, 1, 2, 12, 0, 0, 0, time.FixedZone("CET", 3600))
	for text, want := range map[string]string{
		"90m": "2027-01-02T09:30:00Z", "7d": "2026-12-26T11:00:00Z", "1d12h": "2026-12-31T23:00:00Z", "2h ago": "2027-01-02T09:00:00Z",
		"03:00": "2027-01-02T02:00:00Z", "23:00": "2027-01-01T22:00:00Z", "2027-01-01": "2026-12-31T23:00:00Z",
		"2027-01-01 03:00": "2027-01-01T02:00:00Z", "2027-01-01T03:00:00-05:00": "2027-01-01T08:00:00Z",
		"2027-01-01 03:00:00 UTC": "2027-01-01T03:00:00Z",
		"5":                       "", "01/02/2027": "", "99999d": "", "2027-01-01 03:00:00 IST": "", "soon": "",
	} {
		var moment tool.Time
		got := ""
		if moment.UnmarshalText([]byte(text)) == nil {
			got = moment.At(now).UTC().Format(time.RFC3339)
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
