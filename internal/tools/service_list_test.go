package tools

import (
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/status"
)

func TestServiceList(t *testing.T) {
	rig := webHost(t)
	reads(t, rig.Ask("service_list"), status.OK, "3 units", "db.service failed exit-code 2027-01-02 13:04:49 UTC Orders database",
		"nginx.service running", "!api.service", "!data.mount", "!auditd")
	reads(t, rig.Ask("service_list", "state", "inactive"), status.OK, "api.service inactive Orders API",
		"postgresql.service inactive (disabled)", "!getty", "!nginx", "!auditd")
	reads(t, rig.Ask("service_list", "match", "POSTGRES"), status.OK, "1 unit", "postgresql.service")
	reads(t, rig.Ask("service_list", "limit", "1", "cursor", "1"), status.OK, "nginx.service", "1 of 3", "cursor=2")
}

func TestServiceStatus(t *testing.T) {
	rig := webHost(t)
	reads(t, rig.Ask("service_status", "unit", "nginx"), status.OK, "nginx.service is active (running)", "main pid 200",
		"ExecStart=/usr/sbin/nginx --password", "!hunter2secret", "variables REGION, GREETING memory", "!north-7",
		"100 MiB of 200 MiB (50%); 2 OOM kills", "quota 50% of a core, used up in 25% of periods", "open files 3 of 4 (75%)")
	reads(t, rig.Ask("service_status", "unit", "db"), status.OK, "exit-code: ExecStartPre /opt/check exited with status 203 (EXEC")
	reads(t, rig.Ask("service_status", "unit", "api"), status.OK, "requires db.service (failed)", "!sysinit")
	reads(t, rig.Ask("service_status", "unit", "ngnix"), status.NotFound, `no unit "ngnix"`, "closest is nginx.service")
	rig = enginetest.New(t, All(), hosttest.New(strings.Replace(webArchive, "systemctl list-unit-files --", "systemctl list-unit-files | exit=1 --", 1)))
	reads(t, rig.Ask("service_status", "unit", "ngnix"), status.NotFound, "closest is nginx.service", "not all units could be listed")
}

func TestUnitsOnAHostWithoutSystemd(t *testing.T) {
	for _, systemctl := range []string{
		"",
		"-- $ systemctl --",
		"-- $ systemctl | exit=1 --\nSystem has not been booted with systemd as init system (PID 1). Can't operate.",
	} {
		rig := enginetest.New(t, All(), hosttest.New(systemctl))
		reads(t, rig.Ask("service_list"), status.Unavailable, "does not run systemd")
		reads(t, rig.Ask("service_status", "unit", "nginx"), status.Unavailable, "does not run systemd")
	}
}

func TestAnotherUsersUnitsNeedRoot(t *testing.T) {
	fake := hosttest.New(webArchive)
	fake.Account.UID = 33
	reads(t, enginetest.New(t, All(), fake).Ask("service_list", "user", "alice"), status.Denied, "only alice and root")
}
