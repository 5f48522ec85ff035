package engine

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/engine/internal/guard"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

// service implements tool.Service.
type service struct {
	e      *Engine
	caller Caller
	*state
	trail    *guard.Trail
	deadline time.Time
}

func (s service) Hosts() []tool.HostEntry {
	var hosts []tool.HostEntry
	for _, t := range s.policy.Inventory() {
		shown := t.Paths
		if shown.Caller != nil {
			shown = *shown.Caller
		}
		hosts = append(hosts, tool.HostEntry{
			Name: t.Name, Mode: string(t.Mode), Profile: string(shown.Profile), Sudo: t.Sudo,
			Groups: slices.Clone(t.Groups), Read: slices.Clone(shown.Read),
		})
	}
	return hosts
}

func (s service) Status() tool.ServerStatus {
	e, l := s.e, s.policy.Limits
	st := tool.ServerStatus{
		Version: e.options.Version, Uptime: measure.Span(time.Since(e.started)), Profile: string(s.policy.Profile),
		Limits: tool.Limits{
			DefaultAnswer: measure.Bytes(s.budgetFor(false, 1).bytes), Answer: measure.Bytes(l.AnswerKiB) << 10, Rows: l.Rows,
			Timeout: measure.Span(l.Timeout.Value()), CallsPerMinute: l.CallsPerMinute, Burst: l.Burst, CallsAtOnce: l.CallsAtOnce,
			HostsAtOnce: l.HostsAtOnce, Request: measure.Bytes(l.RequestKiB) << 10,
		},
	}
	for _, t := range s.policy.Tools() {
		st.Tools = append(st.Tools, t.Name)
	}
	st.Audit, st.Calls = e.stats.report()
	return st
}

// stats counts this process's calls. It holds no argument and no content.
type stats struct {
	mu      sync.Mutex
	totals  map[statKey]statTotal
	receipt audit.Receipt
}

type statKey struct {
	tool    string
	outcome status.Code
}

type statTotal struct {
	count        int
	sum, longest time.Duration
}

func (s *stats) add(name string, outcome status.Code, took time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.totals == nil {
		s.totals = map[statKey]statTotal{}
	}
	key := statKey{name, outcome}
	t := s.totals[key]
	s.totals[key] = statTotal{t.count + 1, t.sum + took, max(t.longest, took)}
}

func (s *stats) noteSpool(r audit.Receipt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.receipt = r
}

func (s *stats) report() (auditState string, calls []tool.CallStats) {
	s.mu.Lock()
	defer s.mu.Unlock()
	milliseconds := func(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
	for key, t := range s.totals {
		calls = append(calls, tool.CallStats{
			Tool: key.tool, Outcome: key.outcome, Count: t.count,
			MeanMS: milliseconds(t.sum / time.Duration(t.count)), MaxMS: milliseconds(t.longest),
		})
	}
	slices.SortFunc(calls, func(a, b tool.CallStats) int {
		return cmp.Or(cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Outcome, b.Outcome))
	})
	if s.receipt.Spooled {
		return "spooled in memory: " + s.receipt.Why, calls
	}
	return "recording", calls
}
