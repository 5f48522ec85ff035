package engine

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

// GitHub implements tool.Service.
func (s service) GitHub() tool.GitHub { return gitHub{s} }

// gitHub holds a call to the operator's list of repositories.
type gitHub struct{ service }

func (g gitHub) Repositories() (listed []tool.Repository) {
	for _, name := range g.config.GitHub.Repositories {
		listed = append(listed, tool.Repository(name))
	}
	return listed
}

func (g gitHub) Get(ctx context.Context, r tool.Repository, below, page string) ([]byte, string, error) {
	settings := g.config.GitHub
	i := slices.IndexFunc(settings.Repositories, func(name string) bool { return strings.EqualFold(name, string(r)) })
	if i < 0 {
		return nil, "", policy.Refuse("github.repositories", "%s is not listed; the operator can add it to [github] repositories", r)
	}
	path := "/repos/" + settings.Repositories[i]
	g.trail.Sources, g.trail.Paths = []string{settings.Base() + path}, append(g.trail.Paths, path+below)
	ctx, cancel := context.WithDeadline(ctx, g.deadline)
	defer cancel()
	body, next, err := g.e.machines.github.Get(ctx, settings.Base(), path+below, page)
	if errors.Is(err, context.DeadlineExceeded) {
		err = status.Errorf(status.Timeout, "GitHub gave no answer in time; ask for less, or the operator can raise [limits] timeout")
	}
	return body, next, err
}
