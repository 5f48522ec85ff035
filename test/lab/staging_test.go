//go:build lab

package lab_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/diagnose"
	"github.com/auscult/auscult/internal/tool"
	"github.com/auscult/auscult/internal/tools"
	"github.com/auscult/auscult/test/lab"
)

// staging is one script of faults/, whose header faults/prelude describes.
type staging struct {
	name, host, script string
	image              lab.Image
	slow               bool
	with               string
	ask                []string
	expects            []expectation
}

type expectation struct {
	id      string
	words   []string
	effects [][]string
}

func loadStagings(t *testing.T, glob string) (all []staging) {
	t.Helper()
	read := func(path string) string {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	paths, _ := filepath.Glob(glob)
	for _, path := range paths {
		script := read(path)
		s := staging{name: strings.TrimSuffix(filepath.Base(path), ".sh"), script: read("faults/prelude") + script, image: lab.BaseImage}
		for line := range strings.Lines(script) {
			words := strings.Fields(line)
			if len(words) < 3 || words[0] != "#" {
				continue
			}
			switch words[1] {
			case "host:":
				s.host = words[2]
			case "image:":
				s.image = lab.Image(words[2])
			case "slow:":
				s.slow = true
			case "with:":
				s.with = words[2]
			case "ask:":
				s.ask = words[2:]
			case "expect:":
				s.expects = append(s.expects, expectation{id: words[2], words: words[3:]})
			case "so:":
				last := &s.expects[len(s.expects)-1]
				last.effects = append(last.effects, words[2:])
			}
		}
		all = append(all, s)
	}
	if len(all) == 0 {
		t.Fatalf("no staging matches %s", glob)
	}
	return all
}

// stage boots one host with all these faults.
func stage(t *testing.T, stagings ...staging) *lab.Host {
	t.Helper()
	h := lab.Up(t, stagings[0].image)
	failures := make(chan error)
	for _, s := range stagings {
		go func() {
			_, err := h.Try(lab.Root, s.script)
			if err != nil {
				err = fmt.Errorf("staging %s: %w", s.name, err)
			}
			failures <- err
		}()
	}
	for range stagings {
		if err := <-failures; err != nil {
			t.Error(err)
		}
	}
	return h
}

func (s staging) diagnose(t *testing.T, h *lab.Host, way lab.Way) ([]diagnose.Finding, lab.Result) {
	t.Helper()
	r := h.Call(t, way, "diagnose", s.ask...)
	// An emulated machine that shares its cores can be too slow for a fact, and the answer then says so.
	late := func(g tool.Gap) bool { return strings.Contains(g.Why, "in time") }
	for try := 0; try < 3 && s.image == lab.VMImage && slices.ContainsFunc(r.Gaps, late); try++ {
		t.Logf("asking again: %v", r.Gaps)
		r = h.Call(t, way, "diagnose", s.ask...)
	}
	return lab.Data[tools.Diagnosis](t, r).Findings, r
}

func (e expectation) metBy(n diagnose.Finding) bool {
	holds := func(text string, words []string) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	}
	text := n.Title
	for _, evidence := range n.Evidence {
		text += "\n" + evidence.Text
	}
	return slices.Contains(strings.Split(e.id, "|"), n.ID) && holds(text, e.words) && !slices.ContainsFunc(e.effects, func(words []string) bool {
		return !slices.ContainsFunc(n.Effects, func(effect string) bool { return holds(effect, words) })
	})
}
