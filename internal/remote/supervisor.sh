# Runs one job to its end, with or without Belfry, in the job's folder. Belfry puts the settings above:
# stage, timeout, grace, leave, edge, out_limit and err_limit.
#
# Standard input is ctl. Standard output leads to the Belfry that started the job, for as long as that is connected.
exec 3<&0 9>&1 </dev/null >/dev/null
name=${PWD##*/}

# trim FILE LIMIT keeps only the ends of a file that has outgrown its limit, so that output cannot fill the disk.
# The count comes first: a reader that finds none after reading has seen the true start.
trim() {
	size=$(wc -c <"$1")
	[ $((size)) -gt $(($2 + 1048576)) ] || return 0
	kill -s STOP $tees
	size=$(wc -c <"$1") cut=0
	if [ -e "$1.cut" ]; then read -r cut <"$1.cut"; else dd if="$1" of="$1.head" bs="$edge" count=1; fi &&
		tail -c "$edge" "$1" >kept && echo $((cut + size - edge)) >count && mv count "$1.cut" && cat kept >"$1"
	kill -s CONT $tees
}

# meter reads a copy of all output, to trim after every so much of it and to tell when it ends.
meter() {
	while :; do
		report=$(exec dd bs=65536 count=512 of=/dev/null 2>&1) || { cat; break; }
		# It says "WHOLE+PARTIAL records in", perhaps after a warning.
		report=${report%% records in*}
		[ $((${report##*[!0-9+]})) -eq 512 ] || break
		trim log $((2 * edge))
		trim out "$out_limit"
		trim err "$err_limit"
	done
	echo drained 1<>ctl
}

# The job writes to pipes, since "> /dev/stderr" would empty a file.
capture() {
	exec 5<o 6<e 8<>m 3<m 8>m
	tee -a out log <&5 >&8 3<&- 4<&- 9>&- &
	tees=$!
	tee -a err log <&6 >&8 3<&- 4<&- 9>&- &
	tees="$tees $!"
	exec 8>&-
	(exec <&3 4<&- 5<&- 6<&- 9>&-; meter) &
	metering=$!
	exec 3<&-
}

# The timer is the only lasting writer of ctl, so the end of ctl is the timeout.
arm() {
	exec 7>ctl
	sleep "$timeout" >&7 4<&- 5<&- 6<&- 9>&- &
	timer=$!
	exec 7>&-
}

# hear takes one event from ctl.
hear() {
	if ! read -r event value <&4; then
		wait "$timer" && asked=${asked:-timeout}
		arm
	fi
	case $event in
	pid) pid=$value ;;
	exit) code=$value ;;
	refused) refused=$value ;;
	drained) drained=1 ;;
	stop) asked=${asked:-stopped} ;;
	alarm) rung=$value ;;
	esac
}

# alarm SECONDS sets the limit of the waits that follow.
alarm() {
	alarms=$((alarms + 1))
	(exec >&7 4<&- 5<&- 6<&- 9>&-; sleep "$1"; echo "alarm $alarms") &
}

await() { until "$1" || [ "$rung" = "$alarms" ]; do hear; done; }

quiet() { [ -n "$code" ] && [ -n "$drained" ]; }

group_lives() { [ -n "$pid" ] && kill -s 0 -- "-$pid"; }

ids() {
	for file; do
		file=${file#/proc/}
		echo "${file%/*}"
	done
}

# session lists the job's processes for kill. A session holds more than a group, as timeout(1) makes a group of its own.
session() {
	if [ -z "$pid" ]; then
		return
	elif [ -e /proc/self/stat ]; then
		ids $(grep -ls -e ") [^Z] [0-9]* [0-9]* $pid " -e ") [^Z] [0-9]* $pid " /proc/[0-9]*/stat)
	elif group_lives; then
		echo "-$pid"
	fi
}

# everything adds those that have left the session: they have the job's name in their environment, or an ancestor in the list.
everything() {
	set -- $(session) $(ids $(grep -ls "BELFRY_RUN_JOB=$name" /proc/[0-9]*/environ))
	[ -n "$code" ] || set -- "$@" "$pid"
	{
		for found; do echo "$found"; done
		ps -A -o pid= -o ppid= | awk -v roots=" $* " '{ parent[$1] = $2 } END {
			for (p in parent) for (q = p; q > 1 && steps[p]++ < 999; q = parent[q]) if (index(roots, " " q " ")) { print p; break }
		}'
	} | sort -u
}

# kill_all LISTER goes round again for what was forked meanwhile.
kill_all() {
	for _ in 1 2 3 4 5; do
		victims=$("$1")
		[ -n "$victims" ] || return 0
		kill -s KILL -- $victims
	done
}

terminate() {
	doomed=$(everything)
	kill -s TERM -- $doomed
	alarm "$grace"
	await quiet
	# A shell dies of the signal at once, while the program that it started may still be cleaning up.
	for found in $doomed; do
		! kill -s 0 -- "$found" || grep -qs ") Z " "/proc/$found/stat" || await false
	done
	kill -s KILL -- $doomed
	kill_all everything
}

# conclude gives what the command left behind a second, and then ends it or lets go of it.
conclude() {
	quiet && ! group_lives && return
	alarm 1
	await quiet
	quiet && ! group_lives && return
	if [ -n "$leave" ]; then
		quiet && return
		cat <&5 4<&- 9>&- &
		cat <&6 4<&- 9>&- &
		kill -s KILL $tees
		tees=
		return
	fi
	[ -z "$(session)" ] || await false
	quiet && [ -z "$(session)" ] && return
	flags=${flags}L
	kill_all session
}

supervise() {
	trap '' HUP PIPE
	export LC_ALL=C BELFRY_RUN_JOB_SUPERVISOR="$name"
	pid= code= refused= drained= asked= rung= alarms=0 flags=-
	exec 4<ctl 3<&-
	arm
	capture
	until [ -n "$code" ] || { [ -n "$asked" ] && [ -n "$pid" ]; }; do hear; done
	exec 7>ctl
	kill -s KILL "$timer"
	if [ -n "$code" ]; then
		how=${refused:-exit}
		conclude
	else
		how=$asked
		terminate
	fi
	quiet || { alarm 1; await quiet; }
	if [ -n "$drained" ]; then
		for found in $tees; do wait "$found" || flags=${flags}I; done
	else
		kill -s KILL "$metering" $tees
	fi
	[ ! -s borrowed ] || rm -f "$(cat borrowed)"
	result=end.$how.${code:-0}.$flags
	true >"$result"
	exec 4<&- 5<&- 6<&-
	echo "$name $result" >&9
	exec 9>&-
	# Looking through all processes is slow on a large host, so the result does not wait for it.
	# A process that has the command's id by then is a stranger, and so is its session.
	[ -n "$leave" ] || { sleep 1; kill -s 0 "$pid" || kill_all session; }
}

# The command gets a session of its own, or without setsid a process group, and must run in the foreground to keep SIGINT.
apart=setsid
command -v setsid || { apart=; set -m; }
supervise &
exec 3<&- 9>&-
(exec >o 2>e <"in.$stage"; exec $apart sh "launch.$stage")
echo "exit $?" 1<>ctl
