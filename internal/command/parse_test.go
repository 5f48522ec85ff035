package command

import (
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestBuiltinTableIsValid(t *testing.T) {
	programs := map[string]Entry{}
	for names, e := range Builtin() {
		for name := range strings.FieldsSeq(names) {
			if _, twice := programs[name]; twice {
				t.Errorf("%s is listed twice", name)
			}
			programs[name] = e
		}
	}
	Table{Add: programs}.Check(func(key string, err error) {
		if err != nil {
			t.Errorf("%s: %v", key, err)
		}
	})
}

func TestWhatProgramsAreGiven(t *testing.T) {
	for text, want := range map[string]string{
		"\ufeff/usr/bin/uptime\r\n":      "",
		"ls -ltr":                        "-l -t -r -Q /srv/",
		"ls --color=auto -d a/ /etc//b":  "-d -Q /srv/a/ /etc/b",
		"ls -- -l":                       "-Q /srv/-l",
		"du -hd1 'a b'":                  "-h --max-depth=1 --null /srv/a b",
		"ps aux":                         "a u x -ww",
		"ps -aux":                        "a u x -ww",
		"ps -ef":                         "-A -f -ww",
		"ps -auxe":                       "-a --user=xe -ww",
		"ps -u eve":                      "--user=eve -ww",
		"ps axo pid,cmd,rss":             "a x --format=pid --format=rss --format=cmd -ww",
		"top":                            "-n 1 -b -w 512",
		"top -bn2":                       "-n 2 -b -w 512",
		"sar -12":                        "-12",
		"date -Is":                       "-Is",
		"mount --types=nfs":              "-t nfs",
		"ss -t dst [2001:db8::1]:22":     "-t dst [2001:db8::1]:22",
		"ip r get 2001:DB8::1":           "route get 2001:DB8::1",
		"last -5":                        "-n 5 -w",
		"lsof -i :22 +L1":                "-i:22 +L1 -n +c0",
		"lsof -i /var":                   "-i -n +c0 /var",
		"ip -br a s dev lo":              "-br address show dev lo",
		"ss -ln":                         "-l -n --query=tcp,udp,raw,unix",
		"ss -4l":                         "-4 -l --query=tcp,udp,raw",
		"ss -4x":                         "-4 -x --query=tcp,udp,raw",
		"ss -x":                          "-x",
		"ss -s":                          "-s",
		"ss -s state all":                "-s --query=tcp,udp,raw,unix state all",
		"systemctl -l status -n 5 nginx": "--lines=5 --no-pager --full --no-ask-password --lines=0 status nginx",
		`find -name '*.a' -o \! -empty -maxdepth 2`: "/srv/ -maxdepth 2 ( -name *.a -o ! -empty ) -print0",
	} {
		line, err := Table{}.Parse(text, "/srv")
		if got := strings.Join(line.Args(nil), " "); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestRefusalsNameTheFaultAndTheWayOut(t *testing.T) {
	for text, want := range map[string]string{
		"ps aux | grep x":                    `"|" is an operator`,
		"id; id":                             `";" is an operator`,
		"id && id":                           `"&" is an operator`,
		"id 2>/dev/null":                     `">" is a redirection`,
		"ls $(id)":                           "substitution",
		`ls "$HOME"`:                         "substitution",
		"ls `id`":                            "substitution",
		"ls ~":                               "expansion",
		"ls /{a,b}":                          "expansion",
		"id\nid":                             "line break",
		"ls 'a":                              "not closed",
		" ":                                  "no command",
		"A=b id":                             "variable",
		"/tmp/ls":                            "not in the table",
		"uptmie":                             "uptime",
		"sudo ls":                            "leave it out",
		"curl example.com":                   "net_probe",
		"env":                                "environment",
		"ps auxe":                            "environments",
		"ps -o environ":                      "does not take",
		"ps -o cmd:20":                       "does not take",
		"ps -o exe:9":                        "does not take",
		"ps -o unit:9":                       "does not take",
		"ps -o exe,cmd":                      "would cut",
		"stat -c %n.1 /etc":                  "does not take",
		"lsof -c -r":                         "does not take",
		"ps -o cmd -o args":                  "would cut",
		"ps --sort=args":                     "does not take",
		"ps aux --cols 40":                   "cuts command lines",
		"top -bc":                            "process_list",
		"top -n 0":                           "<count>",
		"pgrep -af x":                        "process_list",
		"pidstat -l":                         "process_list",
		"vmstat 1":                           "<count> <count>",
		"iostat -p 5":                        "does not take",
		"free -s 1":                          "for ever",
		"tail -f /var/log/syslog":            "for ever",
		"head -c 9 /etc/passwd":              "before it is redacted",
		"dmesg -C":                           "changes",
		"journalctl -f":                      "for ever",
		"journalctl MESSAGE=x":               "does not allow",
		"journalctl _CMDLINE=x":              "does not allow",
		"journalctl -o verbose":              "does not take",
		"journalctl --vacuum-time=1":         "changes the journal",
		"systemctl restart nginx":            "changes the host",
		"systemctl show-environment":         "environment",
		"systemctl show --value x":           "use -p",
		"systemctl -H other status":          "another manager",
		`find / -exec id \;`:                 "runs a program",
		"find / -delete":                     "writes",
		`find / \) -o \(`:                    "parentheses",
		"find -L /":                          "follows links",
		"find / -readable":                   "follows links",
		"ls -lR":                             "find PATH -ls",
		"ls -y":                              "it takes -1 -a",
		"ls /a/../b":                         `".."`,
		"ls /home/*/x":                       "last part",
		"stat -c %.5n /etc":                  "does not take",
		"date 01010000":                      "does not allow",
		`date -d 'TZ="/etc/shadow"'`:         "does not take",
		"hostname other":                     "no operand",
		"mount /dev/sda /mnt":                "no operand",
		"sysctl vm.swappiness=1":             "does not allow",
		"sysctl vm/../../x":                  "does not allow",
		"ip link set lo down":                "changes the host",
		"ip netns exec a id":                 "run a program",
		"ip route get example.com":           "<address>",
		"ss dst example.com":                 "does not allow",
		"ss dst 2001:db8::1:22":              "<endpoint>",
		"ss '( sport = :data )'":             "does not allow",
		"lsof -i:data":                       "does not take",
		"ip r get ::ffff:cb00:7109":          "<address>",
		"ip r get ::cb00:7109":               "<address>",
		"ip r get 0:0:2001:db8:0:0:0:1":      "<address>",
		"ss -K":                              "closes sockets",
		"lsof -i@example.com":                "does not take",
		"getent hosts example.com":           "net_probe",
		"dpkg -i x.deb":                      "does not allow",
		"apt-cache -o a=b policy":            "does not allow",
		"id -- -x":                           "does not allow",
		"id " + strings.Repeat("a", MaxLine): "longer than",
	} {
		if _, err := (Table{}).Parse(text, "/"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v; want %q", text, err, want)
		}
	}
}

func TestGrepPatternsAgreeWithGrep(t *testing.T) {
	lines := []string{"a+b", "aab", "a|b", "b", "(x)", "xx", "*a", "a$b", `a\b`, "a^b", "foo bar", "foobar", "a]"}
	for _, flagsAndPattern := range [][2]string{
		{"-h", "a+b"}, {"-E", "a+b"}, {"-h", `a\+b`}, {"-h", "a|b"}, {"-h", `^b\|^x`}, {"-h", "(x)"}, {"-h", `\(x\)\{2\}`}, {"-h", "*a"},
		{"-h", "a$b"}, {"-h", "b$"}, {"-h", "a^b"}, {"-h", `[\]`}, {"-h", `[]|]`}, {"-h", `[[:space:](]`}, {"-h", `\<bar`}, {"-w", "foo"},
		{"-F", "a+b"}, {"-x", "b"}, {"-w", "(x)"}, {"-E", "^a{,2}b"}, {"-h", `^a\{,2\}b`},
	} {
		real := exec.CommandContext(t.Context(), "grep", flagsAndPattern[0], "-e", flagsAndPattern[1])
		real.Stdin = strings.NewReader(strings.Join(lines, "\n"))
		want, err := real.Output()
		if err != nil {
			t.Fatalf("%v: %v", flagsAndPattern, err)
		}
		pattern, err := GrepPattern(Line{Flags: []Arg{{Flag: flagsAndPattern[0]}}}, flagsAndPattern[1:])
		if err != nil {
			t.Fatal(err)
		}
		got := slices.DeleteFunc(slices.Clone(lines), func(l string) bool { return !regexp.MustCompile(pattern).MatchString(l) })
		if strings.Join(got, "\n")+"\n" != string(want) {
			t.Errorf("%v as %s: got %q; grep gives %q", flagsAndPattern, pattern, got, want)
		}
	}
}

// FuzzParse holds that quoting loses nothing, and that whatever is accepted is made only of what the table allows.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"ps -eo pid,cmd --sort=-rss", `find . \( -name "*.a" -o -size +1M \) -ls`, "ip -br a s dev lo", "lsof -nPi:22 +L1", `grep -rne 'a\|b$' a`,
		"systemctl --no-pager status -n5 a", "tail -20 -- a*", "journalctl -b -1 -u a _PID=1", "ss -tn state all dst :22", "du --exclude=/a -sh",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		words, err := Split(text)
		if err != nil {
			return
		}
		var quoted []string
		for _, word := range words {
			quoted = append(quoted, "'"+strings.ReplaceAll(word, "'", `'\''`)+"'")
		}
		if again := strings.Join(quoted, " "); len(again) <= MaxLine {
			if same, err := Split(again); !slices.Equal(same, words) {
				t.Fatalf("%q became %q, %v", words, same, err)
			}
		}
		_, _ = GrepPattern(Line{}, words) // it must not panic
		if parts, err := GrepParts(Line{Flags: []Arg{{Flag: "-w"}}}, words); err == nil {
			parts(text) // and this must end
		}
		line, err := Table{}.Parse(text, "/srv")
		if err != nil {
			return
		}
		if !slices.Contains(Table{}.Programs(), line.Program) {
			t.Fatalf("the program %q", line.Program)
		}
		for a := range line.Values() {
			_, _, isOption := spelled(line.Entry.Options, a.Flag)
			aliased := false
			for _, flags := range line.Entry.Aliases {
				aliased = aliased || among(flags, a.Flag)
			}
			switch {
			case a.Flag != "" && !isOption && (a.valued || !aliased && !among(line.Entry.Switches, a.Flag)):
				t.Fatalf("the flag %q", a.Flag)
			case a.Flag == "" && strings.HasPrefix(a.Value, "-") && !line.Entry.Handler.Reader():
				t.Fatalf("the operand %q reads as a flag", a.Value)
			case a.Kind.IsPath() && (!path.IsAbs(a.Value) || path.Clean(a.Value) != a.Value):
				t.Fatalf("the path %q", a.Value)
			}
		}
		if args := line.Args([]string{"/a"}); strings.ContainsAny(strings.Join(args, ""), "\x00\n") {
			t.Fatalf("the arguments %q", args)
		}
	})
}
