package collect

import (
	"cmp"
	"context"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
)

const etcPasswd, etcGroup = "/etc/passwd", "/etc/group"

// Accounts reads the local users and groups. Those of a directory service stay numbers, since asking
// for them would start its daemon or reach its server.
func Accounts(ctx context.Context, h host.Host) (users, groups linux.Accounts, err error) {
	files, err := Read(ctx, h, etcPasswd, etcGroup)
	return linux.ParseAccounts(files[etcPasswd].Data), linux.ParseAccounts(files[etcGroup].Data), err
}

// User finds an account by name or number.
func User(ctx context.Context, h host.Host, name string) (linux.Account, error) {
	users, _, err := Accounts(ctx, h)
	account, found := users.Find(name)
	if err != nil || found {
		return account, err
	}
	hint := cmp.Or(status.Closest(name, users.Names()), "; for one from a directory service, give the uid")
	return account, status.Errorf(status.NotFound, "no user %q in %s on %s%s", name, etcPasswd, h.Name(), hint)
}
