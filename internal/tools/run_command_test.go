package tools

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/status"
)

const commandsOn = "tools.toolsets = ['command', 'probe']"

// printedBy follows the cursor to the end of a command's output.
func printedBy(t *testing.T, rig *enginetest.Rig, line, limit string) string {
	t.Helper()
	var all []string
	for cursor := ""; ; {
		got := rig.Ask("run_command", "command", line, "limit", limit, "cursor", cursor)
		out := enginetest.Data[commandOutput](t, got)
		var page []string
		for _, row := range out.Rows {
			page = append(page, row.Text+"\n")
		}
		if out.FromEnd {
			all = append(page, all...)
		} else {
			all = append(all, page...)
		}
		if cursor = string(got.Page.Cursor); cursor == "" {
			return strings.Join(all, "")
		}
	}
}

func TestReadersAgreeWithTheRealPrograms(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	for n := range 12_000 { // several chunks
		word := []string{"ok", "Rare failure", "rare"}[max(0, random.IntN(400)-397)]
		fmt.Fprintf(&text, "line %d of the file is %s%s\n", n, word, strings.Repeat(" and so on", random.IntN(4)))
	}
	fake := hosttest.New()
	fake.Put("/var/log/a.log", []byte(text.String()))
	rig := enginetest.New(t, All(), fake, commandsOn, "limits.answer_kib = 2")
	for _, line := range []string{
		"head", "head -120", "tail", "tail -n 120", "tail -n +11900", "tail -n 0", "grep rare", "grep -in rare", "grep -c -i rare", "grep -v ok",
		"grep -n -C2 Rare", "grep -A1 -m3 rare", "grep -B3 -e Rare -e rare", "grep -Eo '[0-9]+00 of'", "grep -w 77", "grep absent",
	} {
		real := exec.CommandContext(t.Context(), "sh", "-c", line)
		real.Stdin = strings.NewReader(text.String())
		want, _ := real.Output() // grep fails when it selects nothing
		if got := printedBy(t, rig, line+" /var/log/a.log", "100"); got != string(want) {
			t.Errorf("%s: got\n%.600s\nwant\n%.600s", line, got, want)
		}
	}
}

func TestGrepOfALargeFileGivesEachMatchOnceAndInOrder(t *testing.T) {
	for _, every := range []int{97, 9973} { // so close that the halves' regions join, and far apart
		var text, want strings.Builder
		for n := range 60_000 {
			line := fmt.Sprintf("line %d of a file that two workers share\n", n)
			if n%every == 0 {
				line = "rare " + line
				want.WriteString(line)
			}
			text.WriteString(line)
		}
		fake := hosttest.New()
		fake.Put("/var/log/a.log", []byte(text.String()))
		if got := printedBy(t, enginetest.New(t, All(), fake, commandsOn), "grep rare /var/log/a.log", "500"); got != want.String() {
			t.Errorf("every %d: got %d lines, want %d", every, strings.Count(got, "\n"), strings.Count(want.String(), "\n"))
		}
	}
}

func TestGrepFindsWordsAndPartsAsGrepDoes(t *testing.T) {
	const text = "/dev/sda1 /var ext4\n/dev/sda10 /srv/var xfs\nfoo foo,foobar FOO\nrun -x a-x\n<a> <b>\n"
	rig := enginetest.New(t, All(), hosttest.New("-- /var/log/a --\n"+text), commandsOn)
	for _, line := range []string{
		"grep -w /dev/sda1", "grep -w /var", "grep -vw /var", "grep -ow -e -x", "grep -oiw foo", "grep -ow '^foo'", "grep -owE 'foo|foobar'",
		"grep -oE 'sda|sda10'", "grep -oP '<.*?>'", "grep -ox '.*xfs'", "grep --include='*.log' foo", "grep -r --include='*.log' foo", "grep --include='a*' foo",
	} {
		real := exec.CommandContext(t.Context(), "sh", "-c", "cat >a; "+line+" a")
		real.Dir, real.Stdin = t.TempDir(), strings.NewReader(text)
		want, _ := real.Output() // grep fails when it selects nothing
		if got := printedBy(t, rig, line+" /var/log/a", "100"); got != string(want) {
			t.Errorf("%s: got %q; grep gives %q", line, got, want)
		}
	}
}

