package tools

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/status"
)

// githubToken has no shape that redaction knows.
const githubToken = "opensesame"

// fakeGitHub stands in for the API, which no test may reach. It counts requests.
func fakeGitHub(t *testing.T, serve http.HandlerFunc) (*enginetest.Rig, *atomic.Int32) {
	t.Helper()
	t.Setenv("GH_ENTERPRISE_TOKEN", githubToken)
	t.Setenv("GH_TOKEN", "only-for-github.com")
	requests := new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); r.Method != http.MethodGet || r.Header.Get("Authorization") != "Bearer "+githubToken ||
			!strings.HasPrefix(r.URL.Path, "/api/v3/repos/acme/shop") {
			t.Errorf("%s %s with %q", r.Method, r.URL, r.Header.Get("Authorization"))
		}
		serve(w, r)
	}))
	t.Cleanup(server.Close)
	settings := []string{"tools.toolsets = ['dev']", "github.repositories = ['acme/shop']", "github.api = '" + server.URL + "/api/v3/'"}
	return enginetest.New(t, All(), hosttest.New(), settings...), requests
}

func TestGitHubShowsOnlyListedRepositories(t *testing.T) {
	const keyLine = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
	rig, requests := fakeGitHub(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, map[string]string{
			"":          `{"full_name":"acme/shop","description":"` + r.Header.Get("Authorization")[7:] + `","default_branch":"trunk","pushed_at":null}`,
			"/issues/7": `{"number":7,"pull_request":{}}`,
			"/pulls/7": `{"number":7,"state":"closed","merged_at":"2026-01-02T03:04:05Z","title":"Fix\nit","user":{"login":"ann"},` +
				`"head":{"ref":"fix"},"base":{"ref":"trunk"},"labels":[{"name":"bug"}],"body":"See\r\n` + keyLine + `"}`,
		}[strings.TrimPrefix(r.URL.Path, "/api/v3/repos/acme/shop")])
	})
	reads(t, rig.Ask("github_info"), status.OK, "acme/shop")
	reads(t, rig.Ask("github_info", "repository", "acme/shop2"), status.Denied, "[github] repositories")
	reads(t, rig.Ask("github_info", "repository", "acme/shop/../other"), status.Failed, "OWNER/NAME")
	if requests.Load() != 0 {
		t.Error("a refused call reached the server")
	}
	reads(t, rig.Ask("github_info", "repository", "Acme/Shop"), status.OK, "untrusted", "description [redacted]", "trunk")
	reads(t, rig.Ask("github_info", "repository", "acme/shop", "number", "7"), status.OK, "merged", "ann", "fix into trunk", "bug", `Fix\nit`, "See", "[redacted]")
}

func TestGitHubPagesWithoutLossOrRepeat(t *testing.T) {
	rig, _ := fakeGitHub(t, func(w http.ResponseWriter, r *http.Request) {
		from, _ := strconv.Atoi(strings.TrimPrefix(r.FormValue("after"), "c+"))
		var items []string
		for n := from + 1; n <= min(from+100, 250); n++ {
			items = append(items, fmt.Sprintf(`{"number":%d,"title":"%0300d"%s}`, n, 0, map[bool]string{true: `,"pull_request":{}`}[n%3 == 0]))
		}
		if from+100 < 250 {
			link := "http://" + r.Host + "/api/v3/repositories/9/issues?page=2&after=c%2B"
			w.Header().Set("Link", fmt.Sprintf(`<%s0>; rel="prev", <%[1]s%d>; rel="next"`, link, from+100))
		}
		fmt.Fprintf(w, "[%s]", strings.Join(items, ","))
	})
	var want []int
	for n := 1; n <= 250; n++ {
		if n%3 != 0 {
			want = append(want, n)
		}
	}
	for _, limit := range []string{"", "67", "500"} { // the first is cut by the answer's size
		var got []int
		for cursor, more := "", true; more; more = cursor != "" {
			r := rig.Ask("github_info", "repository", "acme/shop", "section", "issues", "limit", limit, "cursor", cursor)
			for _, row := range enginetest.Data[githubReport](t, r).Rows {
				got = append(got, row.Number)
			}
			cursor = string(r.Page.Cursor)
		}
		if !slices.Equal(got, want) {
			t.Errorf("limit %q: %v", limit, got)
		}
	}
	reads(t, rig.Ask("github_info", "repository", "acme/shop", "section", "issues", "cursor", "0.eD0x"), status.Failed, "cursor")
}

