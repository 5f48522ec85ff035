# The world that the manual's examples take for granted, for manual_run_test.go. Root sources this in bash, in its home.

stage() {
	/usr/lib/sysstat/sa1 1 2 &
	cp /usr/local/bin/auscult* .
	echo 'print("ok")' >latency.py

	# Every host and every target of a probe is this host.
	mkdir -p .ssh
	ssh-keygen -qt ed25519 -N '' -f .ssh/id_ed25519
	cp .ssh/id_ed25519.pub .ssh/authorized_keys
	echo "127.0.0.1 $(cat /etc/ssh/ssh_host_ed25519_key.pub)" >.ssh/known_hosts
	printf 'Host web? db1\nHostName 127.0.0.1\n' >.ssh/config
	ip address add 10.0.0.1/32 dev lo
	echo '10.0.0.1 api.example.com db.example.com' >>/etc/hosts

	tar -C /usr -c bin/busybox | podman import -q - busybox
	podman create -q --name web --network none busybox /bin/busybox sleep 1d

	useradd -m alice
	systemd-run -q --unit orders-api sleep 1d
	systemd-run -q --unit backup --on-active 1d true
	for log in app shop; do echo "$(date '+%F %T') ERROR timeout" >/var/log/$log.log; done
	echo '# gzipp on;' >>/etc/nginx/nginx.conf

	mkdir -p /srv/app/config
	cd /srv/app
	touch api.py data.db config/app.toml
	python3 -m venv --without-pip .venv
	git init -q
	git add api.py config
	git -c user.name=a -c user.email=a@example.com commit -qm first
	git tag v1.4
	wait
}

configure() {
	cat toolsets.toml - <<-'TOML'
		audit.forward = true
		paths = { read = ["/srv/app"], write = ["/etc/nginx"] }
		change = { units = ["nginx"], packages = ["openssl"], processes = ["sleep"], scripts = true }
		probe.targets = ["https://api.example.com/healthz", "db.example.com:5432", "10.0.0.1"]
		[hosts.web1]
		groups = ["web"]
		[hosts.web3]
		groups = ["web"]
		[hosts.db1]
		[roles.web-logs]
		groups = ["web-team"]
		hosts = ["@web"]
	TOML
}

# open_page gives a page a fresh configuration and state, and what its commands rely on.
open_page() {
	rm -rf .config .local
	mkdir -p .config/auscult
	configure >.config/auscult/config.toml
	case $1 in
	docs/audit.md) auscult host-list ;;
	docs/certificates.md) useradd --system auscult ;;
	docs/masking.md) groupadd -f auscult-gate ;;
	docs/server.md) userdel auscult && : >.config/auscult/config.toml ;;
	esac
}

# type_page PAGE [THROUGH COMMAND]... prints each command, its exit status and its output, each ended by a NUL.
type_page() {
	open_page "$1" >&2 || exit
	shift
	local line
	while (($#)); do
		line=${2/--pid 812/--pid \$(systemctl show -P MainPID orders-api)}
		line=${line/--head HASH/--head \$(auscult audit verify --json | jq -r .head)}
		"${1:-eval}" "$line" </dev/null >/run/said 2>&1
		printf '%s\0%s\0%s\0' "$2" $? "$(tail -c 2000 /run/said)"
		shift 2
	done
}

with_passphrase() { printf 'a long passphrase\n%.0s' 1 2 | script -qec "$1" /dev/null; }

until_healthy() {
	eval "exec $1" &
	until curl -fs 127.0.0.1:8000/healthz; do kill -0 $! && sleep 0.05 || return; done
	kill $!
	wait $!
}
