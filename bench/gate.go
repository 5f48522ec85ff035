package main

import (
	"context"
	"io"
	"time"

	"github.com/auscult/auscult/test/lab"
)

// gateFigures are one case's medians through a gate, and those of its two parts.
type gateFigures struct {
	Gate, Local, Trip time.Duration
	Trips             int
}

type gateRow struct {
	name string
	got  gateFigures
}

// measureGate races a call through the gate with the same call inside the host, and with one line echoed over SSH.
func measureGate(ctx context.Context, h *lab.Host, o options, c benchCase) (f gateFigures, err error) {
	gated, err := lab.Connect(ctx, h.Auscult(lab.GateRoot, "mcp"))
	if err != nil {
		return f, err
	}
	defer gated.Close()
	local, err := lab.Connect(ctx, h.Auscult(lab.LocalRoot, "mcp"))
	if err != nil {
		return f, err
	}
	defer local.Close()
	trip, stop, err := echo(h, &f.Trip, c.Want+".")
	if err != nil {
		return f, err
	}
	defer stop()
	err = race(o, c.Want, call(ctx, "gate", &f.Gate, gated, c.Tool, c.Args), call(ctx, "local", &f.Local, local, c.Tool, c.Args), trip)
	if err == nil && c.SSH.Trips > 0 {
		f.Trips, err = countTrips(ctx, h, lab.GateRoot, c, f.Gate)
	}
	return f, err
}

// echo times text to cat on the host and back, in a session that stays open.
func echo(h *lab.Host, median *time.Duration, text string) (_ runner, stop func(), _ error) {
	cat := ssh(h, nil, "cat")
	in, err := cat.StdinPipe()
	if err != nil {
		return runner{}, nil, err
	}
	out, err := cat.StdoutPipe()
	if err != nil {
		return runner{}, nil, err
	}
	back := make([]byte, len(text))
	ask := func() (string, error) {
		_, err := io.WriteString(in, text)
		if err == nil {
			_, err = io.ReadFull(out, back)
		}
		return string(back), err
	}
	return runner{name: "round trip", median: median, ask: ask}, func() { _, _ = in.Close(), cat.Wait() }, cat.Start()
}

func printGate(w io.Writer, rows []gateRow) {
	if len(rows) > 0 {
		header(w, "Gate", "MCP", "Local", "One round trip", "MCP ÷ their sum", "Round trips")
	}
	for _, r := range rows {
		f := r.got
		line(w, r.name, millis(f.Gate), millis(f.Local), millis(f.Trip), ratio(f.Gate, f.Local+f.Trip, 1), atMost(float64(f.Trips), 0, 1))
	}
}
