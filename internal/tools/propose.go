package tools

import (
	"errors"
	"strings"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/tool"
)

var proposeFileWrite = tool.DefineProposal[writeQuery](tool.Spec{
	Name:     "propose_file_write",
	Summary:  "Propose a file's whole content, for a person to approve.",
	Details:  "Returns an id and the diff, and changes nothing. Refused for a file that holds redacted values.",
	Examples: []string{"--path /etc/nginx/conf.d/limits.conf --content 'client_max_body_size 8m;'"},
})

type writeQuery struct {
	Path       tool.Path `json:"path" required:"true" help:"Absolute path."`
	Content    tool.Body `json:"content" required:"true" help:"The whole text."`
	CreateDirs bool      `json:"create_dirs" help:"Make missing directories."`
}

func (q writeQuery) Request() change.Request {
	return change.Request{Kind: change.Write, Target: string(q.Path), Text: string(q.Content), CreateDirs: q.CreateDirs}
}

var proposeFileEdit = tool.DefineProposal[editQuery](tool.Spec{
	Name:     "propose_file_edit",
	Summary:  "Propose replacing exact text in a file, for a person to approve.",
	Details:  "Returns an id and the diff, and changes nothing. Every other byte stays, redacted values included.",
	Examples: []string{"--path /etc/nginx/nginx.conf --old-text 'gzipp on;' --new-text 'gzip on;'"},
})

type editQuery struct {
	Path tool.Path `json:"path" required:"true" help:"Absolute path."`
	Old  tool.Body `json:"old_text" required:"true" help:"Text that occurs once, with no redaction mark."`
	New  tool.Body `json:"new_text" help:"Its replacement; none deletes it."`
}

func (q editQuery) Request() change.Request {
	return change.Request{Kind: change.Edit, Target: string(q.Path), Old: string(q.Old), Text: string(q.New)}
}

var proposeUnitChange = tool.DefineProposal[unitChangeQuery](tool.Spec{
	Name:     "propose_unit_change",
	Summary:  "Propose starting, stopping, restarting, reloading, enabling or disabling a unit, for a person to approve.",
	Details:  "Returns an id, its state and the units affected, and changes nothing.",
	Examples: []string{"--unit nginx --action restart"},
})

type unitChangeQuery struct {
	Unit   tool.Unit `json:"unit" required:"true" help:"Unit name."`
	Action string    `json:"action" required:"true" enum:"start,stop,restart,reload,enable,disable" help:"What to do."`
}

func (q unitChangeQuery) Request() change.Request {
	return change.Request{Kind: change.Unit, Target: string(q.Unit), Action: q.Action}
}

var proposePackageChange = tool.DefineProposal[packageChangeQuery](tool.Spec{
	Name:     "propose_package_change",
	Summary:  "Propose installing, upgrading or removing a package, for a person to approve.",
	Details:  "Returns an id and apt's or dnf's simulation, and changes nothing.",
	Examples: []string{"--package openssl --action upgrade"},
})

type packageChangeQuery struct {
	Package tool.Name `json:"package" required:"true" help:"Package name."`
	Action  string    `json:"action" required:"true" enum:"install,upgrade,remove" help:"What to do."`
}

// Check refuses what a package manager would read as a group, a file or another verb.
func (q packageChangeQuery) Check() error {
	name := string(q.Package)
	if strings.ContainsAny(name, `@$\`) || strings.HasPrefix(name, ".") || strings.HasSuffix(name, "-") ||
		strings.HasSuffix(name, ".rpm") || strings.HasSuffix(name, ".deb") {
		return errors.New(`argument "package" must be the name of one package`)
	}
	return nil
}

func (q packageChangeQuery) Request() change.Request {
	return change.Request{Kind: change.Package, Target: string(q.Package), Action: q.Action}
}

var proposeSignal = tool.DefineProposal[signalQuery](tool.Spec{
	Name:     "propose_signal",
	Summary:  "Propose sending a signal to a process, for a person to approve.",
	Details:  "Returns an id and who it is, and changes nothing. It cannot be undone.",
	Examples: []string{"--pid 812 --signal term"},
})

type signalQuery struct {
	PID    int    `json:"pid" required:"true" min:"1" help:"Process id."`
	Signal string `json:"signal" default:"term" enum:"term,kill,hup,int,quit,usr1,usr2,stop,cont" help:"Signal."`
}

func (q signalQuery) Request() change.Request {
	return change.Request{Kind: change.Signal, PID: q.PID, Action: q.Signal}
}

var proposeScript = tool.DefineProposal[rootScriptQuery](tool.Spec{
	Name:     "propose_script",
	Summary:  "Propose a script to run as root, for a person to approve.",
	Details:  "Returns an id, and runs nothing. It cannot be undone, and only the approver sees its output.",
	Examples: []string{"--script 'journalctl --vacuum-size=200M'"},
})

type rootScriptQuery struct {
	Script   tool.Body `json:"script" required:"true" help:"The whole text."`
	Language string    `json:"language" default:"bash" enum:"bash,python" help:"Its language."`
}

func (q rootScriptQuery) Request() change.Request {
	return change.Request{Kind: change.Script, Action: q.Language, Text: string(q.Script)}
}
