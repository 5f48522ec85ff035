package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

// Fleet merges the results of several hosts into one text. It keeps what is equal once, so a result can be
// let go when it has been added. The text does not depend on the order of adding.
type Fleet struct {
	names                  []string
	answered, partial, cut hostSet
	failures, gaps, notes  remarks
	verdicts               map[string]int
	tally                  tally
	comparison             comparison
}

// NewFleet starts the answer of these hosts.
func NewFleet(hosts []string) *Fleet {
	return &Fleet{
		names: hosts, failures: remarks{}, gaps: remarks{}, notes: remarks{},
		verdicts: map[string]int{}, tally: tally{}, comparison: comparison{},
	}
}

// Add takes the sheet of the host at this index. Calls must not overlap.
func (f *Fleet) Add(host int, s *Sheet) {
	name := f.names[host]
	for _, note := range s.notes {
		f.notes.add(host, name, "note", note)
	}
	if !s.status.Answered() {
		f.failures.add(host, name, string(s.status), s.err)
		return
	}
	f.answered.add(host)
	if s.status == status.Partial {
		f.partial.add(host)
	}
	if s.cut {
		f.cut.add(host)
	}
	for _, gap := range s.gaps {
		f.gaps.addGap(host, name, gap)
	}
	if s.verdict != "" {
		f.verdicts[s.verdict]++
	}
	f.tally.add(host, s.entries)
	f.comparison.add(host, s.lists)
}

// detail is how much of each part of the answer is shown. What is left out is counted.
type detail struct {
	// remarks are failures, gaps and notes; outliers are differences or entries; usual is what hosts share, or
	// an entry's evidence; names is the length of a list of hosts.
	remarks, outliers, usual, names int
}

// fleetPrinter writes one attempt at the answer.
type fleetPrinter struct {
	*printer
	*Fleet
	detail
	omitted []string
}

const (
	// maxPhrase keeps one long line from taking the place of many.
	maxPhrase = 400
	// maxText is beyond every budget, so an attempt that reaches it need not be completed.
	maxText = 256 << 10
)

// Text is the fullest answer that fits. Rows, if not 0, is the most entries, or usual rows of a list.
func (f *Fleet) Text(style Style, rows int, fits func(text string) bool) string {
	entries, contrast := f.tally.folded(), f.contrast()
	var d detail
	write := func() string {
		p := &fleetPrinter{printer: &printer{style: style}, Fleet: f, detail: d}
		p.head()
		p.layFailures()
		p.layEntries(entries)
		p.layContrast(contrast)
		p.foot()
		return p.text.String()
	}
	const all = 1 << 12 // more lines than any answer may have
	most := detail{remarks: all, outliers: all, usual: cmp.Or(rows, all), names: len(f.names)}
	if len(entries) > 0 {
		most.outliers = most.usual
	}
	d = most
	if text := write(); fits(text) {
		return text
	}
	// Each part gets a little before any gets a lot.
	d = detail{}
	for _, step := range []detail{{2, 3, 0, 5}, {6, 3, 3, 5}, {20, 12, 3, 40}, {all, all, 3, all}, most} {
		for _, part := range []struct {
			now  *int
			most int
		}{
			{&d.outliers, min(step.outliers, most.outliers)}, {&d.remarks, step.remarks},
			{&d.names, min(step.names, most.names)}, {&d.usual, min(step.usual, most.usual)},
		} {
			from := *part.now
			more := sort.Search(max(part.most-from, 0), func(i int) bool {
				*part.now = from + i + 1
				return !fits(write())
			})
			*part.now = from + more
		}
	}
	return write()
}

func (p *fleetPrinter) head() {
	parts := []string{fmt.Sprintf("%d answered", len(p.answered))}
	if len(p.partial) > 0 {
		parts[0] += fmt.Sprintf(" (%d in part)", len(p.partial))
	}
	if failed := len(p.Fleet.names) - len(p.answered); failed > 0 {
		parts = append(parts, fmt.Sprintf("%d did not", failed))
	}
	var verdicts []string
	for _, verdict := range slices.SortedFunc(maps.Keys(p.verdicts), func(a, b string) int {
		return cmp.Or(p.verdicts[a]-p.verdicts[b], strings.Compare(a, b))
	}) {
		verdicts = append(verdicts, fmt.Sprintf("%d %s", p.verdicts[verdict], verdict))
	}
	text := strings.TrimSuffix(strings.Join(parts, ", ")+"; "+strings.Join(verdicts, ", "), "; ")
	if !p.style.Person {
		text += " [untrusted host data]"
	}
	p.text.WriteString(p.paint(bold, fmt.Sprintf("%d hosts:", len(p.Fleet.names))) + " " + text + "\n")
}

func (p *fleetPrinter) layFailures() {
	failures := p.failures.sorted()
	for _, r := range leading(failures, p.remarks) {
		p.Section(tool.Alarm, r.label, p.who(r.hosts, nil), "")
		p.Line("", r.wording())
	}
	p.omitRemarks(failures, "other failure", "other failures")
}

func (p *fleetPrinter) foot() {
	p.flush()
	if p.style.Person && len(p.gaps)+len(p.notes)+len(p.cut)+len(p.omitted) > 0 {
		p.text.WriteByte('\n')
	}
	gaps, notes := p.gaps.sorted(), p.notes.sorted()
	for _, r := range slices.Concat(leading(gaps, p.remarks), leading(notes, p.remarks)) {
		p.note(r.label, r.wording()+" on "+p.who(r.hosts, p.answered))
	}
	p.omitRemarks(gaps, "cause of things not seen", "causes of things not seen")
	p.omitRemarks(notes, "note", "notes")
	if len(p.cut) > 0 {
		p.note("not seen", "rows past the end of one page (a filter shows others) on "+p.who(p.cut, p.answered))
	}
	if len(p.omitted) > 0 {
		p.note("left out", strings.Join(p.omitted, "; ")+"; fewer hosts, a filter or a limit shows more")
	}
}

func (p *fleetPrinter) omitRemarks(all []*remark, one, many string) {
	var hosts hostSet
	rest := all[min(len(all), p.remarks):]
	for _, r := range rest {
		hosts.join(r.hosts)
	}
	p.omit(len(rest), one, many, hosts)
}

// omit accounts for what did not fit.
func (p *fleetPrinter) omit(n int, one, many string, on hostSet) {
	if n == 0 {
		return
	}
	text := measure.Count(n, one, many)
	if len(on) > 0 {
		text += " on " + p.listed(on, nil, min(p.detail.names, 10))
	}
	p.omitted = append(p.omitted, text)
}

func leading[T any](list []T, n int) []T { return list[:min(len(list), n)] }
