package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/auscult/auscult/test/lab"
)

const (
	recordsPerHost = 4000
	// mutePer is how many hosts there are for each that takes logins and never answers.
	mutePer = 25
)

// consolePage is one page, and text that it must hold at both sizes.
type consolePage struct{ name, path, want string }

func consolePages() []consolePage {
	const found, none = "<details>", "No record matches"
	return []consolePage{
		{"Fleet", "/", "node2"},
		{"Host", "/hosts/node2", "Findings"},
		{"Host that never answers", "/hosts/node1", "Findings"},
		{"Console", "/console?tool=log_search", "arg.match"},
		{"Chat", "/chat", "Chat"},
		{"Approvals", "/approvals", "Nothing is waiting"},
		{"History", "/history", found},
		{"History by person", "/history?user=user3", found},
		{"History by host", "/history?host=node2", found},
		{"History by tool and outcome", "/history?tool=diagnose&outcome=timeout", found},
		{"History by time", "/history?until=29d", found},
		{"History by text", "/history?text=no+space+left", found},
		{"History, text not found", "/history?text=needle", none},
		{"History, person not found", "/history?user=nobody", none},
		{"Settings: hosts", "/settings", "node1"},
		{"Settings: users", "/settings/users", "bench"},
		{"Settings: roles", "/settings/roles", "viewer"},
		{"Settings: tokens", "/settings/tokens", "Create a token"},
		{"Settings: policy", "/settings/policy", "hosts.node1"},
		{"Account", "/account", "Approver key"},
	}
}

// runConsole times every page of two servers in turn, one with a tenth of the other's hosts and records.
func runConsole(ctx context.Context, o options, hosts int) error {
	if hosts < 20 {
		return errors.New("-console takes 20 hosts or more")
	}
	mute := map[int]string{}
	for n := 1; n <= hosts; n += mutePer {
		mute[n] = "sleep 1h"
	}
	return withFleet(hosts, mute, func(fleet *lab.Fleet) error { return raceConsoles(ctx, o, fleet) })
}

func raceConsoles(ctx context.Context, o options, fleet *lab.Fleet) (err error) {
	hosts := fleet.Size
	var sides [2]*consoleServer
	var setUp []string
	for i, size := range []int{hosts / 10, hosts} {
		log.Printf("%d hosts, %d records", size, size*recordsPerHost)
		if sides[i], err = startConsole(ctx, fleet, size); err != nil {
			return err
		}
		defer sides[i].stop()
		took, err := sides[i].warm(ctx, size)
		if err != nil {
			return err
		}
		setUp = append(setUp, took)
	}
	header(os.Stdout, "Page", fmt.Sprint(hosts/10, " hosts"), fmt.Sprint(hosts, " hosts"), "Ratio")
	for _, page := range consolePages() {
		var small, large time.Duration
		opening := func(s *consoleServer, median *time.Duration) runner {
			return runner{name: page.name, median: median, ask: func() (string, error) { return s.ask(ctx, page.path, nil) }}
		}
		if err := race(o, page.want, opening(sides[0], &small), opening(sides[1], &large)); err != nil {
			return err
		}
		grew := ratio(large, small, 2)
		if page.path == "/" { // it lists every host
			grew = fmt.Sprintf("%.2f", float64(large)/float64(small))
		}
		line(os.Stdout, page.name, millis(small), millis(large), grew)
	}
	fmt.Println("\n" + strings.Join(setUp, "\n"))
	return nil
}
