package host

import (
	"slices"
	"strings"
	"testing"
	"time"
)

// These hold what the source of versions that the lab lacks says of their flags.

// systemd 239 seeks back by --lines and goes on backwards from there, unless it has --until to seek to.
func TestJournalTailAlwaysSaysWhereToStart(t *testing.T) {
	for _, q := range []JournalQuery{{Limit: 10}, {Limit: 10, Since: time.Unix(5, 0)}, {Limit: 10, Until: time.Unix(5, 0)}} {
		if n := strings.Count(q.Command().String(), " --until=@"); n != 1 {
			t.Errorf("%v has --until %d times", q.Command(), n)
		}
	}
}

// Ubuntu 20.04 has git 2.25, and --diff-merges came with 2.31.
func TestACommitIsComparedWithItsFirstParentByName(t *testing.T) {
	if cmd := (Git{}).Changes("v1").String(); strings.Contains(cmd, "--diff-merges") || !strings.Contains(cmd, " v1^{commit} --ignore-missing ^v1^{commit}^ ") {
		t.Error(cmd)
	}
}

// dnf5 fails on "--", and without a home that it can write to.
func TestDNFQuerySuitsDNF5(t *testing.T) {
	cmd := DNFOffers("-x")
	if args := cmd.Args(); slices.Contains(args, "--") || args[len(args)-1] != "*-x*" || !strings.Contains(cmd.String(), "HOME=/var/tmp ") {
		t.Error(cmd)
	}
}
