package config_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/config"
)

func TestHugeFilesAreRefusedCheaply(t *testing.T) {
	var many strings.Builder
	for i := range 400_000 {
		fmt.Fprintf(&many, "k%d=1\n", i)
	}
	for text, want := range map[string]string{
		strings.Repeat("a.", 2_000_000) + "a = 1":         "dots and commas",
		"a = [" + strings.Repeat("1,\n", 1_300_000) + "]": "dots and commas",
		many.String(): "100,000 keys",
		"[" + strings.Repeat("a", 20_000) + "]\n" + many.String()[:100_000]: "1,024 bytes",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := config.Parse("config.toml", []byte(text))
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), want) || used > 64<<20 {
			t.Errorf("%.9q, after %d MiB: %.200v", text, used>>20, err)
		}
	}
}
