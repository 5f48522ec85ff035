package apply

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/status"
)

// plan is what a request would do to the host as it is now. Making one changes nothing.
type plan struct {
	change.Preview
	pin     string
	back    wayBack
	exposes bool
	// files go into the ledger first. Then either do runs in this process, or commands in another.
	files    map[string]string
	do       func() error
	commands [][]string
	release  func()
}

func (p *plan) close() {
	if p.release != nil {
		p.release()
	}
}

// plan plans a request or, given the record of its having been applied, its undoing.
func (s Site) plan(ctx context.Context, r change.Request, applied *record) (p *plan, err error) {
	switch {
	case r.Kind == change.Write || r.Kind == change.Edit:
		p, err = s.planFile(r, applied)
	case r.Kind == change.Signal:
		p, err = s.planSignal(r)
	case os.Geteuid() != 0:
		err = status.Errorf(status.Denied, "to %s takes root; run Auscult as root, or reach this host through a gate: auscult harden HOST --apply --root", r.Title())
	case r.Kind == change.Unit:
		p, err = s.planUnit(ctx, r, applied)
	case r.Kind == change.Package:
		p, err = s.planPackage(ctx, r, applied)
	default:
		p, err = planScript(ctx, r)
	}
	if err != nil {
		return nil, err
	}
	const mostLines = 1500
	if more := len(p.Lines) - mostLines; more > 0 {
		p.Lines = p.Lines[:mostLines]
		p.Add("NOT SHOWN", fmt.Sprintf("the last %d lines of the preview", more))
	}
	if applied != nil {
		p.Undo = ""
	} else if p.back.None != "" {
		p.Undo = "none: " + p.back.None
	}
	return p, nil
}

// scriptMinutes ends a script that hangs.
const scriptMinutes = 10

func planScript(ctx context.Context, r change.Request) (*plan, error) {
	interpreter := map[string]string{"bash": "bash", "python": "python3"}[r.Action]
	if !installed(ctx, interpreter) {
		return nil, status.Errorf(status.Unavailable, "%s is not installed", interpreter)
	}
	p := &plan{
		pin: change.Sum("script"), files: map[string]string{scriptFile: r.Text},
		commands: [][]string{{"timeout", "-k", "10", fmt.Sprint(scriptMinutes * 60), interpreter, ledgerScript}},
		back:     wayBack{None: "Auscult cannot know what a script does"},
	}
	p.Add("runs", fmt.Sprintf("%s as root, with no sandbox and no path rules, for at most %d minutes", interpreter, scriptMinutes))
	for line := range strings.Lines(change.View(r.Text)) {
		p.Lines = append(p.Lines, strings.TrimSuffix(line, "\n"))
	}
	return p, nil
}