func TestGitHubTokenStaysAtItsOrigin(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("another origin got %s", r.URL) }))
	defer other.Close()
	rig, _ := fakeGitHub(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/pulls") {
			w.Header().Set("Link", "<"+other.URL+`/pulls?page=2>; rel="next"`)
			fmt.Fprint(w, "[]")
			return
		}
		http.Redirect(w, r, other.URL, http.StatusMovedPermanently)
	})
	reads(t, rig.Ask("github_info", "repository", "acme/shop"), status.NotFound, "moved")
	reads(t, rig.Ask("github_info", "repository", "acme/shop", "section", "pulls"), status.Failed, "another origin")
	for _, api := range []string{"http://github.example.com", "https://user:word@github.example.com", "github.example.com"} {
		if _, err := config.Parse("/config.toml", []byte("github.api = '"+api+"'")); err == nil {
			t.Errorf("%s is accepted", api)
		}
	}
}

func TestGitHubTakesTheTokenFromGh(t *testing.T) {
	rig, _ := fakeGitHub(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"full_name":"acme/shop"}`) })
	dir := t.TempDir()
	script := "#!/bin/sh\ncase $* in 'auth token --hostname 127.0.0.1:'*) echo " + githubToken + "; esac\n"
	if err := os.WriteFile(dir+"/gh", []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	t.Setenv("GH_ENTERPRISE_TOKEN", "")
	t.Setenv("GITHUB_ENTERPRISE_TOKEN", "")
	reads(t, rig.Ask("github_info", "repository", "acme/shop"), status.OK, "acme/shop")
}

// The first request gets each case's reply, and later ones succeed.
func TestGitHubRateLimits(t *testing.T) {
	spent := []string{"X-RateLimit-Remaining", "0", "X-RateLimit-Reset", strconv.FormatInt(time.Now().Unix()+1830, 10)}
	for name, c := range map[string]struct {
		code          int
		header        []string
		message, want string
		first, second status.Code
		requests      int32
	}{
		"primary":      {403, spent, "", "again in 30m", status.Unavailable, status.Unavailable, 1},
		"last allowed": {200, spent, "", "again in 30m", status.OK, status.Unavailable, 1},
		"retry later":  {429, []string{"Retry-After", "630"}, "", "again in 10m", status.Unavailable, status.Unavailable, 1},
		"retry soon":   {403, []string{"Retry-After", "1"}, "", "", status.OK, status.OK, 3},
		"secondary":    {403, nil, "You have exceeded a secondary rate limit.", "again in", status.Unavailable, status.Unavailable, 1},
		"forbidden":    {403, nil, "Resource not accessible", "", status.Denied, status.OK, 2},
	} {
		t.Run(name, func(t *testing.T) {
			var refused atomic.Bool
			rig, requests := fakeGitHub(t, func(w http.ResponseWriter, _ *http.Request) {
				if !refused.Swap(true) {
					for pair := range slices.Chunk(c.header, 2) {
						w.Header().Set(pair[0], pair[1])
					}
					w.WriteHeader(c.code)
				}
				fmt.Fprintf(w, `{"message":%q}`, c.message)
			})
			reads(t, rig.Ask("github_info", "repository", "acme/shop"), c.first)
			reads(t, rig.Ask("github_info", "repository", "acme/shop"), c.second, c.want)
			if got := requests.Load(); got != c.requests {
				t.Errorf("%d requests", got)
			}
		})
	}
}
