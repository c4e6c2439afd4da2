package importer

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"belfry/internal/flow"
	"belfry/internal/ping"
	"belfry/internal/problem"
	"belfry/internal/schedule"
)

const (
	// longestCronCommand is where Vixie cron and its descendants cut a command off or refuse the crontab.
	longestCronCommand = 998
	// longestAddress stands in for one that is not known yet.
	longestAddress = 120
	// usualPath finds curl, cat and tail where a crontab's own PATH would not.
	usualPath = "/usr/bin:/bin:/usr/local/bin"
)

var posixShells = []string{"sh", "bash", "dash", "ash", "ksh", "mksh", "zsh"}

// A pingedLine is where in a crontab a monitor's job stands.
type pingedLine struct {
	number int
	// command is the end of the line, less white space: the command with its standard input.
	command string
	// ownPath says that the crontab's PATH may not lead to curl.
	ownPath bool
}

// checkMonitored refuses a file that cannot be given back with pings and otherwise unchanged.
func (c *conversion) checkMonitored(text string) error {
	switch {
	case !c.Format.IsCrontab():
		return problem.New("monitor", "only a crontab can be imported as monitors; for this file, make them by hand")
	case strings.ContainsRune(text, utf8.RuneError):
		return problem.New("file", "the file is not UTF-8 text, so it cannot be given back unchanged; save it as UTF-8")
	}
	return nil
}

// addMonitor is the end of addJob for a job that stays in its crontab. doc is the flow that would run it.
func (t *crontab) addMonitor(where string, l line, command, user string, doc flow.Document) (fault string) {
	searched, hasPath := t.env["PATH"]
	pinged := pingedLine{number: l.number, command: command, ownPath: hasPath && !slices.Contains(strings.Split(searched, ":"), "/usr/bin")}
	switch {
	case ping.HasAddress(command):
		return "it pings a monitor already; if it is to have a new one, take that ping out first"
	case strings.Contains(l.times, "~"):
		return "cron chooses its time at random, so there is none to expect; give it a fixed one"
	case !slices.Contains(posixShells, path.Base(cmp.Or(t.shell, "sh"))):
		return "pings are added for a POSIX shell, and its SHELL is " + t.shell
	case len(pinged.with(strings.Repeat("x", longestAddress))) > longestCronCommand:
		return "with pings, its command would pass the 1,000 characters that cron takes; move it into a script"
	}
	trigger := doc.Triggers[0].AsMonitor()
	trigger.ID = "monitor"
	trigger.Grace = t.graceFor(trigger)
	doc.Triggers = flow.Schedules(trigger)
	added := len(t.Flows)
	// The step stays until its passwords have been found and taken out of the name.
	t.add(where, doc, "monitor", trigger.Timezone, trigger.Rules[0].Expr, user, command, t.env)
	if len(t.Flows) > added {
		t.pinged = append(t.pinged, pinged)
	}
	return ""
}

// graceFor allows a job, whose length the file does not tell, the time until its next run, within bounds.
func (t *crontab) graceFor(trigger schedule.Trigger) string {
	grace := time.Hour
	if plan, _ := schedule.Compile(trigger, schedule.Env{Now: t.now}); plan != nil {
		grace = min(max(plan.ShortestGap(0), 5*time.Minute), grace)
	}
	randomDelay, _ := time.ParseDuration(t.jitter) // it is minutes, or empty
	grace += randomDelay
	if grace == time.Hour {
		return "1h"
	}
	return fmt.Sprintf("%dm", int(grace.Minutes()))
}

// with is the line's command with pings to an address.
func (p pingedLine) with(url string) string {
	command, stdin := cutInput(p.command)
	if !p.ownPath {
		return ping.CronCommand(url, command) + stdin
	}
	return "belfry_path=$PATH; PATH=$PATH:" + usualPath + "; " + ping.CronCommand(url, "PATH=$belfry_path; "+command) + stdin
}

// cutInput is splitInput for text that cron is to read again: stdin keeps its %, and both keep their escapes.
func cutInput(text string) (command, stdin string) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '%':
			return text[:i], text[i:]
		}
	}
	return text, ""
}

// WithPings returns the crontab that was read with Options.Monitor, with pings around its jobs. urls goes with Flows.
// A job whose address is "" stays as it is, like every other line.
func (r *Result) WithPings(urls []string) string {
	lines := strings.Split(strings.TrimSuffix(r.crontab, "\n"), "\n")
	for i, pinged := range r.pinged {
		if urls[i] == "" {
			continue
		}
		whole := lines[pinged.number-1]
		end := len(strings.TrimRightFunc(whole, unicode.IsSpace))
		lines[pinged.number-1] = whole[:end-len(pinged.command)] + pinged.with(urls[i]) + whole[end:]
	}
	// Some crons ignore a last line that has no end.
	return strings.Join(lines, "\n") + "\n"
}
