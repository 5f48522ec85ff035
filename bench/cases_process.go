package main

import "github.com/auscult/auscult/test/lab"

// sleepers is 1,000 idle processes.
var sleepers = load{
	Up: `systemd-run -q --unit sleepers -p Type=forking -p TasksMax=infinity -p TimeoutStartSec=10min \
		sh -c "for i in \$(seq $((1000 * SCALE))); do sleep 1d & done"`,
	Down: "systemctl stop sleepers",
}

// sessionOfSleepers is no service, since one that has only just taken so much memory is a lead, and is watched for a leak.
var sessionOfSleepers = load{
	Up:   `systemd-run -q --scope --unit sleepers -p TasksMax=infinity sh -c "for i in \$(seq $((1000 * SCALE))); do sleep 1d & done" >/dev/null 2>&1`,
	Down: "systemctl stop sleepers.scope",
}

func processCases() []benchCase {
	return []benchCase{
		{Name: "diagnose, an idle host", Tool: "diagnose", Classic: "top -bn2 -d0.2", Local: goal{Classic: 1}, SSH: goal{Classic: 2, Trips: 12}},
		{
			Name: "process_list by memory", Tool: "process_list", Args: lab.Args{"sort": "memory"}, Load: sleepers,
			Classic: "ps aux", PeerClassic: "ps -e -f --sort -rss", Want: "sleep",
			Local: goal{Classic: 0.5}, SSH: goal{Classic: 1},
		},
		{
			Name: "process_list by CPU", Tool: "process_list", Args: lab.Args{"sort": "cpu"}, Load: sleepers,
			Classic: "top -bn2 -d0.2", Want: "root",
			Local: goal{Classic: 0.6}, SSH: goal{Classic: 1},
		},
		{
			Name: "diagnose", Tool: "diagnose", Load: sessionOfSleepers, Classic: "top -bn2 -d0.2",
			Local: goal{Classic: 1}, SSH: goal{Classic: 2, Trips: 12},
		},
	}
}
