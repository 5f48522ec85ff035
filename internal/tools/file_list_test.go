package tools

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/status"
)

const appTree = `
-- /srv/app/ | mode=750 uid=33 gid=33 --
-- /srv/app/a.conf | size=10 age=1h --
-- /srv/app/b.log | size=3000 age=48h uid=1234 mode=600 --
-- /srv/app/current -> releases/7 --
-- /srv/app/deep/c.conf | size=20 age=2h --
-- /srv/app/locked/ | denied mode=700 --
-- /srv/app/dump.sql --
-- /srv/payroll/2027/march --
-- /srv/shortcut -> /srv/payroll --`

func TestFileList(t *testing.T) {
	fake := hosttest.New(webArchive, appTree)
	fake.Put("/srv/app/caf\xe9\n  -rw forged", nil)
	rig := enginetest.New(t, All(), fake, "paths.deny = ['*.sql', '/srv/payroll']")
	list := func(args ...string) enginetest.Result {
		return rig.Ask("file_list", append([]string{"path"}, args...)...)
	}
	reads(t, list("/srv/app"), status.OK, "/srv/app, 6 entries", "drwxr-x--- www-data www-data", "a.conf", "-rw------- 1234 root 2.9 KiB",
		`caf\xe9\n -rw forged`, "lrwxrwxrwx", "current releases/7", "!c.conf", "!dump.sql")
	reads(t, list("/srv/app", "match", "*.conf", "depth", "2", "sort", "size"), status.Partial, "2 entries", "deep/c.conf", "a.conf", "/srv/app/locked")
	reads(t, list("/srv/app", "match", ".", "sort", "time"), status.OK, "a.conf", "b.log")
	reads(t, list("/srv/app/b.log"), status.OK, "/srv/app", "-rw-------", "/srv/app/b.log", "!entries")
	reads(t, list("/srv/app/locked"), status.Partial, "drwx------", "not seen the entries of", "!0 entries")
	reads(t, list("/srv/app/current"), status.Partial, "releases/7", "does not exist")
	reads(t, list("/srv/app/no/such"), status.NotFound, "as far as /srv/app")
	reads(t, list("/srv/shortcut"), status.Denied)
	reads(t, list("/srv/shortcut/2027/april"), status.Denied)
	reads(t, list("/srv/app", "match", "*[a"), status.Failed, "not a valid glob")
	reads(t, list("/srv/app", "cursor", "99999999999999"), status.Failed, "cursor")
}

func TestFileListPagesHoldEveryEntryOnceAndInOrder(t *testing.T) {
	const entries = 300
	random, fake := rand.New(rand.NewPCG(1, 2)), hosttest.New()
	for i := range entries {
		fake.Put(fmt.Sprintf("/d/%d | size=%d", i, random.IntN(40)), nil)
	}
	rig := enginetest.New(t, All(), fake)
	var all []fileRow
	for cursor := "0"; cursor != ""; {
		got := rig.Ask("file_list", "path", "/d", "sort", "size", "limit", "37", "cursor", cursor)
		all, cursor = append(all, enginetest.Data[fileTable](t, got).Rows...), string(got.Page.Cursor)
	}
	ordered := slices.IsSortedFunc(all, func(a, b fileRow) int { return int(b.Size-a.Size)*2 + strings.Compare(a.Name, b.Name) })
	if all = slices.Compact(all); !ordered || len(all) != entries {
		t.Errorf("%d entries, in order: %v", len(all), ordered)
	}
}
