//go:build lab

package lab_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/approval"
	"github.com/auscult/auscult/internal/approval/approvaltest"
	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/harden"
	"github.com/auscult/auscult/internal/wire"
	"github.com/auscult/auscult/test/lab"
)

// The process that writes is killed as it enters each system call that matters.
func TestAKilledWriteLeavesOneWholeFile(t *testing.T) {
	t.Parallel()
	c := upForChanges(t, lab.BaseImage, lab.LocalRoot)
	for _, kill := range []struct {
		at, filter, content string
		state               change.State
		meddle              bool
	}{
		{"flistxattr", "", "old", change.Failed, false},
		{"?renameat,renameat2", "-P /srv/app", "old", change.Failed, false},
		{"fsync", "-P /srv/app", "new", change.Applied, false},
		{"fsync", "-P /srv/app", "third", change.Unknown, true},
	} {
		c.Write(t, "/srv/app/f", "old", 0o644)
		id := c.propose("+new", "propose_file_write", "--path", "/srv/app/f", "--content", "new")
		traced := c.Command(lab.Root, "sh", "-c", fmt.Sprintf(
			"exec strace -fo /dev/null -b execve %s -e 'trace=%s' -e 'inject=%[2]s:signal=KILL' auscult approve %s --approver-key %s/approver", kill.filter, kill.at, id, c.Scratch))
		if out := c.sign(lab.OnTerminal(t, traced)).Finish(); out.Exit == 0 || out.Exit == 1 {
			t.Fatalf("not killed at %s: %+v", kill.at, out)
		}
		if kill.meddle {
			c.Write(t, "/srv/app/f", "third", 0o644)
		}
		c.wantState(id, kill.state, "")
		c.wantHost("cat /srv/app/f; echo; ls -A /srv/app", kill.content+"\nf")
		if kill.state == change.Applied {
			c.decide("undo", id, 0, "undone")
			c.wantHost("cat /srv/app/f", "old")
		}
	}

	c.sh("mkdir /srv/app/small; mount -t tmpfs -o size=8k tmpfs /srv/app/small; printf old >/srv/app/small/f")
	full := c.propose("pending", "propose_file_write", "--path", "/srv/app/small/f", "--content", strings.Repeat("new\n", 4096))
	c.decide("approve", full, 1, "no space left", "the file is as it was")
	c.wantHost("cat /srv/app/small/f; echo; ls -A /srv/app/small", "old\nf")
}

// A deleted file fills the disk of the gate's ledger or, on local, of the store, the audit log and the ledger.
func TestAFullDiskCanStillBeFixed(t *testing.T) {
	t.Parallel()
	for name, way := range map[string]lab.Way{"gate": lab.GateRoot, "local": lab.LocalRoot} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := upForChanges(t, lab.BaseImage, way)
			state := config.GateState
			if way == lab.LocalRoot {
				state = "/root/.local/state/auscult"
			}
			c.sh(fmt.Sprintf(`mkdir -p %s /srv/app; mount -t tmpfs -o size=8m,mode=700 tmpfs %[1]s
				mkdir %[1]s/app; mount --bind %[1]s/app /srv/app; printf old >/srv/app/f`, state))
			c.Call(t, way, "file_read", "--path", "/etc/hostname") // any call sets the reserve aside
			c.sh(fmt.Sprintf(`systemd-run -q -u shop-export sh -c 'if mkdir /run/once; then exec 3>%s/export; rm %[1]s/export; fi; exec sleep 999'`, state))
			c.Await(t, "test -d /run/once -a $(systemctl show -P MainPID shop-export) = $(pgrep -x sleep)")
			// What filled the disk takes whatever each step leaves.
			fill := func() {
				c.sh("! cat /dev/zero >>/proc/$(pgrep -x sleep)/fd/3")
				c.wantHost("stat -fc %a "+state, "0")
			}
			fill()
			edit := c.propose("+new", "propose_file_write", "--path", "/srv/app/f", "--content", "new")
			fill()
			restart := c.propose("systemctl restart", "propose_unit_change", "--unit", "shop-export", "--action", "restart")
			fill()
			script := c.propose("pending", "propose_script", "--script", "cat /dev/zero >>/proc/$(pgrep -x sleep)/fd/3 2>/dev/null; exit 7")
			fill()
			c.decide("approve", script, 1, "status 7")
			fill()
			c.decide("approve", edit, 0, "applied")
			c.wantHost("cat /srv/app/f", "new")
			fill()
			c.decide("approve", restart, 0, "applied")
			c.wantState(restart, change.Applied, "")
			c.Call(t, way, "file_read", "--path", "/etc/hostname")
			c.wantHost("cat "+state+"/reserve/* | wc -c", fmt.Sprint(4<<20))
			if way == lab.GateRoot {
				c.Write(t, "/root/remove.sh", harden.RemoveScript(), 0o700)
				if said := c.sh("/root/remove.sh"); !strings.Contains(said, state+" stays") {
					t.Errorf("removing the gate must tell of the saved copies: %s", said)
				}
				c.wantHost("ls "+state+" | xargs", "app changes")
			}
		})
	}
}

