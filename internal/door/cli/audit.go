package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/render"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/store"
	"github.com/auscult/auscult/internal/tool"
)

// AuditPlace says where the audit log is, as audit.ReadIn takes it.
type AuditPlace func() (db *store.DB, dir string, err error)

// auditor is one run of an audit command.
type auditor struct {
	*app
	program string
	place   AuditPlace
}

// auditCommand reads no configuration: a broken one must not hide the log.
func (a *app) auditCommand() *cobra.Command {
	cmd := auditor{a, "auscult", func() (*store.DB, string, error) {
		dir, err := config.StateDir()
		return store.SQLite(dir), dir, err
	}}.command()
	cmd.GroupID = otherGroup
	return cmd
}

// AuditCommand is the audit command for another program, which lacks our global flags.
func (p Program) AuditCommand(program string, place AuditPlace) *cobra.Command {
	a := auditor{&app{Program: p}, program, place}
	cmd := a.command()
	f := cmd.PersistentFlags()
	f.StringArrayVar(&a.flags.Hosts, "host", nil, "List only records of the host `NAME`. Repeats.")
	f.StringSliceVar(&a.flags.Tools, "tool", nil, "List only records of the tool `NAME`. Repeats.")
	f.BoolVar(&a.flags.json, "json", false, "Print JSON.")
	return cmd
}

func (a auditor) command() *cobra.Command {
	cmd := Group("audit", "List, verify or export the record of every call.")
	cmd.AddCommand(a.listCommand(), a.verifyCommand(), a.exportCommand())
	for _, sub := range cmd.Commands() {
		sub.Example = strings.ReplaceAll(sub.Example, "auscult", a.program)
	}
	return cmd
}

func (a auditor) withAudit(ctx context.Context, use func(log *audit.Reader, spooled int) error) error {
	db, dir, err := a.place()
	if err != nil {
		return failed(err)
	}
	defer db.Close()
	log, err := audit.ReadIn(ctx, db, dir)
	if err != nil {
		return failed(err)
	}
	defer log.Close()
	spooled, err := log.Spooled()
	if err != nil {
		return failed(err)
	}
	return failed(use(log, spooled))
}

// noteSpooled keeps out of standard output, which may be an export.
func (a *app) noteSpooled(n int) {
	if n > 0 {
		_, _ = fmt.Fprintf(a.Stderr, "note: %s in the spool, outside the chain, until a call finds the state directory writable\n",
			measure.Count(n, "record waits", "records wait"))
	}
}

// wholeChain refuses the global flags that would look like filters.
func (a *app) wholeChain(cmd *cobra.Command, operands []string) error {
	if len(operands)+len(a.flags.Hosts)+len(a.flags.Tools) > 0 {
		return fmt.Errorf("audit %s covers the whole chain, and takes no file, host or tool; audit list filters", cmd.Name())
	}
	return nil
}

type timeFlag struct{ *tool.Time }

func (f timeFlag) Set(text string) error { return f.UnmarshalText([]byte(text)) }

func (timeFlag) Type() string { return "TIME" }

func (a auditor) listCommand() *cobra.Command {
	const mostRecords = 10000
	outcomes := []string{"ok", "partial", "denied", "not_found", "unavailable", "timeout", "error", "allow", "deny", "invalid"}
	var filter audit.Filter
	var window tool.Window
	var limit int
	cmd := &cobra.Command{
		Use: "list", Short: "Show the newest records, oldest first. --host and --tool are filters here.", Args: noOperand,
		Example: examples("audit list", []string{"--since 2h --outcome deny # what was refused", "--host web1 --text nginx --json"}),
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&filter.Outcome, "outcome", "", "Only this `WORD` as status or decision: "+strings.Join(outcomes, ", ")+".")
	f.StringVar(&filter.Caller, "caller", "", "Only this user, or MCP clients whose `NAME` begins so.")
	f.Var(timeFlag{&window.Since}, "since", "Start `TIME`: 90m, 2h, 7d, 03:00, a date or RFC 3339.")
	f.Var(timeFlag{&window.Until}, "until", "End `TIME`, in the same forms.")
	f.StringVar(&filter.Text, "text", "", "Only records that hold this `TEXT`, in either case.")
	f.IntVar(&limit, "limit", 50, "Show `N` records at most.")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if filter.Since, filter.Until, err = window.At(time.Now()); err != nil {
			return err
		}
		if filter.Outcome != "" && !slices.Contains(outcomes, filter.Outcome) {
			return fmt.Errorf("no outcome %q; use one of %s", filter.Outcome, strings.Join(outcomes, ", "))
		}
		if limit < 1 || limit > mostRecords {
			return fmt.Errorf("--limit takes 1 to %d; audit export prints every record", mostRecords)
		}
		for _, hosts := range a.flags.Hosts {
			filter.Hosts = append(filter.Hosts, strings.Split(hosts, ",")...)
		}
		for _, name := range a.flags.Tools { // as typed too: an unknown tool is recorded as it was asked for
			filter.Tools = append(filter.Tools, name, strings.ReplaceAll(name, "-", "_"))
		}
		return a.withAudit(cmd.Context(), func(log *audit.Reader, spooled int) error {
			records, more, err := log.List(cmd.Context(), filter, limit)
			if err != nil {
				return err
			}
			defer a.noteSpooled(spooled)
			return a.printRecords(records, more, spooled)
		})
	}
	return cmd
}

type auditTable []audit.Record

