
# sshd is reloaded only with a configuration that it accepts, so start from one.
if command -v sshd >/dev/null; then sshd -t || die "sshd's configuration has a fault already; nothing was changed"; fi

# The binary. With --apply it arrives as $binary.new; by hand, copy it there first.
sha256=@SHA256@
if [ -f $binary.new ]; then
	chmod 755 $binary.new
	if [ "$(sha256sum <$binary.new)" != "$sha256  -" ] || ! $binary.new --version >/dev/null; then
		rm $binary.new
		die "the binary is damaged or does not run here; give one built with CGO_ENABLED=0 for $(uname -m) with --binary"
	fi
	mv $binary.new $binary
fi
[ "$(sha256sum <$binary)" = "$sha256  -" ] || die "copy the binary to $binary.new first"

# The account. It has no password, owns no file, and is in the groups that read logs.
if ! grep -q "^$account:" /etc/passwd; then
	if command -v useradd >/dev/null; then
		useradd --system --home-dir $home --no-create-home --shell /bin/sh --password '*' $account
	else
		adduser -S -D -H -h $home -s /bin/sh $account
		echo "$account:*" | chpasswd -e
	fi
fi
for group in systemd-journal adm; do
	grep -q "^$group:" /etc/group || continue
	if command -v usermod >/dev/null; then usermod -aG $group $account; else addgroup $account $group; fi
done

# The policy, unless there is one.
mkdir -p $home/.ssh
chmod a+x /etc/auscult
[ -e $policy ] || default_policy >$policy

# The forced command. Only with --root does one sudo rule allow exactly that.
caller=@CALLER@
rule=/etc/sudoers.d/auscult-gate-$caller
[ $caller != +ca ] || caller='*'
gate="$binary gate --caller $caller"
as_root=@ROOT@
if [ $as_root = yes ]; then
	command -v visudo >/dev/null || die "sudo is not installed, so the gate cannot run as root"
	# sudo-rs never asks for a terminal, and refuses the setting.
	echo "Defaults:$account !requiretty" >$rule.new
	visudo -cf $rule.new >/dev/null 2>&1 || : >$rule.new
	echo "$account ALL=(root) NOPASSWD: $gate" >>$rule.new
	chmod 440 $rule.new
	visudo -cf $rule.new >/dev/null || { rm $rule.new; die "sudo refuses the rule"; }
	mv $rule.new $rule
	forced="$(command -v sudo) -n $gate"
else
	rm -f $rule
	forced=$gate
fi

# An authority's certificates name their own callers. Whatever else it signs, it too gets only the gate.
options=restrict
if [ "$caller" = '*' ]; then
	cat >@CERTIFIED@.new <<SCRIPT
#!/bin/sh
case \$SSH_ORIGINAL_COMMAND in
'auscult-gate '*[!A-Za-z0-9%@._+:-]*) ;;
'auscult-gate '?*) exec ${forced% *} "\${SSH_ORIGINAL_COMMAND#* }" ;;
esac
echo 'this login serves only a team server' >&2
exit 1
SCRIPT
	chmod 755 @CERTIFIED@.new
	mv @CERTIFIED@.new @CERTIFIED@
	options=restrict,cert-authority gate=@CERTIFIED@ forced=@CERTIFIED@
fi

# The key, which can run the gate and nothing else. Other callers' keys stay.
keys=$home/.ssh/authorized_keys
key='@KEY@'
{
	[ ! -f $keys ] || grep -vF -e "$gate\"" -e "$key" $keys || :
	echo "$key" | sed "s|^|$options,command=\"$forced\" |"
} >$keys.new
mv $keys.new $keys

# In sshd too: no TTY, no forwarding, and no login but by those keys. ForceCommand would override --caller.
if grep -qiE '^[[:space:]]*Include.*sshd_config\.d/\*' /etc/ssh/sshd_config 2>/dev/null; then
	others() { sshd -T -C user=root,host=localhost,addr=127.0.0.1; }
	before=$(others)
	cat >$dropin.new <<DROPIN
Match User $account
	AuthenticationMethods publickey
	AuthorizedKeysFile $keys
	AuthorizedKeysCommand none
	TrustedUserCAKeys none
	DisableForwarding yes
	PermitTTY no
	PermitTunnel no
	PermitUserRC no
DROPIN
	if cmp -s $dropin.new $dropin; then
		rm $dropin.new
	else
		mv $dropin.new $dropin
		if ! sshd -t || [ "$(others)" != "$before" ]; then
			rm $dropin
			die "sshd refuses the drop-in, or applies it to others; it was removed, and sshd was not reloaded"
		fi
		# While sshd reloads it refuses connections, and has no pid file. It writes a new one once it listens.
		tries=0
		[ ! -f /run/sshd.pid ] || tries=50
		reload_sshd
		for _ in $(seq $tries); do
			if [ ! -f /run/sshd.pid ] || [ $dropin -nt /run/sshd.pid ]; then sleep 0.1; else break; fi
		done
	fi
else
	echo "sshd reads no drop-ins here, so the key's own restrictions stand alone"
fi
