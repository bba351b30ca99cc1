# Writes stdin to a file. It prints "no-chmod" if the mode may not be as asked.
on_exit :
target=$1 dir=$2 expected=$3 mode=$4 mask=$5 owner=$6 fresh_name=$7 fixed_name=$8
purpose='a copy'
need cat

[ -d "$target" ] && fail "it is a directory"
[ -e "$target" ] && [ ! -f "$target" ] && fail "it is not a regular file"
make_directory "$dir"
if [ -f "$target" ] && has stat; then
	[ -n "$mode" ] || mode=$(stat -L -c %a "$target") mask=077
	[ -n "$owner" ] || owner=$(stat -L -c %u:%g "$target")
fi
[ -z "$mode" ] || umask "$mask"

if has rm; then
	part=$dir/$fresh_name
	on_exit 'rm -f "$part"'
else
	# Without rm the temporary file can only be emptied, so every copy to this path reuses the same one.
	part=$dir/$fixed_name
	on_exit 'true 2>/dev/null >"$part"'
fi
exec 3>"$part" || exit
cat >&3 || exit
measure "$part"
exec 3>&-
# A connection that is cut looks like the end of the file.
[ "$size" = "$expected" ] || fail "only $size of $expected bytes arrived"

set_attributes() {
	# Only root may change a file's owner, so a failure is ignored.
	if [ -n "$owner" ] && has chown; then chown "$owner" "$1" 2>/dev/null; fi
	[ -n "$mode" ] || return 0
	if has chmod; then chmod "$mode" "$1"; else echo no-chmod; fi
}

if has mv; then
	set_attributes "$part" && mv -f "$part" "$target" || exit
	trap - EXIT
else
	cat "$part" >"$target" && set_attributes "$target"
fi