// Lay implements tool.Layout.
func (t auditTable) Lay(p tool.Printer) {
	rows := make([]auditRow, len(t))
	for i, r := range t {
		rows[i] = newAuditRow(r)
	}
	p.Headline(measure.Count(len(t), "record", "records"))
	p.Fields(rows)
}

// auditRow is a record as a line of the table.
type auditRow struct {
	Seq     int64     `json:"seq,omitempty"`
	Time    time.Time `json:"time"`
	Kind    string    `json:"kind"`
	Caller  string    `json:"caller"`
	Host    string    `json:"host"`
	Tool    string    `json:"tool"`
	Outcome string    `json:"outcome"`
	Took    string    `json:"took,omitempty"`
	Detail  string    `json:"detail"`
}

func newAuditRow(r audit.Record) auditRow {
	const shortCell, longCell = 64, 160
	row := auditRow{
		Seq: r.Seq, Time: r.Time.Local(), Kind: string(r.Kind), Caller: r.User,
		Host: render.Clip(r.Host, shortCell), Tool: render.Clip(r.Tool, shortCell), Outcome: cmp.Or(r.Status, r.Decision),
	}
	if r.Client != "" {
		row.Caller += " via " + render.Clip(r.Client, shortCell)
	}
	if r.Duration > 0 {
		row.Took = r.Duration.Round(10 * time.Microsecond).String()
	}
	var detail []string
	if r.Decision == "deny" {
		detail = append(detail, "["+r.Rule+"]")
	}
	if r.Through != nil {
		detail = append(detail, fmt.Sprintf("[%s] removed the records up to %d", r.Rule, r.Through.Seq))
	}
	for _, arg := range r.Args {
		if arg.Name != tool.HostArg && arg.Value != "" {
			detail = append(detail, arg.Name+"="+arg.Value)
		}
	}
	row.Detail = render.Clip(strings.Join(detail, " "), longCell)
	return row
}

func (a *app) printRecords(records []audit.Record, more bool, spooled int) error {
	if a.flags.json {
		return a.jsonEncoder().Encode(struct {
			Records []audit.Record `json:"records"`
			More    bool           `json:"more"`
			Spooled int            `json:"spooled"`
		}{append([]audit.Record{}, records...), more, spooled})
	}
	result := tool.Result{Status: status.OK, Data: auditTable(records)}
	if more {
		result.Notes = []string{"older records match too; a higher --limit or an earlier --until shows them"}
	}
	_, err := io.WriteString(a.Stdout, render.Result(result, render.Style{Person: true, Colour: wantsColour(a.Stdout)}))
	return err
}

func (a auditor) verifyCommand() *cobra.Command {
	var anchor string
	cmd := &cobra.Command{
		Use: "verify", Short: "Check the hash chain, and print its length and head. Exit 1 at the first bad record.", Args: a.wholeChain,
		Example: examples("audit verify", []string{"# keep the head that it prints somewhere else", "--head HASH # later: is that record still there?"}),
	}
	cmd.Flags().StringVar(&anchor, "head", "", "Also require the record with this `HASH`, from an earlier run.")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		// An empty --head, as from an unset variable, must not pass for a check.
		if sum, err := hex.DecodeString(anchor); cmd.Flags().Changed("head") && (err != nil || len(sum) != sha256.Size) {
			return errors.New("--head takes the 64 hex digits that an earlier audit verify printed")
		}
		return a.withAudit(cmd.Context(), func(log *audit.Reader, spooled int) error {
			defer a.noteSpooled(spooled)
			head, err := log.Verify(cmd.Context(), strings.ToLower(anchor))
			if a.flags.json {
				return cmp.Or(err, a.jsonEncoder().Encode(newChainReport(head, spooled, err)))
			}
			if err == nil {
				_, err = fmt.Fprintf(a.Stdout, "ok: %s in %s\n%shead %s\n",
					measure.Count(int(head.Seq-head.Start.Seq), "record", "records"), log.Path(), removedNote(head.Cut), head.Hash)
			}
			return err
		})
	}
	return cmd
}

func removedNote(cut *audit.Record) string {
	if cut == nil {
		return ""
	}
	return fmt.Sprintf("retention removed records 1 to %d; its last cut is record %d, of %s, under %s\n",
		cut.Through.Seq, cut.Seq, cut.Time.Local().Format(time.RFC3339), render.Escape(cut.Rule))
}

// chainReport says how far the chain holds.
type chainReport struct {
	OK        bool   `json:"ok"`
	Records   int64  `json:"records"`
	Removed   int64  `json:"removed"`
	Head      string `json:"head"`
	Spooled   int    `json:"spooled"`
	BadRecord *int64 `json:"bad_record,omitempty"`
	Error     string `json:"error,omitempty"`
}

func newChainReport(head audit.Chain, spooled int, err error) chainReport {
	report := chainReport{OK: err == nil, Records: head.Seq - head.Start.Seq, Removed: head.Start.Seq, Head: head.Hash, Spooled: spooled}
	if err != nil {
		report.Error = err.Error()
	}
	if broken, ok := errors.AsType[*audit.BrokenError](err); ok {
		report.BadRecord = &broken.Seq
	}
	return report
}

func (a auditor) exportCommand() *cobra.Command {
	return &cobra.Command{
		Use: "export", Short: "Print the whole chain as JSON Lines, oldest first.", Args: a.wholeChain,
		Example: examples("audit export", []string{"> audit.jsonl"}),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withAudit(cmd.Context(), func(log *audit.Reader, spooled int) error {
				defer a.noteSpooled(spooled)
				return log.Export(cmd.Context(), a.Stdout)
			})
		},
	}
}