func TestReadersPageThroughSeveralFiles(t *testing.T) {
	rig := enginetest.New(t, All(), hosttest.New("-- /var/log/a --\n1\n2\n3\n-- /var/log/b --\n4\n5\n6\n"), commandsOn)
	for line, want := range map[string]string{
		"cat /var/log/*":      "1\n2\n3\n4\n5\n6\n",
		"tail -2 /var/log/*":  "==> /var/log/a <==\n2\n3\n\n==> /var/log/b <==\n5\n6\n",
		"head -1 /var/log/*":  "==> /var/log/a <==\n1\n\n==> /var/log/b <==\n4\n",
		"cat -n /var/log/*":   "     1\t1\n     2\t2\n     3\t3\n     4\t4\n     5\t5\n     6\t6\n",
		"grep -rl 5 /var/log": "/var/log/b\n",
	} {
		for _, limit := range []string{"1", "2", "3", "4", "50"} {
			if got := printedBy(t, rig, line, limit); got != want {
				t.Errorf("%s, by %s: got %q", line, limit, got)
			}
		}
	}
}

func TestPatternsCannotSpellOutASecret(t *testing.T) {
	long := strings.Repeat("x ", 30_000) + "password=hunter2 needle " + strings.Repeat("y ", 30_000)
	fake := hosttest.New("-- /var/log/a --\npassword=hunter2\n" + long + "\n-- /var/log/password=hunter2 --\n1\n")
	rig := enginetest.New(t, All(), fake, commandsOn)
	for _, form := range []string{"grep -c %s /var/log/a", "grep -vc %s /var/log/a", "grep -o %s /var/log/a", "grep -rc --include '*%s*' 1 /var/log", "cat /var/log/*%s*"} {
		right, wrong := rig.Ask("run_command", "command", fmt.Sprintf(form, "hun")), rig.Ask("run_command", "command", fmt.Sprintf(form, "xyz"))
		if strings.ReplaceAll(wrong.Text, "xyz", "hun") != right.Text {
			t.Errorf("%s:\n%s\n%s", form, right.Text, wrong.Text)
		}
	}
	if got := printedBy(t, rig, "grep -c needle /var/log/a", "5"); got != "1\n" {
		t.Errorf("a word deep in a long line is counted %q times", got)
	}
}

func TestRefusedCommandsAndProbesTouchNoHost(t *testing.T) {
	for _, c := range []struct{ setting, tool, arg, value string }{
		{"", "run_command", "command", "rm /x"},
		{"", "run_command", "command", "cat /etc/shadow"},
		{"", "run_command", "command", "cat /proc/1/environ"},
		{"", "run_command", "command", "sar -f /root/x"},
		{"paths.deny = ['/srv']", "run_command", "command", "ls /srv/*"},
		{"paths.deny = ['/srv']", "run_command", "command", "find /etc -newer /srv/x"},
		{"profile = 'restricted'", "run_command", "command", "ls /etc"},
		{"profile = 'restricted'", "run_command", "command", "ps aux"},
		{"profile = 'restricted'", "run_command", "command", "pgrep -a x"},
		{"profile = 'restricted'", "run_command", "command", "w"},
		{"profile = 'restricted'", "run_command", "command", "dmesg"},
		{"profile = 'restricted'", "run_command", "command", "journalctl"},
		{"profile = 'restricted'", "run_command", "command", "systemctl status cron"},
		{"profile = 'restricted'", "run_command", "command", "systemctl --failed"},
		{"profile = 'restricted'", "run_command", "command", "tail /var/log/syslog"},
		{"commands.remove = ['ps']", "run_command", "command", "ps"},
		{"commands.remove = ['ip route']", "run_command", "command", "ip r get 10.0.0.1"},
		{"", "net_probe", "target", "localhost"},
		{"probe.targets = ['a.test']", "net_probe", "target", "data.a.test"},
		{"probe.targets = ['http://a.test/']", "net_probe", "target", "http://a.test/?data"},
	} {
		fake := hosttest.New()
		if got := enginetest.New(t, All(), fake, commandsOn, c.setting).Ask(c.tool, c.arg, c.value); got.Status != status.Denied || fake.Uses() != 0 {
			t.Errorf("%v: %d uses of the host, and %s", c, fake.Uses(), got.Text)
		}
	}
}

