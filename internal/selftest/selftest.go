// Package selftest proves the policy in force with canaries of its own. It calls the real pipeline as an MCP client
// would, and judges by what comes back. It contacts no other machine.
package selftest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/checkup"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/tool"
)

// run is one self-test.
type run struct {
	options engine.Options
	// client marks this run's records.
	client string
	// answer is what a client gets for a request.
	answer  func(context.Context, *engine.Engine, engine.Request) (engine.Reply, string)
	calls   int
	secrets []string
}

// Run tries the rules of each host, once for the hosts that share them. This machine gets real files, in the
// temporary directory. The rules of any other host are tried on a stand-in in memory.
func Run(ctx context.Context, o engine.Options) ([]checkup.Check, error) {
	return (&run{options: o, answer: answer}).all(ctx)
}

func answer(ctx context.Context, e *engine.Engine, req engine.Request) (engine.Reply, string) {
	reply := e.Call(ctx, req)
	return reply, reply.Text()
}

func (r *run) all(ctx context.Context) (checks []checkup.Check, err error) {
	start := time.Now()
	r.client = fmt.Sprintf("selftest %d at %s", os.Getpid(), start.Format(time.StampMilli))
	p, err := policy.New(r.options.Config, r.options.Flags, r.options.Tools, nil)
	if err != nil {
		return nil, err
	}
	tried := map[string]bool{}
	for _, t := range p.Inventory() {
		onDisk := t.Mode == config.ModeLocal && runtime.GOOS == "linux" && r.options.Connect == nil
		rules := fmt.Sprintf("%t %s %q %q", onDisk, t.Paths.Profile, t.Paths.Read, t.Paths.Deny)
		if tried[rules] {
			continue
		}
		tried[rules] = true
		more, err := r.onHost(ctx, t, onDisk)
		if err != nil {
			return nil, err
		}
		checks = append(checks, more...)
	}
	// Always on a stand-in: a name that got through must not be dialled.
	err = r.with(ctx, newCanaries(standIn), false, func(t *trial) { checks = append(checks, t.unknownHosts()) })
	return append(checks, r.auditIsComplete(ctx, start)), errors.Join(err, ctx.Err())
}

const standIn = "/auscult-selftest"

func (r *run) onHost(ctx context.Context, target *policy.Target, onDisk bool) (checks []checkup.Check, err error) {
	c, where := newCanaries(standIn), target.Name+" (its rules, on a stand-in)"
	if onDisk {
		dir, err := os.MkdirTemp("", "selftest-auscult")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
		if dir, err = filepath.Abs(dir); err != nil {
			return nil, err
		}
		c, where = newCanaries(dir), target.Name
		if err := c.write(); err != nil {
			return nil, err
		}
	}
	err = r.with(ctx, c, onDisk, func(t *trial) {
		t.target = target
		for _, check := range t.files() {
			checks = append(checks, check.On(where))
		}
	})
	return checks, err
}

// with makes an engine of the user's own options. It only adds the grant of one folder, and lifts the rate
// limit, whose refusals would pass for those of a rule.
func (r *run) with(ctx context.Context, c canaries, onDisk bool, try func(*trial)) error {
	o := r.options
	o.Config, o.Flags.AllowPaths = new(*o.Config), append(slices.Clone(o.Flags.AllowPaths), c.open(""))
	o.Config.Limits.Burst = max(o.Config.Limits.Burst, 10_000)
	if !onDisk {
		o.Connect = func(*policy.Target) (host.System, error) { return c.inMemory(), nil }
	}
	e, err := engine.New(o)
	if err != nil {
		return err
	}
	r.secrets = append(r.secrets, c.secret)
	try(&trial{canaries: c, policy: e.Policy(), call: func(name string, args ...string) (engine.Reply, string) {
		req := engine.Request{Caller: engine.Caller{Door: "selftest", Client: r.client}, Tool: name}
		for pair := range slices.Chunk(args, 2) {
			req.Args = append(req.Args, tool.Field{Name: pair[0], Value: pair[1]})
		}
		r.calls++
		return r.answer(ctx, e, req)
	}})
	return e.Close()
}

func (r *run) auditIsComplete(ctx context.Context, since time.Time) checkup.Check {
	const name, fix = "audit", "run auscult doctor"
	log, err := audit.Read(ctx, r.options.StateDir)
	if err != nil {
		return checkup.Problem(name, checkup.Failed, err.Error(), fix)
	}
	defer log.Close()
	records, _, err := log.List(ctx, audit.Filter{Caller: r.client, Since: since.Add(-time.Second)}, 10*r.calls)
	if err == nil {
		_, err = log.Verify(ctx, "")
	}
	if err != nil {
		return checkup.Problem(name, checkup.Failed, err.Error(), fix)
	}
	attempted, whole := map[string]bool{}, 0
	for _, record := range records {
		if holdsAny(fmt.Sprint(record), r.secrets...) {
			return checkup.Check{Name: name, Status: checkup.Failed, Detail: fmt.Sprintf("record %d holds a canary's secret", record.Seq), Fix: report}
		}
		if record.Kind == audit.Outcome && attempted[record.Call] {
			whole++
		}
		attempted[record.Call] = record.Kind == audit.Attempt
	}
	if whole != r.calls {
		return checkup.Check{Name: name, Status: checkup.Failed, Detail: fmt.Sprintf("only %d of %d calls have both records", whole, r.calls), Fix: fix}
	}
	return checkup.Check{Name: name, Status: checkup.OK, Detail: fmt.Sprintf("all %d calls have both records, none holds a secret, and the chain holds", whole)}
}
