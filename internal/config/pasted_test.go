package config_test

import (
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/config"
)

func TestAPastedCharacterIsNamed(t *testing.T) {
	for line, want := range map[string]string{"profile =\u00a0'standard'": "U+00A0", "profile = “standard”": "U+201C", "\u00a0profile = 'standard'": "U+00A0"} {
		if _, err := config.Parse("f", []byte("# café\r\n"+line)); err == nil || !strings.Contains(err.Error(), "f:2: unexpected "+want) {
			t.Errorf("%q: %v", line, err)
		}
	}
}
