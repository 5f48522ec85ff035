package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/tool"
)

const recordsOnPage = 50

func (c *Console) historyRoutes() []route {
	return []route{
		{"GET /history", config.ReadHistory, c.historyPage},
		{"GET /history/rows", config.ReadHistory, func(v *visit) error {
			rows, err := c.records(v)
			if err != nil {
				return err
			}
			return v.fragment("history-rows", rows)
		}},
		{"GET /history/chain", config.ReadHistory, func(v *visit) error { return v.fragment("history-chain", c.chain.view()) }},
		{"POST /history/verify", config.ReadHistory, c.verifyChain},
		{"POST /history/export", config.ReadHistory, c.export},
	}
}

// history is the index of the audit log. Until it is ready, a search reads the log itself.
type history struct {
	index audit.Index
	start sync.Once
	ready atomic.Bool
}

func (c *Console) readLog(ctx context.Context, use func(*audit.Reader) error) error {
	reader, err := audit.ReadIn(ctx, c.server.DB(), c.server.Options().StateDir)
	if err != nil {
		return err
	}
	defer reader.Close()
	return use(reader)
}

// indexHistory builds the index once somebody has come who may search it.
func (c *Console) indexHistory(v *visit) {
	if !v.roles.May(config.ReadHistory) {
		return
	}
	c.history.start.Do(func() {
		c.background.Go(func() {
			_ = c.readLog(c.life, func(r *audit.Reader) error { return c.history.index.Update(c.life, r) }) // a search goes on from here, and reports
			c.history.ready.Store(true)
		})
	})
}

// search gives records newest first.
func (c *Console) search(ctx context.Context, r *audit.Reader, f audit.Filter, limit int) (records []audit.Record, more bool, err error) {
	if c.history.ready.Load() {
		records, more, err = c.history.index.Search(ctx, r, f, limit)
	} else {
		records, more, err = r.List(ctx, f, limit)
	}
	slices.Reverse(records)
	return records, more, err
}

// historyForm is the search, as it was typed.
type historyForm struct{ Text, User, Host, Tool, Outcome, Since, Until, Kind string }

func (v *visit) historyForm() historyForm {
	return historyForm{v.field("text"), v.field("user"), v.field("host"), v.field("tool"), v.field("outcome"), v.field("since"), v.field("until"), v.field("kind")}
}

// Pairs are its names and values in turn.
func (f historyForm) Pairs() []string {
	return []string{"text", f.Text, "user", f.User, "host", f.Host, "tool", f.Tool, "outcome", f.Outcome, "since", f.Since, "until", f.Until, "kind", f.Kind}
}

func (v *visit) historyFilter() (f audit.Filter, err error) {
	form := v.historyForm()
	f = audit.Filter{Text: form.Text, User: form.User, Outcome: form.Outcome, View: v.viewRecord}
	if form.Kind == "" {
		f.Kind = audit.Outcome
	}
	if form.Tool != "" {
		f.Tools = []string{form.Tool}
	}
	for name := range strings.FieldsFuncSeq(form.Host, func(r rune) bool { return r == ',' || r == ' ' }) {
		f.Hosts = append(f.Hosts, name)
		for _, t := range v.engine.Policy().Inventory() {
			if name[0] == '@' && slices.Contains(t.Groups, name[1:]) {
				f.Hosts = append(f.Hosts, t.Name)
			}
		}
	}
	var window tool.Window
	for name, when := range map[string]*tool.Time{"since": &window.Since, "until": &window.Until} {
		if text := v.field(name); text != "" {
			if err := when.UnmarshalText([]byte(text)); err != nil {
				return f, fmt.Errorf("%s %w", name, err)
			}
		}
	}
	f.Since, f.Until, err = window.At(time.Now())
	return f, err
}

// record is a row of the page.
type record struct{ audit.Record }

// Ended is its status or its decision.
func (r record) Ended() string { return cmp.Or(r.Status, r.Decision, string(r.Kind)) }

// State is the colour of that.
func (r record) State() state {
	return map[string]state{
		"ok": healthy, "denied": warning, "deny": warning, "invalid": warning, "error": critical, "timeout": unseen, "unavailable": unseen,
	}[r.Ended()]
}

// Words are its arguments, less the host.
func (r record) Words() string {
	var words []string
	for _, arg := range r.Args {
		if arg.Name != tool.HostArg && arg.Value != "" {
			words = append(words, arg.Name+"="+arg.Value)
		}
	}
	return strings.Join(words, " ")
}

// Shown is the excerpt, unless that is hidden. Its line breaks stay escaped, since a host's text could spell one.
func (r record) Shown() string {
	if r.Excerpt == hiddenMark {
		return ""
	}
	return r.Excerpt
}

// Took is its duration, for the eye.
func (r record) Took() time.Duration { return r.Duration.Round(100 * time.Microsecond) }

type historyRows struct {
	Records               []record
	Newest, Older, Export string
}

func (c *Console) records(v *visit) (rows historyRows, err error) {
	const patience = 10 * time.Second
	f, err := v.historyFilter()
	if err != nil {
		return rows, err
	}
	here := v.historyForm().Pairs()
	rows.Export = link("/history/export", here...)
	if f.Before, _ = strconv.ParseInt(v.field("before"), 10, 64); f.Before > 0 {
		rows.Newest = link("/history", here...)
	}
	ctx, cancel := context.WithTimeout(v.ctx, patience)
	defer cancel()
	err = c.readLog(ctx, func(reader *audit.Reader) error {
		found, more, err := c.search(ctx, reader, f, recordsOnPage)
		for _, r := range found {
			rows.Records = append(rows.Records, record{r})
		}
		if more {
			rows.Older = link("/history", append(here, "before", strconv.FormatInt(olderThan(found), 10))...)
		}
		return err
	})
	if err != nil && ctx.Err() != nil {
		err = errors.New("the search takes too long; narrow it by time, person or host")
	}
	return rows, err
}

// olderThan is the Before of the next page. Records in the spool have no number, and all of the chain is older.
func olderThan(page []audit.Record) int64 { return cmp.Or(page[len(page)-1].Seq, 1<<62) }

func (c *Console) historyPage(v *visit) error {
	c.indexHistory(v)
	page := struct {
		Form    historyForm
		Rows    historyRows
		Problem string
		Indexed bool
		Chain   chainView
		Tools   []*tool.Tool
	}{Form: v.historyForm(), Indexed: c.history.ready.Load(), Chain: c.chain.view(), Tools: c.server.Options().Tools}
	var err error
	if page.Rows, err = c.records(v); err != nil {
		page.Problem = sentence(err.Error())
	}
	return v.page("history", "History", page)
}
