package tools

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host/hosttest"
)

func TestDiagnoseFailedRequests(t *testing.T) {
	now := time.Now().UTC()
	log := func(name string) string {
		line := "192.0.2.1 - - [" + now.Format("02/Jan/2006:15:04:05 -0700") + `] "GET /pay?session=hunter2 HTTP/1.1" 502 9` + "\n"
		return fmt.Sprintf("-- /var/log/api/%s --\n%s", name, strings.Repeat(line, 6))
	}
	const group = "-- /sys/fs/cgroup/system.slice/api.service/"
	oldKill := strings.Replace(oneService(""), "StateChangeTimestamp=", "StateChangeTimestamp=Mon 2024-01-01 00:00:00 UTC\nUnread=", 1) +
		group + "memory.current --\n1000\n" + group + "memory.max --\n1000000\n" + group + "memory.stat --\nactive_file 0\n" + group + "memory.events --\noom_kill 1\n"
	for _, c := range []struct {
		name, archive, settings, also string
		found                         bool
	}{
		{name: "Debian's name", archive: log("access.log"), found: true},
		{name: "Red Hat's name", archive: log("access_log"), found: true},
		{name: "an old kill for memory", archive: oldKill + log("access.log"), also: "api.service lost 1 process", found: true},
		{name: "a denied log", archive: log("access.log"), settings: "paths.deny = ['/var/log/api']"},
		{name: "the restricted profile", archive: log("access.log"), settings: "profile = 'restricted'"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			text := enginetest.New(t, All(), hosttest.New(calmMachine(), c.archive), c.settings).Ask("diagnose").Text
			if strings.Contains(text, "GET /pay") != c.found || strings.Contains(text, "hunter2") || !strings.Contains(text, c.also) {
				t.Errorf("found should be %v:\n%s", c.found, text)
			}
		})
	}
}
