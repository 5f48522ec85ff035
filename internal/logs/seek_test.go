package logs

import (
	"bytes"
	"context"
	"math/rand/v2"
	"strings"
	"testing"
)

// counter is a remote file that can only count lines.
type counter struct {
	Remote
	text         []byte
	trips, bytes int64
}

func (c *counter) CountLines(_ context.Context, in Span) (int, error) {
	c.trips, c.bytes = c.trips+1, c.bytes+in.Len()
	return bytes.Count(c.text[in.From:in.To], []byte{'\n'}), nil
}

// passOver checks where pass stops, and returns what that cost.
func passOver(t *testing.T, text []byte, breaks int, backwards bool) *counter {
	t.Helper()
	c, size := &counter{text: text}, int64(len(text))
	r := reader{file: NewFile(Meta{Size: size}, c)}
	left, passed, err := r.pass(t.Context(), Span{0, size}, breaks, backwards)
	behind, further := text[:left.From], text[:min(left.From+nearby, size)]
	if backwards {
		behind, further = text[left.To:], text[max(left.To-nearby, 0):]
	}
	lines := func(b []byte) int { return bytes.Count(b, []byte{'\n'}) }
	if err != nil || passed != lines(behind) || passed > breaks || left.Len() > 0 && lines(further) <= breaks {
		t.Fatalf("for %d breaks in %d bytes (backwards %t): passed %d and left %v, %v", breaks, size, backwards, passed, left, err)
	}
	return c
}

func TestPassAimsWellAtAnOrdinaryLog(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var text []byte
	for range 300_000 {
		text = append(append(text, strings.Repeat("x", 20+random.IntN(160))...), '\n')
	}
	for range 40 {
		breaks := random.IntN(320_000)
		c := passOver(t, text, breaks, random.IntN(2) == 0)
		// The first count is served by the sample, in a real file.
		if c.trips > 6 || c.bytes > int64(breaks)*130+2*nearby {
			t.Errorf("%d lines took %d counts, of %d bytes", breaks, c.trips, c.bytes)
		}
	}
}

func TestPassIsSureOnUnevenLines(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 30 {
		var text []byte
		for range random.IntN(8) {
			line := strings.Repeat("x", 1<<random.IntN(22)-1) + "\n"
			text = append(text, strings.Repeat(line, 1+random.IntN(3<<20)/len(line))...)
		}
		total := bytes.Count(text, []byte{'\n'})
		for _, breaks := range []int{0, 1, random.IntN(total + 1), random.IntN(total + 1), max(total-1, 0), total, endlessLines} {
			if c := passOver(t, text, breaks, random.IntN(2) == 0); c.trips > 32 || c.bytes > 3*int64(len(text)) {
				t.Errorf("%d lines of %d bytes took %d counts, of %d bytes", breaks, len(text), c.trips, c.bytes)
			}
		}
	}
}
