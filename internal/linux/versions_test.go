package linux

import "testing"

// These hold what versions that the lab lacks print.

func TestEveryWordingOfAnOOMKill(t *testing.T) {
	for _, message := range []string{
		"A process of this unit has been killed by the OOM killer.",
		"The kernel OOM killer killed some processes in this unit.",
		"systemd-oomd killed 3 process(es) in this unit.",
	} {
		e := JournalEntry{Program: "systemd", PID: 1, Message: "shop.service: " + message}
		if event, _ := e.Event(); event.Kind != OOMEvent || event.Unit != "shop.service" {
			t.Errorf("%s: %+v", message, event)
		}
	}
}

func TestATransientUnitIsDescribedWithoutItsArguments(t *testing.T) {
	for _, prefix := range []string{"", "[systemd-run] ", "[run0] "} {
		if got := description(prefix + "/usr/bin/rsync /a /b"); got != "/usr/bin/rsync" {
			t.Errorf("after %q: %s", prefix, got)
		}
	}
}

func TestExt4StaysRWWhenItStopsWrites(t *testing.T) {
	for options, want := range map[string]bool{"rw,errors=remount-ro": false, "rw,errors=remount-ro,emergency_ro": true, "rw,shutdown": true} {
		if m := ParseMountinfo([]byte("1 0 8:1 / / rw,relatime - ext4 /dev/sda1 " + options + "\n"))[0]; m.ReadOnly() != want {
			t.Errorf("%s: read-only is %v", options, !want)
		}
	}
}
