# shellcheck shell=sh disable=SC3013 # Every sh in use has -ef.
# The far end of a stream to a shell. It needs only sh and cat.
# Every name starts with kubeplay_, since assigning to one of the container's own variables would change it for the commands.

# Unless told to, zsh does not split a variable into words.
if [ -n "${ZSH_VERSION-}" ]; then emulate sh; fi

# Descriptors 3, 4 and 6 are the stream's stdout, stderr and stdin. No command gets them.
exec 3>&1 4>&2 6<&0

# The engine has set this to the pod's workingDir, which may be empty.
kubeplay_directory=${kubeplay_directory:-$PWD}

# A command gets a session of its own, as an exec does. Without setsid, `kill 0` in a command also ends the stream.
kubeplay_setsid=
if command -v setsid >/dev/null 2>&1; then kubeplay_setsid=setsid; fi

# kubeplay_watch sends this signal once the stream has ended. Writing to the stream could then block for ever.
trap 'wait; exit 1' USR1

# kubeplay_end ends both outputs with the marker $1 and the status $2.
kubeplay_end() {
	printf '%s %s\n' "$1" "$2"
	printf '%s\n' "$1" >&2
}

# kubeplay_ping responds with the marker $1, and a status that says whether commands can be run.
kubeplay_ping() {
	command -v cat >/dev/null 2>&1
	kubeplay_end "$1" "$?"
}

# kubeplay_enter enters the working directory again if an earlier command has replaced it or a link to it, as an exec would.
kubeplay_enter() {
	[ . -ef "$kubeplay_directory" ] || cd -P "$kubeplay_directory" 2>/dev/null || :
}

# kubeplay_replace replaces this shell with the command line in its arguments, which then has the stream to itself.
kubeplay_replace() {
	kubeplay_enter
	exec "$@" 3>&- 4>&- 6<&-
}

# kubeplay_run runs a command. $1 is the marker, $2 the input as a format for printf, and the rest the command line.
# Each output passes through a cat of its own. That ends only when the command and its background children have closed the output,
# so nothing can follow the marker.
kubeplay_run() {
	kubeplay_marker=$1
	shift
	kubeplay_enter
	kubeplay_watch <&6 >/dev/null 2>&1 3>&- 4>&- &
	kubeplay_status=$({ { {
		kubeplay_start "$@"
		echo "$?" >&5
	} | cat >&3 6<&-; } 7>&1 | cat >&4 6<&-; } 5>&1 2>/dev/null)
	kubeplay_end "$kubeplay_marker" "$kubeplay_status"
	wait
}

# kubeplay_start runs the command line in $2 and later with the input $1, and with descriptor 7 as its stderr.
kubeplay_start() {
	kubeplay_input=$1
	shift
	if [ -z "$kubeplay_input" ]; then
		($kubeplay_setsid "$@" </dev/null 2>&7 3>&- 4>&- 5>&- 6<&- 7>&-)
	else
		# shellcheck disable=SC2059 # The input is the format.
		printf "$kubeplay_input" | $kubeplay_setsid "$@" 2>&7 3>&- 4>&- 5>&- 6<&- 7>&-
	fi
}

# kubeplay_watch waits for the empty line that starts the next request. If the stream ends first, it kills the command.
kubeplay_watch() {
	unset TMOUT # With it, bash gives up reading. This is a subshell, so the commands keep it.
	read -r _ && return
	kill -USR1 "$$"
	read -r kubeplay_watcher _ </proc/self/stat
	kubeplay_kill_below "$$"
}

# kubeplay_kill_below kills the descendants of the process $1.
# It spares the stream's own subshells, known by their descriptor 6. They then reap the others, which the container's first
# process may never do. A daemon of an earlier command is no descendant, since its parent has exited.
kubeplay_kill_below() {
	for kubeplay_process in /proc/[0-9]*; do
		read -r kubeplay_stat <"$kubeplay_process/stat" || continue
		# shellcheck disable=SC2086 # The fields after the process's name are its state and its parent.
		set -- "$1" "${kubeplay_process#/proc/}" ${kubeplay_stat##*) }
		if [ "$4" != "$1" ] || [ "$2" = "$kubeplay_watcher" ]; then continue; fi
		if kubeplay_shares "$2" 6; then
			(kubeplay_kill_below "$2")
		else
			# Only the cats have descriptor 3.
			if kubeplay_shares "$2" 3; then (kubeplay_kill_writers "$2"); fi
			(kubeplay_kill "$2")
		fi
	done
}

# kubeplay_kill kills the process $1, its descendants and its process group.
kubeplay_kill() {
	kill -STOP "$1"
	(kubeplay_kill_below "$1")
	kill -KILL "-$1" || kill -KILL "$1"
}

# kubeplay_kill_writers kills the processes whose output the cat $1 passes on. That finds a background child whose parent has exited.
kubeplay_kill_writers() {
	for kubeplay_process in /proc/[0-9]*; do
		if [ "$kubeplay_process/fd/1" -ef "/proc/$1/fd/0" ] || [ "$kubeplay_process/fd/2" -ef "/proc/$1/fd/0" ]; then
			kubeplay_shares "${kubeplay_process#/proc/}" 6 || (kubeplay_kill "${kubeplay_process#/proc/}")
		fi
	done
}

# kubeplay_shares succeeds if the process $1 has the stream's descriptor $2.
kubeplay_shares() {
	[ "/proc/$1/fd/$2" -ef "/proc/$$/fd/$2" ]
}
