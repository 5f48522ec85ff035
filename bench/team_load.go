package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/auscult/auscult/test/lab"
)

type teamCall struct {
	tool string
	args lab.Args
	want string
}

func ourCalls() []teamCall {
	return []teamCall{{"file_read", lab.Args{"path": "/etc/os-release"}, "Debian"}, {"system_info", nil, "load"}}
}

// service is a server over HTTP, with its clients.
type service struct {
	pid      int
	sessions []*lab.Session
	answered int
}

const serverConfig = "/etc/auscult/config.toml"

// liftedLimits are just those that a benchmark would meet.
const liftedLimits = `limits.calls_per_minute = 60000
limits.burst = 20000
audit.max_mib = 65536
`

func (t *team) startOurs(ctx context.Context) (*service, error) {
	script := "mkdir -p /etc/auscult; cat >" + serverConfig
	config := liftedLimits + "[hosts.local]\n"
	if t.postgres {
		script += "; systemctl start postgresql; su - postgres -c 'createuser root; createdb -O root root'"
		config += "[server]\ndatabase = 'postgres:///root?host=/run/postgresql'\n"
	}
	setUp := exec.Command("sh", "-ec", fmt.Sprintf("%s; for i in $(seq %d); do auscult-server token create --name user$i --role viewer; done", script, t.clients))
	setUp.Stdin, setUp.Stderr = strings.NewReader(config), os.Stderr
	tokens, err := setUp.Output()
	if err != nil {
		return nil, err
	}
	return t.start(ctx, 8000, "exec auscult-server", strings.Fields(string(tokens)))
}

func (t *team) start(ctx context.Context, port int, commandLine string, tokens []string) (*service, error) {
	log := fmt.Sprint("/var/log/bench-", port)
	cmd := exec.Command("sh", "-c", fmt.Sprintf("exec >%s 2>&1; export PORT=%d; %s", log, port, commandLine))
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	address := fmt.Sprint("127.0.0.1:", port)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			conn.Close()
			break
		}
		if len(ended) > 0 || time.Now().After(deadline) {
			said, _ := os.ReadFile(log)
			return nil, fmt.Errorf("%s does not listen: %s", commandLine, said)
		}
	}
	s := &service{pid: cmd.Process.Pid}
	for _, token := range append(tokens, make([]string, t.clients-len(tokens))...) {
		session, err := lab.Dial(ctx, "http://"+address+"/mcp", token, t.revision)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", commandLine, err)
		}
		s.sessions = append(s.sessions, session)
	}
	return s, nil
}

// serveBare is the least that a server on the same library can do: no login, no audit and no work.
func serveBare(address, revision string) error {
	server := mcp.NewServer(&mcp.Implementation{Name: "bare", Version: "1"}, nil)
	server.AddTool(&mcp.Tool{Name: "nothing", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "done"}}}, nil
	})
	options := &mcp.StreamableHTTPOptions{Stateless: revision == "" || revision >= "2026-07-28"}
	return http.ListenAndServe(address, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options))
}

// tally is one spell of load.
type tally struct {
	rate              float64
	median, slow, cpu time.Duration
}

// load has every client make the calls in turn, each as soon as the last is answered. Any failure ends it.
func (s *service) load(ctx context.Context, spell time.Duration, calls ...teamCall) (tally, error) {
	times, failures := make([][]time.Duration, len(s.sessions)), make([]error, len(s.sessions))
	cpu, start := s.cpu(), time.Now()
	var wg sync.WaitGroup
	for i, session := range s.sessions {
		wg.Go(func() {
			for n := i; time.Since(start) < spell && failures[i] == nil; n++ {
				var took time.Duration
				c := calls[n%len(calls)]
				took, failures[i] = call(ctx, c.tool, nil, session, c.tool, c.args).once(c.want)
				times[i] = append(times[i], took)
			}
		})
	}
	wg.Wait()
	elapsed, all := time.Since(start), slices.Concat(times...)
	if i := slices.IndexFunc(failures, func(err error) bool { return err != nil }); i >= 0 {
		return tally{}, failures[i]
	}
	slices.Sort(all)
	s.answered += len(all)
	return tally{float64(len(all)) / elapsed.Seconds(), all[len(all)/2], all[len(all)*99/100], (s.cpu() - cpu) / time.Duration(len(all))}, nil
}

// cpu is what the server and the programs that it ran have used, or zero if that cannot be read.
func (s *service) cpu() (used time.Duration) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", s.pid))
	_, rest, _ := strings.Cut(string(stat), ") ")
	var ticks [4]int64
	if fields := strings.Fields(rest); len(fields) > 14 {
		_, _ = fmt.Sscan(strings.Join(fields[11:15], " "), &ticks[0], &ticks[1], &ticks[2], &ticks[3])
	}
	return time.Duration(ticks[0]+ticks[1]+ticks[2]+ticks[3]) * 10 * time.Millisecond
}

// checkAudit shows that the speed was not bought with records.
func (s *service) checkAudit() error {
	out, err := exec.Command("auscult-server", "audit", "verify", "--json").Output()
	var chain struct{ Records int }
	if err := errors.Join(err, json.Unmarshal(out, &chain)); err != nil || chain.Records < 2*s.answered {
		return errors.Join(fmt.Errorf("%d calls were answered, and the audit log says %s", s.answered, out), err)
	}
	fmt.Printf("\nAuscult answered %d calls, and its chain of %d records verifies.\n", s.answered, chain.Records)
	return nil
}
