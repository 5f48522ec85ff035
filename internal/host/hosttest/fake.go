// Package hosttest holds a fake machine for tests, and the contract that every host.System must meet.
package hosttest

import "github.com/auscult/auscult/internal/host/replay"

// Fake is a machine made from a text archive.
type Fake = replay.Machine

// New parses archives, whose format replay.Machine describes.
func New(archives ...string) *Fake { return replay.New(archives...) }
