package mcp

import (
	"slices"

	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

// provenance says where results came from, for clients that show or police it.
type provenance struct {
	Host string `json:"host,omitempty"`
	// Hosts counts the hosts of an entry that stands for all with one status.
	Hosts      int         `json:"hosts,omitempty"`
	Status     status.Code `json:"status"`
	Untrusted  bool        `json:"untrusted"`
	Sources    []string    `json:"sources,omitempty"`
	Redactions int         `json:"redactions"`
}

// origins has an entry for each of a few hosts, and for each status of many.
func origins(results []tool.Result) []provenance {
	const fewHosts, mostSources = 8, 16
	var all []provenance
	for _, r := range results {
		if len(results) <= fewHosts {
			all = append(all, provenance{r.Host, 0, r.Status, r.Untrusted, r.Sources, r.Redactions})
			continue
		}
		i := slices.IndexFunc(all, func(p provenance) bool { return p.Status == r.Status })
		if i < 0 {
			i, all = len(all), append(all, provenance{Status: r.Status})
		}
		p := &all[i]
		p.Hosts, p.Untrusted, p.Redactions = p.Hosts+1, p.Untrusted || r.Untrusted, p.Redactions+r.Redactions
		for _, source := range r.Sources {
			if len(p.Sources) < mostSources && !slices.Contains(p.Sources, source) {
				p.Sources = append(p.Sources, source)
			}
		}
	}
	return all
}
