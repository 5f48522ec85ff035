package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/tool"
)

// hostSet holds indexes of a Fleet's hosts, in order.
type hostSet []int

func (s *hostSet) add(host int) {
	if i, found := slices.BinarySearch(*s, host); !found {
		*s = slices.Insert(*s, i, host)
	}
}

func (s *hostSet) join(other hostSet) {
	for _, host := range other {
		s.add(host)
	}
}

func (s *hostSet) without(other hostSet) hostSet {
	return slices.DeleteFunc(slices.Clone(*s), func(host int) bool {
		_, found := slices.BinarySearch(other, host)
		return found
	})
}

// rarerFirst orders sets by size, then by their hosts.
func rarerFirst(a, b hostSet) int { return cmp.Or(len(a)-len(b), slices.Compare(a, b)) }

// who words a set of hosts as a part of a larger one; nil is the whole fleet.
func (p *fleetPrinter) who(hosts, among hostSet) string {
	return p.listed(hosts, among, p.detail.names)
}

func (p *fleetPrinter) listed(hosts, among hostSet, most int) string {
	if len(hosts.without(among)) > 0 {
		among = make(hostSet, len(p.Fleet.names))
		for i := range among {
			among[i] = i
		}
	}
	others := among.without(hosts)
	count := fmt.Sprintf("%d of %d", len(hosts), len(among))
	switch {
	case len(hosts) == 1 && most > 0:
		return p.Fleet.names[hosts[0]]
	case len(others) == 0 && len(among) < len(p.Fleet.names):
		return fmt.Sprintf("all %d that answered", len(hosts))
	case len(others) == 0:
		return fmt.Sprintf("all %d", len(hosts))
	case most == 0:
		return count
	case 2*len(others) < len(hosts) && len(others) <= most && len(among) == len(p.Fleet.names):
		return count + ": all but " + p.named(others, most)
	case 2*len(others) < len(hosts) && len(others) <= most:
		return count + ": all that answered but " + p.named(others, most)
	}
	return count + ": " + p.named(hosts, most)
}

// named joins names as the host argument takes them.
func (p *fleetPrinter) named(hosts hostSet, most int) string {
	var names []string
	for _, host := range leading(hosts, most) {
		names = append(names, p.Fleet.names[host])
	}
	if more := len(hosts) - len(names); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ","), more)
	}
	return strings.Join(names, ",")
}

// remark is a failure, a gap or a note that hosts share, in the words of the first.
type remark struct {
	label, text string
	hosts       hostSet
	// loose is set when others said it with another name or number.
	loose bool
	// hid is what a gap's cause kept from being seen.
	hid remarks
}

type remarks map[string]*remark

func (rs remarks) add(host int, name, label, text string) *remark {
	id := label + " " + tool.Shape(text, name)
	r := rs[id]
	if r == nil {
		r = &remark{label: label, text: text, hid: remarks{}}
		rs[id] = r
	}
	if r.loose = r.loose || r.text != text; len(r.hosts) > 0 && host < r.hosts[0] {
		r.text = text
	}
	r.hosts.add(host)
	return r
}

// addGap folds gaps by their cause, whatever that hid on each host.
func (rs remarks) addGap(host int, name string, gap tool.Gap) {
	r := rs.add(host, name, "not seen", gap.Why)
	for what := range strings.SplitSeq(gap.What, ", ") {
		r.hid.add(host, name, "", what)
	}
}

// sorted puts first what concerns most hosts.
func (rs remarks) sorted() []*remark {
	return slices.SortedFunc(maps.Values(rs), func(a, b *remark) int {
		return cmp.Or(commonerFirst(a.hosts, b.hosts), strings.Compare(a.text, b.text))
	})
}

func (r *remark) wording() string {
	text := Clip(r.text, maxPhrase)
	if r.loose {
		text = "e.g. " + text
	}
	if len(r.hid) == 0 {
		return text
	}
	var everywhere, somewhere []string
	for _, what := range r.hid.sorted() {
		if len(what.hosts) == len(r.hosts) {
			everywhere = append(everywhere, what.wording())
		} else {
			somewhere = append(somewhere, what.wording())
		}
	}
	if len(somewhere) > 0 {
		everywhere = append(everywhere, "on some: "+strings.Join(somewhere, ", "))
	}
	return Clip(strings.Join(everywhere, ", "), maxPhrase) + " (" + text + ")"
}
