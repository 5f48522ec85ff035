package collect

import (
	"context"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

const etcPasswd, etcGroup = "/etc/passwd", "/etc/group"

// Accounts reads the local users and groups. Those of a directory service stay numbers, since asking
// for them would start its daemon or reach its server.
func Accounts(ctx context.Context, h host.Host) (users, groups linux.Accounts, err error) {
	files, err := Read(ctx, h, etcPasswd, etcGroup)
	return linux.ParseAccounts(files[etcPasswd].Data), linux.ParseAccounts(files[etcGroup].Data), err
}
