package tools

import (
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host/hosttest"
)

func TestDiagnoseQuotesCronWithinPolicy(t *testing.T) {
	table := "-- /etc/cron.d/dump --\n0 3 * * * root mysqldump -phunter2secret shop >/b/$(date +%F)\n"
	for settings, found := range map[string]bool{"": true, "paths.deny = ['/etc/cron.d']": false, "profile = 'restricted'": false} {
		t.Run(settings, func(t *testing.T) {
			t.Parallel()
			text := enginetest.New(t, All(), hosttest.New(calmMachine(), table), settings).Ask("diagnose").Text
			if strings.Contains(text, "mysqldump") != found || strings.Contains(text, "hunter2") {
				t.Errorf("found should be %v:\n%s", found, text)
			}
		})
	}
}
