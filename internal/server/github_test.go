package server_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/auscult/auscult/internal/server/servertest"
)

func TestCallersShareGitHubsRateLimit(t *testing.T) {
	t.Setenv("GH_ENTERPRISE_TOKEN", "opensesame")
	var requests atomic.Int32
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	defer api.Close()
	f := start(t, "tools.toolsets = ['dev']\ngithub = { repositories = ['acme/shop'], api = '"+api.URL+"' }")
	for _, who := range []string{"alice", "bob"} {
		s := f.Connect(f.Token(who, "admin"), servertest.Stateless, nil)
		wantText(t, s.Ask(t.Context(), "github_info", "repository", "acme/shop"), "rate limit")
	}
	if n := requests.Load(); n != 1 {
		t.Errorf("%d requests", n)
	}
}
