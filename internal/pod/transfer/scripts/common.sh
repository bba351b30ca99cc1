# Every script starts with this. Only sh and cat are taken for granted.

has() { command -v "$1" >/dev/null 2>&1; }

fail() {
	printf '%s\n' "$1" >&2
	exit 1
}

need() {
	for tool; do
		has "$tool" || fail "the image has no $tool, which $purpose needs"
	done
}

# decode undoes the engine's escapes, which keep a path on one line. The dot saves a final newline.
decode() {
	case $1 in
	*\\*)
		path=$(printf '%b.' "$1")
		path=${path%.}
		;;
	*) path=$1 ;;
	esac
}

# measure sets size to the bytes that have passed through descriptor 3, which is open on the file $1.
# Asking the kernel needs no tool, takes no time, and is right for a file that grows.
measure() {
	size=
	if [ -r "/proc/$$/fdinfo/3" ]; then
		while read -r key value; do
			if [ "$key" = pos: ]; then size=$value; fi
		done <"/proc/$$/fdinfo/3"
	fi
	if [ -z "$size" ]; then
		has wc || fail "the container has neither /proc nor wc, so the copy can't be verified"
		size=$(wc -c <"$1") || exit
		size=$((size))
	fi
}

# in_batches calls the function $1 with the paths on stdin. A path with escapes comes alone.
in_batches() {
	action=$1
	shift
	while IFS= read -r line; do
		decode "$line"
		if [ $# -ge 100 ] || { [ $# -gt 0 ] && [ "$path" != "$line" ]; }; then
			"$action" "$@" || exit
			set --
		fi
		if [ "$path" = "$line" ]; then set -- "$@" "$path"; else "$action" "$path" || exit; fi
	done
	[ $# -eq 0 ] || "$action" "$@" || exit
}

make_folder() {
	[ -d "$1" ] && return
	has mkdir || fail "the folder $1 does not exist, and the image has no mkdir"
	mkdir -p "$1" || exit
}

# on_exit also reads the rest of stdin, since containerd may never report the end of a command that leaves much unread.
on_exit() { trap "$1; cat >/dev/null" EXIT; }

# A signal must run the EXIT trap too.
trap 'exit 1' HUP INT PIPE TERM
