# Becomes the job's command. Belfry puts stage, user, dir and script above, with the command as the arguments,
# and below it the variables and the exec.
job=$PWD
echo "pid $$" 1<>ctl
# They are open, and hold the values.
rm -f "launch.$stage" "in.$stage"

refuse() {
	echo "refused $1" 1<>"$job/ctl"
	exit 1
}

[ -z "$script" ] || script=$job/$script
home=$HOME
other=
if [ -n "$user" ]; then
	uid=$(id -u "$user" 2>/dev/null) || refuse no-user
	user=$(id -un "$user")
	[ "$uid" = "$(id -u)" ] || other=1
fi
if [ -n "$other" ]; then
	[ "$(id -u)" = 0 ] || refuse not-root
	case $user in *[!A-Za-z0-9_.@-]*) refuse no-user ;; esac
	eval "home=~$user"
	export HOME="$home" USER="$user" LOGNAME="$user"
	unset MAIL XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS TMPDIR
	# Opening /dev/stdout or /dev/stderr takes a right to the pipe behind it.
	chown "$uid" o e
	if [ -n "$script" ]; then
		# The job's folder is closed to the account. The supervisor removes the copy.
		mktemp /tmp/belfry-script-XXXXXX >borrowed && read -r copy <borrowed && cat "$script" >"$copy" && chown "$uid" "$copy" || exit
		script=$copy
	fi
fi

cd "$home" 2>/dev/null || cd /
case $dir in
'' | '~') ;;
/*) cd "$dir" ;;
*) cd "./${dir#'~/'}" ;;
esac 2>/dev/null || refuse no-folder
unset OLDPWD

program=$(command -v "$1") && [ -e "$program" ] || refuse no-interpreter
shift
set -- "$program" "$@" ${script:+"$script"}
if [ -n "$other" ] && setpriv --reuid "$uid" true 2>/dev/null; then
	set -- "$(command -v setpriv)" --reuid "$uid" --regid "$(id -g "$user")" --init-groups -- "$@"
elif [ -n "$other" ]; then
	set -- "$(command -v su)" -m -s /bin/sh -c 'exec "$@"' -- "$user" sh "$@"
fi
export BELFRY_RUN_JOB="${job##*/}"
