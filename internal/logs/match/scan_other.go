//go:build !amd64

package match

func (p *probes) first(text []byte, places int) int { return p.firstPlain(text, places) }

func (t *nibbleTables) first(text []byte, places int) int { return t.firstPlain(text, places) }
