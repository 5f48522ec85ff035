//go:build lab

package lab_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/test/lab"
)

func TestDiagnoseWhenOurOwnDiskIsFull(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	for _, c := range []struct {
		name    string
		way     lab.Way
		home    string
		usedYet bool
	}{
		{"first use", lab.LocalRoot, "/root", false},
		{"with a chain", lab.LocalDiag, "/home/diag", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			h.Run(t, "mount -t tmpfs -o size=8m,mode=755 disk "+c.home+"; chown "+string(c.way.User)+" "+c.home)
			defer h.Run(t, "umount "+c.home)
			if c.usedYet {
				lab.Data[struct{}](t, h.Call(t, c.way, "system_info"))
			}
			h.Run(t, "! cat /dev/zero >"+c.home+"/filler")

			r := h.Call(t, c.way, "diagnose")
			lab.Data[struct{}](t, r)
			if !strings.Contains(string(r.Data), c.home+" is full") {
				t.Errorf("the full disk is not named: %s", r)
			}
			if !strings.Contains(strings.Join(r.Notes, "\n"), "audit") {
				t.Errorf("no note says where the record went: %s", r)
			}

			h.Run(t, "rm "+c.home+"/filler")
			lab.Data[struct{}](t, h.Call(t, c.way, "system_info"))
			var merged []audit.Kind
			for _, record := range auditRecords(t, h, c.way) {
				if record.Tool == "diagnose" && record.Spooled {
					merged = append(merged, record.Kind)
				}
			}
			if !slices.Equal(merged, []audit.Kind{audit.Attempt, audit.Outcome}) {
				t.Errorf("the chain holds %v from the spool; want the attempt and its outcome", merged)
			}
		})
	}
}
