package web

import (
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/render"
	"github.com/auscult/auscult/internal/tool"
)

// sightingLife is how long a host's state is shown after it was seen.
const sightingLife = 15 * time.Minute

// sighting is what diagnose last said of a host.
type sighting struct {
	State state
	// Worst is the first finding, or why there is no answer.
	Worst, Tally string
	At           time.Time
}

func sightingOf(r tool.Result) sighting {
	d := tool.View[diagnosis](r)
	s := sighting{State: stateOf(r, d), Tally: strings.Join(d.tally(), ", "), At: time.Now()}
	switch {
	case s.State == unseen:
		s.Worst, _, _ = strings.Cut(r.Error, "; ") // the host's page has the way out
	case len(d.Findings) > 0:
		s.Worst = d.Findings[0].Title
	case s.State == partial:
		if s.Worst = "no fault found in what could be seen"; len(r.Gaps) > 0 { // a login that is not root may have none
			s.Tally = measure.Count(len(r.Gaps), "gap", "gaps")
		}
	default:
		s.Worst = "no fault found"
	}
	s.Worst = render.Clip(s.Worst, 400)
	return s
}

// sightings keeps them in memory, apart for each person, since roles differ in what they show.
type sightings struct {
	mu     sync.Mutex
	config *config.Config
	of     map[string]*outlook
}

// outlook is what one person's own calls have shown, with one set of roles under one configuration.
type outlook struct {
	mu    sync.Mutex
	hosts map[string]sighting
	// began is when all hosts were last asked, and asking is set until the last has answered.
	began  time.Time
	asking bool
	// used belongs to the lock of sightings.
	used time.Time
}

func (v *visit) outlook() *outlook {
	all, now := &v.console.sightings, time.Now()
	all.mu.Lock()
	defer all.mu.Unlock()
	if current := v.console.server.Config(); all.config != current { // it may allow less
		all.config, all.of = current, map[string]*outlook{}
	}
	key := fmt.Sprintf("%q", v.session.Identity.Essence(all.config))
	if all.of[key] == nil {
		maps.DeleteFunc(all.of, func(_ string, o *outlook) bool { return now.Sub(o.used) > sightingLife })
		all.of[key] = &outlook{hosts: map[string]sighting{}}
	}
	all.of[key].used = now
	return all.of[key]
}

func (o *outlook) note(host string, r tool.Result) {
	s := sightingOf(r)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.hosts[host] = s
}

// sweep diagnoses all of the person's hosts in the background, as one call, unless that is under way.
func (c *Console) sweep(v *visit) error {
	o := v.outlook()
	caller, err := c.server.Caller(v.session.Identity)
	if err != nil {
		return err
	}
	var names []string
	for _, t := range caller.Engine.Policy().Inventory() {
		names = append(names, t.Name)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.asking || len(names) == 0 {
		caller.Release()
		return nil
	}
	began := time.Now()
	o.asking, o.began = true, began
	c.background.Go(func() {
		defer caller.Release()
		reply := caller.Engine.Call(c.life, engine.Request{
			Caller: v.caller, Tool: "diagnose", Style: render.Style{Person: true}, Early: o.note,
			Args: []tool.Field{{Name: tool.HostArg, Value: strings.Join(names, ",")}},
		})
		o.mu.Lock()
		defer o.mu.Unlock()
		for i, name := range names {
			if o.hosts[name].At.Before(began) { // a call that was refused as a whole has one result
				o.hosts[name] = sightingOf(reply.Results[min(i, len(reply.Results)-1)])
			}
		}
		o.asking = false
	})
	return nil
}
