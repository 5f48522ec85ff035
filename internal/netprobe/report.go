package netprobe

import (
	"errors"
	"time"
)

// Check is a kind of probe, and a step of one.
type Check string

// The checks. Each of the first four takes the steps before it.
const (
	DNS        Check = "dns"
	TCP        Check = "tcp"
	TLS        Check = "tls"
	HTTP       Check = "http"
	Ping       Check = "ping"
	Traceroute Check = "traceroute"
)

// Usual is the furthest step that a target names.
func (t Target) Usual() Check {
	_, isAddress := t.Address()
	switch {
	case t.Scheme != "":
		return HTTP
	case t.Port != 0:
		return TCP
	case isAddress:
		return Ping
	}
	return DNS
}

// Fits refuses a check for which the target says too little.
func (t Target) Fits(c Check) error {
	_, isAddress := t.Address()
	switch {
	case c == HTTP && t.Scheme == "":
		return errors.New("the http check needs a URL, such as https://api.example.com/healthz")
	case (c == TCP || c == TLS) && t.Port == 0:
		return errors.New("the tcp and tls checks need a port, as in db.example.com:5432")
	case c == DNS && isAddress:
		return errors.New("the dns check needs a name, not an address")
	}
	return nil
}

// Report is how far a probe got.
type Report struct {
	Target string `json:"target"`
	Check  Check  `json:"check"`
	// FailedAt is the step that failed, or empty.
	FailedAt Check `json:"failed_at,omitempty"`
	// Address is the one that was probed.
	Address string        `json:"address,omitempty"`
	Steps   []Step        `json:"steps"`
	Status  int           `json:"http_status,omitempty"`
	Chain   []Certificate `json:"chain,omitempty"`
	Hops    []Hop         `json:"hops,omitempty"`
}

// Step is one step's outcome.
type Step struct {
	Step Check `json:"step" fleet:"key"`
	OK   bool  `json:"ok"`
	// Milliseconds is measured on the host where its programs can, and else includes the way to the host.
	Milliseconds float64 `json:"ms"`
	Detail       string  `json:"detail"`
}

// Certificate is one that the server sent.
type Certificate struct {
	Subject   string    `json:"subject" fleet:"key"`
	Issuer    string    `json:"issuer"`
	Names     []string  `json:"names,omitempty"`
	NotBefore time.Time `json:"not_before" fleet:"same"`
	NotAfter  time.Time `json:"not_after" fleet:"same"`
}

// Hop is one router on the way. Its address is "*" if it did not answer.
type Hop struct {
	Hop          int     `json:"hop" fleet:"key"`
	Address      string  `json:"address"`
	Milliseconds float64 `json:"ms"`
	Note         string  `json:"note,omitempty"`
}

// Add records a step, and reports whether it succeeded. The last step decides the outcome.
func (r *Report) Add(s Step) bool {
	if r.Steps, r.FailedAt = append(r.Steps, s), s.Step; s.OK {
		r.FailedAt = ""
	}
	return s.OK
}

// Milliseconds keeps a duration to the microsecond.
func Milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
