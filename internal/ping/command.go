package ping

import (
	"fmt"
	"regexp"
	"strings"
)

// retries go on for half a minute. By itself, --retry gives up on a server that is restarting.
const retries = "-m 10 --retry 5 --retry-connrefused"

// plainCommand matches words that hold none of the shell's syntax.
var plainCommand = regexp.MustCompile(`^[-\w/.,:=@+~ ]+$`)

// AfterCommand is a line of shell that reports the exit code of the command before it.
func AfterCommand(url string) string {
	return "curl -fsS " + retries + " -o /dev/null " + quote(url) + "/$?"
}

// CronCommand wraps the command of a crontab line in pings. It is given and returned as cron reads it, with each % escaped.
// The output and the exit code stay the command's, whether or not Belfry answers, so cron mails what it always did.
func CronCommand(url, command string) string {
	// A comment would swallow the closing bracket, and a syntax error would keep the shell from sending any ping.
	if !plainCommand.MatchString(command) {
		command = "eval " + quote(command)
	}
	return strings.Join([]string{
		"belfry_url=" + strings.ReplaceAll(quote(url), "%", `\%`),
		`belfry_rid=$({ cat /proc/sys/kernel/random/uuid || uuidgen; } 2>/dev/null)`,
		// The job must not wait long for a Belfry that is down. Its end counts without a start.
		`curl -fs -m 5 -o /dev/null "$belfry_url/start?rid=$belfry_rid"`,
		`belfry_began=$(date +\%s)`,
		`belfry_log=$( ( ` + command + ` ) 2>&1 )`,
		`belfry_code=$?`,
		`[ -z "$belfry_log" ] || printf \%s'\n' "$belfry_log"`,
		fmt.Sprintf(`printf \%%s "$belfry_log" | tail -c %d | `, BodyLimit) +
			"curl -fs " + retries + ` -o /dev/null --data-binary @- "$belfry_url/$belfry_code?rid=$belfry_rid&ran=$belfry_began-$(date +\%s)"`,
		`exit $belfry_code`,
	}, "; ")
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
