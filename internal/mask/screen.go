package mask

import "github.com/auscult/auscult/internal/redact"

// Screen gives text as it may leave: redacted, and only then masked, since a stand-in could break a secret's shape.
// A nil *Masker still redacts.
func (m *Masker) Screen(s string) string { return m.String(redact.String(s)) }

// ScreenLine is Screen for a line whose neighbours are known.
func (m *Masker) ScreenLine(before, line, after string) string {
	return m.String(redact.Line(before, line, after))
}
