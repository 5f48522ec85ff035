package logs

import (
	"bytes"

	"github.com/auscult/auscult/internal/logs/stamp"
	"github.com/auscult/auscult/internal/redact"
)

// ownRecord reports whether a redacted line is one of our audit records, as a syslog daemon files it.
// The mark must be the whole message, or anyone could hide a request by ending it so.
func ownRecord(line []byte, h *stamp.Head) bool {
	const message = redact.AuditMark + redact.Mark
	return bytes.HasSuffix(line, []byte(message)) && string(h.Program.In(line)) == "auscult" && string(h.Message.In(line)) == message
}
