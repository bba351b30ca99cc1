# Unpacks stdin aside, in the folder $2. Only if its last entry came does it follow the plan, which moves things to $1.
on_exit :
target=$1 folder=$2 stage=$2/$3 owner=$4
purpose='copying a folder'
need tar mkdir mv rm chmod

make_folder "$folder"
mkdir -m 700 "$stage" || exit
on_exit 'rm -rf "$stage"'
# Even root may lack the right to give files away, and GNU tar fails then.
true >"$stage/probe" || exit
if [ -n "$owner" ] && chown "$owner" "$stage/probe" 2>/dev/null; then flags=-xmpf; else flags=-xmpof; fi
tar "$flags" - -C "$stage" || exit
[ -f "$stage/whole" ] || fail "the archive was cut short"

while IFS= read -r line; do
	decode "${line#* }"
	case $line in
	move*)
		# mv would go into the folder that a link leads to.
		if [ -L "$target$path" ] && [ -d "$target$path" ]; then rm -f "$target$path"; fi
		[ -d "$target$path" ] && fail "the folder $target$path appeared during the copy: run the task again"
		mv -f "$stage/new$path" "$target$path"
		;;
	*) chmod "${line%% *}" "$target$path" ;;
	esac || exit
done <"$stage/plan"
