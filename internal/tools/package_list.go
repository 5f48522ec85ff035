package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

var packageList = tool.Define(tool.Spec{
	Name:      "package_list",
	Summary:   "List dpkg, rpm or apk packages, from cached metadata; broken ones and security updates first.",
	Risk:      tool.State,
	Rows:      30,
	FleetRows: 5000,
	Examples: []string{
		"--match openssl",
		"--state upgradable",
		"--path /usr/sbin/nginx  # the package that owns a file",
	},
}, listPackages)

type packageQuery struct {
	Match tool.Search `json:"match" help:"Part of a name."`
	State string      `json:"state" enum:"installed,upgradable,available" default:"installed" help:"Which."`
	Path  tool.Path   `json:"path" help:"File whose owner to find."`
	tool.Page
}

// Check keeps a word that reaches a package manager from being a pattern.
func (q packageQuery) Check() error {
	switch {
	case q.Path != "" && q.State == "available":
		return errors.New(`only an installed package owns a file; leave out "state" or "path"`)
	case q.State == "available" && new(tool.Name).UnmarshalText([]byte(q.Match.Text)) != nil:
		return errors.New(`the state available needs "match": part of a package's name, such as nginx`)
	}
	return nil
}

type packageTable struct {
	State string `json:"state" fleet:"-"`
	// Path is the file asked about, and Target where its links lead.
	Path   string `json:"path,omitempty" fleet:"-"`
	Target string `json:"target,omitempty"`
	// Interrupted means that dpkg has changes in its journal.
	Interrupted bool `json:"interrupted,omitempty"`
	Broken      int  `json:"broken,omitempty"`
	// Security counts security updates, where the repositories mark them.
	Security *int      `json:"security,omitempty"`
	Dated    time.Time `json:"lists_dated,omitzero"`
	tool.Table[packageRow]
}

type packageRow struct {
	Name       string `json:"name" fleet:"key"`
	Version    string `json:"installed,omitempty" mask:"version"`
	Offered    string `json:"available,omitempty" mask:"version"`
	Security   bool   `json:"security,omitempty"`
	State      string `json:"state,omitempty"`
	Held       bool   `json:"held,omitempty"`
	Arch       string `json:"arch" fleet:"key"`
	Repository string `json:"repository,omitempty"`
	Owns       string `json:"owns,omitempty"`
	Summary    string `json:"summary,omitempty" fleet:"-"`
}

func listPackages(ctx context.Context, h host.Host, q packageQuery) (packageTable, error) {
	t := packageTable{State: q.State, Path: string(q.Path)}
	var in collect.Installed
	var owns map[string]string
	err := collect.Together(
		func() (err error) { in, err = collect.Packages(ctx, h); return err },
		func() (err error) { owns, err = t.findOwners(ctx, h); return err },
	)
	if err != nil {
		return t, err
	}
	t.Interrupted = in.Interrupted
	wanted := func(name string) bool { return q.Match.In(name) && (q.Path == "" || owns[name] != "") }
	rows := make([]packageRow, 0, len(in.Packages))
	for _, p := range in.Packages {
		if wanted(p.Name) {
			rows = append(rows, packageRow{Name: p.Name, Version: p.Version, State: p.State, Held: p.Held, Arch: p.Arch, Owns: owns[p.Name], Summary: p.Summary})
		}
	}
	if q.State != "installed" {
		word := string(q.Match.Text)
		if q.State == "upgradable" {
			word = ""
		}
		offered, err := collect.Offers(ctx, h, in, word)
		if err != nil {
			return t, err
		}
		t.Dated = offered.Dated
		rows = t.offer(rows, slices.DeleteFunc(offered.Offers, func(o linux.Offer) bool { return !wanted(o.Name) }))
	}
	for _, row := range rows {
		if row.State != "" {
			t.Broken++
		}
	}
	slices.SortFunc(rows, func(a, b packageRow) int {
		if order := cmp.Or(a.rank(q.Match.Text)-b.rank(q.Match.Text), strings.Compare(a.Name, b.Name)); order != 0 {
			return order
		}
		return cmp.Or(strings.Compare(a.Arch, b.Arch), strings.Compare(a.Version, b.Version), strings.Compare(a.Repository, b.Repository))
	})
	t.Table, err = tool.Paginate(rows, q.Page)
	return t, err
}

