package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/config"
)

func TestBadRecordSettings(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "short"), []byte("guessable\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	const masked = "[mask]\nip_addresses = true\n"
	for text, want := range map[string]string{
		"audit.max_mib = 1":                    "from 8 to",
		"audit.min_days = -1":                  "from 1 to",
		"[audit]\nmin_days = 9\nmax_days = 8":  "at least min_days",
		masked:                                 "needs key = FILE",
		masked + "key = 'short'":               "fewer than 32 bytes",
		masked + "key = '.'":                   "not a regular file",
		strings.Replace(masked, "ses", "s", 1): "closest is ip_addresses",
	} {
		c, err := config.Parse(filepath.Join(dir, "config.toml"), []byte(text))
		if err == nil {
			_, err = c.Masker("")
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
