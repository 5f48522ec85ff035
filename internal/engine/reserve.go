package engine

import (
	"slices"

	"github.com/auscult/auscult/internal/approval"
	"github.com/auscult/auscult/internal/reserve"
	"github.com/auscult/auscult/internal/tool"
)

// keepReserve sets room aside while there is some, wherever a change could be proposed or granted later.
func (e *Engine) keepReserve(s *state) {
	if e.options.StateDir == "" {
		return
	}
	list, _ := approval.LocalList() // one that cannot be read approves nothing
	if len(list.Approvers) > 0 || slices.ContainsFunc(s.policy.Tools(), func(t *tool.Tool) bool { return t.Risk == tool.Change }) {
		reserve.Keep(e.options.StateDir)
	}
}
