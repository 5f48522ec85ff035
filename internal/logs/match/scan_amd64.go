package match

import "golang.org/x/sys/cpu"

// first is the first of the leading places that passes, or places.
func (p *probes) first(text []byte, places int) int {
	if places < stride || !cpu.X86.HasAVX2 {
		return p.firstPlain(text, places)
	}
	// The slices' bounds checks are all that keeps the assembly inside text.
	a, b, c := text[p.at[0]:][:places:places], text[p.at[1]:][:places:places], text[p.at[2]:][:places:places]
	return firstAVX2(&a[0], &b[0], &c[0], places, &p.mask, &p.want)
}

//go:noescape
func firstAVX2(a, b, c *byte, places int, mask, want *[3]byte) int

func (t *nibbleTables) first(text []byte, places int) int {
	if places < stride || !cpu.X86.HasAVX2 {
		return t.firstPlain(text, places)
	}
	_ = text[places+windowSize-2]
	return firstNibblesAVX2(&text[0], places, t)
}

//go:noescape
func firstNibblesAVX2(text *byte, places int, tables *nibbleTables) int
