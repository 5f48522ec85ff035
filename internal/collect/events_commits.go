package collect

import (
	"context"
	"fmt"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

// CommitEvents adds a repository's commits to a history. Each has the time at which it was made, which need
// not be when it reached this host.
func CommitEvents(repo host.Repository) EventSource {
	return EventSource{func(ctx context.Context, c *chronicle) ([]linux.Event, error) {
		const most = 2000
		commits, err := repo.Commits(ctx, host.CommitQuery{Since: c.window.Since, Until: c.window.Until, Most: most + 1})
		if len(commits) > most {
			commits = commits[:most]
			c.h.Missed("earlier commits", fmt.Errorf("only the newest %d are read; ask about a shorter time", most))
		}
		events := make([]linux.Event, len(commits))
		for i, commit := range commits {
			text := commit.ID + " by " + commit.Author + ", " + commit.Subject
			events[len(commits)-1-i] = linux.Event{Time: commit.Time, Kind: linux.CommitEvent, Text: text, Source: repo.Root()}
		}
		return events, err
	}}
}
