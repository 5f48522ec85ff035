package docket_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/approval"
	"github.com/auscult/auscult/internal/approval/approvaltest"
	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/proposal"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/store"
	"github.com/auscult/auscult/internal/tool"
	"github.com/auscult/auscult/internal/tools"
)

// workshop is engines on one store, which may change the files of one temporary directory and nothing else.
type workshop struct {
	*testing.T
	dir     string
	options engine.Options
}

func newWorkshop(t *testing.T, settings ...string) *workshop {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	w := &workshop{T: t, dir: dir}
	w.must(err)
	text := fmt.Sprintf("tools.toolsets = ['change']\ntools.deny = ['diagnose']\npaths.write = [%q]\n%s", dir, strings.Join(settings, "\n"))
	c, err := config.Parse(dir+"/auscult.toml", []byte(text))
	w.must(err)
	w.options = engine.Options{Tools: tools.All(), Config: c, StateDir: dir + "/state", Store: store.SQLite(dir + "/state")}
	t.Cleanup(func() { w.must(w.options.Store.Close()) })
	return w
}

func (w *workshop) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *workshop) engine(id *policy.Identity) *engine.Engine {
	o := w.options
	o.Flags.Identity = id
	e, err := engine.New(o)
	w.must(err)
	w.Cleanup(func() { w.must(e.Close()) })
	return e
}

func (w *workshop) call(e *engine.Engine, name string, args ...string) engine.Reply {
	req := engine.Request{Tool: name}
	for i := 0; i < len(args); i += 2 {
		req.Args = append(req.Args, tool.Field{Name: args[i], Value: args[i+1]})
	}
	return e.Call(w.Context(), req)
}

func (w *workshop) write(e *engine.Engine, name, content string) engine.Reply {
	return w.call(e, "propose_file_write", "path", w.dir+"/"+name, "content", content, "create_dirs", "true")
}

func (w *workshop) id(reply engine.Reply) change.ID {
	w.Helper()
	p, ok := reply.Results[0].Data.(*tool.Proposal)
	if !ok {
		w.Fatal(reply.Text())
	}
	return p.ID
}

func (w *workshop) approve(e *engine.Engine, id change.ID, undo bool, signer approval.Signer) error {
	shown, err := e.Docket(engine.Caller{}).Show(w.Context(), id, undo)
	if err == nil {
		_, err = e.Docket(engine.Caller{}).Approve(w.Context(), shown.Decision, signer)
	}
	return err
}

func (w *workshop) wantFile(name, want string) {
	w.Helper()
	if got, _ := os.ReadFile(w.dir + "/" + name); string(got) != want {
		w.Errorf("%s holds %q, not %q", name, got, want)
	}
}

func (w *workshop) want(got any, words string) {
	w.Helper()
	if reply, ok := got.(engine.Reply); ok {
		got = reply.Text()
	}
	if !strings.Contains(fmt.Sprint(got), words) {
		w.Errorf("want %q, got %v", words, got)
	}
}

