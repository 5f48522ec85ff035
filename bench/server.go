package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/redact"
	"github.com/auscult/auscult/test/lab"
)

const serverCase = "server"

// serverFigures are those that belong to no tool.
type serverFigures struct {
	Ours, Peer  startFigures
	RedactedMBs float64
}

type startFigures struct {
	Start            time.Duration
	IdleMB           float64
	Tools, ListBytes int
}

func measureServer(ctx context.Context, o options) (*serverFigures, error) {
	var f serverFigures
	ours := func() *exec.Cmd { return exec.Command("auscult", "mcp") }
	runners := []runner{starter(ctx, "auscult", &f.Ours, ours)}
	err := f.Ours.idle(ctx, ours())
	if o.Peer.Command != "" {
		runners = append(runners, starter(ctx, "peer", &f.Peer, o.Peer.inside))
		err = errors.Join(err, f.Peer.idle(ctx, o.Peer.inside()))
	}
	if err != nil {
		return nil, err
	}
	if err := race(o, "", runners...); err != nil {
		return nil, err
	}
	f.RedactedMBs, err = redactionRate(o)
	return &f, err
}

// starter times a server from its start until the client holds its list of tools.
func starter(ctx context.Context, name string, f *startFigures, server func() *exec.Cmd) runner {
	var s *lab.Session
	return runner{name: name, median: &f.Start, after: func() { s.Close() }, ask: func() (_ string, err error) {
		if s, err = lab.Connect(ctx, server()); err != nil {
			return "", err
		}
		list, err := s.ListTools(ctx, nil)
		if err != nil || len(list.Tools) == 0 {
			return "", err
		}
		return list.Tools[0].Name, nil
	}}
}

// idle measures a server that has listed its tools and finished whatever it does in the background.
func (f *startFigures) idle(ctx context.Context, server *exec.Cmd) error {
	s, err := lab.Connect(ctx, server)
	if err != nil {
		return err
	}
	defer s.Close()
	list, err := s.ListTools(ctx, nil)
	if err != nil {
		return err
	}
	text, err := json.Marshal(list)
	if err != nil {
		return err
	}
	f.Tools, f.ListBytes = len(list.Tools), len(text)
	time.Sleep(time.Second)
	f.IdleMB, err = megabytes(s, "VmRSS")
	return err
}

// megabytes reads a field of the server's /proc/PID/status.
func megabytes(s *lab.Session, field string) (float64, error) {
	return procMegabytes(s.Cmd.Process.Pid, "status", field)
}

func procMegabytes(pid int, file, field string) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	if err != nil {
		return 0, err
	}
	_, value, _ := strings.Cut(string(status), field+":")
	var kibibytes float64
	_, err = fmt.Sscan(value, &kibibytes)
	return kibibytes * 1024 / 1e6, err
}

// redactionRate is in MB/s on one core, over what this host's own programs logged.
func redactionRate(o options) (float64, error) {
	sample, err := commandLine(`for i in $(seq 50); do curl -s -o /dev/null "http://127.0.0.1/item/$i?page=2"; done
		journalctl --no-pager; cat /var/log/nginx/access.log; tail -n 50 /var/log/dpkg.log`).Output()
	if err != nil {
		return 0, fmt.Errorf("collecting log text: %w", err)
	}
	const secret = "Vq7rT2mZx9"
	text := append(bytes.Repeat(sample, 1+4<<20/len(sample)), "DB_PASSWORD="+secret+"\n"...)
	var took time.Duration
	err = race(o, "DB_PASSWORD=", runner{name: "redaction", median: &took, ask: func() (string, error) {
		redacted := redact.Window(text, 0, len(text))
		end := string(redacted[len(redacted)-100:])
		if strings.Contains(end, secret) {
			return "", errors.New("the planted secret is still there")
		}
		return end, nil
	}})
	return float64(len(text)) / 1e6 / took.Seconds(), err
}
