package github

import (
	"net/http"
	"testing"
)

// FuzzPages shows that neither a Link header nor a cursor can choose more than the page.
func FuzzPages(f *testing.F) {
	f.Add(`<https://api.test/repositories/1/issues?state=all&page=2>; rel="next", </x?after=a>; rel="last"`)
	f.Add("cGFnZT0yJnN0YXRlPWFsbA")
	f.Fuzz(func(t *testing.T, text string) {
		const first = "https://api.test/repos/a/b/issues?state=open"
		asked, _ := pageAddress(first, "")
		linked, _ := nextPage(asked, http.Header{"Link": {text}})
		for _, page := range []string{linked, text} {
			at, err := pageAddress(first, page)
			if err != nil && page == linked {
				t.Fatalf("our own cursor %q: %v", page, err)
			} else if err != nil {
				continue
			}
			query := at.Query()
			query.Del("page")
			query.Del("after")
			if at.RawQuery = query.Encode(); at.String() != first {
				t.Errorf("%q leads to %s", page, at)
			}
		}
	})
}
