# The shell that Belfry keeps open on a host. It answers one request at a time, and never waits for a job.
#
# A job is a folder. One Belfry may start it and a later one finish it, so what lies there never changes its meaning:
#   ctl                 a FIFO, which the job's supervisor reads for as long as it lives
#   started             made by the one request that starts the job
#   log, out, err       its output; NAME.cut counts the bytes dropped from the start, and NAME.head has the first of them
#   end.HOW.CODE.FLAGS  its result, as a name, which a full disk still takes

# Supervisors report their end on 9, which is the session's standard error. A trap, unlike an ignored signal, is not passed on to them.
trap : PIPE

# hello prints the folder for jobs, or what the host lacks.
hello() {
	for tool in cat dd grep mkdir mkfifo rm sh sleep tail tee wc; do
		command -v "$tool" >/dev/null || { echo "it lacks the program $tool"; return 1; }
	done
	# Only a builtin keeps its arguments out of the list of processes.
	if (PATH=/nonexistent; printf '') 2>/dev/null; then
		put() { printf %b "$1"; }
	elif (PATH=/nonexistent; print -n '') 2>/dev/null; then
		put() { print -n -- "$1"; }
	else
		echo "its sh has no printf built in, so values would show in command lines"
		return 1
	fi
	for root in "$TMPDIR" /var/tmp /tmp "$HOME"; do
		case $root in /*) [ -d "$root" ] && [ -w "$root" ] && echo "$root" && return ;; esac
	done
	echo "the account can write to none of /var/tmp, /tmp and its home folder"
	return 1
}

is_job() { case ${1##*/} in belfry-job-?*) ;; *) false ;; esac; }

# Others can make folders of any name in /var/tmp.
mine() { is_job "$1" && [ -d "$1" ] && [ -O "$1" ] && [ ! -h "$1" ]; }

# tell DIR WORD fails if no supervisor reads ctl. Unlike a process id, that cannot mislead after a reboot.
tell() {
	[ -p "$1/ctl" ] || return
	exec 3<>"$1/ctl" 4>"$1/ctl"
	exec 3<&-
	echo "$2" 2>/dev/null >&4
	told=$?
	exec 4>&-
	return $told
}

ended() {
	set -- "$1"/end.*
	[ -e "$1" ] && state=${1##*/}
}

# look DIR [WORD] sets state, and passes the word to a job that is running.
look() {
	if ! mine "$1"; then
		state=gone
	elif [ ! -e "$1/started" ]; then
		state=staged
	elif tell "$1" "$2"; then
		state=running
	else
		ended "$1" || state=lost
	fi
}

survey() {
	for job; do
		look "$job"
		echo "${job##*/} $state"
	done
}

stage() {
	[ -d "$1" ] || mkdir -m 700 "$1" || return
	mine "$1" || { echo "$1 belongs to another account"; return 1; }
	[ -p "$1/ctl" ] || mkfifo "$1/o" "$1/e" "$1/m" "$1/ctl"
}

# claim succeeds once in a job's folder, whoever asks.
claim() { set -C && true >started; }

# begin DIR STAGE starts a job unless that has been done. It holds ctl open from before the claim, so the job never looks lost.
# The second setsid forks. With & instead, the job would inherit an ignored SIGINT.
begin() {
	look "$1"
	[ "$state" != staged ] || (
		cd "$1" && exec 0<>ctl && claim || exit
		command -v setsid && exec setsid setsid sh "run.$2" >&9 9>&-
		set -m
		sh "run.$2" <&0 >&9 9>&- &
	) >/dev/null 2>&1
	survey "$1"
}

stop() {
	look "$1"
	[ "$state" != staged ] || (cd "$1" && exec 0<>ctl && claim && true >end.stopped.0.-) 2>/dev/null
	look "$1" stop
	echo "${1##*/} $state"
}

# reap kills what is left of a job whose supervisor is gone, and with it its timeout.
reap() {
	is_job "$1" || return 0
	for file in $(grep -ls "BELFRY_RUN_JOB[_A-Z]*=${1##*/}" /proc/[0-9]*/environ); do
		file=${file#/proc/}
		kill -s KILL "${file%/*}" 2>/dev/null
	done
	return 0
}

# remove fails for a job that it must stop first.
remove() {
	stop "$1"
	case $state in
	gone) return 0 ;;
	running) ended "$1" || return ;;
	lost) reap "$1" ;;
	esac
	rm -rf "$1"
}

# sweep removes what no Belfry has come back for in 30 days.
sweep() {
	find "$root"/belfry-job-* -prune -mtime +30 2>/dev/null | {
		trap : PIPE
		while read -r job; do
			look "$job"
			[ "$state" = running ] || remove "$job"
		done
	}
}

# ending prints when a job ended and what time it is, so that the host's clock need not be right.
ending() { date -r "$1"/end.* +%s.%N && date +%s.%N; }

piece() { [ ! -s "$1" ] || dd if="$1" bs="$2" skip="$3" count=1 2>/dev/null; }

dropped() { [ ! -e "$1.cut" ] || cat "$1.cut"; }
