# Every script starts with this. Only sh and cat are taken for granted.

has() { command -v "$1" >/dev/null 2>&1; }

fail() {
	printf '%s\n' "$1" >&2
	exit 1
}

# need fails unless the image has each tool. The engine recognizes the words "the image has no".
need() {
	for tool; do
		has "$tool" || fail "the image has no $tool, which $purpose needs"
	done
}

# decode sets path to $1 without the engine's escapes, which keep a path on one line. The dot preserves a final newline.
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

# until_hangup runs a command or a builtin, and kills it if descriptor 4 ends first.
# When the connection closes, a runtime ends stdin but signals nobody, and may let a write to stdout block for ever.
# Both children are waited for, since the container's first process may not reap orphans.
until_hangup() {
	{ "$@" <&5 & } 5<&0
	worker=$!
	{
		read -r _
		kill -9 "$worker"
	} <&4 >/dev/null 2>&1 &
	watcher=$!
	wait "$worker" 2>/dev/null
	status=$?
	kill -9 "$watcher" 2>/dev/null
	wait "$watcher" 2>/dev/null
	return "$status"
}

# run_with_paths runs a function with the paths that come on stdin before an empty line, and exits with its status.
# Its output passes through cat, so that a hangup breaks its pipe.
run_with_paths() {
	paths=$(while IFS= read -r line && [ -n "$line" ]; do printf '%s\n' "$line"; done)
	has cat || fail "the image has no cat, which a copy needs"
	exec 6>&1
	status=$({ {
		{ [ -z "$paths" ] || printf '%s\n' "$paths"; } | "$@"
		echo "$?" >&7
	} | until_hangup cat >&6; } 7>&1)
	exit "${status:-1}"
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

make_directory() {
	[ -d "$1" ] && return
	has mkdir || fail "the directory $1 does not exist, and the image has no mkdir"
	mkdir -p "$1" || exit
}

# on_exit runs $1 when the script exits, and then drains stdin.
# That is needed since containerd may never report the end of a command that leaves much unread.
on_exit() { trap "$1; cat >/dev/null" EXIT; }

# A background command gets no stdin, so until_hangup watches this copy of it.
exec 4<&0

# A signal must run the EXIT trap too.
trap 'exit 1' HUP INT PIPE TERM
