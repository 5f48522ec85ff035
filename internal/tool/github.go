package tool

import (
	"context"
	"errors"
	"strings"
)

// GitHub is all that a tool can ask of GitHub.
type GitHub interface {
	// Repositories are those that the operator listed.
	Repositories() []Repository
	// Get fetches a path below a listed repository, such as "/issues?state=open". A page is "" for the first, or a
	// next that an earlier Get gave.
	Get(ctx context.Context, r Repository, below, page string) (body []byte, next string, err error)
}

// Repository is OWNER/NAME.
type Repository string

// UnmarshalText implements the grammar.
func (r *Repository) UnmarshalText(text []byte) error {
	owner, name, _ := strings.Cut(string(text), "/")
	if len(text) > 140 || !madeOf(owner, "-_") || !madeOf(name, "-_.") || name == "." || name == ".." {
		return errors.New("must be OWNER/NAME, such as acme/shop")
	}
	*r = Repository(text)
	return nil
}
