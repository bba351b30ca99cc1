# A script that stops when its stdin ends has this after common.sh.

# A background command gets no stdin, so until_hangup watches this copy of it.
exec 4<&0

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
