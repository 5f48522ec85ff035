# The one program that Auscult gives a remote sh. It writes no file and evaluates nothing that it is sent.
#
# A request is the line "OP END SEP TOKEN" (three nonces), its arguments, and the line ".". An argument is
# the line "=text", after one "+text" for each line break in it. A reply is OP's output, END and a status;
# on standard error it ends with TOKEN. The line "H" is a heartbeat.
# shellcheck shell=sh disable=SC2086,SC2123,SC2154

PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C QUOTING_STYLE=literal SYSTEMD_COLORS=0
export PATH LC_ALL QUOTING_STYLE SYSTEMD_COLORS
cd / || exit
IFS='' NL='
'
INFO='%f %u %g %s %b %h %d %i %Y'

# which sets $program to an absolute path; "command -v" would answer with BusyBox's built-in applets.
which() {
	for program in /usr/local/sbin /usr/local/bin /usr/sbin /usr/bin /sbin /bin; do
		program=$program/$1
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

# miss reports a path that we cannot reach: P for want of permission, N if it does not exist.
miss() {
	up=$1
	until [ -z "$up" ] || [ -e "$up" ]; do up=${up%/*}; done
	if [ "$up" = "$1" ] || { [ -d "$up/" ] && [ ! -x "$up/" ]; }; then why=P; else why=N; fi
	printf '%s%s\0' $why "$1$2"
}

# each calls $1 with every path in $f. An argument is "l" and a path, or a glob in two parts: "d" and
# a directory or "g" and a glob of directories, then the rest.
each() {
	while arg; do
		f=${a#?}
		case $a in
		l*) $1 ;;
		d*) arg; within $1 "$f" ;;
		g*) arg; within $1 $f ;;
		esac
	done
}
within() {
	visit=$1
	shift
	for dir; do
		if [ ! -r "$dir/" ]; then
			[ -e "$dir" ] && [ ! -d "$dir" ] || miss "$dir" "/$a"
			continue
		fi
		for f in "$dir"/$a; do
			[ "$f" != "$dir/$a" ] && $visit
		done
	done
}

# add and flush gather paths for one run of $batch. Appending in two steps keeps the cost linear.
add() {
	case $f in *"$NL"*) $batch "$f" $between || status=$?; return ;; esac
	few=$few$f$NL$between$NL count=$((count + 1))
	case $count in
	4000) flush ;;
	*00) many=$many$few few= ;;
	esac
}
flush() {
	set -f; IFS=$NL
	set -- $many$few
	set +f; IFS='' many='' few='' count=0
	[ $# = 0 ] || $batch "$@" || status=$?
}
batched() {
	batch=$1 between=$2 many='' few='' count=0 status=0
	each ${3:-add}
	flush
	return $status
}

# head prints its own environment, which holds SEP, between the files: no file can forge that.
op_read() { batched read_batch /proc/self/environ add_regular; }
add_regular() {
	if [ -f "$f" ] && [ -r "$f" ]; then
		add
	elif [ -f "$f" ] || [ ! -e "$f" ]; then
		miss "$f"
	else
		printf 'X%s\0' "$f"
	fi
}
read_batch() {
	printf '%s\0' B "$@" ''
	SEP=$sep $head -qc 67108865 -- /proc/self/environ /proc/self/environ "$@"
}

op_lstat() { options='-c' format="$INFO$sep%n$sep%N"; batched stat_batch; }
op_stat() { options='-Lc' format="$INFO$sep%n$sep"; batched stat_batch; }
op_statfs() { arg; options='-fc' format="$a$sep%n$sep"; batched stat_batch; }
stat_batch() { $stat $options "S$format$sep" -- "$@"; }

op_glob() { each name; return 0; }
name() {
	if [ -L "$f" ] || [ -e "$f" ]; then printf 'Y%s\0' "$f"; else miss "$f"; fi
}
op_readable() { each readable; return 0; }
readable() {
	if [ -r "$f" ]; then printf 'Y%s\0' "$f"; else miss "$f"; fi
}

op_resolve() {
	arg; f=$a; arg
	up=$f
	while [ -n "$up" ] && [ ! -L "$up" ]; do up=${up%/*}; done
	if [ -n "$up" ] && which readlink && up=$($program -f -- "$f" && echo .); then
		f=${up%??}
		# /proc/self was readlink, which has gone.
		case $f in /proc/[0-9]*/*) [ -e "$f" ] || f=/proc/$$/${f#/proc/*/} ;; esac
	fi
	set --
	up=${f%/}
	while [ -n "$up" ]; do
		set -- "$up" "$@"
		up=${up%/*}
	done
	printf '%s\0' "$f"
	$stat -c "$INFO" -- / "$@"
}

# find runs inside the directory, once that is known not to have been swapped for a link.
op_walk() {
	arg; f=$a
	arg; set -- ${a:+-maxdepth} $a
	arg
	which find || return
	(
		cd -P -- "$f" || exit 126
		[ "$PWD" = "$f" ] || exit 125
		[ -r . ] || { echo 'Permission denied' >&2; exit 126; }
		exec $program . -xdev -mindepth 1 "$@" -exec $stat -c "S$INFO$sep%n$sep%N$sep" {} +
	) </dev/null
}

# pinned runs a function on the file $f as its standard input, if that descriptor really is at $f and has
# the identity $id that policy judged. Otherwise it fails with 125.
pinned() {
	[ -f "$f" ] || return 125
	check_pin "$@" <"$f"
}
check_pin() {
	[ -f /proc/self/fd/0 ] && { same_inode 2>/dev/null || same_place; } || return 125
	"$@"
}
# same_inode needs no process. It is enough where $id starts with "=": no other user can plant a link there.
same_inode() {
	while read -r line; do
		case $line in ino:*) [ "$id" = "=${id#=}" ] && [ "${line##*[!0-9]}" = "${id#* }" ]; return ;; esac
	done 7<&0 </proc/self/fdinfo/7
	return 1
}
same_place() {
	seen=$(exec $stat -c '%d %i %N' -- /proc/self/fd/0 "$f") || return
	case ${seen#* -> } in
	"$f$NL${id#=} "* | "'$f'$NL${id#=} "*) ;;
	*) return 1 ;;
	esac
	# shellcheck disable=SC3013 # every sh in use has -ef
	[ /proc/self/fd/0 -ef "$f" ]
}

op_pread() {
	arg; f=$a
	arg; id=$a
	arg; offset=$a
	arg; length=$a
	arg
	pinned pread
}
pread() { seek $offset && $head -c $length; }
seek() { [ $1 = 0 ] || { which dd && $program bs=1 skip=$1 count=0 2>/dev/null; }; }

# low runs a program at a priority that leaves the host's own work ahead, for the processor and the disk.
low() {
	which "$1" || { echo "$1 is not installed" >&2; return 127; }
	shift
	set -- "$program" "$@"
	if which nice; then $program -n 10 "$@"; else "$@"; fi
}
# whole runs a pipeline, and fails if a stage of it called broke.
whole() {
	{ broken=$("$@" 3>&1 >&4); } 4>&1
	[ -z "$broken" ]
}
broke() { echo >&3 broken; }
# part prints $2 bytes of its input, after skipping $1.
part() { low dd bs=131072 iflag=skip_bytes,count_bytes,fullblock skip=$1 count=$2 status=none || broke; }

# op_find says where lines match a pattern and hold a word of two more sets: for each, its offset in the
# part, and a 13th byte if it is long. Colour codes can split a word, so lines with any get a second look.
op_find() {
	arg; f=$a
	arg; id=$a
	arg; codec=$a
	arg; offset=$a
	arg; length=$a
	arg; options=$a
	arg; syntax=$a
	arg; first=$a
	arg; second=$a
	arg; third=$a
	arg; esc=$a
	arg
	[ -n "${offsets+known}" ] || offsets=$(echo | low grep -b '' 2>/dev/null)
	pinned whole find_lines
}
find_lines() {
	# shellcheck disable=SC3045 # every sh in use has it; one endless line must not take the host's memory
	ulimit -v $((${#codec} ? 262144 : 98304)) 2>/dev/null
	if [ -z "$offsets" ]; then
		find_parts
	elif [ -n "$codec" ]; then
		{ low $codec -dc || broke; } | part 0 $length | coloured | report
	elif [ $length -lt 2000000 ]; then
		part $offset $length | coloured | report
	elif direct low grep -qaF -e "$esc" </proc/self/fd/0; [ $? = 1 ]; then
		direct holding "$first" -b$syntax | report
	else
		direct coloured | report
	fi
}
coloured() { holding "$first$NL$esc" -b$syntax | { low sed "s/$esc\[[0-9;]*[mK]//g" || broke; } | holding "$first" -$syntax; }
report() { also "$second" also "$third" low cut -b 1-12,4096 || broke; }
# direct lets a program read the file itself from $offset, which is twice as fast as through a pipe. Soon after
# it has read $length bytes, a watcher moves the position that they share beyond the file's end.
direct() {
	seek $offset || broke
	watch 5<&6 >/dev/null 2>&1 3>&- 4>&- &
	"$@"
	set -- $?
	kill $! 2>/dev/null
	return $1
} 6<&0
# watch sleeps, in milliseconds, for most of the time that the rest should take at the latest pace.
watch() {
	left=$length nap=4
	while
		digits=$((1000 + nap))
		$sleep 0.${digits#1} && read -r line </proc/self/fdinfo/5 || exit
		was=$left left=$((offset + length - ${line##*[!0-9]}))
		[ $left -gt 0 ]
	do
		due=$((nap * left * 3 / 4 / (was - left + 1) + 3))
		nap=$((due > 4 * nap ? 4 * nap : due))
		nap=$((nap > 200 ? 200 : nap))
	done
	seek 1099511627776 <&5
}
holding() { low grep $options $2 -e "$1" || [ $? = 1 ] || broke; }
# also runs a program on the lines that hold one of the words $1, if there are any.
also() {
	words=$1
	shift
	if [ -z "$words" ]; then "$@"; else holding "$words" -F | "$@"; fi
}
# BusyBox's grep gives no offsets, so there the answer is "OFFSET+" for each mebibyte that holds a word.
find_parts() {
	# An old one takes several lines for one pattern, and would find nothing.
	[ -z "$codec" ] && echo b | low grep -q -e "a${NL}b" || { broke; return; }
	at=0
	while [ $at -lt $length ]; do
		count=$(part $((offset + at)) 1114112 </proc/self/fd/0 | holding "$first$NL$esc" -c$syntax)
		[ "$count" = 0 ] || echo $at+
		at=$((at + 1048576))
	done
}

# op_extract prints a letter for the compression, and then parts, each given as bytes to skip and to print.
op_extract() {
	arg; f=$a
	arg; id=$a
	arg; codec=$a
	set --
	while arg; do set -- "$@" $a; done
	pinned whole extract "$@"
}
extract() {
	if [ -z "$codec" ]; then parts "$@"; else low $codec -dc 2>/dev/null | parts "$@"; fi |
		if which zstd; then printf z; low zstd -1qc || broke
		elif which gzip; then printf g; low gzip -1c || broke
		else printf p; low cat || broke; fi
}
parts() {
	while [ $# -gt 0 ]; do part $1 $2; shift 2; done
}

# op_count counts line breaks in parts.
op_count() {
	arg; f=$a
	arg; id=$a
	set --
	while arg; do set -- "$@" $a; done
	pinned whole count_parts "$@"
}
count_parts() {
	while [ $# -gt 0 ]; do part $1 $2 | low wc -l || broke; shift 2; done
}

op_run() {
	set --
	while arg; do set -- "$@" "$a"; done
	which "$1" || return
	shift
	$program "$@" </dev/null
}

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

op_ping() { arg || :; }

hello() {
	read -r line <"/proc/$$/stat"
	printf '\nauscult ready\n%s\n' "$line"
	which date && $program +%s.%N
	which id && $program -u && { $program -un 2>/dev/null || :; }
	printf '\0'
	$head -c 1024 /proc/self/smaps
	printf '\0'
	$head -c 65536 /etc/localtime 2>/dev/null
	printf 'auscult listens\n'
}

serve() {
	while IFS=' ' read -r op end sep token; do
		"op_$op"
		status=$?
		printf %s "$token" >&2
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
