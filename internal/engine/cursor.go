package engine

import (
	"errors"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/tool"
)

// cursorMark ends every cursor that a caller of a server is given. It need not be secret, since a cursor
// carries no authority, and so it holds on every server behind a balancer.
func (e *Engine) cursorMark() string {
	if id := e.options.Flags.Identity; id != nil {
		return "." + hash(id.User)[:6]
	}
	return ""
}

// ownCursor refuses another caller's cursor, and takes the mark off this caller's.
func (e *Engine) ownCursor(j *job) error {
	i := slices.IndexFunc(j.Args, func(f tool.Field) bool { return f.Name == "cursor" && f.Value != "" })
	if i < 0 {
		return nil
	}
	bare, own := strings.CutSuffix(j.Args[i].Value, e.cursorMark())
	if !own {
		return errors.New("the cursor is not from an answer to this caller; leave it out to start again")
	}
	j.Args = slices.Clone(j.Args)
	j.Args[i].Value = bare
	return nil
}
