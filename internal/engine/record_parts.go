package engine

import (
	"fmt"
	"unicode/utf8"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/redact"
	"github.com/auscult/auscult/internal/render"
)

// attempted is the attempt of a call that will run, and the whole of a script that is too long for that record.
// Otherwise a long comment at its start would keep what it does out of the log.
func (e *Engine) attempted(j *job) []audit.Record {
	const most = 3 << 10 // twice that, as JSON, leaves a record room for its other fields
	records := []audit.Record{e.attempt(j, nil)}
	for _, f := range j.Args {
		if f.Name != "script" {
			continue
		}
		text := render.Escape(redact.String(f.Value))
		for n := 1; text != "" && (n > 1 || len(text) > maxString); n++ {
			end := min(most, len(text))
			for end < len(text) && !utf8.RuneStart(text[end]) {
				end--
			}
			part := audit.Record{Kind: audit.Part, Call: j.id, User: records[0].User, Door: j.Caller.Door, Tool: records[0].Tool, Host: records[0].Host}
			part.Args, text = []audit.Arg{{Name: fmt.Sprintf("%s, part %d", f.Name, n), Value: text[:end]}}, text[end:]
			records = append(records, part)
		}
	}
	return records
}
