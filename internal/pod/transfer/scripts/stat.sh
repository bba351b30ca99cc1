# Describes the paths on stdin, following links if $1 is -L. Each record ends in a NUL, and starts with a letter:
# n, f, d, l or o for a path that is missing, a file, a directory, a link or something else;
# s for the modes and sizes of those that exist; m for the umask; t for a tool that the image has.
follow=$1

# reachable fails if the path $1 only seems to be missing, because the user may not enter a directory above it.
reachable() {
	above=${1%/*}
	while [ -n "$above" ] && [ "$above" != . ] && [ ! -e "$above" ]; do above=${above%/*}; done
	if [ -d "$above" ] && [ ! -x "$above" ]; then fail "can't enter $above: Permission denied"; fi
}

describe() {
	for item; do
		shift
		if [ -z "$follow" ] && [ -L "$item" ]; then
			printf l
			if has readlink; then readlink "$item"; fi
		elif [ -d "$item" ]; then
			printf d
		elif [ -f "$item" ]; then
			if [ -r "$item" ]; then printf f; else printf funreadable; fi
		elif [ -e "$item" ]; then
			printf o
		else
			if [ -n "$follow" ]; then reachable "$item"; fi
			printf 'n\000'
			continue
		fi
		printf '\000'
		set -- "$@" "$item"
	done
	if [ $# -gt 0 ] && has stat; then
		printf s
		stat ${follow:+"$follow"} -c '%a %s' "$@" || exit
		printf '\000'
	fi
}

report() {
	printf m
	umask
	printf '\000'
	for tool in sha256sum tar mv rm; do
		if has "$tool"; then printf 't%s\000' "$tool"; fi
	done
	in_batches describe
}
run_with_paths report
