package config_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/config"
)

func TestALongDottedKeyIsRefusedCheaply(t *testing.T) {
	text := []byte("version = 1\n" + strings.Repeat("a.", 2_000_000) + "a = 1\n")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := config.Parse("config.toml", text)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), ":2: the line is longer") || used > 64<<20 {
		t.Errorf("after %d MiB: %.200v", used>>20, err)
	}
}
