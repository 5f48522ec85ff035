package shell

import (
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/linux"
)

func TestTheHelloDescribesAnotherMachine(t *testing.T) {
	const text = "7 (sh) S 1 7 7\n1800000000.5\nUid:\t1000\t0\t0\t0\nroot\nKernelPageSize:       64 kB\n\x00"
	// A zone file of version 1, with one type: an hour east, called CET.
	zone := "TZif" + strings.Repeat("\x00", 32) + "\x00\x00\x00\x01\x00\x00\x00\x04" + "\x00\x00\x0e\x10\x00\x00CET\x00"
	for auxv, big := range map[string]bool{"\x00\x00\x00\x00\x00\x00\x00\x21": true, "\x21\x00\x00\x00": false, "": false} {
		self, err := parseHello([]byte(text+auxv+zone), time.Unix(1800000000, 0))
		if err != nil {
			t.Fatal(err)
		}
		name, _ := time.Now().In(self.Zone).Zone()
		if self.UID != 0 || self.User != "root" || self.PageSize != 64<<10 || name != "CET" || (self.Order == linux.BigEndian) != big {
			t.Errorf("with %q: %+v, in %s", auxv, self, name)
		}
	}
}
