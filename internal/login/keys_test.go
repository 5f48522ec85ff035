package login

import (
	"testing"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/login/logintest"
)

func TestAKeyServesOnlyItsAlgorithm(t *testing.T) {
	site := logintest.New(t)
	for algorithm, accepted := range map[string]bool{"": true, "ES256": true, "ECDH-ES": false} {
		site.Reserve(algorithm)
		p, _ := NewProvider(config.OAuth{Issuer: site.URL, Audience: "us"})
		if _, err := p.Verify(t.Context(), site.JWT("us", nil)); (err == nil) != accepted {
			t.Errorf("a key for %q: %v", algorithm, err)
		}
	}
}
