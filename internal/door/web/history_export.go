package web

import (
	"encoding/csv"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/tool"
)

// export streams all that a search finds, as the page would show it.
func (c *Console) export(v *visit) error {
	f, err := v.historyFilter()
	if err != nil {
		return err
	}
	action, begun := engine.Action{Name: "audit export"}, false
	for pair := range slices.Chunk(v.historyForm().Pairs(), 2) {
		if pair[1] != "" {
			action.Args = append(action.Args, tool.Field{Name: "by_" + pair[0], Value: pair[1]})
		}
	}
	_, err = v.record(action, func() (string, error) {
		rows := 0
		err := c.readLog(v.ctx, func(reader *audit.Reader) (err error) {
			begun = true
			rows, err = c.writeCSV(v, reader, f)
			return err
		})
		return "exported " + measure.Count(rows, "record", "records"), err
	})
	if err != nil && begun {
		panic(http.ErrAbortHandler) // the browser must not take a part for the whole
	}
	return err
}

func (c *Console) writeCSV(v *visit, reader *audit.Reader, f audit.Filter) (rows int, err error) {
	const atOnce = 2000
	spooled, err := reader.Spooled() // these have no number to go on from, so the first page must hold them all
	if err != nil {
		return 0, err
	}
	v.w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	v.w.Header().Set("Content-Disposition", `attachment; filename="auscult-history.csv"`)
	_, _ = io.WriteString(v.w, "\ufeff") // without it, Excel does not read UTF-8; Flush reports a failure
	out := csv.NewWriter(v.w)
	out.UseCRLF = true
	_ = out.Write(strings.Fields("seq time kind user client door host tool arguments decision rule status milliseconds excerpt call"))
	for more := true; more && out.Error() == nil; out.Flush() {
		var records []audit.Record
		if records, more, err = c.search(v.ctx, reader, f, atOnce+spooled); err != nil {
			return rows, err
		}
		for _, r := range records {
			cells := []string{
				strconv.FormatInt(r.Seq, 10), r.Time.UTC().Format(time.RFC3339), string(r.Kind), r.User, r.Client, r.Door, r.Host, r.Tool, record{r}.Words(),
				r.Decision, r.Rule, r.Status, strconv.FormatInt(r.Duration.Milliseconds(), 10), r.Excerpt, r.Call,
			}
			for i := range cells {
				cells[i] = asText(cells[i])
			}
			_ = out.Write(cells)
		}
		if rows += len(records); more {
			f.Before = olderThan(records)
		}
	}
	return rows, out.Error()
}

// asText puts an apostrophe before whatever could start a formula. That is also after a semicolon, a tab or a
// comma, since a spreadsheet that expects another separator splits there, and ignores the quotes.
func asText(cell string) string {
	var b strings.Builder
	starts := true
	for _, r := range cell {
		if starts && strings.ContainsRune("=+-@＝＋－＠", r) {
			b.WriteByte('\'')
		}
		starts = strings.ContainsRune(";,\t\r\n", r) || starts && (r == '"' || unicode.IsSpace(r))
		b.WriteRune(r)
	}
	return b.String()
}
