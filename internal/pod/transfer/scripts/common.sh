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

make_directory() {
	[ -d "$1" ] && return
	has mkdir || fail "the directory $1 does not exist, and the image has no mkdir"
	mkdir -p "$1" || exit
}

# on_exit runs $1 when the script exits, and then drains stdin.
# That is needed since containerd may never report the end of a command that leaves much unread.
on_exit() { trap "$1; cat >/dev/null" EXIT; }

# A signal must run the EXIT trap too.
trap 'exit 1' HUP INT PIPE TERM