func TestOperatorsAddCommands(t *testing.T) {
	fake := hosttest.New("-- $ chronyc -n sources --\nntp1 password=hunter2\n")
	entry := "[commands.add.chronyc]\nswitches = '-n'\nverbs.sources = {}"
	rig := enginetest.New(t, All(), fake, commandsOn, entry)
	if got := printedBy(t, rig, "chronyc sources -n", "5"); got != "ntp1 password=[redacted]\n" {
		t.Errorf("got %q", got)
	}
	for _, refused := range []enginetest.Result{
		rig.Ask("run_command", "command", "chronyc makestep"),
		enginetest.New(t, All(), fake, commandsOn, "profile = 'restricted'", entry).Ask("run_command", "command", "chronyc -n sources"),
	} {
		if refused.Status != status.Denied {
			t.Error(refused.Text)
		}
	}
	for text, want := range map[string]string{
		"[commands.add.x]\noptions = { '-n' = '<nubmer>' }": "c.toml:2: commands.add.x.options: no type <nubmer>",
		"[commands.add.x]\noperands = ['<path>,...']":       "cannot be in a list",
		"[commands.add.x]\noperands = ['all|<user>,...']":   "cannot be in a list",
		"[commands.add.x]\nshows = 'all'":                   "must be one of",
		"[commands.add.x]\nswitch = '-a'":                   "switches",
		"[commands.add.'/tmp/x']":                           "bare name",
		"commands.remove = ['lsfo']":                        "lsof",
		"commands.remove = ['ip r']":                        "write route",
		"probe.targets = ['*.test']":                        "wildcard",
		"probe.networks = ['10.0.0.1']":                     "not a network",
	} {
		if _, err := config.Parse("/c.toml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v; want %q", text, err, want)
		}
	}
}

// The lab's own kernel has neither modules nor automounts, so these are staged on a fake host too.
func TestCommandsLoadAndMountNothing(t *testing.T) {
	rig := enginetest.New(t, All(), hosttest.New(`
-- /proc/modules --
udp_diag 1 0 - Live 0x0
-- /proc/self/mountinfo --
1 0 8:1 / / rw - ext4 /dev/sda1 rw
2 1 0:9 / /srv/lazy rw - autofs systemd-1 rw
-- /srv/lazy/ --
-- $ env PROC_NET_TCP=/proc/net/tcp ss -t -i --
from /proc
-- $ du --exclude=/srv/lazy /srv --
4	/srv␀
-- $ find /srv -path /srv/lazy -prune --
/srv␀
`), commandsOn)
	for _, line := range []string{"ss -ti", "du /srv", "find /srv"} {
		if got := rig.Ask("run_command", "command", line); got.Status != status.Partial || !slices.ContainsFunc([]string{"not loaded", "automount"}, func(why string) bool {
			return strings.Contains(got.Text, why)
		}) {
			t.Errorf("%s: %s", line, got.Text)
		}
	}
	if got := rig.Ask("run_command", "command", "ls /srv/lazy"); got.Status != status.Unavailable || !strings.Contains(got.Text, "automount") {
		t.Error(got.Text)
	}
}

func TestDmesgShowsItsEnd(t *testing.T) {
	rig := enginetest.New(t, All(), hosttest.New("-- $ dmesg --syslog --\n1\n2\n3\n"), commandsOn)
	if got := rig.Ask("run_command", "command", "dmesg", "limit", "1"); !strings.Contains(got.Text, "\n  3\n") || printedBy(t, rig, "dmesg", "2") != "1\n2\n3\n" {
		t.Error(got.Text)
	}
}

