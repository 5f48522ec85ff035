//go:build !amd64

package match

func (p *probes) first(text []byte, places int) int { return p.firstPlain(text, places) }
