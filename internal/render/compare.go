package render

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// comparison holds what every host said of each row, by the name of its list.
type comparison map[string]*mergedList

type mergedList struct {
	name     string
	position int
	rows     map[string]*mergedRow
	// whole are the hosts that listed all they have, and cut those that are known to have more.
	whole, cut hostSet
	// orders holds, for each set of rows, the hosts by the order in which they have them.
	orders map[uint64]map[uint64]hostSet
	seed   maphash.Seed
}

type mergedRow struct {
	id string
	// position is the earliest at which any host has it.
	position int
	hosts    hostSet
	cells    []*mergedCell
}

type mergedCell struct {
	name     string
	position int
	role     role
	// used is set once any host has more than an empty value.
	used     bool
	variants []variant
	samples  []sample
}

type variant struct {
	text  string
	hosts hostSet
}

type sample struct {
	number float64
	text   string
	host   int
}

func (c comparison) add(host int, lists []sheetList) {
	for i, from := range lists {
		l := c[from.name]
		if l == nil {
			l = &mergedList{name: from.name, position: i, rows: map[string]*mergedRow{}, orders: map[uint64]map[uint64]hostSet{}, seed: maphash.MakeSeed()}
			c[from.name] = l
		}
		l.position = min(l.position, i)
		l.add(host, from)
	}
}

func (l *mergedList) add(host int, from sheetList) {
	if from.whole {
		l.whole.add(host)
	}
	if from.cut {
		l.cut.add(host)
	}
	var set, order uint64
	repeats := make(map[string]int, len(from.rows))
	for i, values := range from.rows {
		id := ""
		for _, v := range values {
			if v.role == key {
				id += v.text + "\x00"
			}
		}
		hash := maphash.String(l.seed, id)
		set, order = set+hash, order*31+hash
		repeats[id]++
		id += strconv.Itoa(repeats[id])
		row := l.rows[id]
		if row == nil {
			row = &mergedRow{id: id, position: i}
			l.rows[id] = row
		}
		row.position = min(row.position, i)
		row.add(host, values)
	}
	if from.ordered {
		if l.orders[set] == nil {
			l.orders[set] = map[uint64]hostSet{}
		}
		hosts := l.orders[set][order]
		hosts.add(host)
		l.orders[set][order] = hosts
	}
}

func (r *mergedRow) add(host int, values []value) {
	r.hosts.add(host)
	for i, v := range values {
		at := slices.IndexFunc(r.cells, func(c *mergedCell) bool { return c.name == v.name })
		if at < 0 {
			at, r.cells = len(r.cells), append(r.cells, &mergedCell{name: v.name, position: i, role: v.role})
		}
		c := r.cells[at]
		c.used, c.position = c.used || !v.empty, min(c.position, i)
		if v.role == varying && v.text != unknown {
			c.samples = append(c.samples, sample{v.number, v.text, host})
			continue
		}
		if at = slices.IndexFunc(c.variants, func(known variant) bool { return known.text == v.text }); at < 0 {
			at, c.variants = len(c.variants), append(c.variants, variant{text: v.text})
		}
		c.variants[at].hosts.add(host)
	}
}

// sorted settles every order, commonest variant first, and returns the lists.
func (c comparison) sorted() []*mergedList {
	for _, l := range c {
		for _, row := range l.rows {
			slices.SortFunc(row.cells, func(a, b *mergedCell) int { return cmp.Or(a.position-b.position, strings.Compare(a.name, b.name)) })
			for _, cell := range row.cells {
				cell.settle(row.hosts)
			}
		}
	}
	return slices.SortedFunc(maps.Values(c), func(a, b *mergedList) int {
		return cmp.Or(a.position-b.position, strings.Compare(a.name, b.name))
	})
}

func (c *mergedCell) settle(hosts hostSet) {
	// A field of a record that only some hosts have is absent on the others.
	if c.role == compared {
		for _, v := range c.variants {
			hosts = hosts.without(v.hosts)
		}
		if at := slices.IndexFunc(c.variants, func(v variant) bool { return v.text == absent }); at >= 0 {
			c.variants[at].hosts.join(hosts)
		} else if len(hosts) > 0 {
			c.variants = append(c.variants, variant{absent, hosts})
		}
	}
	slices.SortFunc(c.variants, func(a, b variant) int { return commonerFirst(a.hosts, b.hosts) })
	slices.SortFunc(c.samples, func(a, b sample) int { return cmp.Or(cmp.Compare(a.number, b.number), a.host-b.host) })
}

func commonerFirst(a, b hostSet) int { return cmp.Or(len(b)-len(a), slices.Compare(a, b)) }

func (l *mergedList) sortedRows() []*mergedRow {
	return slices.SortedFunc(maps.Values(l.rows), func(a, b *mergedRow) int {
		return cmp.Or(a.position-b.position, strings.Compare(a.id, b.id))
	})
}

// scattered reports whether hosts each have a value of their own, like an address, so that none is an outlier.
func (c *mergedCell) scattered() bool { return len(c.variants) > 2 && len(c.variants[0].hosts) == 1 }