func TestProgramsGetNoPatternForNamesThatHideSomething(t *testing.T) {
	const printed = `
-- $ pgrep --signal=0 x --
7
-- $ systemctl --no-pager --full --no-ask-password is-active --
active
`
	machine := func(process, unit string) *hosttest.Fake {
		return hosttest.New(printed + "-- /proc/7/comm --\n" + process + "\n-- $ systemctl --no-pager list-units --\n* " + unit + " loaded failed failed X\n" +
			"-- $ systemctl --no-pager list-unit-files --\n" + unit + " enabled\n-- $ journalctl --no-pager --quiet --field=_SYSTEMD_UNIT --\n" +
			"-- $ journalctl --no-pager --quiet --field=UNIT --\n" + unit + "\n")
	}
	ask := func(fake *hosttest.Fake, line string) enginetest.Result {
		return enginetest.New(t, All(), fake, commandsOn, "mask.ip_addresses = true").Ask("run_command", "command", line)
	}
	hiding := machine("token=hunter2", "tunnel@203.0.113.9.service")
	for _, line := range []string{
		"pgrep x", "pidstat -C x", "lsof -c x", "systemctl is-active 't*'", "systemctl cat 't*'", "systemctl list-unit-files 't*'", "journalctl -u 't*'",
	} {
		if got := ask(hiding, line); got.Status != status.Denied || !strings.Contains(got.Text, "before it is redacted") {
			t.Errorf("%s: %s", line, got.Text)
		}
	}
	plain := machine("nginx", "nginx.service")
	for _, got := range []enginetest.Result{ask(plain, "pgrep x"), ask(plain, "systemctl is-active 'n*'"), ask(hiding, "systemctl is-active cron")} {
		if got.Status != status.OK {
			t.Error(got.Text)
		}
	}
}

func TestCommandsCannotSpellOutAMaskedValue(t *testing.T) {
	rig := enginetest.New(t, All(), hosttest.New("-- /var/log/203.0.113.9 --\n1\n"), commandsOn, "mask.ip_addresses = true")
	if got := rig.Ask("run_command", "command", "grep -r --include '203.0.1*' 1 /var/log"); !strings.Contains(got.Text, "no output") {
		t.Error(got.Text)
	}
	for _, line := range []string{`ss dst 203.0.'0'.0/16`, `id 203\.0.113.9`, `systemctl show 'getty@\x3203.0.113.9'`, "systemctl show 203.0.113.9-1.device"} {
		if got := rig.Ask("run_command", "command", line); !strings.Contains(got.Text, "[mask] hides") {
			t.Errorf("%s: %s", line, got.Text)
		}
	}
}

func TestAWordThatAProgramCutIsLeftOut(t *testing.T) {
	line := "ops pts/0 psql " + strings.Repeat("-q ", 140) + "postgres://app:hunt"
	rig := enginetest.New(t, All(), hosttest.New("-- $ env PROCPS_FROMLEN=46 w --\n"+line+"\nann pts/1 vim notes\n"), commandsOn)
	if got := printedBy(t, rig, "w", "5"); !strings.HasSuffix(got, "-q …\nann pts/1 vim notes\n") {
		t.Error(got)
	}
}

func TestAFormatCannotComposeAMaskedValue(t *testing.T) {
	fake := hosttest.New("-- /etc/a --\n-- $ date --date=2020-01-09 --\n20.1.9.0\n-- $ date +%s --\n1578528000\n-- $ stat -c 203.0.113.%h --\n203.0.113.1\n")
	rig := enginetest.New(t, All(), fake, commandsOn, "mask.ip_addresses = true")
	for _, line := range []string{"date -d 2020-01-09 +%y.%-m.%-d.%-H", "stat -c 203.0.113.%h /etc/a"} {
		if got := rig.Ask("run_command", "command", line); got.Status != status.Denied || !strings.Contains(got.Text, "leave the format out") {
			t.Errorf("%s: %s", line, got.Text)
		}
	}
	if got := printedBy(t, rig, "date +%s", "5"); got != "1578528000\n" {
		t.Error(got)
	}
}

