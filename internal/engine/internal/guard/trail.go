package guard

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/tool"
)

// Trail is what a call did on a host, for its answer and its audit record.
type Trail struct {
	Self host.Self
	// Sources are in order of first use, and Latest is the last one used.
	Sources []string
	Latest  string
	// Paths are those that a caller's paths resolved to, and Rules those that allowed or refused a use.
	Paths, Rules, Programs []string
	Gaps                   []tool.Gap
	// Gated is set on a gate, where no flag of the caller's gives more privilege.
	Gated bool
}

type trail struct {
	Trail
	missed []missed
}

type missed struct {
	what []string
	why  string
}

// Trail returns what has happened so far.
func (h *Host) Trail() Trail {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := h.trail.Trail
	t.Sources, t.Paths, t.Rules, t.Programs = slices.Clone(t.Sources), slices.Clone(t.Paths), slices.Clone(t.Rules), slices.Clone(t.Programs)
	for _, m := range h.trail.missed {
		const shown = 12
		what := strings.Join(m.what[:min(len(m.what), shown)], ", ")
		if len(m.what) > shown {
			what += " and more"
		}
		t.Gaps = append(t.Gaps, tool.Gap{What: what, Why: m.why})
	}
	return t
}

// note adds to one of the trail's lists, which no call can grow without bound.
func (h *Host) note(list *[]string, item string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	*list = added(*list, item)
}

func added(list []string, item string) []string {
	if len(list) >= 64 || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func (h *Host) use(source string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.trail.Sources, h.trail.Latest = added(h.trail.Sources, source), source
}

// judged records the rule behind a refusal, and passes the error on.
func (h *Host) judged(err error) error {
	if refusal, ok := errors.AsType[*policy.Refusal](err); ok {
		h.note(&h.trail.Rules, refusal.Rule)
	}
	return err
}

// Missed implements host.Host.
func (h *Host) Missed(what string, why error) {
	if why == nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	reason := why.Error()
	switch {
	case errors.Is(why, fs.ErrPermission):
		reason = h.trail.Privilege()
	case errors.Is(why, context.DeadlineExceeded):
		reason = "no answer in time"
	}
	const mostCauses = 16
	all := &h.trail.missed
	if len(*all) >= mostCauses && !slices.ContainsFunc(*all, func(m missed) bool { return m.why == reason }) {
		reason = fmt.Sprintf("causes beyond these %d", mostCauses)
	}
	i := slices.IndexFunc(*all, func(m missed) bool { return m.why == reason })
	if i < 0 {
		i, *all = len(*all), append(*all, missed{why: reason})
	}
	(*all)[i].what = added((*all)[i].what, what)
}

// Privilege words the way out of a permission error.
func (t Trail) Privilege() string {
	if t.Self.UID == 0 {
		return "refused even to root, as a container or a security module can"
	}
	if t.Gated {
		return "needs root: auscult harden --root"
	}
	return "needs root: --sudo, or sudo = true for this host"
}
