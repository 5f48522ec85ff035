package python

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func onLinux(variable string) (string, bool) {
	value, ok := map[string]string{"python_version": "3.11", "sys_platform": "linux"}[variable]
	return value, ok
}

func TestVersionsAreInOrder(t *testing.T) {
	ordered := strings.Fields("0.9 1.dev0 1.0a1.dev1 1.0-ALPHA1 1.0a1.post1 1.0b2 1.0c1 1.0rc2 v1.0.0 1.0.post1.dev1 1.0-1 1.0.rev2 1.9 1.10 1!0.1")
	for i := 1; i < len(ordered); i++ {
		a, okA := parseVersion(ordered[i-1])
		b, okB := parseVersion(ordered[i])
		if !okA || !okB || a.compare(b) >= 0 {
			t.Errorf("%s is not before %s", ordered[i-1], ordered[i])
		}
	}
}

func TestCheck(t *testing.T) {
	own := ParseSite([]string{"/s/empty-1.dist-info"}, map[string][]byte{
		"/s/app-1.dist-info/METADATA": []byte("\ufeffName: app\r\nVersion: 1\r\nRequires-Dist: Lib_A (>=2,\r\n <3)\r\n" +
			"Requires-Dist: gone @ https://u:word@x/a;b ; sys_platform == 'linux'\r\nRequires-Dist: old; python_version < '3.9'\r\n" +
			"Requires-Dist: odd; platform_release > '5'\r\nRequires-Dist: base===1.0\r\n\r\nRequires-Dist: prose\r\n"),
		"/s/lib.a-1.egg-info/PKG-INFO":     []byte("Name: lib.a\nVersion: 1.5\n"),
		"/s/lib.a-1.egg-info/requires.txt": []byte("app\n[test]\npytest\n[:python_version > '3.9']\nnew>=1\n"),
		"/s/lib_a-2.egg-info":              []byte("Name: lib-a\nVersion: 2.0\n"),
	})
	system := Site{Distributions: []Distribution{{Name: "base", Version: "1.0"}, {Name: "app", Version: "0", Requires: []string{"hidden"}}}}
	got := Check([]Site{own, system}, onLinux)
	want := []Problem{
		{Missing, "app", "1", "gone", ""},
		{Missing, "lib.a", "1.5", "new>=1", ""},
		{Conflict, "app", "1", "Lib_A>=2,<3", "1.5"},
		{Duplicate, "lib-a", "1.5, 2.0", "", ""},
		{Damaged, "empty-1.dist-info", "", "", ""},
	}
	if diff := cmp.Diff(want, got.Problems); diff != "" || len(got.Unjudged) != 1 || len(got.Installed) != 4 {
		t.Error(diff, got)
	}
}

func FuzzRequirement(f *testing.F) {
	f.Add("a[x] (>=1.0a1,!=1.*) ; (python_version < '4' or extra == 'x') and 'l' not in sys_platform", "1!1.0.post2+cpu.1")
	f.Fuzz(func(t *testing.T, text, installed string) {
		Check([]Site{ParseSite(nil, map[string][]byte{"/s/a.egg-info": []byte(text), "/s/a.pth": []byte(text)})}, onLinux)
		r, applies, _ := parseRequirement(text, onLinux)
		if !applies {
			return
		}
		again, _, err := parseRequirement(r.String(), onLinux)
		if err != nil || again.admits(installed) != r.admits(installed) {
			t.Errorf("%q reads back differently from %q: %v", r, text, err)
		}
	})
}
