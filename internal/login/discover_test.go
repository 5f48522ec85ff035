package login

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/auscult/auscult/internal/config"
)

func TestEveryAddressOfTheMetadata(t *testing.T) {
	for _, path := range []string{"/ops/.well-known/openid-configuration", "/.well-known/openid-configuration/ops", "/.well-known/oauth-authorization-server/ops"} {
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != path {
				w.WriteHeader(http.StatusForbidden)
				return
			}
			_, _ = fmt.Fprintf(w, `{"issuer":"http://%s/ops"}`, r.Host)
		}))
		p, _ := NewProvider(config.OAuth{Issuer: site.URL + "/ops"})
		if _, err := p.Metadata(t.Context()); err != nil {
			t.Errorf("at %s: %v", path, err)
		}
		site.Close()
	}
}
