package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
	"github.com/auscult/auscult/internal/wire"
)

// askGate hands a whole call to a host's gate. What comes back is as hostile as any host's text, and
// passes the rest of the pipeline like a tool's own result.
func (e *Engine) askGate(ctx context.Context, j *job, m *machine, o *outcome) error {
	done, err := m.dialer.AwaitTurn(ctx)
	if err != nil {
		return err
	}
	defer done()
	gate := m.gate
	if err := awaitPerson(ctx, e.options.Terminal, gate.Hello); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, j.timeout)
	defer cancel()
	hello, err := gate.Hello(ctx)
	if err != nil {
		return err
	}
	o.trail.Self.User, o.trail.Latest = hello.Account, "the gate"
	deadline, _ := ctx.Deadline()
	req, err := e.gateRequest(j, o.target, time.Until(deadline))
	if err != nil {
		return err
	}
	response, err := gate.Call(ctx, req)
	if err != nil {
		return err
	}
	if j.Step != nil {
		return accept(&tool.Tool{Result: reflect.TypeFor[change.Report]()}, response, gate.Upgrade(hello), o)
	}
	return accept(j.call.Tool, response, gate.Upgrade(hello), o)
}

func (e *Engine) gateRequest(j *job, t *policy.Target, left time.Duration) (wire.Request, error) {
	settings, err := json.Marshal(host.Settings{Thresholds: t.Settings.Thresholds, Silence: t.Settings.Silence})
	req := wire.Request{Tool: j.Tool, Scope: wire.Scope{
		Call: j.id, Client: Clean(strings.TrimSpace(e.user() + " " + j.Caller.Client)), Host: t.Name,
		Profile: t.Paths.Profile, Read: t.Paths.Read, Deny: t.Paths.Deny, Only: t.Paths.Only(), Settings: settings,
		// The gate stops first, so that its answer has time to travel.
		Timeout: left - min(left/10, time.Second), Bytes: j.budget.bytes, Lines: j.budget.lines, Person: j.Style.Person,
	}}
	if (j.call.Searches() || j.Step != nil && j.Step.Op == wire.Propose && len(j.call.Paths()) > 0) && !e.options.Flags.Person {
		req.Scope.Masked = j.config.Mask.Kinds
	}
	if j.fleet != nil {
		large := j.budgetFor(true, 1)
		req.Scope.Fleet, req.Scope.Bytes, req.Scope.Lines = true, large.bytes, large.lines
	}
	args := j.Args
	if req.Step = j.Step; j.Step != nil {
		req.Tool, args = j.call.Tool.Name, j.proposed
		req.Scope.Bytes, req.Scope.Lines = stepBytes, stepLines
	}
	for _, f := range args {
		if f.Name != tool.HostArg {
			req.Args = append(req.Args, wire.Arg{Name: f.Name, Value: []byte(f.Value)})
		}
	}
	return req, err
}

// accept checks a gate's response, and makes an outcome of it.
func accept(t *tool.Tool, response wire.Response, upgrade string, o *outcome) error {
	const mostItems, day = 64, 24 * 60 * 60
	r := response.Result
	o.trail.Sources = r.Sources[:min(len(r.Sources), mostItems)]
	switch {
	case response.Invalid:
		return status.Errorf(status.Unavailable, "the gate refuses the request: %s; %s", r.Error, upgrade)
	case r.Status == status.Denied:
		return policy.Refuse("gate", "%s", r.Error)
	case slices.Contains([]status.Code{status.NotFound, status.Unavailable, status.Timeout}, r.Status):
		return status.Errorf(r.Status, "%s", r.Error)
	case !r.Status.Answered():
		return errors.New(cmp.Or(r.Error, "the gate gave no answer"))
	}
	o.trail.Gaps, o.notes = r.Gaps[:min(len(r.Gaps), mostItems)], r.Notes[:min(len(r.Notes), mostItems)]
	o.trail.Self.Zone = time.UTC
	if _, err := time.Parse("MST", response.Zone); err == nil && -day < response.Offset && response.Offset < day {
		o.trail.Self.Zone = time.FixedZone(response.Zone, response.Offset)
	}
	data := reflect.New(t.Result).Interface()
	if wire.Strict(r.Data, data) != nil {
		data = reflect.New(t.Result).Interface()
		if err := json.Unmarshal(r.Data, data); err != nil {
			return fmt.Errorf("the gate's answer cannot be read; %s", upgrade)
		}
		o.trail.Gaps = append(o.trail.Gaps, tool.Gap{What: "parts of the gate's answer", Why: "this Auscult does not know them; " + upgrade})
	}
	if table, paged := data.(tool.Paged); paged {
		if r.Page == nil || r.Page.Cursor != "" && new(tool.Cursor).UnmarshalText([]byte(r.Page.Cursor)) != nil {
			return errors.New("the gate's answer has no valid page")
		}
		r.Page.Resumable = response.Resumable
		table.Restore(*r.Page)
	}
	o.data = data
	return nil
}

// narrow applies, on a gate, what its client asked for. The client can only take away.
func (j *job) narrow(scope *wire.Scope) error {
	var settings host.Settings
	if err := cmp.Or(json.Unmarshal(scope.Settings, &settings), policy.CheckScope(scope.Profile, scope.Read, scope.Deny, scope.Only)); err != nil {
		return fmt.Errorf("the request's scope: %w", err)
	}
	if !j.config.Mask.Covers(scope.Masked) {
		return policy.Refuse("mask", "a search or an edit here could spell out what the client's [mask] hides; give the gate's policy the same [mask]")
	}
	t := *j.targets[0]
	t.Name, t.Paths = scope.Host, t.Paths.Narrowed(scope.Profile, scope.Read, scope.Deny, scope.Only)
	// These two only word findings. No other setting is the client's to choose.
	t.Settings.Thresholds = config.Overlay(t.Settings.Thresholds, settings.Thresholds)
	t.Settings.Silence = slices.Concat(t.Settings.Silence, settings.Silence)
	j.targets, j.timeout = []*policy.Target{&t}, min(j.timeout, scope.Timeout)
	if scope.Fleet { // no more than a caller gets by giving a limit
		j.call.Widen(j.policy.Limits.Rows)
		j.budget = j.budgetFor(true, 1)
	}
	j.budget = budget{min(j.budget.bytes, scope.Bytes), min(j.budget.lines, scope.Lines)}
	return nil
}
