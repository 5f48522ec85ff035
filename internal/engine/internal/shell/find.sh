# The loop's short cuts through GNU find, which describes many paths from one process and in few bytes.
# shellcheck shell=sh disable=SC2034,SC2086,SC2154

# gnu_find sets $program, or fails with 127 where find has no -printf, as in BusyBox.
gnu_find() {
	which find || return
	[ -n "$printing" ] || { $program / -maxdepth 0 -printf '' </dev/null >/dev/null 2>&1; printing=$?; }
	[ $printing = 0 ] || return 127
}

# op_held prints the links in /proc/*/fd of one kind: early, deleted, all, or sockets, whose other
# arguments are grep's. That kind always gives 1, so that the client waits for find's complaints.
op_held() {
	arg; kind=$a
	set --
	while arg; do set -- "$@" "$a"; done
	gnu_find || return
	case $kind in
	early) held \( ! -name '???*' -o -path '/proc/1/*' \) ;;
	deleted) held -lname '* (deleted)' ;;
	sockets) held | { which grep && $program -zaF "$@"; }; [ $? -le 1 ] || return 127; return 1 ;;
	*) held ;;
	esac
}
held() { $program /proc/[0-9]*/fd -mindepth 1 -maxdepth 1 "$@" -printf '%p %l\0' </dev/null; }
