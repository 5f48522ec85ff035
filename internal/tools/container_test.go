package tools

import (
	"fmt"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/status"
)

var webID = strings.Repeat("c0", 32)

// dockerArchive would answer on its socket whether or not the daemon runs, as socket activation does.
var dockerArchive = `
-- /run/systemd/system/ --
-- /var/run/docker.sock | socket --
-- $ GET /containers/json --
[{"Id":"` + webID + `","Names":["/web"],"Image":"shop","State":"running","Status":"Up 1 hour (unhealthy)"}]
-- $ GET /containers/web/json --
{"Id":"` + webID + `","Name":"/web","Path":"serve","Args":["--password","s3cr3t"],
 "State":{"Status":"exited","ExitCode":137,"OOMKilled":true,"Error":"engine-words","Health":{"Log":[{"ExitCode":1,"Output":"check-words token=s3cr3t"}]}},
 "Config":{"Image":"shop","Env":["REGION=plain-value"],"Labels":{"team":"label-words","db.password":"s3cr3t"}},
 "Mounts":[{"Type":"bind","Source":"/srv/payroll","Destination":"/data"}]}
-- $ GET /logs --
2027-01-02T03:04:05.000000000Z log-words password=2027-01-02T03:04:05.000000001Z s3cr3t
`

func dockerHost(more ...string) *hosttest.Fake {
	return hosttest.New(append([]string{dockerArchive}, more...)...)
}

const dockerRuns = "-- /run/systemd/units/invocation:docker.service -> 0123 --\n"

func wantText(t *testing.T, r enginetest.Result, present, absent string) {
	t.Helper()
	for word := range strings.SplitSeq(present, "|") {
		if !strings.Contains(r.Text, word) {
			t.Errorf("no %q in:\n%s", word, r.Text)
		}
	}
	for word := range strings.FieldsSeq(absent) {
		if strings.Contains(r.Text, word) {
			t.Errorf("%q is in:\n%s", word, r.Text)
		}
	}
}

func TestContainerTextFollowsPolicy(t *testing.T) {
	ask := func(name string, settings ...string) enginetest.Result {
		return enginetest.New(t, All(), dockerHost(dockerRuns), settings...).Ask(name, "container", "web")
	}
	wantText(t, ask("container_info"), "ran out of memory|REGION|serve --password [redacted]|label-words|check-words|log-words|engine-words|/srv/payroll", "s3cr3t plain-value")
	wantText(t, ask("container_info", "paths.deny = ['/srv/payroll']"), "/data|[hidden]", "payroll")
	wantText(t, ask("container_info", "profile = 'restricted'"), "ran out of memory|REGION|restricted profile", "s3cr3t plain-value serve -words")
	if r := ask("log_search", "profile = 'restricted'"); r.Status != status.Denied {
		t.Errorf("got %s", r.Text)
	}
	rig := enginetest.New(t, All(), dockerHost(dockerRuns))
	wantText(t, rig.Ask("log_search", "container", "web", "match", "s3cr3t"), "nothing found", "log-words")
	wantText(t, rig.Ask("container_info", "container", "wbe"), "not_found|closest is web", "")
	for _, bad := range []string{"../images", "--latest", "a b", "a?x=1", "a/b"} {
		wantText(t, rig.Ask("container_info", "container", bad), "must be a container's name", "")
	}
}

func TestOnlyAnEngineThatRunsIsAsked(t *testing.T) {
	const podman = "-- $ podman ps --\n[]\n-- /var/lib/containers/storage/overlay-containers/c0/userdata/ --\n"
	for _, c := range []struct{ name, host, settings, present, absent string }{
		{"by systemd", dockerRuns, "", "1 container (1 unhealthy) in docker", ""},
		{"by hand", "-- /run/docker.pid --\n7\n-- /proc/7/comm --\ndockerd\n", "", "web", ""},
		{"stopped", "", "", "unavailable|the daemon is stopped", "web"},
		{"a stale pid", "-- /run/docker.pid --\n7\n-- /proc/7/comm --\nbash\n", "", "the daemon is stopped", "web"},
		{"stopped, though named", "", "container_sockets = ['/run/docker.sock']", "the daemon is stopped", "web"},
		{"denied", dockerRuns, "paths.deny = ['/var/run']", "deny list", "web"},
		{"podman's link", dockerRuns + "-- /var/run/docker.sock -> /run/podman/podman.sock --\n", "", "neither Docker nor Podman", "web"},
		{"podman before its first run", dockerRuns + podman, "", "in docker [|has not run since boot", ""},
		{"podman", dockerRuns + podman + "-- /run/libpod/alive --\n", "", "in docker, podman", "seen"},
		{"rootless", "-- /run/user/1000/ | uid=1000 --\n-- /run/user/1000/docker.sock | socket --\n", "", "in docker of 1000", ""},
		{"podman without a pause process", dockerRuns + "-- /run/user/1000/ | uid=1000 --\n-- /run/user/1000/libpod/tmp/ns_handles --\n", "", "podman of 1000|without a pause", ""},
		{"a user's link", "-- /run/user/1000/ | uid=1000 --\n-- /run/user/1000/docker.sock -> /var/run/docker.sock --\n", "", "the daemon is stopped", "web"},
		{"a proxy", "", "container_sockets = ['tcp://127.0.0.1:2375']", "in tcp://127.0.0.1:2375", "stopped"},
	} {
		t.Run(c.name, func(t *testing.T) {
			wantText(t, enginetest.New(t, All(), dockerHost(c.host), c.settings).Ask("container_list"), c.present, c.absent)
		})
	}
}

