# Prints where each path on stdin leads for the process whose /proc directory is $1, with a NUL after each.
# The kernel would follow an absolute link from this container's root, and not from that process's.
purpose='a copy through debug_image'
process=$1 root=$1/root

resolve() {
	need readlink
	[ -d "$root/." ] && working=$(readlink "$process/cwd") ||
		fail "the target's files are closed to the debug container: its process has changed its user or gained capabilities"

	while IFS= read -r line; do
		decode "$line"
		case $path in /*) rest=$path/ ;; *) rest=$working/$path/ ;; esac
		reached= links=0
		while [ -n "$rest" ]; do
			name=${rest%%/*} rest=${rest#*/}
			if [ "$name" = .. ]; then
				reached=${reached%/*}
			elif [ -z "$name" ] || [ "$name" = . ]; then
				continue
			elif [ -L "$root$reached/$name" ]; then
				links=$((links + 1))
				[ "$links" -le 40 ] || fail "Too many levels of symbolic links"
				link=$(readlink "$root$reached/$name") || exit
				case $link in /*) reached= ;; esac
				rest=$link/$rest
			else
				reached=$reached/$name
			fi
		done
		printf '%s\000' "$root${reached:-/}"
	done
}
run_with_paths resolve
