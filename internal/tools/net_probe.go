package tools

import (
	"cmp"
	"context"
	"fmt"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/netprobe"
	"github.com/auscult/auscult/internal/tool"
)

var netProbe = tool.Define(tool.Spec{
	Name:    "net_probe",
	Summary: "Probe a target from the host, and say at which step it fails: DNS, TCP, TLS or HTTP; or ping or trace it.",
	Details: "Only targets that the operator lists are allowed; a refusal names them. Redirects are not followed, and no body is shown.",
	Risk:    tool.State,
	Toolset: "probe",
	Examples: []string{
		"--target https://api.example.com/healthz",
		"--target db.example.com:5432",
		"--target api.example.com:443 --check tls  # the certificate chain",
		"--target 10.0.0.1 --check traceroute",
	},
}, probeTarget)

type probeQuery struct {
	Target netprobe.Target `json:"target" required:"true" help:"Host, HOST:PORT or URL."`
	Kind   netprobe.Check  `json:"check" enum:"dns,tcp,tls,http,ping,traceroute" help:"By default http for a URL, tcp for a port, dns for a name, ping for an address."`
}

// Check implements the rule of tool.Define.
func (q probeQuery) Check() error { return q.Target.Fits(q.Kind) }

type probeReport struct{ netprobe.Report }

func probeTarget(ctx context.Context, h host.Host, q probeQuery) (probeReport, error) {
	report, err := h.Reach(ctx, q.Target, cmp.Or(q.Kind, q.Target.Usual()))
	return probeReport{report}, err
}

// Lay implements tool.Layout.
func (r *probeReport) Lay(p tool.Printer) {
	if r.FailedAt == "" {
		p.Headline(fmt.Sprintf("%s passes the %s check", r.Target, r.Check))
	} else {
		p.Headline(fmt.Sprintf("%s fails at the %s step", r.Target, r.FailedAt))
	}
	for _, s := range r.Steps {
		outcome := "failed"
		if s.OK {
			outcome = "ok"
		}
		p.Line(string(s.Step), fmt.Sprintf("%s (%.1f ms): %s", outcome, s.Milliseconds, s.Detail))
	}
	if len(r.Chain) > 0 {
		layTable(p, "chain", "", r.Chain)
	}
	if len(r.Hops) > 0 {
		layTable(p, "hops", "", r.Hops)
	}
}
