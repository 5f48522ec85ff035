package web

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/config"
)

// How old the last sweep may be when the page is opened, and while it stays open.
const staleOnOpening, staleWhileOpen = time.Minute, 5 * time.Minute

func (c *Console) fleetRoutes() []route {
	return []route{
		{"GET /{$}", member, func(v *visit) error {
			c.indexHistory(v)
			return v.page("fleet", "Fleet", c.fleet(v, staleOnOpening))
		}},
		{"GET /fleet/rows", member, func(v *visit) error { return v.fragment("fleet-rows", c.fleet(v, staleWhileOpen)) }},
		{"POST /fleet/check", member, func(v *visit) error {
			err := c.sweep(v)
			if err == nil {
				v.w.WriteHeader(http.StatusNoContent)
			}
			return err
		}},
	}
}

// Word is the state of a host, in words.
func (s state) Word() string {
	return cmp.Or(map[state]string{unseen: "not seen", waiting: "not checked", partial: "partly seen"}[s], string(s))
}

type fleetRow struct {
	Name, Groups string
	sighting
}

type stateCount struct {
	State state
	Hosts int
}

type fleetView struct {
	Query, State, Sort string
	Rows               []fleetRow
	Counts             []stateCount
	// Answered of Hosts have answered the sweep that is Asking. Due asks the browser to start one.
	Hosts, Answered    int
	Asking, Due, Admin bool
}

func (c *Console) fleet(v *visit, stale time.Duration) fleetView {
	o, now := v.outlook(), c.Accounts.Now()
	f := fleetView{Query: v.field("q"), State: v.field("state"), Sort: v.field("sort"), Admin: v.roles.May(config.Administer)}
	inventory, counts := v.engine.Policy().Inventory(), map[state]int{}
	o.mu.Lock()
	f.Hosts, f.Asking, f.Due = len(inventory), o.asking, !o.asking && now.Sub(o.began) > stale
	for _, t := range inventory {
		row := fleetRow{t.Name, strings.Join(t.Groups, " "), o.hosts[t.Name]}
		if now.Sub(row.At) > sightingLife {
			row.sighting = sighting{State: waiting}
		}
		if counts[row.State]++; row.At.After(o.began) {
			f.Answered++
		}
		if (f.State == "" || f.State == string(row.State)) && matches(f.Query, t.Groups, row.Name, row.Groups, row.Worst) {
			f.Rows = append(f.Rows, row)
		}
	}
	o.mu.Unlock()
	for _, s := range states() {
		if counts[s] > 0 || f.State == string(s) {
			f.Counts = append(f.Counts, stateCount{s, counts[s]})
		}
	}
	sortRows(f.Rows, f.Sort)
	return f
}

// matches needs each word of a query in one of the texts, and each @group among the groups.
func matches(query string, groups []string, texts ...string) bool {
	for word := range strings.FieldsSeq(query) {
		group, isGroup := strings.CutPrefix(word, "@")
		holds := func(text string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(word)) }
		if !(isGroup && slices.Contains(groups, group)) && !slices.ContainsFunc(texts, holds) {
			return false
		}
	}
	return true
}

// sortRows takes a column, after "-" for the other way round. The gravest state leads by default.
func sortRows(rows []fleetRow, by string) {
	column, reversed := strings.CutPrefix(by, "-")
	slices.SortFunc(rows, func(a, b fleetRow) (order int) {
		switch column {
		case "host":
		case "finding":
			order = cmp.Compare(a.Worst, b.Worst)
		case "age":
			order = a.At.Compare(b.At)
		default:
			order = a.State.rank() - b.State.rank()
		}
		if order = cmp.Or(order, compareNames(a.Name, b.Name)); reversed {
			return -order
		}
		return order
	})
}

// compareNames puts web2 before web10.
func compareNames(a, b string) int {
	stemA, stemB := strings.TrimRight(a, "0123456789"), strings.TrimRight(b, "0123456789")
	return cmp.Or(cmp.Compare(stemA, stemB), len(a)-len(b), cmp.Compare(a, b))
}

// heading is a column's, which sorts by it.
type heading struct{ Title, Column, Next, Order string }

// Heading turns the order round if the rows are sorted by this column already.
func (f fleetView) Heading(title, column string) heading {
	switch cmp.Or(f.Sort, "state") {
	case column:
		return heading{title, column, "-" + column, "ascending"}
	case "-" + column:
		return heading{title, column, column, "descending"}
	}
	return heading{title, column, column, "none"}
}
