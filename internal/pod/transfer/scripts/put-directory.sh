# Unpacks the archive on stdin into the staging directory $2/$3. If the archive is complete, it follows the archive's plan,
# which moves the new paths to $1 and sets their modes. $4 is the owner to keep, if any.
on_exit :
target=$1 dir=$2 stage=$2/$3 owner=$4
purpose='copying a directory'
need tar mkdir mv rm chmod

make_directory "$dir"
mkdir -m 700 "$stage" || exit
on_exit 'rm -rf "$stage"'
# Even root may lack the capability to change a file's owner, and GNU tar fails then.
true >"$stage/probe" || exit
if [ -n "$owner" ] && chown "$owner" "$stage/probe" 2>/dev/null; then flags=-xmpf; else flags=-xmpof; fi
tar "$flags" - -C "$stage" || exit
[ -f "$stage/whole" ] || fail "the archive was cut short"

while IFS= read -r line; do
	decode "${line#* }"
	case $line in
	move*)
		# mv would go into the directory that a link leads to.
		if [ -L "$target$path" ] && [ -d "$target$path" ]; then rm -f "$target$path"; fi
		[ -d "$target$path" ] && fail "the directory $target$path appeared during the copy: run the task again"
		mv -f "$stage/new$path" "$target$path"
		;;
	*) chmod "${line%% *}" "$target$path" ;;
	esac || exit
done <"$stage/plan"
