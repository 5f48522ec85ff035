package main

import "github.com/auscult/auscult/test/lab"

// shopLog is 500,000 lines from eight templates, which is less than a summary fetches over SSH.
var shopLog = load{
	Up: `awk -v lines=$((500000 * SCALE)) 'BEGIN {
		split("alice bob carol dave erin frank", user); split("orders users carts invoices", table)
		for (i = 0; i < lines; i++) {
			s = int(i / 100); n = int(rand() * 100000); u = user[1 + n % 6]; t = table[1 + n % 4]; pick = rand()
			printf "2026-03-%02d %02d:%02d:%02d,%03d ", 1 + s / 86400, s / 3600 % 24, s / 60 % 60, s % 60, i % 100 * 10
			if (pick < 0.40) printf "INFO  [http-%d] shop.Web - GET /api/%s/%d returned 200 in %d ms\n", n % 16, t, n, n % 300
			else if (pick < 0.60) printf "DEBUG [http-%d] shop.Cache - cache hit for key %s:%x\n", n % 16, t, n * 7919
			else if (pick < 0.75) printf "INFO  [http-%d] shop.Auth - user %s logged in from 10.0.%d.%d\n", n % 16, u, n % 256, n % 251
			else if (pick < 0.88) printf "INFO  [worker-%d] shop.Jobs - job %d finished, rows=%d table=%s\n", n % 4, i, n, t
			else if (pick < 0.95) printf "INFO  [worker-%d] shop.Mail - receipt for order %d sent to %s@example.org\n", n % 4, n, u
			else if (pick < 0.99) printf "WARN  [http-%d] shop.Db - slow query on %s took %d ms\n", n % 16, t, n % 9000
			else if (pick < 0.999) printf "ERROR [http-%d] shop.Pay - payment %d declined by the gateway\n", n % 16, n
			else printf "ERROR [main] shop.Db - connection to 10.0.0.%d:5432 lost\n", n % 9
		}
	}' >/var/log/shop.log`,
	Down: "rm /var/log/shop.log",
}

// shopJSON is 300,000 JSON lines from four templates.
var shopJSON = load{
	Up: `awk -v lines=$((300000 * SCALE)) 'BEGIN {
		split("alice bob carol dave erin frank", user); split("orders users carts invoices", table)
		for (i = 0; i < lines; i++) {
			s = int(i / 100); n = int(rand() * 100000); t = table[1 + n % 4]; pick = rand(); level = "info"
			if (pick < 0.50) text = sprintf("GET /api/%s/%d returned 200", t, n)
			else if (pick < 0.75) text = sprintf("user %s logged in from 10.0.%d.%d", user[1 + n % 6], n % 256, n % 251)
			else if (pick < 0.99) text = sprintf("job %d finished for table %s", i, t)
			else { text = sprintf("payment %d declined by the gateway", n); level = "error" }
			printf "{\"time\":\"2026-03-%02dT%02d:%02d:%02d.%03dZ\",\"level\":\"%s\",\"logger\":\"shop\",\"msg\":\"%s\",\"took_ms\":%d,\"trace\":\"%08x\"}\n",
				1 + s / 86400, s / 3600 % 24, s / 60 % 60, s % 60, i % 100 * 10, level, text, n % 300, n * 7919
		}
	}' >/var/log/shop.json`,
	Down: "rm /var/log/shop.json",
}

func summaryCases() []benchCase {
	everyLine := func(name, path, want string, staged load) benchCase {
		return benchCase{
			Name: name, Tool: "log_summary", Args: lab.Args{"path": path}, Load: staged, Want: want, Local: goal{Classic: 0.1},
			Classic: "sed -E 's/[0-9]+/N/g' " + path + " | sort | uniq -c | sort -rn | head -n 25",
		}
	}
	return []benchCase{
		{
			Name: "log_summary of a short log", Tool: "log_summary", Args: lab.Args{"path": "/var/log/dpkg.log"},
			Classic: "sed -E 's/[0-9]+/N/g' /var/log/dpkg.log | sort | uniq -c | sort -rn", Want: "status",
		},
		everyLine("log_summary of every line", "/var/log/shop.log", "logged in from", shopLog),
		everyLine("log_summary of JSON lines", "/var/log/shop.json", "returned", shopJSON),
		{
			Name: "log_search, 500,000 lines", Tool: "log_search", Args: lab.Args{"path": "/var/log/shop.log", "match": "5432 lost"}, Load: shopLog,
			Classic: "grep '5432 lost' /var/log/shop.log", Want: "shop.Db",
		},
		{
			Name: "file_read, from line 400,000", Tool: "file_read", Args: lab.Args{"path": "/var/log/shop.log", "from_line": 400_000}, Load: shopLog,
			Classic: "tail -n +400000 /var/log/shop.log | head -n 100", Want: "01:06:40",
		},
		{
			Name: "timeline", Tool: "timeline", Want: "/etc/",
			Classic: "journalctl -q --since -24h; tail -n 100 /var/log/dpkg.log; find /etc -mmin -1440",
		},
	}
}
