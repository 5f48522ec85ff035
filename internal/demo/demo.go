// Package demo holds a recording of a lab host whose disk is full. It has the host's raw files and its programs'
// output, and no finding: the rules work those out each time. test/lab/record-demo makes it.
package demo

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/host/replay"
)

// Name is the recorded host's.
const Name = "recording"

//go:embed host.txtar
var archive string

// Host plays the recording, with the clock set back to when it was made.
func Host() (host.System, error) {
	first, _, _ := strings.Cut(archive, "\n")
	made, err := time.Parse(time.RFC3339, strings.TrimSpace(first))
	return machine{replay.At(made, strings.ReplaceAll(archive, "\r\n", "\n"))}, err
}

type machine struct{ *replay.Machine }

// Start answers systemctl show from one entry a unit, because which units are asked for together depends on timing.
func (m machine) Start(ctx context.Context, cmd host.Command) (io.ReadCloser, error) {
	args := cmd.Args()
	if cmd.Program() != "systemctl" || !slices.Contains(args, "show") {
		return m.Machine.Start(ctx, cmd)
	}
	var units [][]byte
	for _, unit := range args[slices.Index(args, "--")+1:] {
		files, err := m.Read(ctx, "/units/"+unit)
		if err != nil {
			return nil, err
		} else if files[0].Err != nil {
			files[0].Data = fmt.Appendf(nil, "Id=%s\nLoadState=not-found\nActiveState=inactive\n", unit)
		}
		units = append(units, files[0].Data)
	}
	return io.NopCloser(bytes.NewReader(bytes.Join(units, []byte("\n")))), nil
}
