package main

import "github.com/auscult/auscult/test/lab"

const bigLog = "/var/log/bench/app.log"

// gigabyteOfLog writes $SCALE GB of mixed lines, 100 a second from 1 March 2026. The rare words are near its
// start, so that a search from the end reads all of it, as grep does.
func gigabyteOfLog() load {
	return load{Down: "rm -r /var/log/bench", Up: `mkdir -p /var/log/bench && awk -v size="${SCALE}e9" 'BEGIN {
	split("/cart /api/v2/items /login /assets/main.css /search?q=shoes /api/v2/stock", paths)
	for (n = 0; bytes < size; n++) {
		if (n % 100 == 0) {
			s = n / 100
			second = sprintf("2026-03-%02dT%02d:%02d:%02d", 1 + s / 86400, s / 3600 % 24, s / 60 % 60, s % 60)
		}
		r = rand(); id = int(rand() * 1e9)
		if (n == 1000) text = "kernel: worker[71]: segfault at 0 ip 00007f3a in libc.so.6"
		else if (n == 2000) text = "orders[88]: ERROR deadlock detected while locking tuple (4,12)"
		else if (n == 3000) text = "orders[88]: ERROR index is corrupted near block 5521"
		else if (n == 4000) text = "gateway[64]: INFO GET /cart status=200 bytes=1 duration=98765ms client=10.0.0.1"
		else if (r < 0.55) text = sprintf("gateway[64]: INFO GET %s status=200 bytes=%d duration=%dms client=10.%d.%d.%d request=%08x",
			paths[1 + id % 6], id % 50000, id % 997, id % 13, id % 251, id % 241, id)
		else if (r < 0.85) text = sprintf("orders[88]: DEBUG reserved %d items for customer %d from warehouse %d", id % 9, id % 100000, id % 17)
		else if (r < 0.99) text = sprintf("mailer[93]: INFO queued message %d for delivery through relay-%d after %d attempts", id, id % 4, id % 3)
		else text = sprintf("orders[88]: WARN connection to replica-%d was reset, retrying in %d ms", id % 5, id % 800)
		line = sprintf("%s.%02d0000+00:00 web1 %s", second, n % 100, text)
		print line; bytes += length(line) + 1
	}
}' >` + bigLog + " && sync " + bigLog}
}

// searchCases race ripgrep locally and grep over SSH, except where they read only a part of the file.
func searchCases() []benchCase {
	whole := func(name, argument, pattern, want string, ripgrep float64) benchCase {
		return benchCase{
			Name: "log_search " + name, Tool: "log_search", Args: lab.Args{"path": bigLog, argument: pattern}, Want: want, Load: gigabyteOfLog(),
			Classic: "rg '" + pattern + "' " + bigLog, SSHClassic: "LC_ALL=C grep -E '" + pattern + "' " + bigLog,
			Local: goal{Classic: ripgrep}, SSH: goal{Classic: 1.2},
		}
	}
	part := func(name string, args lab.Args, pattern, want string) benchCase {
		args["path"] = bigLog
		return benchCase{
			Name: "log_search " + name, Tool: "log_search", Args: args, Want: want, Load: gigabyteOfLog(),
			Classic: "LC_ALL=C grep '" + pattern + "' " + bigLog + " | tail -n 50", Local: goal{Classic: 0.05}, SSH: goal{Classic: 0.05},
		}
	}
	return []benchCase{
		whole("word", "match", "segfault", "libc.so.6", 0.8),
		whole("three words", "regex", "segfault|deadlock|corrupted", "tuple", 0.5),
		whole("regex, rare literal", "regex", `deadlock .* tuple \([0-9]+,`, "tuple", 2),
		whole("regex, common literal", "regex", `duration=[0-9]{5}ms`, "98765", 2),
		part("ten minutes", lab.Args{"match": "replica-3", "since": "2026-03-01T11:00:00Z", "until": "2026-03-01T11:10:00Z"}, "T11:0.*replica-3", "T11:09:5"),
		part("ten minutes, unfiltered", lab.Args{"since": "2026-03-01T11:00:00Z", "until": "2026-03-01T11:10:00Z"}, "T11:0", "T11:09:59"),
		part("tail", lab.Args{}, "segfault\\|replica-3", "web1"),
		whole("regex, no literal", "regex", `[a-z]{5}[0-9=]{6}[a-z]{2}\b`, "98765", 0),
	}
}
