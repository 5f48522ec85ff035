package main

import "github.com/auscult/auscult/test/lab"

func serviceCases() []benchCase {
	return []benchCase{
		{Name: "service_list", Tool: "service_list", Classic: "systemctl list-units --type service --no-pager", Want: "nginx"},
		{
			Name: "service_status", Tool: "service_status", Args: lab.Args{"unit": "nginx"},
			Classic: "systemctl status nginx", Want: "running",
		},
		{Name: "socket_list", Tool: "socket_list", Classic: "ss -t -u -l -n -p", Want: "nginx"},
		{
			Name: "log_search, a unit's journal", Tool: "log_search", Args: lab.Args{"unit": "nginx"},
			Classic: "journalctl -u nginx -n 50 --no-pager", Want: "Started",
		},
	}
}
