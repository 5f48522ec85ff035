package tools

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host/hosttest"
)

func certificateUntil(t *testing.T, end time.Time) string {
	t.Helper()
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	template := &x509.Certificate{SerialNumber: big.NewInt(1), DNSNames: []string{"shop.example"}, NotBefore: time.Unix(1e9, 0), NotAfter: end}
	der, err := x509.CreateCertificate(nil, template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

func TestDiagnoseReadsSettingsWithinPolicy(t *testing.T) {
	const setting = "ssl_certificate /srv/shop.pem; auth hunter2secret;\n"
	certificate := "-- /srv/shop.pem --\n" + certificateUntil(t, time.Now().Add(10*24*time.Hour))
	for _, c := range []struct {
		name, archive, settings string
		found                   bool
	}{
		{"private settings", "-- /etc/shop/shop.conf | mode=600 --\n" + setting, "", true},
		{"an included snippet", "-- /etc/shop/shop.conf --\ninclude snippets/*.conf;\n-- /etc/shop/snippets/tls.conf --\n" + setting, "", true},
		{"an unused snippet", "-- /etc/shop/snippets/tls.conf --\n" + setting, "", false},
		{"a backup", "-- /etc/shop/shop.conf.bak --\n" + setting, "", false},
		{"a file of secrets", "-- /etc/shop/credentials.conf --\n" + setting, "", false},
		{"denied settings", "-- /etc/shop/shop.conf --\n" + setting, "[paths]\ndeny = ['/etc/shop']", false},
		{"a denied certificate", "-- /etc/shop/shop.conf --\n" + setting, "[paths]\ndeny = ['/srv']", false},
		{"the restricted profile", "-- /etc/shop/shop.conf --\n" + setting, "profile = 'restricted'", false},
		{"a lower threshold", "-- /etc/shop/shop.conf --\n" + setting, "thresholds = { certificate_days = 7 }", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			text := enginetest.New(t, All(), hosttest.New(calmMachine(), certificate, c.archive), c.settings).Ask("diagnose").Text
			if strings.Contains(text, "/srv/shop.pem expires") != c.found || strings.Contains(text, "hunter2") {
				t.Errorf("found should be %v:\n%s", c.found, text)
			}
		})
	}
}
