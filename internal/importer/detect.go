package importer

import (
	"regexp"
	"strings"

	"belfry/internal/format"
	"belfry/internal/problem"
)

var (
	manifestStart  = regexp.MustCompile(`(?m)^(apiVersion|kind):`)
	manifestWithin = regexp.MustCompile(`(?m)^[ \t-]*(apiVersion|kind):`)
	jsonKind       = regexp.MustCompile(`"kind"\s*:\s*"(CronJob|CronJobList|List)"`)
	codeFence      = regexp.MustCompile("(?m)^```\\w*$")
	workflowEvents = regexp.MustCompile(`(?m)^ *["']?on["']? *:`)
	unitSection    = regexp.MustCompile(`(?im)^[ \t]*\[(Unit|Timer|Service)\][ \t]*$`)
	cronJobTable   = regexp.MustCompile(`(?m)^ *(NAMESPACE +)?NAME +SCHEDULE +`)
	timerTable     = regexp.MustCompile(`(?m)^ *NEXT +LEFT +LAST +`)
)

// read converts a text of whichever format it shows. One that shows none is taken for a crontab.
func (c *conversion) read(text string) error {
	// Looking for a word first spares a long crontab the patterns.
	has := func(word string, pattern *regexp.Regexp) bool {
		return strings.Contains(text, word) && pattern.MatchString(text)
	}
	start := strings.TrimSpace(text)
	if start == "" {
		return problem.New("file", "there is nothing to import: the file is empty")
	}
	isJSON := start[0] == '{' || start[0] == '['
	switch {
	case isJSON && strings.Contains(text, `"connections"`) && strings.Contains(text, `"nodes"`):
		return c.readN8N(text)
	case isJSON && has("kind", jsonKind), has("kind:", manifestStart):
		return c.readCronJobs(asCopied(text))
	// A workflow may hold a manifest, which is then indented.
	case has("jobs:", workflowEvents) || has("cron:", workflowEvents):
		return c.readWorkflows(asCopied(text))
	case has("kind:", manifestWithin):
		return c.readCronJobs(asCopied(text))
	case has("]", unitSection):
		return c.readUnits(asCopied(text))
	case has("SCHEDULE", cronJobTable):
		return problem.New("file", "this table leaves out most of each CronJob; import what kubectl get cronjobs -o yaml prints")
	case has("LEFT", timerTable):
		return problem.New("file", "this table leaves out the timers' schedules; import what systemctl cat NAME.timer NAME.service prints")
	case isJSON:
		return c.readN8N(text)
	}
	return c.readCrontab(text)
}

// asCopied takes off what a terminal or a web page adds to a file. Lines keep their numbers.
func asCopied(text string) string {
	return codeFence.ReplaceAllString(strings.ReplaceAll(format.WithoutTerminalCodes(text), "\u00a0", " "), "")
}