func TestAChangeOutlivesItsConnection(t *testing.T) {
	t.Parallel()
	c := upForChanges(t, lab.BaseImage, lab.GateRoot)
	c.sh(shopDebs)
	install := c.propose("shop-slow", "propose_package_change", "--package", "shop-slow", "--action", "install")

	// In the middle of dpkg's run the network goes, and then everything that the login started.
	relay, far := c.Relay(t, 0), c
	far.Host = relay.Host
	approving := far.sign(far.start("approve", install))
	c.Await(t, "test -e /run/begun")
	c.wantState(install, change.Applying, "")
	relay.Stop()
	wantOutput(t, approving.Finish(), 1, "unknown", "asking again settles it")
	far.wantState(install, change.Unknown, "")
	c.sh("loginctl kill-user -s KILL " + config.GateAccount + " || :")
	c.wantState(install, change.Applying, "still running")
	c.sh("touch /run/go")
	c.awaitState(install, change.Applied)
	c.wantHost(`dpkg-query -Wf '${Status}' shop-slow; dpkg --audit`, "install ok installed")
	if got := c.status(install); got.Recheck == nil || got.Approver != "alice" {
		t.Errorf("whoever settles a change must also recheck it: %+v", got)
	}

	// The client dies, and then the script with the shell that would have told its end.
	script := c.propose("pending", "propose_script", "--script", "echo $$ >/run/script; exec sleep 999")
	approving = c.sign(c.start("approve", script))
	c.Await(t, "test -s /run/script")
	if err := approving.Cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	c.wantState(script, change.Applying, "")
	c.sh("systemctl kill -s KILL $(ps -o unit= $(cat /run/script))")
	c.awaitState(script, change.Unknown)
	c.wantState(script, change.Unknown, "in whole or in part")
	c.decide("approve", script, 1, "only a pending proposal")
}

func (c changing) awaitState(id string, state change.State) {
	c.Helper()
	lab.Eventually(c.T, func() error {
		if got := c.status(id); got.State != state {
			return fmt.Errorf("not %s: %+v", state, got)
		}
		return nil
	})
}

// tell sends one step with the gate's key and no client, as a thief of that key could.
func (c changing) tell(step wire.Step, content string) (report change.Report, refusal string) {
	c.Helper()
	ssh := exec.Command("ssh", "-F", c.SSHConfig, "-l", config.GateAccount, "-o", "IdentitiesOnly=yes", "-i", c.Scratch+"/gate-root.key", c.Target(c.way))
	in, _ := ssh.StdinPipe()
	out, _ := ssh.StdoutPipe()
	var response wire.Response
	var hello wire.Hello
	err := ssh.Start()
	if err == nil {
		defer func() { _, _ = in.Close(), ssh.Wait() }()
		err = json.NewEncoder(in).Encode(wire.Request{
			ID: 1, Tool: "propose_file_write", Step: &step,
			Args:  []wire.Arg{{Name: "path", Value: []byte("/srv/app/f")}, {Name: "content", Value: []byte(content)}},
			Scope: wire.Scope{Host: "web", Profile: config.Standard, Settings: []byte("{}"), Timeout: time.Minute, Bytes: 1 << 16, Lines: 1000},
		})
	}
	if err == nil {
		_, err = fmt.Fscanf(out, wire.Banner)
	}
	if replies := json.NewDecoder(out); err != nil || replies.Decode(&hello) != nil || replies.Decode(&response) != nil {
		c.Fatalf("no answer from the gate: %v", err)
	}
	_ = json.Unmarshal(response.Result.Data, &report) // a refusal has none
	return report, response.Result.Error
}

