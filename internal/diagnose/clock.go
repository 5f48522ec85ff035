package diagnose

import (
	"fmt"
	"time"
)

const clockSubject subject = "clock"

func clockRules() []Rule {
	return []Rule{
		{"clock.skew", "The host's clock differs from this client's by 10 seconds or more, or its time daemon has not synchronised it within 15 minutes of starting.", clockSkew},
	}
}

func clockSkew(f *Facts) []Finding {
	const noticeable, patience = 10 * time.Second, 15 * time.Minute
	clock, _ := f.Clock()
	synchronised, adrift := clock.Synchronised != nil && *clock.Synchronised, clock.Synchronised != nil && !*clock.Synchronised
	n := &Finding{Severity: Warning, Culprit: "clock", about: clockSubject, Remedy: "have a time daemon run, and check that it reaches its servers"}
	switch skew := f.Self.Skew; {
	case skew >= noticeable:
		n.Title = fmt.Sprintf("the clock is %s ahead of this client's", span(skew))
	case skew <= -noticeable:
		n.Title = fmt.Sprintf("the clock is %s behind this client's", span(-skew))
	case adrift && f.ranFor(clock.Daemon) > patience:
		n.Title, n.because = "the clock is not synchronised", []subject{"dns"}
	default:
		return nil
	}
	switch {
	case synchronised:
		n.Severity, n.Remedy = Info, "check the clock of the machine that Auscult runs on"
		n.note("daemon", "%s has synchronised it, so it is likely the client that is wrong", clock.Daemon)
	case adrift:
		n.note("daemon", "%s runs, but has not synchronised it", clock.Daemon)
	case clock.Daemon == "":
		n.note("daemon", "no time daemon is seen to run")
	}
	n.note("time", "%s on the host", f.Now.Format(time.RFC3339))
	return []Finding{*n.call("system_info")}
}

// ranFor is how long the oldest process of a name has run. The kernel keeps 15 bytes of a name.
func (f *Facts) ranFor(name string) (longest time.Duration) {
	for _, p := range f.processes() {
		if p.Name == name[:min(len(name), 15)] && !p.Started.IsZero() {
			longest = max(longest, f.Now.Sub(p.Started))
		}
	}
	return longest
}
