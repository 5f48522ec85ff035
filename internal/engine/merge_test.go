package engine_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/tool"
)

type setting struct {
	Name  string `json:"name" fleet:"key"`
	Value string `json:"value"`
}

// fleetOf makes hosts of which every tenth refuses connections.
func fleetOf(t *testing.T, hosts int, list func(h host.Host, n int) []setting) *enginetest.Rig {
	t.Helper()
	run := func(_ context.Context, h host.Host, page tool.Page) (tool.Table[setting], error) {
		n, _ := strconv.Atoi(strings.TrimPrefix(h.Name(), "web"))
		return tool.Paginate(list(h, n), page)
	}
	return enginetest.Fleet(t, []*tool.Tool{tool.Define(tool.Spec{Name: "t", Rows: 5, FleetRows: 20}, run)}, hosts, func(n int) host.System {
		if n%10 == 0 {
			return nil
		}
		return hosttest.New()
	})
}

func holdsAll(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), phrase) {
			t.Errorf("no %q in:\n%s", phrase, text)
		}
	}
}

func TestFanOutFoldsAndRecordsEachHost(t *testing.T) {
	rig := fleetOf(t, 250, func(h host.Host, n int) []setting {
		h.Missed(fmt.Sprint(n, " processes"), errors.New("needs root"))
		return []setting{{"mtu", map[bool]string{true: "9000", false: "1500"}[n == 77]}}
	})
	var heard []engine.Progress
	reply := rig.Call(t.Context(), engine.Request{
		Tool: "t", Args: []tool.Field{{Name: "host", Value: "@web"}}, Progress: func(p engine.Progress) { heard = append(heard, p) },
	})
	holdsAll(t, reply.Text(), "250 hosts: 225 answered (225 in part), 25 did not", "unavailable 25 of 250: web10,web100,",
		"differs web77 mtu value 9000 (1500 on 224 hosts)", "processes (needs root) on all 225 that answered")
	if lines := strings.Count(reply.Text(), "\n"); lines > 10 || len(reply.Results) != 250 || len(enginetest.Records(t, rig.StateDir, audit.Filter{})) != 252 {
		t.Errorf("%d lines, %d results, %d records", lines, len(reply.Results), len(enginetest.Records(t, rig.StateDir, audit.Filter{})))
	}
	for i, p := range heard {
		if p.Done != i+1 || p.Total != 250 || len(heard) != 250 {
			t.Fatalf("progress %d of %d: %+v", i, len(heard), p)
		}
	}
}

func TestARowPastAPageIsNotCalledMissing(t *testing.T) {
	text := fleetOf(t, 5, func(h host.Host, n int) []setting {
		switch n {
		case 1:
			return append(make([]setting, 30), setting{"last", "x"})
		case 2:
			h.Missed("some rows", errors.New("needs root"))
			return nil
		}
		return []setting{{"last", "x"}}
	}).Ask("t", "host", "@web").Text
	holdsAll(t, text, "differs web2 unlisted last", "rows past the end of one page (a filter shows others) on web1")
	if strings.Contains(text, "lacks") {
		t.Error(text)
	}
}

// Hosts that share nothing, and try to forge lines, are the worst case for one budget.
func TestAnyFleetFitsOneAnswerAndAccountsForTheRest(t *testing.T) {
	for _, hosts := range []int{2, 13, 40} {
		rig := fleetOf(t, hosts, func(h host.Host, n int) (rows []setting) {
			random := rand.New(rand.NewPCG(uint64(n), 1))
			word := func() string {
				return strings.Repeat(string(rune('a'+random.IntN(26))), 1+random.IntN(900)) + "\nforged"
			}
			for range 12 {
				h.Missed(word(), errors.New(word()))
				rows = append(rows, setting{word(), word()})
			}
			return rows
		})
		text := rig.Ask("t", "host", "@web").Text
		holdsAll(t, text, "differs", "not seen", "left out", "differences on", "things not seen on")
		if len(text) >= 8<<10 || strings.Count(text, "\n") > 200 || strings.Contains(text, "\nforged") {
			t.Errorf("%d hosts, %d bytes:\n%s", hosts, len(text), text)
		}
		if again := rig.Ask("t", "host", "@web").Text; again != text {
			t.Errorf("%d hosts: the answer depends on who was first:\n%s\n%s", hosts, text, again)
		}
		if large := rig.Ask("t", "host", "@web", "limit", "20").Text; len(large) <= len(text) || len(large) >= 64<<10 {
			t.Errorf("%d hosts: %d bytes with a limit", hosts, len(large))
		}
	}
}
