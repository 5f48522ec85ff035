
# The keys go first, then the gates that are running, for every caller.
rm -rf $home /etc/sudoers.d/auscult-gate-*
for process in /proc/[0-9]*; do
	case $(readlink "$process/exe" 2>/dev/null) in "$binary" | "$binary (deleted)") kill "${process#/proc/}" 2>/dev/null || : ;; esac
done

if [ -f $dropin ]; then
	rm $dropin
	if sshd -t; then reload_sshd; else echo "sshd's configuration has a fault, so it was not reloaded"; fi
fi

if grep -q "^$account:" /etc/passwd; then
	[ ! -d /run/systemd/system ] || loginctl terminate-user $account 2>/dev/null || :
	if command -v userdel >/dev/null; then userdel --force $account; else deluser $account; fi
fi

rm -f $binary $binary.new @CERTIFIED@
if default_policy | cmp -s - $policy; then
	rm $policy
elif [ -e $policy ]; then
	echo "$policy was edited, so it stays"
fi
[ ! -e $approvers ] || echo "$approvers stays, since it also serves Auscult when it runs on this host"
rm -rf @STATE@/reserve
rmdir "${binary%/*}" /etc/auscult @STATE@/changes @STATE@ 2>/dev/null || :
[ ! -e @STATE@ ] || echo "@STATE@ stays, with the record of changes and unredacted copies of the files that they replaced; delete it once you need neither"
