package main

import "github.com/auscult/auscult/test/lab"

// changeCases only propose, so they race the command that would show the same preview.
func changeCases() []benchCase {
	staged := load{
		Settings: `tools.toolsets = ['change']
paths.write = ['/srv/app']
change = { units = ['nginx'], packages = ['zsh'], processes = ['sleep'], scripts = true, proposals_per_hour = 1000 }`,
		Up: `mkdir /srv/app; seq -f 'setting%g = on' $((2000 * SCALE)) >/srv/app/app.conf
			systemd-run -q --unit idle -p Type=exec sleep 1d; systemctl show -P MainPID idle`,
		Down: "systemctl stop idle; rm -r /srv/app",
	}
	cases := []benchCase{
		{Tool: "propose_file_write", Args: lab.Args{"path": "/srv/app/new.conf", "content": "fresh"}, Classic: "echo fresh | diff -u /dev/null - || :", Want: "+fresh"},
		{
			Tool: "propose_file_edit", Args: lab.Args{"path": "/srv/app/app.conf", "old_text": "setting777 = on", "new_text": "setting777 = off"},
			Classic: "sed 's/^setting777 = on/setting777 = off/' /srv/app/app.conf | diff -u /srv/app/app.conf - || :", Want: "+setting777 = off",
		},
		{Tool: "propose_unit_change", Args: lab.Args{"unit": "nginx", "action": "reload"}, Classic: "systemctl status nginx", Want: "nginx.service"},
		{Tool: "propose_package_change", Args: lab.Args{"package": "zsh", "action": "remove"}, Classic: "apt-get -s remove zsh", Want: "zsh"},
		{Tool: "propose_signal", Args: lab.Args{"pid": printed}, Classic: "ps -f -C sleep", Want: "sleep"},
		{Tool: "propose_script", Args: lab.Args{"script": "echo mended"}, Classic: "bash -n -c 'echo mended' && echo script", Want: "script"},
		{Tool: "change_status", Classic: "uname"},
	}
	for i := range cases {
		cases[i].Name, cases[i].Load, cases[i].NoSSH = cases[i].Tool, staged, true
	}
	return cases
}
