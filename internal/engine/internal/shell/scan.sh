# The loop's operations on large files, which filter on the host.
# shellcheck shell=sh disable=SC2034,SC2086,SC2154

# low runs a program at a priority that leaves the host's own work ahead, for the processor and the disk.
# For $brief work, starting nice would cost the host more than it spares.
low() {
	which "$1" || { echo "$1 is not installed" >&2; return 127; }
	shift
	set -- "$program" "$@"
	if [ -z "$brief" ] && which nice; then $program -n 10 "$@"; else "$@"; fi
}
gauge() { [ $length -gt 8000000 ] || brief=1; }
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
	[ -n "$codec" ] || gauge
	if [ -z "$offsets" ]; then
		find_parts
	elif [ -n "$codec" ]; then
		{ low $codec -dc || broke; } | part 0 $length | coloured | report
	elif [ -n "$brief" ]; then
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
seek() { [ $1 = 0 ] || { which dd && $program bs=1 skip=$1 count=0 2>/dev/null; }; }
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

# pack prints a letter for the compression, and then its input. With small jobs, zstd sends while it reads.
pack() {
	if which zstd; then printf z; low zstd -1qc -T1 -B524288
	elif which gzip; then printf g; low gzip -1c
	else printf p; low cat; fi
}
# op_packed packs the output of the operation that it is given first. The status is that of the first to fail.
op_packed() {
	arg
	{ failed=$({ { "op_$a" 3>&- 4>&- || echo $? >&3; } | pack || echo 1 >&3; } 3>&1 >&4); } 4>&1
	set -- "${failed:-0}"
	return ${1%%"$NL"*}
}

# op_extract packs parts, each given as bytes to skip and to print.
op_extract() {
	arg; f=$a
	arg; id=$a
	arg; codec=$a
	set --
	while arg; do set -- "$@" $a; done
	pinned whole extract "$@"
}
extract() {
	if [ -z "$codec" ]; then brief=1; parts "$@"; else low $codec -dc 2>/dev/null | parts "$@"; fi | pack || broke
}
parts() {
	while [ $# -gt 0 ]; do part $1 $2; shift 2; done
}

# op_count counts the line breaks in a part.
op_count() {
	arg; f=$a
	arg; id=$a
	arg; offset=$a
	arg; length=$a
	arg
	pinned whole count_lines
}
count_lines() {
	gauge
	part $offset $length | low wc -l || broke
}
