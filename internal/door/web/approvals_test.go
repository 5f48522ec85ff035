package web_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/proposal"
	"github.com/auscult/auscult/internal/tool"
)

const someProposal = "abcdefghjk"

// Applying needs a real gate, so the lab's journey covers that.
func TestAProposalIsForItsOwnerAndItsApprovers(t *testing.T) {
	t.Parallel()
	r := start(t, "[hosts.web1]\n[hosts.db1]\n[roles.dba]\nhosts = ['db1']\nmay = ['approve', 'history']")
	p := proposal.Proposal{
		ID: change.NewID(), Owner: "bob", Host: "web1", Created: time.Now(), Title: "write /etc/motd", Tool: "propose_file_write",
		Args:    []tool.Field{{Name: "path", Value: "/etc/motd"}, {Name: "content", Value: "<b>hi</b>\u202e"}},
		Verdict: &change.Verdict{Block: true, Text: "<i>it hides text</i>"}, Outcome: change.Outcome{State: change.Blocked},
	}
	if err := proposal.In(r.DB()).Add(t.Context(), p, 10); err != nil {
		t.Fatal(err)
	}
	page := "/approvals/" + string(p.ID)
	r.Person("ada", "approver").Get(page).Want(ok, "&lt;b&gt;hi&lt;/b&gt;⟨U&#43;202E⟩", "&lt;i&gt;it hides text", "<b>bob</b>")
	r.Person("bob", "viewer").Get(page).Want(ok, "blocked").Lacks("it hides text")
	dba := r.Person("dan", "dba")
	dba.Get("/approvals").Want(ok).Lacks("motd")
	dba.Get(page).Want(http.StatusNotFound)
	dba.Post(page + "/reject").Want(http.StatusNotFound)
	dba.Post(page + "/show").Want(http.StatusNotFound)
}

func TestOnlyAnApproverSeesAScriptsOutput(t *testing.T) {
	t.Parallel()
	r := start(t, "[hosts.web1]")
	p := proposal.Proposal{
		ID: change.NewID(), Owner: "bob", Host: "web1", Created: time.Now(), Tool: "propose_script",
		Args: []tool.Field{{Name: "script", Value: "cat /root/notes"}}, Outcome: change.Outcome{State: change.Applied, Output: []string{"for root alone"}},
	}
	if err := proposal.In(r.DB()).Add(t.Context(), p, 10); err != nil {
		t.Fatal(err)
	}
	r.Person("ada", "approver").Get("/approvals/"+string(p.ID)).Want(ok, "for root alone")
	r.Person("bob", "viewer").Get("/approvals/"+string(p.ID)).Want(ok, "cat /root/notes").Lacks("for root alone")
}

func TestAListOfProposalsSaysThatItIsCut(t *testing.T) {
	t.Parallel()
	r := start(t, "[hosts.web1]")
	ada := r.Person("ada", "approver")
	for n := range 101 {
		p := proposal.Proposal{ID: change.NewID(), Owner: "bob", Host: "web1", Created: time.Now(), Outcome: change.Outcome{State: change.Pending}}
		if err := proposal.In(r.DB()).Add(t.Context(), p, 200); err != nil {
			t.Fatal(err)
		}
		if n == 0 {
			ada.Get("/approvals").Want(ok, "bob").Lacks("the newest")
		}
	}
	ada.Get("/approvals").Want(ok, "the newest 100")
}
