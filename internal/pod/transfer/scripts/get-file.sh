# Prints a file, and then its size on stderr.
purpose='a copy'
need cat
[ -d "$1" ] && fail "it is a directory"
[ -e "$1" ] && [ ! -f "$1" ] && fail "it is not a regular file"
[ -e "$1" ] || fail "No such file or directory"
exec 3<"$1" || exit
until_hangup cat <&3 || exit
measure "$1"
printf '\n%s\n' "$size" >&2
