package web

import (
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/auscult/auscult/internal/audit"
)

// chainStale is how old a check of the chain may be before an open History page asks for another.
const chainStale = 15 * time.Minute

// chain is the last check of the audit log's hash chain, which reads all of it and so runs in the background.
type chain struct {
	mu   sync.Mutex
	last chainView
}

type chainView struct {
	At      time.Time
	Records int
	Head    string
	Spooled int
	// Problem is set if the check failed, and Broken if that was the chain's fault.
	Problem               string
	Broken, Checking, Due bool
}

func (c *chain) view() chainView {
	c.mu.Lock()
	defer c.mu.Unlock()
	view := c.last
	view.Due = !view.Checking && time.Since(view.At) > chainStale
	return view
}

func (c *Console) verifyChain(v *visit) error {
	c.chain.mu.Lock()
	defer c.chain.mu.Unlock()
	if !c.chain.last.Checking {
		c.chain.last.Checking = true
		c.background.Go(c.followChain)
	}
	v.w.WriteHeader(http.StatusNoContent)
	return nil
}

func (c *Console) followChain() {
	found := chainView{At: time.Now()}
	err := c.readLog(c.life, func(r *audit.Reader) error {
		holds, err := r.Verify(c.life, "")
		if found.Records, found.Head = int(holds.Seq-holds.Start.Seq), holds.Hash; err == nil {
			found.Spooled, err = r.Spooled()
		}
		return err
	})
	if broken, ok := errors.AsType[*audit.BrokenError](err); ok {
		found.Problem, found.Broken = sentence(broken.Error()), true
	} else if err != nil {
		found.Problem = sentence(err.Error())
	}
	c.chain.mu.Lock()
	defer c.chain.mu.Unlock()
	c.chain.last = found
}
