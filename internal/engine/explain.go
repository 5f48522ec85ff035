package engine

import (
	"cmp"
	"context"
	"errors"

	"github.com/auscult/auscult/internal/policy"
)

// Verdict is what policy says of a call on one host, before the host is touched.
type Verdict struct {
	Host string `json:"host,omitempty"`
	// Decision and Rule are those that the call's record would hold.
	Decision string `json:"decision"`
	Rule     string `json:"rule"`
	Login    string `json:"login,omitempty"`
	Sudo     bool   `json:"sudo,omitempty"`
	Why      string `json:"why,omitempty"`
}

// Explain takes a request through the first steps of Call, and no further. A request that is wrong is an error.
func (e *Engine) Explain(req Request) ([]Verdict, error) {
	j := e.grantedJob(context.Background(), req)
	refusal := e.admit(j)
	if refusal != nil && !errors.As(refusal, new(*policy.Refusal)) {
		return nil, refusal
	}
	verdict := func(target *policy.Target, why error) Verdict {
		r := e.common(j, "", target, why)
		if why != nil {
			return Verdict{Host: r.Host, Decision: r.Decision, Rule: r.Rule, Why: Clean(why.Error())}
		}
		return Verdict{Host: r.Host, Decision: r.Decision, Rule: r.Rule, Login: r.Identity, Sudo: r.Sudo}
	}
	if len(j.targets) == 0 {
		return []Verdict{verdict(nil, refusal)}, nil
	}
	var verdicts []Verdict
	for _, target := range j.targets {
		verdicts = append(verdicts, verdict(target, cmp.Or(target.Call(j.call), refusal)))
	}
	return verdicts, nil
}
