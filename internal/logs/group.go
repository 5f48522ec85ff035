package logs

import (
	"fmt"

	"golang.org/x/sync/errgroup"
)

// group is an errgroup in which a panic fails the call, not the server.
type group struct{ errgroup.Group }

func (g *group) Go(work func() error) { g.Group.Go(func() error { return contained(work) }) }

func contained(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return work()
}
