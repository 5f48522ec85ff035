package web

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/redact"
	"github.com/auscult/auscult/internal/render"
	"github.com/auscult/auscult/internal/tool"
)

// editPolicy is the action's name in the audit log.
const editPolicy = "policy edit"

func (c *Console) policyRoutes() []route {
	return []route{
		{"GET /settings/policy", config.Administer, c.policyPage},
		{"POST /settings/policy/check", config.Administer, c.checkPolicy},
		{"POST /settings/policy/save", config.Administer, c.savePolicy},
	}
}

func (c *Console) policyPage(v *visit) error {
	file := c.server.ConfigFile()
	text, digest, err := config.Source(file)
	if err != nil {
		return err
	}
	broken, inForce := "", c.server.Config().Digest
	if digest != inForce { // what is in force has been parsed
		if _, err := config.Parse(file, []byte(text)); err != nil {
			broken = sentence(err.Error())
		}
	}
	text, _ = conceal(text)
	return v.page("settings-policy", "Policy", struct {
		File, Text, Base, Broken string
		Pending                  bool
	}{file, text, digest, broken, inForce != "" && inForce != digest})
}

// conceal redacts the one setting that can hold a secret, and maps each line that it changed to the file's own.
func conceal(text string) (shown string, own map[string]string) {
	lines, own := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), map[string]string{}
	for i, line := range lines {
		if !strings.Contains(line, "database") {
			continue
		}
		if lines[i] = redact.String(line); strings.Contains(lines[i], redact.Mark) {
			own[lines[i]] = line
		}
	}
	return strings.Join(lines, "\n"), own
}

// restore undoes conceal in an edited text.
func restore(text string, own map[string]string) (string, error) {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	for i, line := range lines {
		if was, concealed := own[line]; concealed {
			lines[i] = was
		} else if len(own) > 0 && strings.Contains(line, redact.Mark) {
			return "", fmt.Errorf("line %d would be saved without its password; leave it as it was, or edit the file by hand", i+1)
		}
	}
	return strings.Join(lines, "\n"), nil
}

// policyEdit replaces the file's text with the form's, unless the file has changed since the person opened it.
type policyEdit struct {
	base, text string
	// These are set by apply. Seal ties saving to the very text whose diff was shown.
	Diff []string
	Seal string
}

func (v *visit) policyEdit() *policyEdit {
	return &policyEdit{base: v.field("base"), text: v.r.PostFormValue("text")}
}

func (e *policyEdit) apply(d *config.Draft) error {
	const heading = 3 // lines that only name the two sides
	if d.Was.Digest != e.base {
		return errors.New("the file has changed since you opened it; copy your edit, and reload the page")
	}
	before, own := conceal(d.Text())
	text, err := restore(e.text, own)
	if err != nil {
		return err
	}
	d.Replace(e.text)
	after := d.Text()
	d.Replace(text)
	lines := strings.Split(strings.TrimSuffix(string(diff.Diff("", []byte(before), "", []byte(after))), "\n"), "\n")
	e.Diff, e.Seal = lines[min(heading, len(lines)):], derive("policy", d.Text())
	for i, line := range e.Diff {
		e.Diff[i] = render.Escape(line)
	}
	return nil
}

func (c *Console) checkPolicy(v *visit) error {
	e := v.policyEdit()
	if err := v.check(e.apply); err != nil {
		return err
	}
	return v.fragment("settings-diff", e)
}

func (c *Console) savePolicy(v *visit) error {
	e := v.policyEdit()
	if err := v.check(e.apply); err != nil {
		return err
	}
	if e.Seal != v.field("seal") {
		return errors.New("the text has changed since its diff was shown; check it again")
	}
	action := engine.Action{Name: editPolicy}
	for _, line := range e.Diff { // each is redacted as a line of the file
		if name := diffClass(line); name == "added" || name == "removed" {
			action.Args = append(action.Args, tool.Field{Name: name, Value: line[1:]})
		}
	}
	return v.act(action, "/settings/policy", func() (string, error) { return "The policy is saved, and in force.", v.edit(e.apply) })
}

// check refuses a change that the server could not take up, or that would shut out the person who makes it.
func (v *visit) check(change func(*config.Draft) error) error {
	s := v.console.server
	next, err := config.Preview(s.ConfigFile(), change)
	if err != nil {
		return err
	}
	if !policy.RolesOf(next, v.session.Identity).May(config.Administer) {
		return errors.New("nothing was changed, because you could then no longer administer; another administrator can make that change")
	}
	return s.Validate(next)
}

// edit changes the configuration's file, and puts it in force.
func (v *visit) edit(change func(*config.Draft) error) error {
	if err := v.check(change); err != nil {
		return err
	}
	s := v.console.server
	if _, err := config.Edit(s.ConfigFile(), change); errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		return fmt.Errorf("%w; let the server write that folder, or edit the file by hand and send SIGHUP", err)
	} else if err != nil {
		return err
	}
	return s.Reload(context.WithoutCancel(v.ctx), v.caller)
}
