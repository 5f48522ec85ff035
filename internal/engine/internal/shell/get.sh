# The loop's one way to a socket.
# shellcheck shell=sh disable=SC2034,SC2086,SC2154

# op_get sends GET requests to a container engine, and prints SEP after each response.
op_get() {
	arg; network=$a
	arg; f=$a
	base=http://localhost
	[ $network = unix ] || base=http://$f
	set --
	while arg; do set -- "$@" "$base$a"; done
	if [ $network = unix ]; then
		[ -e "$f" ] || [ ! -x "${f%/*}/" ] || return 7
		[ -w "$f" ] || return 126
	fi
	if which curl; then
		[ $network = tcp ] || set -- --unix-socket "$f" "$@"
		$program -q -gsSi --raw --http1.0 --fail-early -w "$sep" "$@" </dev/null
		return
	fi
	which docker || return
	for a; do
		# Reopened for writing, the pipe never ends: at its end, Docker would cut the response short.
		printf 'GET %s HTTP/1.0\r\nHost: localhost\r\n\r\n' "${a#"$base"}" |
			$program -H "$network://$f" system dial-stdio <>/proc/self/fd/0 || return
		printf %s "$sep"
	done
}
