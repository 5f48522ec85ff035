package main

import "github.com/auscult/auscult/test/lab"

// simpleCases do little work, so they show the cost of a call itself.
func simpleCases() []benchCase {
	local, ssh := goal{Peer: 0.5}, goal{Classic: 0.3, Peer: 0.5, Trips: 2}
	return []benchCase{
		// The floor of every call: the protocol and two durable records, with no host touched.
		{Name: "host_list", Tool: "host_list", Classic: "uname"},
		{Name: "server_status", Tool: "server_status", Classic: "uname"},
		{Name: "system_info", Tool: "system_info", Classic: "uptime", Want: "load", Local: local, SSH: ssh},
		{Name: "disk_usage", Tool: "disk_usage", Classic: "df -hT", Want: "overlay", Local: local, SSH: ssh},
		{
			Name: "file_read", Tool: "file_read", Args: lab.Args{"path": "/etc/nginx/nginx.conf"},
			Classic: "cat /etc/nginx/nginx.conf", Want: "worker_processes", Local: local, SSH: ssh,
		},
	}
}
