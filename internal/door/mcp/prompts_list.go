package mcp

import (
	"encoding"

	"github.com/auscult/auscult/internal/tool"
)

// prompts lists them all. Only a step's own call names a tool, so that leaving the step out leaves the tool out.
func prompts() []prompt {
	type fixed = map[string]string
	moment := func() encoding.TextUnmarshaler { return new(tool.Time) }
	since := func(fallback string) promptArg {
		return promptArg{name: "since", help: "Start: 90m, 2h, 7d, 03:00 or a date. Default " + fallback + ".", fallback: fallback, grammar: moment}
	}
	start, window, unit, path := []string{"since"}, []string{"since", "until"}, []string{"unit"}, []string{"path"}
	return []prompt{{
		name: "health_check", title: "Health check", description: "Check uptime, memory, disks, processes, logs and the network.",
		goal: "Check this host's health, and sum it up with the worst first.",
		steps: []step{
			{"diagnose", nil, nil, "known faults and their causes"},
			{"system_info", nil, nil, "uptime, load, memory and pressure"},
			{"disk_usage", nil, nil, "space and inodes"},
			{"process_list", nil, fixed{"sort": "cpu"}, "the top processes"},
			{"log_summary", nil, fixed{"since": "24h", "level": "warning"}, "what is new or surging"},
			{"network_info", nil, nil, "links, routes and errors"},
		},
	}, {
		name: "failing_service", title: "Failing service", description: "Find why a systemd unit fails.",
		args: []promptArg{
			{name: "unit", help: "The unit, such as nginx.", required: true, grammar: func() encoding.TextUnmarshaler { return new(tool.Unit) }},
			since("24h"),
		},
		goal: "Find why this unit fails. The cause may lie in what it depends on.",
		steps: []step{
			{"diagnose", unit, nil, "the likely cause"},
			{"service_status", unit, nil, "how it ended, its limits and its dependencies"},
			{"log_summary", []string{"unit", "since"}, nil, "what it has been saying"},
			{"timeline", start, nil, "what changed before it began to fail"},
		},
	}, {
		name: "slow_host", title: "Slow host", description: "Find what a slow host is short of, and what uses it.",
		args: []promptArg{since("24h")},
		goal: "Find whether this host is short of CPU, memory, disk or network, and what uses it.",
		steps: []step{
			{"diagnose", nil, nil, "saturation, throttling and hung mounts"},
			{"system_info", nil, nil, "load and pressure, which tell the scarce resource"},
			{"process_list", nil, fixed{"sort": "cpu"}, "who uses it; sort by memory or io if that is the scarce one"},
			{"metric_history", start, nil, "when it began, and whether it is usual"},
			{"timeline", start, nil, "what changed then"},
		},
	}, {
		name: "full_disk", title: "Full disk", description: "Find what fills a file system, and what is safe to free.",
		args: []promptArg{{name: "path", help: "A directory on it, if known.", grammar: func() encoding.TextUnmarshaler { return new(tool.Path) }}},
		goal: "Find what fills the disk, whether it still grows, and what could safely be freed.",
		steps: []step{
			{"diagnose", path, nil, "what is full, and what failed because of it"},
			{"disk_usage", path, nil, "space and inodes; with a path, what is largest below it"},
			{"disk_usage", nil, fixed{"section": "deleted"}, "deleted files that are still open"},
			{"process_list", nil, fixed{"sort": "io"}, "who is writing now"},
		},
	}, {
		name: "incident_review", title: "Incident review", description: "Reconstruct what happened in a window of time.",
		args: []promptArg{since("24h"), {name: "until", help: "End, in the same forms. Default now.", grammar: moment}},
		goal: "Review the incident in this window: its start, its impact, its cause and its end. Order alone shows no cause, so tell what is known from what is inferred.",
		steps: []step{
			{"timeline", window, nil, "what happened and what changed"},
			{"metric_history", window, nil, "load, and the processes behind its peaks"},
			{"log_summary", window, fixed{"level": "warning"}, "what was new or surging"},
			{"diagnose", window, nil, "causes, and whether any remain"},
		},
	}}
}
