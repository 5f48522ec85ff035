#!/bin/sh
# Run as root. Running it again is harmless.
set -eu
umask 022
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin

account=@ACCOUNT@
binary=@INSTALLED@
policy=@POLICY@
approvers=@APPROVERS@
home=/etc/auscult/gate
dropin=/etc/ssh/sshd_config.d/60-auscult-gate.conf

die() { echo "$*" >&2; exit 1; }

default_policy() {
	cat <<'POLICY'
# The policy of this host's gate. A call must be allowed here and by its client. Edits apply at once.
version = 1
profile = "standard"

[paths]
read = []
deny = []
POLICY
}

reload_sshd() {
	if [ -d /run/systemd/system ]; then
		for unit in ssh sshd; do
			if systemctl -q is-active $unit; then systemctl reload $unit; break; fi
		done
	elif [ -f /run/sshd.pid ]; then
		kill -HUP "$(cat /run/sshd.pid)"
	fi
}

# An account of this name that we did not make is not ours to change.
if entry=$(grep "^$account:" /etc/passwd); then
	case $entry in *":$home:"*) ;; *) die "the account $account exists, and is not a gate's" ;; esac
fi