func TestContainerLogPagesJoinUp(t *testing.T) {
	const total = 700
	var log strings.Builder
	for i := range total {
		fmt.Fprintf(&log, "2027-01-02T03:04:05.%09dZ %s\n", i/3, strings.Repeat("x", i%7+1)+" "+strings.Repeat("y", i/7+1))
	}
	rig := enginetest.New(t, All(), dockerHost(dockerRuns, "-- $ GET /logs --\n"+log.String()))
	seen := map[string]int{}
	for args := []string{"container", "web", "limit", "100"}; ; {
		r := rig.Ask("log_search", args...)
		for _, hit := range enginetest.Data[logHits](t, r).Rows {
			seen[hit.Text] += hit.Count
		}
		if r.Page.Cursor == "" {
			break
		}
		args = append(args[:4], "cursor", string(r.Page.Cursor))
	}
	sum := 0
	for _, count := range seen {
		sum += count
	}
	if sum != total || len(seen) != total {
		t.Errorf("got %d lines, %d of them different", sum, len(seen))
	}
}

func TestAContainerThatCouldNotStartIsTroubled(t *testing.T) {
	blocked, spare := strings.Repeat("b1", 32), strings.Repeat("a2", 32)
	rig := enginetest.New(t, All(), dockerHost(dockerRuns, `
-- $ GET /containers/json all=1 --
[{"Id":"`+spare+`","Names":["/spare"],"State":"created","Status":"Created"},{"Id":"`+blocked+`","Names":["/twin"],"State":"created","Status":"Created"}]
-- $ GET /containers/`+spare+`/json --
{"Id":"`+spare+`","Name":"/spare","State":{"Status":"created"}}
-- $ GET /containers/`+blocked+`/json --
{"Id":"`+blocked+`","Name":"/twin","State":{"Status":"created","ExitCode":128,"Error":"port is already allocated"}}`))
	wantText(t, rig.Ask("container_list", "state", "troubled"), "twin|128", "spare")
	if rows := enginetest.Data[containerTable](t, rig.Ask("container_list")).Rows; len(rows) != 2 || rows[0].Name != "twin" {
		t.Errorf("it does not come first: %+v", rows)
	}
}

func TestAFailedHealthCheckIsOneFinding(t *testing.T) {
	unit := webID + "-5d1c0e7a.service"
	failed := "-- $ systemctl list-units --\nUNIT LOAD ACTIVE SUB DESCRIPTION\n" + unit + " loaded failed failed podman healthcheck run\n" +
		"-- $ systemctl show --\nId=multi-user.target\n-- $ systemctl show " + unit + " --\nId=" + unit + "\nLoadState=loaded\nActiveState=failed\nResult=exit-code\n" +
		"-- /run/systemd/system/ --\n"
	podman := `-- /run/libpod/alive --
-- /var/lib/containers/storage/ --
-- $ podman ps --
[{"Id":"` + webID + `","Names":["web"],"State":"running","Status":"Up 1 hour (unhealthy)"}]
-- $ podman container inspect --
[{"Id":"` + webID + `","Name":"web","State":{"Status":"running","Health":{"Status":"unhealthy","FailingStreak":3}}}]`
	t.Run("with its container", machineCase{archive: failed + podman, id: "container.unhealthy"}.run)
	t.Run("alone", machineCase{archive: failed, id: "unit.failed"}.run)
}