func TestTheGateTakesOnlyATrueApprovalOnce(t *testing.T) {
	t.Parallel()
	c := upForChanges(t, lab.BaseImage, lab.GateRoot)
	c.Write(t, "/srv/app/f", "old", 0o644)
	c.Call(t, c.way, "file_read", "--path", "/etc/hostname") // sets the gate up
	requester, thief := approvaltest.New(t, "gate-root"), approvaltest.New(t, "alice")
	c.Write(t, config.HostApprovers, c.key.Line()+requester.Line(), 0o644)
	c.Write(t, config.GatePolicy, strings.Replace(changePolicy, "100", "1\nother_approver = true", 1), 0o644)

	request := change.Request{Kind: change.Write, Target: "/srv/app/f", Text: "new"}
	apply := wire.Step{Op: wire.Apply, ID: change.NewID()}
	preview, _ := c.tell(wire.Step{Op: wire.Propose, ID: apply.ID}, "new")
	apply.Pin = preview.Pin
	signed := func(step wire.Step, key approvaltest.Key, alter func(*approval.Statement)) wire.Step {
		statement := step.Subject(preview.Machine, request).Until(time.Now().Add(change.ApprovalLife))
		if alter != nil {
			alter(&statement)
		}
		step.Approval = key.Sign(t, statement)
		return step
	}
	var refusals []string
	refused := func(words string, step wire.Step, content, stays string) {
		t.Helper()
		if _, why := c.tell(step, content); !strings.Contains(why, words) {
			t.Errorf("want %q, got %q", words, why)
		}
		refusals = append(refusals, words)
		c.wantHost("cat /srv/app/f", stays)
	}
	good, lost, edited := signed(apply, c.key, nil), signed(apply, c.key, func(s *approval.Statement) { s.Nonce = "LOST" }), signed(apply, c.key, nil)
	edited.Approval.Statement = strings.Replace(edited.Approval.Statement, "expires \"2", "expires \"3", 1)
	if report, why := c.tell(wire.Step{Op: wire.Status, ID: apply.ID, Void: "LOST"}, "new"); report.State != change.Pending {
		t.Errorf("%+v %s", report, why)
	}
	refused("withdrawn", lost, "new", "old")
	refused("signature is not valid", apply, "new", "old")
	refused("signature is not valid", edited, "new", "old")
	refused("not an approver's", signed(apply, thief, nil), "new", "old")
	refused("another approver", signed(apply, requester, nil), "new", "old")
	refused("has expired", signed(apply, c.key, func(s *approval.Statement) { s.Expires = time.Now().Add(-time.Second) }), "new", "old")
	refused("for something else", signed(apply, c.key, func(s *approval.Statement) { s.Host = "another/host" }), "new", "old")
	refused("not the one that was proposed", good, "evil", "old")
	refused("no verified address", wire.Step{Op: wire.Propose, ID: change.NewID(), Owner: "1001", Nameless: true}, "more", "old")
	refused("proposals an hour", wire.Step{Op: wire.Propose, ID: change.NewID()}, "more", "old")
	c.sh("chown diag " + config.HostApprovers)
	refused("must belong to root", good, "new", "old")
	c.sh("chown root " + config.HostApprovers)

	if report, why := c.tell(good, "new"); report.State != change.Applied || report.Approver != "alice" {
		t.Fatalf("%+v %s", report, why)
	}
	refused("used before", good, "new", "new")
	refused("cannot be approved", signed(apply, c.key, nil), "new", "new")
	good.Undo = true
	refused("for something else", good, "new", "new")
	c.wantHost("stat -c '%U %a' "+config.GateState+" "+config.GateState+"/changes/*/saved | xargs", "root 700 root 600")
	lab.Eventually(t, func() error {
		if records := c.sh(`journalctl -t auscult -o cat | grep '"kind":"outcome"' | grep '"decision":"deny"'`); strings.Count(records, "\n")+1 != len(refusals) {
			return fmt.Errorf("want records of %q, got:\n%s", refusals, records)
		}
		return nil
	})
}
