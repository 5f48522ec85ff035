package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

var serviceList = tool.Define(tool.Spec{
	Name:      "service_list",
	Summary:   "List systemd units, failed first.",
	Details:   "By default, failed units and active services and timers.",
	Risk:      tool.State,
	Rows:      60,
	FleetRows: 1000,
	Examples:  []string{"", "--state failed", "--type timer  # with the next and last runs", "--match postgres  # stopped and disabled ones too"},
}, listServices)

// managerArg picks the systemd that a question goes to.
type managerArg struct {
	User tool.Name `json:"user" help:"Ask this user's own systemd."`
}

type serviceQuery struct {
	State string      `json:"state" enum:"failed,running,active,inactive,all" help:"Only these."`
	Type  string      `json:"type" enum:"service,timer,socket,mount,path,target,scope,all" help:"Timers come with their runs."`
	Match tool.Search `json:"match" help:"Text in the name or description, in any state."`
	managerArg
	tool.Page
}

type serviceTable struct {
	// States counts the units that match, on every page.
	States []stateCount `json:"states" fleet:"-"`
	tool.Table[serviceRow]
}

type serviceRow struct {
	Unit   string `json:"unit" fleet:"key"`
	Load   string `json:"load" text:"-"`
	Active string `json:"active" text:"-"`
	Sub    string `json:"sub" text:"-"`
	// State is the three in one word.
	State       string    `json:"state"`
	Result      string    `json:"result,omitempty"`
	Since       time.Time `json:"since,omitzero"`
	Next        time.Time `json:"next,omitzero"`
	Last        time.Time `json:"last,omitzero"`
	Description string    `json:"description" fleet:"-"`
}

func (a managerArg) manager(ctx context.Context, h host.Host) (host.Manager, linux.Account, error) {
	if a.User == "" {
		return host.Manager{}, linux.Account{}, nil
	}
	self, err := h.Self(ctx)
	if err != nil {
		return host.Manager{}, linux.Account{}, err
	}
	account, err := collect.User(ctx, h, string(a.User))
	if err == nil && self.UID != 0 && self.UID != account.ID {
		err = status.Errorf(status.Denied, "only %s and root can ask that user's systemd; use one of them, or sudo", account.Name)
	}
	return host.UserManager(account, self), account, err
}

func listServices(ctx context.Context, h host.Host, q serviceQuery) (t serviceTable, err error) {
	manager, _, err := q.manager(ctx, h)
	if err != nil {
		return t, err
	}
	units, err := q.candidates(ctx, h, manager)
	if err != nil {
		return t, err
	}
	units = slices.DeleteFunc(units, func(u linux.UnitSummary) bool { return !q.wants(u) })
	slices.SortFunc(units, func(a, b linux.UnitSummary) int {
		return cmp.Or(unitRank(a)-unitRank(b), strings.Compare(a.Name, b.Name))
	})
	t.States = countStates(units, unitState)
	page, err := tool.Paginate(units, q.Page)
	if err != nil {
		return t, err
	}
	t.Table = tool.MapRows(page, func(u linux.UnitSummary) serviceRow {
		return serviceRow{Unit: u.Name, Load: u.Load, Active: u.Active, Sub: u.Sub, State: unitState(u), Description: u.Description}
	})

	// Each unit shown in detail costs systemd several milliseconds.
	var names []string
	for _, u := range page.Rows {
		if u.Failed() || q.Type == "timer" && u.Active == "active" {
			names = append(names, u.Name)
		}
	}
	details, err := collect.Units(ctx, h, manager, names...)
	h.Missed("results and times of units", err)
	for _, u := range details {
		if i := slices.IndexFunc(t.Rows, func(r serviceRow) bool { return r.Unit == u.Name }); i >= 0 && u.Failed() {
			t.Rows[i].Result, t.Rows[i].Since = u.Result, u.Changed
		} else if i >= 0 {
			t.Rows[i].Next, t.Rows[i].Last = u.NextRun, u.LastRun
		}
	}
	return t, nil
}

// candidates adds the installed units where stopped ones are wanted: systemd forgets one that is stopped and disabled.
func (q serviceQuery) candidates(ctx context.Context, h host.Host, manager host.Manager) ([]linux.UnitSummary, error) {
	unitType := strings.TrimPrefix(q.Type, "all")
	var files map[string]string
	var units []linux.UnitSummary
	err := collect.Together(func() (err error) {
		units, err = collect.UnitList(ctx, h, manager, unitType)
		return err
	}, func() (err error) {
		if q.State == "inactive" || q.State == "all" || q.State == "" && q.Match.Text != "" {
			files, err = collect.UnitFiles(ctx, h, manager, unitType)
			h.Missed("units that are installed but not loaded", err)
		}
		return nil
	})
	for _, u := range units {
		delete(files, u.Name)
	}
	for name, state := range files {
		if state != "alias" && !strings.Contains(name, "@.") {
			units = append(units, linux.UnitSummary{Name: name, Load: "unloaded", Active: "inactive", Sub: "dead", Description: "(" + state + ")"})
		}
	}
	return units, err
}

func (q serviceQuery) wants(u linux.UnitSummary) bool {
	if !q.Match.In(u.Name) && !q.Match.In(u.Description) {
		return false
	}
	if q.Type == "" && !u.Failed() && u.Type() != "service" && u.Type() != "timer" && (q.Match.Text == "" || u.Type() == "device") {
		return false
	}
	// A name that other units mention, and nothing more, is no unit.
	if u.Load == "not-found" && u.Active == "inactive" {
		return false
	}
	switch q.State {
	case "failed":
		return u.Failed()
	case "running":
		return u.Sub == "running"
	case "active", "inactive":
		return u.Active == q.State
	}
	return q.State == "all" || q.Match.Text != "" || u.Active != "inactive" || u.Broken()
}

func unitState(u linux.UnitSummary) string {
	switch {
	case u.Active == "inactive" && (u.Load == "masked" || u.Broken()):
		return u.Load
	case u.Active == "active" || u.Failed():
		return u.Sub
	}
	return u.Active
}

func unitRank(u linux.UnitSummary) int {
	switch {
	case u.Failed() || u.Broken():
		return 0
	case u.Active == "inactive":
		return 5
	case u.Active != "active":
		return 1
	case u.Sub == "running":
		return 2
	case u.Sub == "exited":
		return 4
	}
	return 3
}

// Lay implements tool.Layout.
func (t *serviceTable) Lay(p tool.Printer) {
	p.Headline(wordStates(t.States, "unit", "units"))
	p.Fields(&t.Rows)
}
