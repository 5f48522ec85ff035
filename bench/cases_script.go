package main

import "github.com/auscult/auscult/test/lab"

// scriptCases race the whole call, with its records, against bare bubblewrap with the same namespaces.
func scriptCases() []benchCase {
	const bwrap = "bwrap --unshare-all --die-with-parent --ro-bind / / --dev /dev --proc /proc "
	const settings = "tools.toolsets = ['script']\npaths.read = ['/srv/many']"
	many := load{Settings: settings, Down: "rm -r /srv/many", Up: "mkdir /srv/many; cd /srv/many; seq $((2000 * SCALE)) | while read n; do echo line $n >$n.log; done"}
	return []benchCase{
		// Every answer must hold something, so this is "sh -c true" with a word of output.
		{Name: "run_script, empty", Tool: "run_script", Args: lab.Args{"script": "pwd"}, Classic: bwrap + "sh -c pwd", Want: "/", Load: many, NoSSH: true, Local: goal{Classic: 2}},
		{
			Name: "run_script, Python", Tool: "run_script", Args: lab.Args{"script": "print(6 * 7)", "language": "python"},
			Classic: bwrap + "python3 -I -c 'print(6 * 7)'", Want: "42", Load: many, NoSSH: true,
		},
		// The broker's worst case: many opens, and little to read.
		{
			Name: "run_script, 2,000 files", Tool: "run_script", Args: lab.Args{"script": "grep -r 'line 1999$' /srv/many"},
			Classic: bwrap + "grep -r 'line 1999$' /srv/many", Want: "1999.log", Load: many, NoSSH: true,
		},
	}
}
