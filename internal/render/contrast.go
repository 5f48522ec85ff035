package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/tool"
)

// contrast is a comparison in words: what is usual, and how some hosts depart from it.
type contrast struct {
	outliers []*outlier
	fields   [][2]string
	tables   []usualTable
}

// outlier is all that just these hosts have in common.
type outlier struct {
	hosts hostSet
	lines [][2]string
}

type usualTable struct {
	name    string
	columns []column
}

type contraster struct {
	*Fleet
	found map[string]*outlier
}

func (f *Fleet) contrast() (c contrast) {
	k := contraster{f, map[string]*outlier{}}
	for _, l := range f.comparison.sorted() {
		var usual []*mergedRow
		for _, row := range l.sortedRows() {
			if k.judge(l, row) {
				usual = append(usual, row)
			}
		}
		k.judgeOrder(l)
		switch {
		case len(usual) == 0:
		case l.name == "":
			for _, cell := range usual[0].cells {
				if cell.used {
					c.fields = append(c.fields, [2]string{cell.name, k.usualText(cell, true)})
				}
			}
		default:
			if t := k.table(l, usual); len(t.columns) > 0 {
				c.tables = append(c.tables, t)
			}
		}
	}
	c.outliers = slices.SortedFunc(maps.Values(k.found), func(a, b *outlier) int { return rarerFirst(a.hosts, b.hosts) })
	return c
}

func (k contraster) depart(hosts hostSet, label, text string) {
	if len(hosts) == 0 {
		return
	}
	id := fmt.Sprint(hosts)
	if k.found[id] == nil {
		k.found[id] = &outlier{hosts: hosts}
	}
	k.found[id].lines = append(k.found[id].lines, [2]string{label, Clip(text, maxPhrase)})
}

// judge notes how hosts differ in a row, and reports whether most hosts have it.
func (k contraster) judge(l *mergedList, row *mergedRow) (usual bool) {
	name := k.rowName(l, row)
	if usual = 2*len(row.hosts) > len(k.answered); !usual {
		k.depart(row.hosts, "has", strings.TrimSuffix(name+": "+k.describe(row), ": "))
	} else if len(row.hosts) < len(k.answered) {
		// A row may be past the end of a host's page, or among what it could not see.
		missing := k.answered.without(row.hosts)
		missing = missing.without(l.cut)
		unsure := missing.without(l.whole.without(k.partial))
		k.depart(missing.without(unsure), "lacks", name)
		k.depart(unsure, "unlisted", name)
	}
	for _, c := range row.cells {
		switch {
		case c.role == compared && !c.scattered():
			for _, v := range c.variants[1:] {
				common := c.variants[0]
				k.depart(v.hosts, cmp.Or(name, c.name), fmt.Sprintf("%s%s (%s on %s)",
					fieldName(name, c), Clip(v.text, maxPhrase/3), Clip(common.text, maxPhrase/3), k.brief(common.hosts)))
			}
		case c.role == varying && c.used && len(c.samples) > 0 && len(c.variants) > 0:
			k.depart(c.variants[0].hosts, cmp.Or(name, c.name), fieldName(name, c)+unknown)
		}
	}
	return usual
}

// fieldName says which field of a row is meant. A result's own field is named by its label.
func fieldName(row string, c *mergedCell) string {
	if row == "" {
		return ""
	}
	return label(c.name) + " "
}

func (k contraster) judgeOrder(l *mergedList) {
	for _, orders := range l.orders {
		sets := slices.SortedFunc(maps.Values(orders), commonerFirst)
		for _, hosts := range sets[1:] {
			k.depart(hosts, "order", fmt.Sprintf("the same %s as on %s, in another order", l.name, k.brief(sets[0])))
		}
	}
}

func (k contraster) brief(hosts hostSet) string {
	if len(hosts) == 1 {
		return k.names[hosts[0]]
	}
	return fmt.Sprint(len(hosts), " hosts")
}

func (k contraster) rowName(l *mergedList, row *mergedRow) string {
	var words []string
	if l.name != "rows" && l.name != "" {
		words = append(words, l.name)
	}
	for _, c := range row.cells {
		if c.role == key && c.used {
			words = append(words, c.variants[0].text)
		}
	}
	if name := strings.Join(words, " "); name != "" || l.name == "" {
		return Clip(name, maxPhrase/2)
	}
	return "(empty)"
}

func (k contraster) describe(row *mergedRow) string {
	var parts []string
	for _, c := range row.cells {
		if c.role != key && c.used {
			parts = append(parts, label(c.name)+" "+k.usualText(c, false))
		}
	}
	return strings.Join(parts, ", ")
}

