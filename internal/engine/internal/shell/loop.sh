# With the operations beside it, the one program that Auscult gives a remote sh.
# It writes no file and evaluates nothing that it is sent.
#
# A request is the line "OP END SEP TOKEN" (three nonces), its arguments, and the line ".". An argument is
# the line "=text", after one "+text" for each line break in it. A reply is OP's output, END and a status;
# on standard error it ends with TOKEN and END. The line "H" is a heartbeat.
# shellcheck shell=sh disable=SC2034,SC2086,SC2123,SC2154

PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C QUOTING_STYLE=literal SYSTEMD_COLORS=0
export PATH LC_ALL QUOTING_STYLE SYSTEMD_COLORS
cd / || exit
IFS='' NL='
'
INFO='%f %u %g %s %b %h %d %i %Y'
FOUND='F%y%m %U %G %s %b %n %D %i %.12T@ %P\0%l\0'

# which sets $program to an absolute path; "command -v" would answer with BusyBox's built-in applets.
# Ubuntu keeps GNU's programs as gnuNAME beside uutils, which misprints unusual file names.
which() {
	for program in /usr/bin/gnu /usr/local/sbin/ /usr/local/bin/ /usr/sbin/ /usr/bin/ /sbin/ /bin/; do
		program=$program$1
		[ -f "$program" ] && [ -x "$program" ] && return
	done
	return 127
}
need() { which "$1" || { echo "auscult: $1 is not installed" >&2; exit 127; }; }
need head; head=$program
need stat; stat=$program
need sleep; sleep=$program

# arg reads the next argument into $a, and fails after the last.
arg() {
	a=
	while read -r line; do
		case $line in
		+*) a=$a${line#?}$NL ;;
		=*) a=$a${line#?}; return 0 ;;
		*) return 1 ;;
		esac
	done
	kill -9 0
}

op_run() {
	set --
	while arg; do set -- "$@" "$a"; done
	which "$1" || return
	shift
	$program "$@" </dev/null
}

op_ping() { arg || :; }

# field prints the first line of a file that starts with a name. A program would cost every login 2 ms.
field() {
	while read -r line; do
		case $line in "$1"*) break ;; esac
	done <"$2"
	printf '%s\n' "$line"
}

hello() {
	read -r line <"/proc/$$/stat"
	printf '\nauscult ready\n%s\n' "$line"
	which date && $program +%s.%N
	field Uid: "/proc/$$/status"
	which id && $program -un 2>/dev/null || echo
	field KernelPageSize: "/proc/$$/smaps"
	printf '\0'
	$head -qc 65536 /proc/self/auxv /etc/localtime 2>/dev/null
	printf 'auscult listens\n'
}

serve() {
	while IFS=' ' read -r op end sep token; do
		"op_$op"
		status=$?
		# Each write becomes a packet, and these say nothing unless they fail.
		case $status$op in
		0read | 0start | 0stat | 0statfs | 0resolve | 0glob | 0readable) ;;
		*) printf %s "$token$end" >&2 ;;
		esac
		printf '%s%d\n' "$end" $status
	done
}

relay() {
	while read -r line; do
		if [ "$line" = H ]; then kill -USR1 $watchdog; else printf '%s\n' "$line"; fi
	done
}

# The end of input, or of heartbeats, ends our whole process group: sshd gave it to us alone.
{
	(
		trap beat=1 USR1
		while beat=; $sleep 20; [ -n "$beat" ]; do :; done
		kill -9 0
	) >/dev/null 2>&1 &
	watchdog=$!
	hello </dev/null
	{ relay; kill -9 0; } | { serve; kill -9 0; }
}