func TestNoChosenNameReachesADirectoryService(t *testing.T) {
	archive := "-- /etc/passwd --\nann:x:7:7::/:/bin/sh\n-- /etc/group --\nann:x:7:\n-- /etc/services --\nann\t\t7/tcp\n" +
		"-- /proc/self/mountinfo --\n1 0 8:1 / / rw - ext4 /dev/sda1 rw\n"
	for _, program := range []string{"id", "groups", "getent", "ps", "env", "pgrep", "pstree", "lsof", "find", "ss"} {
		archive += "-- $ " + program + " --\nran\n"
	}
	rig := enginetest.New(t, All(), hosttest.New(archive), commandsOn)
	for _, form := range []string{
		"id %s", "groups ann %s", "getent passwd %s", "getent group %s", "getent services %s", "ps -u ann,%s", "ps -U %s", "ps -G %s", "top -u %s",
		"pgrep -u %s", "pstree %s", "lsof -u %s", "find /etc -user %s", "find /etc -group %s", "ss dport = :%s", "ss dst :%s",
	} {
		for name, allowed := range map[string]bool{"ann": true, "70001": true, "an": false, "123456789012345": false} {
			got := rig.Ask("run_command", "command", fmt.Sprintf(form, name))
			if strings.Contains(got.Text, "directory service") == allowed || strings.Contains(got.Text, " ran") != allowed {
				t.Errorf("%s with %s: %s", form, name, got.Text)
			}
		}
	}
}

func TestDeniedNamesStayOutOfBusyBoxListings(t *testing.T) {
	fake := hosttest.New("-- /srv/a/ --\n-- /srv/b/ --\n-- /proc/self/mountinfo --\n1 0 8:1 / / rw - ext4 /dev/sda1 rw\n" +
		"-- $ stat --\n-- $ ls -Q --\n/srv/a:\n\"one\"\n\n/srv/b:\n\"payroll\"\n\"two\"\n")
	rig := enginetest.New(t, All(), fake, commandsOn, "paths.deny = ['/srv/b/payroll']")
	if got := printedBy(t, rig, "ls /srv/a /srv/b", "9"); got != "/srv/a:\none\n\n/srv/b:\ntwo\n" {
		t.Error(got)
	}
}

func TestJournalctlMarksBoots(t *testing.T) {
	entry := func(boot, message string) string {
		return "__REALTIME_TIMESTAMP=1798891200000000\n_BOOT_ID=" + boot + "\nMESSAGE=" + message + "\n\n"
	}
	rig := enginetest.New(t, All(), hosttest.New("-- $ journalctl --\n"+entry("new", "3")+entry("old", "2")+entry("old", "1")+
		"-- $ journalctl --boot=0 --\n"+entry("new", "3")), commandsOn)
	for flags, want := range map[string]string{
		"": "1\n2\n-- Boot new --\n3\n", "-n 2": "2\n-- Boot new --\n3\n", "-r": "3\n-- Boot old --\n2\n1\n", "-q": "1\n2\n3\n", "-e": "3\n",
	} {
		for _, limit := range []string{"1", "2", "9"} {
			if got := printedBy(t, rig, "journalctl -o cat "+flags, limit); got != want {
				t.Errorf("%q, by %s: got %q", flags, limit, got)
			}
		}
	}
}

func TestJournalctlTakesAges(t *testing.T) {
	now := time.Unix(1798891200, 0)
	for text, age := range map[string]time.Duration{
		"10 mins ago": 10 * time.Minute, "30 secs ago": 30 * time.Second, "2 hrs ago": 2 * time.Hour, "-1h 30min": 90 * time.Minute, "2 days ago": 48 * time.Hour,
	} {
		if at, err := journalTime(text, now); err != nil || now.Sub(at) != age {
			t.Errorf("%s: %v, %v", text, now.Sub(at), err)
		}
	}
}

func TestSysctlNamesALinkWithADot(t *testing.T) {
	rig := enginetest.New(t, All(), hosttest.New("-- /proc/sys/net/ipv4/conf/eth0.5/rp_filter --\n2\n"), commandsOn)
	for _, key := range []string{"net.ipv4.conf.eth0/5.rp_filter", "net/ipv4/conf/eth0.5/rp_filter"} {
		if got := printedBy(t, rig, "sysctl "+key, "5"); got != "net.ipv4.conf.eth0/5.rp_filter = 2\n" {
			t.Error(got)
		}
	}
}
