package main

import "github.com/auscult/auscult/test/lab"

func serviceCases() []benchCase {
	// Locally there is no goal: these must run the classic program itself.
	ssh := goal{Classic: 1, Trips: 3}
	return []benchCase{
		{Name: "service_list", Tool: "service_list", Classic: "systemctl list-units --type service --no-pager", Want: "nginx", SSH: ssh},
		{
			Name: "service_status", Tool: "service_status", Args: lab.Args{"unit": "nginx"},
			Classic: "systemctl status nginx", Want: "running", SSH: ssh,
		},
		{
			Name: "log_search, a unit's journal", Tool: "log_search", Args: lab.Args{"unit": "nginx"},
			Classic: "journalctl -u nginx -n 50 --no-pager", Want: "Started", SSH: ssh,
		},
	}
}
