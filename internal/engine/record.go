package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/redact"
	"github.com/auscult/auscult/internal/render"
	"github.com/auscult/auscult/internal/ssh"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

// maxExcerpt keeps a usual record within one page of the database.
const maxExcerpt = 512

func newCallID() string { return rand.Text()[:16] }

func osUser() string {
	name := strconv.Itoa(os.Getuid())
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	return name
}

func auditSettings(c config.Audit) audit.Settings {
	const day = 24 * time.Hour
	return audit.Settings{
		MaxBytes: int64(cmp.Or(c.MaxMiB, config.DefaultAuditMiB)) << 20,
		MinAge:   time.Duration(c.MinDays) * day, MaxAge: time.Duration(c.MaxDays) * day, Forward: c.Forward,
	}
}

// record makes records durable, even for a call that was cancelled. The hosts of a fan-out may call it together.
func (e *Engine) record(ctx context.Context, j *job, records ...audit.Record) (audit.Receipt, error) {
	ctx = context.WithoutCancel(ctx)
	if err := e.noteConfig(ctx, j.state, j.Caller); err != nil {
		return audit.Receipt{}, err
	}
	receipt, err := e.audit.Append(ctx, records...)
	e.stats.noteSpool(receipt)
	return receipt, err
}

// noteReceipt tells the caller what is amiss with the attempt's record.
func (j *job) noteReceipt(receipt audit.Receipt) {
	if receipt.Spooled {
		j.notes = append(j.notes, "this call is recorded in a spool in memory until the audit log can be written: "+receipt.Why)
	}
	if receipt.Warning != "" {
		j.notes = append(j.notes, receipt.Warning)
	}
}

// noteConfig records the file and the flags that shape policy, whenever they differ from the last run's.
func (e *Engine) noteConfig(ctx context.Context, s *state, caller Caller) error {
	s.noting.Lock()
	defer s.noting.Unlock()
	if s.noted {
		return nil
	}
	e.keepReserve(s)
	c, flags := s.config, e.options.Flags
	if flags.Person {
		flags.Hosts = nil // at the CLI they are the call's argument
	}
	text, err := json.Marshal(flags)
	if err != nil {
		return err
	}
	r := audit.Record{
		Kind: audit.Config, User: e.who(caller), Door: caller.Door,
		Args: []audit.Arg{
			{Name: "file", Value: Clean(cmp.Or(c.File, "none"))}, {Name: "sha256", Value: c.Digest},
			{Name: "profile", Value: string(s.policy.Profile)}, {Name: "flags", Value: Clean(string(text))},
		},
	}
	if s.rejected != "" {
		r.Status, r.Excerpt = string(status.Failed), Clean("a change is not in force: "+s.rejected)
	}
	err = e.audit.NoteConfig(ctx, caller.Door, hash(c.File+c.Digest+string(text)+s.rejected), r)
	s.noted = err == nil
	return err
}

func (e *Engine) who(caller Caller) string { return cmp.Or(Clean(caller.User), e.user()) }

func hash(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// common is what both of a call's records hold, so that either can be read alone.
func (e *Engine) common(j *job, kind audit.Kind, target *policy.Target, why error) audit.Record {
	r := audit.Record{
		Kind: kind, Call: j.id, User: e.who(j.Caller), Client: Clean(j.Caller.Client), Door: j.Caller.Door, Tool: Clean(j.Tool),
		Host: Clean(j.call.Hosts), Decision: "allow", Rule: "profile " + string(j.policy.Profile),
	}
	const mostArgs = 64
	for _, f := range j.Args[:min(len(j.Args), mostArgs)] {
		value := redact.Mark
		switch {
		case f.Name == tool.HostArg && target != nil && j.handsOver(): // the attempt lists them all; to repeat that for each would grow with the square
			value = Clean(target.Name)
		case !redact.Sensitive(f.Name):
			value = Clean(f.Value)
		}
		r.Args = append(r.Args, audit.Arg{Name: Clean(f.Name), Value: value})
	}
	if more := len(j.Args) - mostArgs; more > 0 {
		r.Args = append(r.Args, audit.Arg{Value: "… " + strconv.Itoa(more) + " more"})
	}
	if target != nil {
		r.Host, r.Identity, r.Sudo, r.Rule = Clean(target.Name), identity(target.Login), target.Sudo, "profile "+string(target.Paths.Profile)
	}
	if target != nil && target.Grant != nil {
		r.Rule = "grant by " + target.Grant.Approver + " until " + target.Grant.Expires.Format(time.RFC3339) + "; " + r.Rule
	}
	if role := j.role(target); role != "" {
		r.Rule = "role " + role + "; " + r.Rule
	}
	if refusal, ok := errors.AsType[*policy.Refusal](why); ok {
		r.Decision, r.Rule = "deny", Clean(refusal.Rule)
	} else if why != nil && j.refused {
		r.Decision, r.Rule = "invalid", ""
	}
	return r
}

func (j *job) role(target *policy.Target) string {
	switch {
	case target != nil:
		return target.Role
	case j.call.Tool != nil && !j.call.Tool.OnHost:
		return j.policy.RoleFor(j.call.Tool)
	}
	return ""
}

// identity is the SSH login as far as our own settings decide it.
func identity(l ssh.Login) string {
	text := l.Destination
	if l.User != "" {
		text = l.User + "@" + text[strings.LastIndexByte(text, '@')+1:]
	}
	if l.Key != "" {
		text += " with " + l.Key
	}
	return Clean(text)
}

func (e *Engine) attempt(j *job, why error) audit.Record {
	if len(j.targets) == 1 {
		return e.common(j, audit.Attempt, j.targets[0], why)
	}
	return e.common(j, audit.Attempt, nil, why)
}

func (e *Engine) outcomes(j *job, outcomes []outcome) []audit.Record {
	records := make([]audit.Record, 0, len(outcomes))
	for _, o := range outcomes {
		if !o.recorded {
			records = append(records, e.outcome(j, o))
		}
	}
	return records
}

func (e *Engine) outcome(j *job, o outcome) audit.Record {
	r := e.common(j, audit.Outcome, o.target, o.err)
	if r.Decision == "allow" && len(o.trail.Rules) > 0 {
		r.Rule = Clean(r.Rule + "; " + strings.Join(o.trail.Rules, "; "))
	}
	if login := o.trail.Self.User; login != "" && r.Identity != "" && !strings.Contains(r.Identity, "@") {
		r.Identity = Clean(login + "@" + r.Identity)
	}
	r.Paths, r.Programs = cleanAll(o.trail.Paths), cleanAll(o.trail.Programs)
	text := o.text
	if j.Style.Colour {
		text = render.Result(o.result, render.Style{Person: j.Style.Person})
	}
	r.Status, r.Duration, r.Redactions = string(o.result.Status), o.took, o.result.Redactions
	r.Excerpt, r.OutputHash = render.Escape(render.Clip(text, maxExcerpt)), hash(text)
	return r
}

func cleanAll(texts []string) []string {
	for i, s := range texts {
		texts[i] = Clean(s)
	}
	return texts
}
