# The loop's operations on paths.
# shellcheck shell=sh disable=SC2034,SC2086,SC2154

# miss reports a path that we cannot reach: P for want of permission, N if it does not exist.
miss() { why_missed "$1"; printf '%s%s\0' $why "$1$2"; }
why_missed() {
	up=$1
	until [ -z "$up" ] || [ -e "$up" ]; do up=${up%/*}; done
	if [ "$up" = "$1" ] || { [ -d "$up/" ] && [ ! -x "$up/" ]; }; then why=P; else why=N; fi
}

# each calls $1 with every path in $f. An argument is "l" and a path; "n" and a name beside the last such path,
# since sh reads a byte at a time; or a glob in two parts: "d" and a directory or "g" and a glob of
# directories, then the rest.
each() {
	while arg; do
		f=${a#?}
		case $a in
		l*) beside=$f; $1 ;;
		n*) f=${beside%/*}/$f; $1 ;;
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
	[ -z "$missed" ] || with_missed
	return $status
}

# head prints its own environment, which holds SEP, between the files: no file can forge that.
op_start() { arg; most=$a; batched read_batch /proc/self/environ add_regular; }
op_read() { most=67108865; batched read_batch /proc/self/environ add_regular; }
add_regular() {
	if [ -f "$f" ] && [ -r "$f" ]; then
		add
	elif [ -f "$f" ] || [ ! -e "$f" ]; then
		miss_later
	else
		printf 'X%s\0' "$f"
	fi
}
# miss_later gathers reports, since each write becomes a packet.
miss_later() {
	case $f in *"$NL"*) miss "$f"; return ;; esac
	why_missed "$f"
	missed=$missed$why$f$NL
	[ ${#missed} -lt 2000 ] || with_missed
}
with_missed() {
	set -f; IFS=$NL
	printf '%s\0' $missed "$@"
	set +f; IFS='' missed=
}
read_batch() {
	with_missed B "$@" ''
	SEP=$sep $head -qc $most -- /proc/self/environ /proc/self/environ "$@"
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
	if gnu_find; then
		set -- "$@" -printf "$FOUND"
	else
		which find || return
		set -- "$@" -exec $stat -c "S$INFO$sep%n$sep%N$sep" {} +
	fi
	(
		cd -P -- "$f" || exit 126
		[ "$PWD" = "$f" ] || exit 125
		[ -r . ] || { echo 'Permission denied' >&2; exit 126; }
		exec $program . -xdev -mindepth 1 "$@"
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
pread() {
	[ $offset = 0 ] && { $head -c $length; return; }
	which dd && $program bs=$length count=1 skip=$offset iflag=skip_bytes,fullblock status=none
}
