package linux

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

type packageLogCase struct {
	name  string
	parse func(string, *time.Location) PackageLog
	text  string
	want  []string
}

func packageLogCases() []packageLogCase {
	return []packageLogCase{
		{"dpkg", ParseDpkgLog, `2027-01-02 10:00:00 startup archives unpack
2027-01-02 10:00:01 install jq:amd64 <none> 1.6-2
2027-01-02 10:00:01 status half-installed jq:amd64 1.6-2
2027-01-02 10:00:02 upgrade libssl3:amd64 3.0.1-1 3.0.2-1
2027-01-02 10:00:03 upgrade tar:amd64 1.34 1.34
2027-01-02 10:00:04 configure jq:amd64 1.6-2 <none>
2027-01-02 10:00:05 remove nano:amd64 7.2-1 <none>
`, []string{"09:00:01 installed jq >1.6-2", "09:00:02 upgraded libssl3 3.0.1-1>3.0.2-1", "09:00:03 reinstalled tar >1.34", "09:00:05 removed nano 7.2-1>"}},
		{"dpkg going back", ParseDpkgLog, "2027-01-02 10:00:02 upgrade jq:amd64 1.10-1 1.9-1\n", []string{"09:00:02 downgraded jq 1.10-1>1.9-1"}},
		{"dnf going back", ParseRPMLog, `2027-01-02T10:00:01Z SUBDEBUG Downgrade: jq-1.9-1.el9.x86_64
2027-01-02T10:00:02Z SUBDEBUG Downgraded: jq-1.10-1.el9.x86_64
`, []string{"10:00:01 downgraded jq 1.10-1.el9>1.9-1.el9"}},
		{"dnf5 going back", ParseRPMLog, `2027-01-02T10:00:01+0000 [7] INFO RPM callback install start "jq-0:1.9-1.fc42.x86_64" total 9
2027-01-02T10:00:02+0000 [7] INFO RPM callback uninstall start "jq-0:1.10-1.fc42.x86_64" total 9
`, []string{"10:00:01 downgraded jq 1.10-1.fc42>1.9-1.fc42"}},
		{"apk going back", ParseApkLog, "Running `apk add jq=1.9-r0` at 2027-01-02 10:00:00\n(1/1) Downgrading jq (1.10-r0 -> 1.9-r0)\n",
			[]string{"10:00:00 downgraded jq 1.10-r0>1.9-r0", "10:00:00 to 00:00:00 : apk add jq=1.9-r0"}},
		{"apt", ParseAptHistory, `
Start-Date: 2027-01-02  10:00:00
Commandline: apt-get install jq
Requested-By: ops (1001)
Install: jq:amd64 (1.6-2)
End-Date: 2027-01-02  10:00:06
`, []string{"09:00:00 to 09:00:06 ops: apt-get install jq"}},
		{"dnf", ParseRPMLog, `2027-01-02T10:00:00+0200 INFO --- logging initialized ---
2027-01-02T10:00:01+0200 SUBDEBUG Upgrade: openssl-libs-1:3.2.2-6.el9.x86_64
2027-01-02T10:00:02+0200 SUBDEBUG Installed: jq-1.6-17.el9.x86_64
2027-01-02T10:00:03+0200 SUBDEBUG Upgraded: openssl-libs-1:3.0.7-27.el9.x86_64
2027-01-02T08:00:04Z SUBDEBUG Erase: nano-5.6-6.el9.x86_64
`, []string{"08:00:01 upgraded openssl-libs 1:3.0.7-27.el9>1:3.2.2-6.el9", "08:00:02 installed jq >1.6-17.el9", "08:00:04 removed nano 5.6-6.el9>"}},
		{"dnf5", ParseRPMLog, `2027-01-02T10:00:00+0000 [7] INFO --- DNF5 launched with arguments: "dnf upgrade" ---
2027-01-02T10:00:01+0000 [7] INFO RPM callback install start "tar-2:1.35-5.fc42.x86_64" total 9
2027-01-02T10:00:01+0000 [7] INFO RPM callback install stop "tar-2:1.35-5.fc42.x86_64" amount 9 total 9
2027-01-02T10:00:02+0000 [7] INFO RPM callback uninstall start "tar-2:1.35-4.fc42.x86_64" total 9
2027-01-02T10:00:03+0000 [7] INFO RPM callback uninstall start "ed-0:1.21-2.fc42.x86_64" total 9
`, []string{"10:00:01 upgraded tar 2:1.35-4.fc42>2:1.35-5.fc42", "10:00:03 removed ed 1.21-2.fc42>", "10:00:00 to 00:00:00 : dnf upgrade"}},
		{"dnf5 in German", ParseRPMLog, `2027-01-02T10:00:00+0000 [7] INFO --- DNF5 wurde mit den Argumenten gestartet: „dnf reinstall ed“ ---
2027-01-02T10:00:01+0000 [7] INFO RPM callback install start "ed-0:1.21-2.fc42.x86_64" total 9
2027-01-02T10:00:02+0000 [7] INFO RPM callback uninstall start "ed-0:1.21-2.fc42.x86_64" total 9
2027-01-02T10:00:03+0000 [8] INFO --- DNF5 wurde mit den Argumenten gestartet: „dnf remove ed“ ---
2027-01-02T10:00:04+0000 [8] INFO RPM callback uninstall start "ed-0:1.21-2.fc42.x86_64" total 9
`, []string{
			"10:00:01 reinstalled ed >1.21-2.fc42", "10:00:04 removed ed 1.21-2.fc42>",
			"10:00:00 to 00:00:00 : dnf reinstall ed", "10:00:03 to 00:00:00 : dnf remove ed",
		}},
		{"apk", ParseApkLog, "\nRunning `apk upgrade` at 2027-01-02 10:00:00\n" + `( 1/10) Upgrading musl (1.2.5-r8 -> 1.2.5-r9)
( 2/10) Installing jq@testing (1.8.0-r0)
(10/10) Purging ed (1.21-r0)
OK: 9 MiB in 20 packages
`, []string{"10:00:00 upgraded musl 1.2.5-r8>1.2.5-r9", "10:00:00 installed jq >1.8.0-r0", "10:00:00 removed ed 1.21-r0>", "10:00:00 to 00:00:00 : apk upgrade"}},
	}
}

func TestPackageLogs(t *testing.T) {
	clock := func(t time.Time) string { return t.UTC().Format(time.TimeOnly) }
	for _, c := range packageLogCases() {
		log := c.parse(c.text, time.FixedZone("CET", 3600))
		var got []string
		for _, p := range log.Changes {
			got = append(got, fmt.Sprintf("%s %s %s %s>%s", clock(p.Time), p.Action, p.Name, p.From, p.To))
		}
		for _, r := range log.Runs {
			got = append(got, fmt.Sprintf("%s to %s %s: %s", clock(r.Start), clock(r.End), r.User, r.Command))
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.name, diff)
		}
	}
}

func FuzzPackageLogs(f *testing.F) {
	cases := packageLogCases()
	for _, c := range cases {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, c := range cases {
			for _, change := range c.parse(text, time.UTC).Changes {
				if change.Action == "" {
					t.Errorf("%s: no action in %+v", c.name, change)
				}
			}
		}
	})
}
