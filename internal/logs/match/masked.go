package match

import "github.com/auscult/auscult/internal/mask"

// Masked is the filter for raw lines that are judged once masked. It asks for nothing that a stand-in could supply.
func (f Filter) Masked() Filter {
	masked := Filter{Fold: f.Fold}
	for _, set := range f.Sets {
		if words := mask.Outside(set); words != nil {
			masked.Sets = append(masked.Sets, unique(words))
		}
	}
	return masked
}
