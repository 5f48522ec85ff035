package main

import "github.com/auscult/auscult/test/lab"

func containerCases() []benchCase {
	containers := load{Full: true, Up: `systemctl start docker
		tar -C /usr -c bin/busybox | docker import - busybox
		for i in $(seq $((10 * SCALE))); do docker create --name idle$i --network none busybox /bin/busybox true; done
		docker run -d --name chatty --network none busybox /bin/busybox sh -c "/bin/busybox seq $((20000 * SCALE)); echo the end; exec /bin/busybox sleep 1d"
		until docker logs --tail 1 chatty | grep -q 'the end'; do sleep 0.2; done`,
		Down: `docker rm -f $(docker ps -aq); systemctl stop docker.socket docker containerd`,
	}
	// A week of sysstat's files, each with a few samples.
	week := load{Up: `/usr/lib/sysstat/sadc -S DISK 1 3 /tmp/sa
		for i in $(seq $((7 * SCALE))); do cp /tmp/sa /var/log/sysstat/sa$((20200100 + i)); done`,
		Down: `rm /tmp/sa /var/log/sysstat/sa2020*`,
	}
	beats, overSSH := goal{Classic: 1, Peer: 0.5}, goal{Classic: 1, Trips: 3}
	chatty := lab.Args{"container": "chatty"}
	return []benchCase{
		{Name: "container_list", Tool: "container_list", Classic: "docker ps -a", Want: "chatty", Load: containers, Local: beats, SSH: overSSH},
		{Name: "container_info", Tool: "container_info", Args: chatty, Classic: "docker inspect chatty", Want: "running", Load: containers, Local: beats, SSH: overSSH},
		{
			Name: "log_search, a container", Tool: "log_search", Args: chatty, Classic: "docker logs --tail 50 chatty", Want: "the end",
			Load: containers, Local: beats, SSH: overSSH,
		},
		{
			Name: "metric_history", Tool: "metric_history", Want: "iowait", Load: week, SSH: overSSH,
			Classic: "find /var/log/sysstat -name 'sa[0-9]*' -exec sar -u -q -r -S -b -n DEV -f {} ';'",
		},
	}
}
