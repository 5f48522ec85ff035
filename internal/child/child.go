// Package child holds what every process that Auscult starts has in common.
package child

import "sync"

// Buffer keeps the start of a program's error output and drops the rest.
type Buffer struct {
	Limit int

	mu   sync.Mutex
	data []byte
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.data = append(b.data, p[:min(len(p), b.Limit-len(b.data))]...)
	return len(p), nil
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return string(b.data)
}

// Take empties the buffer.
func (b *Buffer) Take() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	text := string(b.data)
	b.data = nil
	return text
}
