package main

import (
	"fmt"
	"io"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// figures are one case's medians, on one kind of host.
type figures struct {
	MCP, CLI, Classic, Peer time.Duration
	PeakMB                  float64
	PeerFailure             string
	// Over SSH only.
	ColdClassic time.Duration
	Trips       int
}

type row struct {
	benchCase
	got figures
}

type report struct {
	Server     *serverFigures
	Local, SSH []row
	Gate       []gateRow
}

func (r *report) print(w io.Writer, o options) {
	fmt.Fprintf(w, "Medians in ms, on %d cores, at scale %d. Goals are in brackets, and a miss is bold.\n", runtime.NumCPU(), o.Scale)
	if s := r.Server; s != nil {
		header(w, "Server", "Auscult", "Peer", "Auscult ÷ peer")
		line(w, "Start to `tools/list`", millis(s.Ours.Start), millis(s.Peer.Start), ratio(s.Ours.Start, s.Peer.Start, 0.5))
		line(w, "Idle memory, MB", atMost(s.Ours.IdleMB, 1, 25), atMost(s.Peer.IdleMB, 1, 0), "")
		line(w, "Tools", atMost(float64(s.Ours.Tools), 0, 0), atMost(float64(s.Peer.Tools), 0, 0), "")
		line(w, "Their list, KB", atMost(float64(s.Ours.ListBytes)/1e3, 1, 16), atMost(float64(s.Peer.ListBytes)/1e3, 1, 0), "")
		line(w, "Redaction, MB/s", judge(fmt.Sprintf("%.0f", s.RedactedMBs), "≥ 40", s.RedactedMBs >= 40), none, "")
	}
	if len(r.Local) > 0 {
		header(w, "Local", "Classic command", "MCP", "Classic", "Peer", "MCP ÷ classic", "MCP ÷ peer", "CLI", "Peak MB")
	}
	for _, c := range r.Local {
		line(w, append(c.cells(c.Classic, c.Local), millis(c.got.CLI), atMost(c.got.PeakMB, 0, 0))...)
	}
	if len(r.SSH) > 0 {
		header(w, "SSH", "Classic command", "MCP", "ControlMaster", "Peer", "MCP ÷ classic", "MCP ÷ peer",
			"Round trips", "CLI, cold", "ssh, cold", "Peak MB")
	}
	for _, c := range r.SSH {
		line(w, append(c.cells(c.overSSH(), c.SSH), atMost(float64(c.got.Trips), 0, float64(c.SSH.Trips)),
			millis(c.got.CLI), millis(c.got.ColdClassic), atMost(c.got.PeakMB, 0, 0))...)
	}
	printGate(w, r.Gate)
	peerFailures(w, "local", r.Local)
	peerFailures(w, "over SSH", r.SSH)
}

func (c row) cells(classic string, g goal) []string {
	f := c.got
	return []string{
		c.Name, "`" + strings.ReplaceAll(classic, "|", `\|`) + "`", millis(f.MCP), millis(f.Classic), millis(f.Peer),
		ratio(f.MCP, f.Classic, g.Classic), ratio(f.MCP, f.Peer, g.Peer),
	}
}

func peerFailures(w io.Writer, where string, rows []row) {
	for _, c := range rows {
		if c.got.PeerFailure != "" {
			fmt.Fprintf(w, "\nThe peer did not answer %s, %s: %s\n", c.Name, where, c.got.PeerFailure)
		}
	}
}

func header(w io.Writer, cells ...string) {
	fmt.Fprintln(w)
	line(w, cells...)
	fmt.Fprintln(w, strings.Repeat("|---", len(cells))+"|")
}

func line(w io.Writer, cells ...string) { fmt.Fprintln(w, "| "+strings.Join(cells, " | ")+" |") }

// none is a figure that was not measured.
const none = "–"

func millis(d time.Duration) string {
	if d < 10*time.Millisecond {
		return atMost(d.Seconds()*1e3, 2, 0)
	}
	return atMost(d.Seconds()*1e3, 1, 0)
}

func ratio(ours, theirs time.Duration, limit float64) string {
	if theirs == 0 {
		return none
	}
	return atMost(float64(ours)/float64(theirs), 2, limit)
}

func atMost(value float64, decimals int, limit float64) string {
	text := strconv.FormatFloat(value, 'f', decimals, 64)
	switch {
	case value == 0:
		return none
	case limit == 0:
		return text
	}
	return judge(text, fmt.Sprint("≤ ", limit), value <= limit)
}

func judge(figure, goal string, met bool) string {
	if !met {
		figure = "**" + figure + "**"
	}
	return figure + " (" + goal + ")"
}
