//go:build linux && (amd64 || arm64)

package sandbox

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"sync"
)

var errOutput = errors.New("too much output")

// output is one of a script's two streams.
type output struct {
	// pipe is the script's end.
	pipe *os.File
	data []byte
}

// newOutput keeps what a script prints, and stops one that prints too much.
func newOutput(reading *sync.WaitGroup, stop context.CancelCauseFunc) (*output, error) {
	ours, theirs, err := os.Pipe()
	o := &output{pipe: theirs}
	if err != nil {
		return o, err
	}
	reading.Go(func() {
		defer ours.Close()
		if o.data, _ = io.ReadAll(io.LimitReader(ours, maxOutput+1)); len(o.data) > maxOutput {
			stop(errOutput)
		}
	})
	return o, nil
}

// text drops a line that a cap has cut, because redaction might not know the first half of a secret.
func (o *output) text(cut bool) string {
	if cut {
		return string(o.data[:bytes.LastIndexByte(o.data, '\n')+1])
	}
	return string(o.data)
}