func TestChanges(t *testing.T) {
	if _, err := os.Stat(config.HostApprovers); err == nil {
		t.Skip("this machine's own list of approvers would be used")
	}
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	alice, bob := approvaltest.New(t, "alice"), approvaltest.New(t, "bob")
	_, list, err := config.ApproverFiles()
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(list), 0o700), os.WriteFile(list, []byte(alice.Line()+bob.Line()), 0o600)); err != nil {
		t.Fatal(err)
	}

	t.Run("a new file and its directories come and go", func(t *testing.T) {
		w := newWorkshop(t)
		e := w.engine(nil)
		w.want(w.call(e, "propose_file_write", "path", w.dir+"/a/b/new", "content", "x"), "create_dirs makes it")
		id := w.id(w.write(e, "a/b/new", "one\n"))
		w.wantFile("a/b/new", "")
		w.want(w.approve(e, id, true, alice.Signer), "only an applied change")
		w.must(w.approve(e, id, false, alice.Signer))
		w.wantFile("a/b/new", "one\n")
		later := w.id(w.write(e, "a/b/new", "two\n"))
		w.must(w.approve(e, later, false, alice.Signer))
		w.want(w.approve(e, id, true, alice.Signer), "undo later changes first")
		w.must(w.approve(e, later, true, bob.Signer))
		w.must(w.approve(e, id, true, bob.Signer))
		w.want(w.call(e, "change_status", "id", string(id)), "undone")
		_, err := os.Stat(w.dir + "/a")
		w.want(err, "no such file")
	})

	t.Run("a double click applies once, and is recorded", func(t *testing.T) {
		w := newWorkshop(t)
		e := w.engine(nil)
		shown, err := e.Docket(engine.Caller{}).Show(t.Context(), w.id(w.write(e, "f", "one")), false)
		w.must(err)
		var clicks sync.WaitGroup
		for _, clicker := range []*engine.Engine{e, e, w.engine(nil)} {
			clicks.Go(func() { _, _ = clicker.Docket(engine.Caller{}).Approve(t.Context(), shown.Decision, alice.Signer) })
		}
		clicks.Wait()
		log, err := audit.Read(t.Context(), w.options.StateDir)
		w.must(err)
		defer log.Close()
		records, _, err := log.List(t.Context(), audit.Filter{Tools: []string{"approve"}}, 10)
		w.must(err)
		ends := map[string]int{}
		for _, r := range records {
			ends[r.Status]++
		}
		w.want(ends, "map[:3 denied:2 ok:1]")
		w.wantFile("f", "one")
	})

	t.Run("an altered store changes neither what is shown nor what is done", func(t *testing.T) {
		w := newWorkshop(t)
		e, kept := w.engine(nil), proposal.In(w.options.Store)
		id := w.id(w.write(e, "f", "true\n"))
		alter := func(how func(*proposal.Proposal)) {
			_, err := kept.Update(t.Context(), id, func(p *proposal.Proposal) error { how(p); return nil })
			w.must(err)
		}
		alter(func(p *proposal.Proposal) { p.Title, p.Preview.Lines = "harmless", []string{"+harmless"} })
		shown, err := e.Docket(engine.Caller{}).Show(t.Context(), id, false)
		w.must(err)
		w.want(shown.Preview.Lines, "+true")
		alter(func(p *proposal.Proposal) { p.Args[1].Value = "false\n" })
		_, err = e.Docket(engine.Caller{}).Approve(t.Context(), shown.Decision, alice.Signer)
		w.want(err, "not the one that was proposed")
		alter(func(p *proposal.Proposal) { p.Args[1].Value = "true\n" })
		_, err = e.Docket(engine.Caller{}).Reject(t.Context(), id)
		w.must(err)
		alter(func(p *proposal.Proposal) { p.State = change.Pending })
		w.want(w.approve(e, id, false, alice.Signer), "rejected")
		w.wantFile("f", "")
	})

	t.Run("an approval that was lost on its way is made void", func(t *testing.T) {
		w := newWorkshop(t)
		e := w.engine(nil)
		id := w.id(w.write(e, "f", "x"))
		for _, c := range []struct {
			age  time.Duration
			want string
		}{{time.Second, "applying"}, {time.Hour, "is void"}} {
			_, err := proposal.In(w.options.Store).Update(t.Context(), id, func(p *proposal.Proposal) error {
				p.State, p.Sent = change.Applying, &proposal.Sent{Nonce: "LOST", At: time.Now().Add(-c.age)}
				return nil
			})
			w.must(err)
			w.want(w.call(e, "change_status"), c.want)
		}
		w.must(w.approve(e, id, false, alice.Signer))
	})

	t.Run("a target that changed is refused", func(t *testing.T) {
		w := newWorkshop(t)
		e := w.engine(nil)
		w.must(os.WriteFile(w.dir+"/f", []byte("a\npassword=hunter2\n"), 0o600))
		id := w.id(w.call(e, "propose_file_edit", "path", w.dir+"/f", "old_text", "a\n", "new_text", "b\n"))
		shown, err := e.Docket(engine.Caller{}).Show(t.Context(), id, false)
		w.must(err)
		// Not even the view differs, and it happens after the last look.
		_, err = e.Docket(engine.Caller{}).Approve(t.Context(), shown.Decision, signerFunc(func(s approval.Statement) (approval.Signed, error) {
			return alice.Sign(t, s), os.WriteFile(w.dir+"/f", []byte("a\npassword=hunter33\n"), 0o600)
		}))
		w.want(err, "changed after the preview")
		w.wantFile("f", "a\npassword=hunter33\n")
		w.want(w.call(e, "change_status"), "an approval was refused")
	})

	t.Run("no link leads a write out, and our own files are never written", func(t *testing.T) {
		w := newWorkshop(t)
		e, outside := w.engine(nil), t.TempDir()
		w.must(errors.Join(os.WriteFile(outside+"/f", []byte("outside"), 0o600), os.Symlink(outside+"/f", w.dir+"/soft"),
			os.Symlink(outside, w.dir+"/through"), os.Link(outside+"/f", w.dir+"/hard"), os.Symlink(outside+"/new", w.dir+"/dangling"),
			os.Symlink("state", w.dir+"/mine"), os.Mkdir(w.dir+"/parent", 0o700)))
		for _, name := range []string{"soft", "through/f", "through/new", "hard", "dangling", "auscult.toml", "state/x", "mine/x", "bin/auscult", ".env"} {
			if reply := w.write(e, name, "x"); reply.Results[0].Status != status.Denied || strings.Contains(reply.Text(), "-outside") {
				t.Errorf("%s: %s", name, reply.Text())
			}
		}
		w.want(w.call(e, "propose_file_write", "path", outside+"/f", "content", "x"), "outside the writable paths")
		id := w.id(w.write(e, "parent/new", "x"))
		w.want(w.approve(e, id, false, signerFunc(func(s approval.Statement) (approval.Signed, error) {
			return alice.Sign(t, s), errors.Join(os.Remove(w.dir+"/parent"), os.Symlink(outside, w.dir+"/parent"))
		})), "symbolic link")
		w.wantFile("parent/new", "")
	})

	t.Run("no configuration is planted for the next run", func(t *testing.T) {
		w := newWorkshop(t)
		w.options.Config.Paths.Write = []string{os.Getenv("XDG_CONFIG_HOME")}
		w.want(w.call(w.engine(nil), "propose_file_write", "path", filepath.Dir(list)+"/config.toml", "content", "x"), "Auscult's own")
	})

	t.Run("a long preview says that it is cut, and what is too large is refused", func(t *testing.T) {
		w := newWorkshop(t)
		e := w.engine(nil)
		w.must(os.WriteFile(w.dir+"/long", []byte(strings.Repeat("line\n", 2000)), 0o600))
		w.want(w.write(e, "long", "short\n"), "the last 502 lines")
		w.must(os.Truncate(w.dir+"/long", change.MaxFile+1))
		w.want(w.write(e, "long", "x"), "larger than 4 MiB")
		w.want(w.write(e, "new", strings.Repeat("x", change.MaxText+1)), "limited to 256 KiB")
	})

	t.Run("policy", func(t *testing.T) {
		w := newWorkshop(t, "change = { units = ['web*', 'auscult*'], proposals_per_hour = 2 }", "hosts.local = {}", "hosts.plain = {}")
		e := w.engine(nil)
		for words, args := range map[string][]string{
			"[change] units":     {"propose_unit_change", "host", "local", "unit", "sshd", "action", "stop"},
			"Auscult's own":      {"propose_unit_change", "host", "local", "unit", "auscult-server", "action", "stop"},
			"[change] packages":  {"propose_package_change", "host", "local", "package", "cron", "action", "remove"},
			"name of one":        {"propose_package_change", "host", "local", "package", "cron-", "action", "install"},
			"[change] processes": {"propose_signal", "host", "local", "pid", "2"},
			"[change] scripts":   {"propose_script", "host", "local", "script", "true"},
			"plain SSH":          {"propose_unit_change", "host", "plain", "unit", "web", "action", "stop"},
			"one host":           {"propose_unit_change", "host", "local,plain", "unit", "web", "action", "stop"},
			"redaction mark":     {"propose_file_write", "host", "local", "path", w.dir + "/f", "content", "key = [redacted]"},
		} {
			w.want(w.call(e, args[0], args[1:]...), words)
		}
		for _, words := range []string{"nothing has changed", "nothing has changed", "more than 2 proposals an hour"} {
			w.want(w.call(w.engine(nil), "propose_file_write", "host", "local", "path", w.dir+"/f", "content", "x"), words)
		}
	})

	t.Run("a grant lets a model propose, and the person needs none", func(t *testing.T) {
		w := newWorkshop(t)
		w.options.Config.Tools.Toolsets = nil
		e := w.engine(nil)
		w.want(w.write(e, "f", "x"), "which is off")
		key := func(string) (approval.Signer, error) { return alice.Signer, nil }
		_, err := e.Grant(t.Context(), engine.GrantRequest{Toolset: change.Toolset, Hosts: "local", Life: time.Minute, Key: key})
		w.must(err)
		id := w.id(w.write(e, "f", "x"))
		_, err = e.Stop(t.Context(), engine.Caller{})
		w.must(err)
		w.want(w.write(e, "f", "y"), "which is off")
		w.must(w.approve(e, id, false, alice.Signer))
	})

	t.Run("a team", func(t *testing.T) {
		w := newWorkshop(t, "change.other_approver = true", "hosts.local = {}", "roles.fixer = { hosts = ['*'], tools = ['@change'] }")
		w.options.ApprovalURL = func(id change.ID) string { return "https://auscult.example/approvals/" + string(id) }
		as := func(user string, roles ...string) *engine.Engine {
			return w.engine(&policy.Identity{User: user, Roles: roles})
		}
		requester, peer, approver := as("alice", "fixer", "approver"), as("carol", "fixer"), as("bob", "approver")
		reply := w.write(requester, "f", "x")
		id := w.id(reply)
		w.want(reply, "approvals/"+string(id))
		w.want(w.call(peer, "change_status", "id", string(id)), "no proposal")
		w.want(w.approve(peer, id, false, bob.Signer), "no proposal")
		w.want(w.approve(peer, w.id(w.write(peer, "g", "x")), false, bob.Signer), "may approve")
		w.want(w.approve(requester, id, false, bob.Signer), "another person")
		w.want(w.approve(approver, id, false, alice.Signer), "another approver")
		w.want(w.write(w.engine(&policy.Identity{User: "1001", Subject: "1001", Roles: []string{"fixer"}}), "h", "x"), "no verified address")
		for e, want := range map[*engine.Engine]int{peer: 1, approver: 2} {
			if seen, err := e.Docket(engine.Caller{}).Proposals(t.Context(), proposal.Filter{}); len(seen) != want {
				t.Errorf("want %d proposals, got %v, %v", want, seen, err)
			}
		}
		w.must(w.approve(approver, id, false, bob.Signer))
		w.want(w.call(requester, "change_status"), "bob")
	})

	t.Run("other_approver is set after a proposal from a login without an address", func(t *testing.T) {
		const team = "hosts.local = {}\nroles.fixer = { hosts = ['*'], tools = ['@change'] }"
		w := newWorkshop(t, team)
		id := w.id(w.write(w.engine(&policy.Identity{User: "1001", Subject: "1001", Roles: []string{"fixer"}}), "f", "x"))
		stricter := *w.options.Config
		stricter.Change.OtherApprover, w.options.Config = true, &stricter
		w.want(w.approve(w.engine(&policy.Identity{User: "alice", Roles: []string{"approver"}}), id, false, alice.Signer), "no verified address")
		w.wantFile("f", "")
	})

	t.Run("a reviewer can block, and cannot approve", func(t *testing.T) {
		w := newWorkshop(t)
		w.options.Reviewer = func(_ context.Context, s engine.Submission) (change.Verdict, error) {
			text := s.Args[1].Value
			if text == "fail" {
				return change.Verdict{}, errors.New("no model")
			}
			return change.Verdict{Block: text == "bad", Text: "my view of " + text}, nil
		}
		e := w.engine(nil)
		for text, words := range map[string]string{"bad": "the reviewer blocked", "fail": "gave no verdict"} {
			reply := w.write(e, "f", text)
			if w.want(reply, words); strings.Contains(reply.Text(), "my view") {
				t.Error(reply.Text())
			}
		}
		blocked, err := e.Docket(engine.Caller{}).Proposals(t.Context(), proposal.Filter{State: change.Blocked})
		w.must(err)
		w.want(w.approve(e, blocked[0].ID, false, alice.Signer), "blocked")
		_, err = proposal.In(w.options.Store).Update(t.Context(), blocked[0].ID, func(p *proposal.Proposal) error {
			p.State, p.Verdict = change.Pending, nil
			return nil
		})
		w.must(err)
		w.want(w.approve(e, blocked[0].ID, false, alice.Signer), "rejected")
		shown, err := e.Docket(engine.Caller{}).Show(t.Context(), w.id(w.write(e, "f", "password=hunter2")), false)
		w.must(err)
		w.want(shown.Proposal.Verdict.Text, "my view of password=[redacted]")
		w.want(shown.Request.Blocks(), "hunter2")
		w.wantFile("f", "")
	})
}

func TestTheReviewerSeesASandboxedScriptBeforeItRuns(t *testing.T) {
	w := newWorkshop(t)
	w.options.Config.Tools.Toolsets = []string{"script"}
	var seen []engine.Submission
	for words, failure := range map[string]error{"the reviewer blocked": nil, "gave no verdict": errors.New("no model")} {
		w.options.Reviewer = func(_ context.Context, s engine.Submission) (change.Verdict, error) {
			seen = append(seen, s)
			return change.Verdict{Block: failure == nil, Text: "my view"}, failure
		}
		e := w.engine(nil)
		reply := w.call(e, "run_script", "script", "echo password=hunter2")
		if w.want(reply, words); reply.Results[0].Status != status.Denied || strings.Contains(reply.Text(), "my view") {
			t.Error(reply.Text())
		}
		w.want(w.call(e, "file_list", "path", w.dir), w.dir)
	}
	if len(seen) != 2 {
		t.Fatalf("want the two scripts and nothing else, got %v", seen)
	}
	w.want(seen[0].Args, "echo password=[redacted]")
}

type signerFunc func(approval.Statement) (approval.Signed, error)

func (f signerFunc) Sign(_ context.Context, s approval.Statement) (approval.Signed, error) {
	return f(s)
}
