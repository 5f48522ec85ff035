package tools

import (
	"fmt"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

// askFleet asks so many hosts, each of which is the web host with changes.
func askFleet(t *testing.T, hosts int, changes func(n int) string, name string, args ...string) enginetest.Result {
	t.Helper()
	rig := enginetest.Fleet(t, All(), hosts, func(n int) host.System { return hosttest.New(webArchive, changes(n)) })
	got := rig.Ask(name, append(args, "host", "@web")...)
	t.Log("\n" + got.Text)
	return got
}

func onHost(host, n int, text, otherwise string) string {
	if n == host {
		return text
	}
	return otherwise
}

func TestFleetFindsAnotherVersionPastTheFirstPage(t *testing.T) {
	packages := func(n int) string {
		var b strings.Builder
		add := func(name, version string) {
			fmt.Fprintf(&b, "Package: %s\nStatus: install ok installed\nArchitecture: amd64\nVersion: %s\n\n", name, version)
		}
		for i := range 300 {
			if n != 3 || i != 250 {
				add(fmt.Sprintf("lib%03d", i), "1")
			}
		}
		add("openssl", map[bool]string{true: "3.0.11", false: "3.0.15"}[n == 7 || n == 9])
		if n == 3 {
			add("telnet", "0.17")
		}
		return "-- /var/lib/dpkg/status --\n" + b.String()
	}
	reads(t, askFleet(t, 20, packages, "package_list", "match", "openssl"), status.OK, "20 hosts: 20 answered",
		"differs 2 of 20: web7,web9 openssl amd64 installed 3.0.11 (3.0.15 on 18 hosts) usual", "openssl 3.0.15", "!web3", "!left out")
	got := askFleet(t, 20, packages, "package_list")
	reads(t, got, status.OK, "differs web3 lacks lib250 amd64 has telnet amd64: installed 0.17", "web7,web9 openssl", "usual rows", "!not seen")
	if rows := len(enginetest.Data[packageTable](t, got).Rows); rows != 30 || got.Page.Cursor != "30" {
		t.Errorf("a host's own result has %d rows and the page %+v", rows, got.Page)
	}
}

func TestFleetComparesFiles(t *testing.T) {
	file := func(n int) string {
		text := fmt.Sprintf("listen 80\nworkers 4\nallow all\ndeny all\npassword=hunter%dsecret\n", n)
		return "-- /var/log/app.conf --\n" + map[int]*strings.Replacer{
			1: strings.NewReplacer(), 2: strings.NewReplacer(), 3: strings.NewReplacer("workers 4", "workers 9\nuser x"),
			4: strings.NewReplacer("allow all\ndeny all", "deny all\nallow all"),
		}[n].Replace(text)
	}
	reads(t, askFleet(t, 4, file, "file_read", "path", "/var/log/app.conf"), status.OK,
		"differs web3", "lacks workers 4 has workers 9: line 2 has user x: line 3", "differs web4 order", "usual", "listen 80", "!hunter", "!web2,")
}

func TestFleetShowsRangesAndOneOutlier(t *testing.T) {
	reads(t, askFleet(t, 5, func(n int) string {
		return fmt.Sprintf("-- /proc/loadavg --\n%d.00 0.5 0.5 1/100 999\n", n) + onHost(3, n, "-- /proc/sys/kernel/osrelease --\n5.10-old\n", "")
	}, "system_info"), status.OK, "differs web3 kernel 5.10-old (", "on 4 hosts) usual", "1, 0.5, 0.5 (web1) to 5, 0.5, 0.5 (web5); median 3")
}

func TestFleetMergesPatterns(t *testing.T) {
	reads(t, askFleet(t, 6, func(n int) string {
		users := []string{"ann", "bob", "cy", "dee", "eve", "fay", "gus", "hal"}
		if n == 2 {
			users = users[:1]
		}
		log := "-- /var/log/app.log --\n" + onHost(5, n, "2027-01-02 10:00:00 ERROR replica is out of sync\n", "")
		for _, user := range users {
			log += "2027-01-02 10:00:01 INFO the session was opened for " + user + " by the portal\n"
		}
		return log
	}, "log_summary", "path", "/var/log/app.log"), status.OK, "1× replica is out of sync on web5", "41× the session was opened for <*>", "on all 6")
}

func TestFleetGroupsFindings(t *testing.T) {
	got := askFleet(t, 10, func(n int) string {
		if n%3 != 0 {
			return ""
		}
		return "-- statfs / --\n4096 1000000 0 0 100000 90000\n"
	}, "diagnose")
	reads(t, got, got.Status, "[disk.full] on 3 of 10: web3,web6,web9; as on web3", `"host":"web3"`, "db.service", "on all 10")
}

// Equal hosts differ in nothing, whatever the tool, and what one could not see stays in the answer.
func TestEveryToolMerges(t *testing.T) {
	rig := enginetest.Fleet(t, All(), 3, func(int) host.System { return hosttest.New(webArchive) }, enginetest.EveryToolset(All()),
		"paths.read = ['/var/log']")
	for _, each := range All() {
		if !each.OnHost || each.Risk == tool.Change || each == runScript { // plain SSH serves neither
			continue
		}
		got := rig.Ask(each.Name, append(enginetest.Required(t, each), "host", "@web")...)
		t.Log(each.Name + "\n" + got.Text)
		for _, gap := range got.Gaps {
			for what := range strings.SplitSeq(gap.What, ", ") {
				reads(t, got, got.Status, "not seen", what)
			}
		}
		reads(t, got, got.Status, "3 hosts:", "!differs", "!a fault in Auscult")
	}
}

func TestFleetGivesEachVersionWhereAllDiffer(t *testing.T) {
	packages := func(n int) string {
		return fmt.Sprintf("-- /var/lib/dpkg/status --\nPackage: openssl\nStatus: install ok installed\nVersion: 3.0.%d\n", n)
	}
	reads(t, askFleet(t, 3, packages, "package_list"), status.OK, "3.0.1 (web1), 3.0.2 (web2), 3.0.3 (web3)")
	reads(t, askFleet(t, 20, packages, "package_list"), status.OK, "each its own, e.g. 3.0.1 (web1)", "!3.0.2")
}
