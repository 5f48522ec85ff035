package engine

import "github.com/auscult/auscult/internal/redact"

// ForModel redacts and masks a whole text that a person or a caller wrote, before a model reads it.
func (e *Engine) ForModel(text string) string { return e.current().forModel(text) }

func (s *state) forModel(text string) string { return s.mask.String(redact.String(text)) }