// findOwners gives, by package, which of the path and its target it owns. A file that is gone still has its owner.
func (t *packageTable) findOwners(ctx context.Context, h host.Host) (map[string]string, error) {
	if t.Path == "" {
		return nil, nil
	}
	file, unresolved := h.Resolve(ctx, t.Path)
	if unresolved == nil && file.Path != t.Path {
		t.Target = file.Path
	} else if unresolved != nil && status.Of(unresolved) != status.NotFound && !errors.Is(unresolved, fs.ErrPermission) {
		return nil, unresolved
	}
	owners, err := collect.AllOwners(ctx, h, t.Path, t.Target)
	if len(owners) == 0 {
		return nil, cmp.Or(err, unresolved)
	}
	h.Missed("other owners", err)
	owns := map[string]string{}
	for _, name := range []string{t.Path, t.Target} {
		for _, owner := range owners[name] {
			owns[owner] = name
		}
	}
	return owns, nil
}

// offer makes a row of each offer, joined with what is installed of it.
func (t *packageTable) offer(installed []packageRow, offers []linux.Offer) []packageRow {
	byName := make(map[string]packageRow, 2*len(installed))
	for _, row := range installed {
		byName[row.Name], byName[row.Name+" "+row.Arch] = row, row
	}
	rows, security := make([]packageRow, len(offers)), 0
	marked := t.State == "upgradable"
	for i, o := range offers {
		row, known := byName[o.Name+" "+o.Arch]
		if !known && t.State == "upgradable" {
			row = byName[o.Name] // the upgrade changes its architecture
		}
		row.Name, row.Arch, row.Offered, row.Repository, row.Summary = o.Name, o.Arch, o.Version, o.Repository, o.Summary
		if t.State == "upgradable" {
			row.Summary = ""
		}
		if marked = marked && o.Security != nil; o.Security != nil && *o.Security {
			row.Security = true
			security++
		}
		rows[i] = row
	}
	if marked {
		t.Security = &security
	}
	return rows
}

func (r *packageRow) rank(match tool.Text) int {
	switch {
	case strings.EqualFold(r.Name, string(match)):
		return 0
	case r.State != "":
		return 1
	case r.Security:
		return 2
	case len(r.Name) >= len(match) && strings.EqualFold(r.Name[:len(match)], string(match)):
		return 3
	}
	return 4
}

// Lay implements tool.Layout.
func (t *packageTable) Lay(p tool.Printer) {
	headline := measure.Count(t.Total, "package", "packages") + " " + t.State
	switch {
	case t.Path != "" && t.State == "installed" && t.Total == 0:
		headline = "no package owns " + t.Path
	case t.Path != "" && t.State == "installed":
		headline = t.Path + " belongs to " + measure.Count(t.Total, "package", "packages")
	case t.Security != nil && t.Total > 0:
		headline += fmt.Sprintf(", %d for security", *t.Security)
	case t.State == "upgradable" && t.Total > 0:
		headline += "; not all repositories say which are for security"
	}
	if t.Broken > 0 {
		headline += fmt.Sprintf(", %d broken", t.Broken)
	}
	p.Headline(headline)
	if t.Target != "" {
		p.Line("leads to", t.Target)
	}
	if t.Interrupted {
		p.Line("dpkg", `is running or was interrupted; if interrupted, "dpkg --configure -a" finishes its work`)
	}
	if !t.Dated.IsZero() {
		p.Line("newest list", measure.Clock(t.Dated)+" (cached; not refreshed)")
	}
	p.Fields(t.Rows)
}
