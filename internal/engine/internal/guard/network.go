package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/netprobe"
	"github.com/auscult/auscult/internal/status"
)

const (
	// stepPatience is how long one step of a probe gets, if the call has the time.
	stepPatience = 3 * time.Second
	// mostAddresses is how many of a name's addresses are tried, as a client would, until one connects.
	mostAddresses = 3
)

// attempt is one probe on its way.
type attempt struct {
	*Host
	netprobe.Report
	to       netprobe.Target
	patience time.Duration
}

// Reach implements host.Host.
func (h *Host) Reach(ctx context.Context, t netprobe.Target, c netprobe.Check) (netprobe.Report, error) {
	if err := cmp.Or(h.judged(h.target.Probe(t)), t.Fits(c)); err != nil {
		return netprobe.Report{}, err
	}
	if _, err := h.Self(ctx); err != nil { // a slow login must not count against the target
		return netprobe.Report{}, err
	}
	ctx, cancel := logs.Early(ctx)
	defer cancel()
	a := attempt{Host: h, Report: netprobe.Report{Target: t.String(), Check: c}, to: t, patience: stepPatience}
	if deadline, ok := ctx.Deadline(); ok {
		a.patience = min(a.patience, time.Until(deadline)/4)
	}
	addresses, err := a.lookUp(ctx)
	for _, address := range addresses[:min(len(addresses), mostAddresses)] {
		a.Address = address.String()
		if err = a.try(ctx, netip.AddrPortFrom(address, t.Port)); err != nil || a.FailedAt != netprobe.TCP || ctx.Err() != nil {
			break
		}
	}
	return a.Report, err
}

// lookUp gives the addresses that may be probed. Nothing after it resolves the name again.
func (a *attempt) lookUp(ctx context.Context) (allowed []netip.Addr, refusal error) {
	address, isAddress := a.to.Address()
	found := []netip.Addr{address}
	if !isAddress {
		// A resolver waits five seconds for a dead server before it asks the next.
		out, err := a.send(ctx, host.Lookup(a.to.Host), 2*a.patience, "libc-bin or musl-utils")
		if err != nil {
			return nil, err
		}
		var step netprobe.Step
		if step, found = out.Lookup(); !a.Add(step) || a.Check == netprobe.DNS {
			return nil, nil
		}
	}
	for _, address := range found {
		if err := a.judged(a.target.ProbeAddress(a.to, address)); err != nil {
			refusal = cmp.Or(refusal, fmt.Errorf("%s was looked up, but not probed: %w", a.to.Host, err))
			if !isAddress {
				a.Steps[0].Detail += "; " + err.Error()
			}
		} else {
			allowed = append(allowed, address.Unmap())
		}
	}
	if len(allowed) > 0 {
		return allowed, nil
	}
	return nil, refusal
}

func (a *attempt) try(ctx context.Context, to netip.AddrPort) error {
	switch a.Check {
	case netprobe.HTTP:
		return a.fetch(ctx, to)
	case netprobe.Ping:
		out, err := a.send(ctx, host.Ping(to.Addr()), 2*a.patience, "iputils-ping")
		step, sent := out.Echoes()
		return cmp.Or(err, a.sent(step, sent))
	case netprobe.Traceroute:
		out, err := a.send(ctx, host.Traceroute(to.Addr()), 3*a.patience, "traceroute")
		step, hops, sent := out.Route(to.Addr())
		a.Hops = hops
		return cmp.Or(err, a.sent(step, sent))
	default:
		step, err := a.connect(ctx, to)
		if err != nil || !a.Add(step) || a.Check != netprobe.TLS {
			return err
		}
		step, err = a.handshake(ctx, to)
		a.Add(step)
		return err
	}
}

// sent keeps a program that could not send from reading as a target that does not answer.
func (a *attempt) sent(step netprobe.Step, sent bool) error {
	if a.Add(step); sent {
		return nil
	}
	if strings.Contains(step.Detail, "permi") || strings.Contains(step.Detail, "cap_net_raw") {
		return status.Errorf(status.Denied, "%s could not send: %s; %s", step.Step, step.Detail, a.Trail().Privilege())
	}
	return fmt.Errorf("%s could not send: %s", step.Step, step.Detail)
}

func (a *attempt) connect(ctx context.Context, to netip.AddrPort) (netprobe.Step, error) {
	out, err := a.send(ctx, host.Connect(to), a.patience, "bash")
	return out.Connect(to), err
}

func (a *attempt) handshake(ctx context.Context, to netip.AddrPort) (step netprobe.Step, err error) {
	out, err := a.send(ctx, host.Handshake(a.to, to), a.patience, "openssl")
	step, a.Chain = out.Handshake()
	return step, err
}

// fetch asks the other programs about a step at which curl failed, since they name the cause better.
func (a *attempt) fetch(ctx context.Context, to netip.AddrPort) error {
	const exitRefused, exitUsage = 7, 2
	out, err := a.send(ctx, host.Fetch(a.to, to, a.patience), 3*a.patience, "curl")
	if err == nil && out.Exit == exitUsage {
		err = status.Errorf(status.Unavailable, "curl is too old to be held to an address; install 7.49 or later")
	}
	if err != nil {
		return err
	}
	steps, code := out.Request(a.to, to)
	switch last := &steps[len(steps)-1]; {
	case out.Exit == exitRefused:
		if step, err := a.connect(ctx, to); err == nil && !step.OK {
			*last = step
		}
	case last.Step == netprobe.TLS:
		step, err := a.handshake(ctx, to)
		if a.Missed("the certificates", err); err == nil && !step.OK {
			last.Detail = step.Detail
		}
	}
	for _, step := range steps {
		a.Add(step)
	}
	a.Status = code
	return nil
}

// send runs one probing program. That it fails, or does not end, is what was to be found out.
func (a *attempt) send(ctx context.Context, cmd host.Command, patience time.Duration, install string) (netprobe.Output, error) {
	patient, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	start := time.Now()
	stdout, err := a.raw(patient, cmd)
	out := netprobe.Output{Stdout: string(stdout), Took: time.Since(start)}
	switch exit, failed := errors.AsType[*host.ExitError](err); {
	case failed:
		out.Exit, out.Stderr = exit.Status, exit.Stderr
	case errors.Is(err, host.ErrNoTurn):
		return out, status.Errorf(status.Timeout, "%w", err)
	case err != nil && errors.Is(patient.Err(), context.DeadlineExceeded):
		out.Late = true
	case err != nil && err.Error() == cmd.Missing().Error():
		return out, fmt.Errorf("%w on %s; install %s", err, a.Name(), install)
	default:
		return out, err
	}
	return out, nil
}
