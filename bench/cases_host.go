package main

import "github.com/auscult/auscult/test/lab"

// connections is 10,000 TCP sockets, a thousand to a process.
var connections = load{
	Up: `cat >/run/connections.py <<'PY'
import os, socket, sys, time
for n in range(10 * int(sys.argv[1])):
    server = socket.create_server(("127.0.0.1", 20000 + n))
    held = [(socket.create_connection(server.getsockname()), server.accept()) for _ in range(500)]
    if os.fork() == 0:
        time.sleep(86400)
    held = None
PY
systemd-run -q --unit connections -p Type=forking -p TimeoutStartSec=10min python3 /run/connections.py $SCALE`,
	Down: "systemctl stop connections",
}

// crowd is 10,000 files in one directory.
var crowd = load{
	Up:   `mkdir /srv/crowd && cd /srv/crowd && seq -f file%06g $((10000 * SCALE)) | xargs touch && echo x >file000007`,
	Down: "rm -r /srv/crowd",
}

func hostCases() []benchCase {
	local, ssh := goal{Classic: 1, Peer: 0.5}, goal{Classic: 1, Trips: 3}
	cases := []benchCase{
		{Name: "system_info, hardware", Tool: "system_info", Args: lab.Args{"section": "hardware"}, Classic: "lscpu; lspci; systemd-detect-virt --vm || :", PeerClassic: "lscpu", Want: "CPU"},
		{Name: "disk_usage, devices", Tool: "disk_usage", Args: lab.Args{"section": "devices"}, Classic: "lsblk", Want: "disk"},
		{Name: "socket_list", Tool: "socket_list", Classic: "ss -t -u -l -n -p", Want: "nginx"},
		{
			Name: "process_info", Tool: "process_info", Args: lab.Args{"pid": 1}, Load: sleepers, Want: "systemd",
			Classic: "ps -e -f --forest; ls -l /proc/1/fd; cat /proc/1/limits; ss -ap", PeerClassic: "ps -e -f",
		},
		{Name: "socket_list, many sockets", Tool: "socket_list", Load: connections, Classic: "ss -t -u -l -n -p", Want: "python3"},
		{
			Name: "socket_list, many connections", Tool: "socket_list", Args: lab.Args{"state": "established"}, Load: connections,
			Classic: "ss -t -n -p", Want: "python3",
		},
		{
			Name: "socket_list, one port", Tool: "socket_list", Args: lab.Args{"port": 20003}, Load: connections,
			Classic: "ss -t -u -a -n -p '( sport = :20003 or dport = :20003 )'", PeerClassic: "ss -t -u -n -p", Want: "python3",
		},
		{Name: "file_list", Tool: "file_list", Args: lab.Args{"path": "/srv/crowd"}, Load: crowd, Classic: "ls -l /srv/crowd", Want: "file000007"},
		{
			Name: "file_list by size", Tool: "file_list", Args: lab.Args{"path": "/srv/crowd", "sort": "size"}, Load: crowd,
			Classic: "ls -l -S /srv/crowd", PeerClassic: "ls -l -t /srv/crowd", Want: "file000007",
		},
		{
			Name: "disk_usage of a path", Tool: "disk_usage", Args: lab.Args{"path": "/srv"}, Load: crowd,
			Classic: "du -x -h /srv", PeerClassic: "du -h /srv", Want: "/srv/crowd",
		},
	}
	for i := range cases {
		cases[i].Local, cases[i].SSH = local, ssh
	}
	return cases
}