// usualText is the commonest value, or a range with the host at its top. In full it names both ends.
func (k contraster) usualText(c *mergedCell, full bool) string {
	if len(c.samples) == 0 {
		if !c.scattered() {
			return Clip(c.variants[0].text, maxPhrase)
		}
		return k.eachItsOwn(c)
	}
	low, middle, high := c.samples[0], c.samples[len(c.samples)/2], c.samples[len(c.samples)-1]
	switch {
	case low.text == high.text:
		return low.text
	case !full:
		return fmt.Sprintf("%s to %s (%s)", low.text, high.text, k.names[high.host])
	case middle.text == low.text || middle.text == high.text:
		return fmt.Sprintf("%s (%s) to %s (%s)", low.text, k.holders(c, low), high.text, k.holders(c, high))
	}
	return fmt.Sprintf("%s (%s) to %s (%s); median %s", low.text, k.holders(c, low), high.text, k.holders(c, high), middle.text)
}

// eachItsOwn gives every host's value if they are few, as when three hosts run three versions.
func (k contraster) eachItsOwn(c *mergedCell) string {
	const few = 8
	if len(c.variants) > few {
		return fmt.Sprintf("each its own, e.g. %s (%s)", Clip(c.variants[0].text, maxPhrase/2), k.brief(c.variants[0].hosts))
	}
	var each []string
	for _, v := range c.variants {
		each = append(each, fmt.Sprintf("%s (%s)", Clip(v.text, maxPhrase/len(c.variants)), k.brief(v.hosts)))
	}
	return "each its own: " + strings.Join(each, ", ")
}

func (k contraster) holders(c *mergedCell, of sample) string {
	var hosts hostSet
	for _, s := range c.samples {
		if s.text == of.text {
			hosts.add(s.host)
		}
	}
	return k.brief(hosts)
}

func (k contraster) table(l *mergedList, rows []*mergedRow) usualTable {
	t := usualTable{name: l.name}
	// A row that a cut list may or may not have is never shown as everyone's.
	if len(l.cut) > 0 {
		on := column{title: "HOSTS", numeric: true}
		for _, row := range rows {
			on.cells = append(on.cells, fmt.Sprint(len(row.hosts)))
		}
		t.columns = append(t.columns, on)
	}
	for i, first := range rows[0].cells {
		c, used := column{title: strings.ToUpper(first.name)}, false
		for _, row := range rows {
			text := absent
			if cell := row.cells[i]; cell.used {
				text, used = k.usualText(cell, false), true
			}
			c.cells = append(c.cells, text)
		}
		if used {
			t.columns = append(t.columns, c)
		}
	}
	return t
}

func (p *fleetPrinter) layContrast(c contrast) {
	if len(p.comparison) == 0 {
		return
	}
	var others hostSet
	differences, rows := 0, 0
	for i, o := range c.outliers {
		var shown [][2]string
		if i < p.outliers && p.text.Len() < maxText {
			shown = leading(o.lines, p.outliers)
			p.Section(tool.Caution, "differs", p.who(o.hosts, p.answered), "")
		}
		for _, line := range shown {
			p.Line(line[0], line[1])
		}
		if len(shown) < len(o.lines) {
			differences += len(o.lines) - len(shown)
			others.join(o.hosts)
		}
	}
	p.omit(differences, "difference", "differences", others)
	switch {
	case len(c.fields)+len(c.tables) == 0 && len(c.outliers) > 0:
	case len(c.fields)+len(c.tables) == 0:
		p.Section(tool.Plain, "same", "nothing listed on "+p.who(p.answered, p.answered), "")
	case len(c.outliers) > 0:
		p.Section(tool.Plain, "usual", "on most hosts; a range covers all", "")
	default:
		p.Section(tool.Plain, "same", "on "+p.who(p.answered, p.answered)+", but for ranges", "")
	}
	for _, line := range leading(c.fields, 4*p.usual) {
		p.Line(line[0], line[1])
	}
	rows += max(len(c.fields)-4*p.usual, 0)
	for i, t := range c.tables {
		if rows += max(len(t.columns[0].cells)-p.usual, 0); p.usual == 0 {
			continue
		}
		if t.name != "rows" || i > 0 {
			p.Section(tool.Plain, t.name, "", "")
		}
		columns := slices.Clone(t.columns)
		for i := range columns {
			columns[i].cells = leading(columns[i].cells, p.usual)
		}
		p.table(columns)
	}
	p.omit(rows, "usual row", "usual rows", nil)
}
