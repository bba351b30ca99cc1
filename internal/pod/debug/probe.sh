# Prints the PID, UID and GID of the target's main process, and this shell's UID and GID. Last comes "foreign" if that process
# may have the root directory of another process 1, or else "own". $1 is /proc. $2 is the target's ID, if it shares a PID namespace.
cd "$1" || exit
id=$2

# in_target succeeds if the process $1 is in the target's cgroup. It matches each runtime's exact name for that cgroup,
# since the ID is in other names too, such as crio-conmon-ID.
in_target() {
	while read -r line; do
		case $line in *"$id"*) ;; *) continue ;; esac
		case $line/ in */"$id"/*) return ;; esac
		for runtime in cri-containerd crio docker libpod; do
			case $line/ in */"$runtime-$id"/* | */"$runtime-$id.scope"/* | *":$runtime:$id"/*) return ;; esac
		done
	done <"$1/cgroup"
	return 1
}

# read_start sets started to the start time of the process $1, and fails for a zombie.
# The fields of stat follow the process's name, which may hold any character.
read_start() {
	fields=
	while read -r line; do fields=${line##*) }; done <"$1/stat"
	# shellcheck disable=SC2086 # The fields are to be split.
	set -- $fields
	[ $# -ge 20 ] && [ "$1" != Z ] && started=${20}
}

# read_root sets root to the device and path of a process's root directory. Unlike the link, any user may read this.
read_root() {
	root=
	while read -r _ _ device path point _; do
		if [ "$point" = / ]; then root=$device$path; fi
	done <"$1/mountinfo"
}

main=1 whose=own
if [ -n "$id" ]; then
	# The main process is the oldest. It need not have the lowest number, since numbers wrap around.
	main=
	for pid in [0-9]*; do
		{ in_target "$pid" && read_start "$pid"; } 2>/dev/null || continue
		if [ -z "$main" ] || [ "$started" -lt "$oldest" ] || { [ "$started" -eq "$oldest" ] && [ "$pid" -lt "$main" ]; }; then
			main=$pid oldest=$started
		fi
	done
	[ -n "$main" ] || exit 3
	read_root 1
	first=$root
	read_root "$main"
	if [ -z "$first" ] || [ -z "$root" ] || [ "$root" = "$first" ]; then whose=foreign; fi
fi
# shellcheck disable=SC3013 # Every sh in use has -ef.
[ ! "$main/root" -ef / ] || exit 3
echo "$main"
for pid in "$main" self; do
	while read -r key _ effective _; do
		case $key in Uid: | Gid:) echo "$effective" ;; esac
	done <"$pid/status"
done
echo "$whose"
