package apply

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/approval"
	"github.com/auscult/auscult/internal/change"
)

func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // an empty one is never taken for the same boot
	return strings.TrimSpace(string(id))
}

// begin writes down all that is needed to settle and to undo a change, before any of it is done.
func (r *record) begin(p *plan, undo bool, approved approval.Approval) error {
	for _, name := range []string{runFile, outputFile, exitFile} {
		if err := os.Remove(r.file(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for name, content := range p.files {
		if err := r.keep(name, content); err != nil {
			return err
		}
	}
	r.Outcome, r.Boot = change.Outcome{State: change.Undoing, Approver: approved.Approver, Nonce: approved.Nonce}, bootID()
	if !undo {
		r.Outcome.State, r.Back = change.Applying, p.back
	}
	return r.save()
}

// end closes the work that is under way.
func (r *record) end(done bool, detail string) {
	o := &r.Outcome
	switch undo := o.State == change.Undoing; {
	case done && undo:
		o.State = change.Undone
	case done:
		o.State = change.Applied
	case undo:
		o.State, detail = change.Applied, "the undo failed: "+detail
	default:
		o.State = change.Failed
	}
	o.Detail, o.Ended = detail, time.Now()
}

func (r *record) endUnknown(detail string) {
	r.Outcome.State, r.Outcome.Detail, r.Outcome.Ended = change.Unknown, detail, time.Now()
}

// settle brings a record up to date with the clock and the host. Its caller holds the ledger, so work that is done
// in our own process has either just failed, for the cause given, or died with an earlier process.
func (r *record) settle(request change.Request, cause error) error {
	why := "it was interrupted"
	if cause != nil {
		why = cause.Error()
	}
	switch state := r.Outcome.State; {
	case state == change.Pending && time.Since(r.Created) > change.Lifetime:
		r.Outcome.State = change.Expired
		return nil
	case !state.Running():
		return nil
	case request.Kind == change.Write || request.Kind == change.Edit:
		r.settleFile(request.Target, why)
	case request.Kind == change.Signal && cause != nil:
		r.end(false, why)
	case request.Kind == change.Signal:
		r.endUnknown(why + ", and the signal may or may not have been sent")
	case isLocked(r.file(runFile)):
		return nil
	default:
		r.settleCommands(why)
	}
	if err := r.save(); err != nil {
		return err
	}
	_ = os.Remove(r.file(outputFile)) // its end is in the record, redacted
	return nil
}

// settleFile lets the content decide.
func (r *record) settleFile(path, why string) {
	from, to := r.Back.Before, r.Back.After
	if r.Outcome.State == change.Undoing {
		from, to = to, from
	}
	f, err := find(path)
	if err != nil {
		r.endUnknown(why + ", and the file cannot be checked: " + err.Error())
		return
	}
	defer f.close()
	switch f.dropDraft(); f.sum() {
	case to:
		r.end(true, "")
	case from:
		r.end(false, why+"; the file is as it was")
	default:
		r.endUnknown(why + ", and something else has written the file since")
	}
}

func (r *record) settleCommands(why string) {
	output, err := tail(r.file(outputFile))
	exit, _ := os.ReadFile(r.file(exitFile)) // missing and blank mean the same
	r.Outcome.Output = output
	switch code := strings.TrimSpace(string(exit)); {
	case code == "0":
		r.end(true, "")
	case code != "":
		r.end(false, "it ended with status "+code+", and what it did until then stays")
	case errors.Is(err, fs.ErrNotExist) && r.Boot == cmp.Or(bootID(), "unknown"):
		r.end(false, why+" before it began; nothing was changed")
	default:
		r.endUnknown("it was killed, or the host went down, while it ran; it may be done in whole or in part")
	}
}
