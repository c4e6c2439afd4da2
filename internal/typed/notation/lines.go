package notation

import (
	"regexp"
	"slices"
	"strings"
)

// A line is what is left of a pasted line without its comment, its key and its quotes.
type line struct {
	kind lineKind
	// key is the name before a colon or an equals sign, if there was one.
	key, text string
	written   string
	// tool is set where the text around the line shows what it was written for.
	tool string
}

type lineKind int

const (
	scheduleLine lineKind = iota
	// A crontabZone holds for the lines below it, and a namedZone for all.
	crontabZone
	namedZone
	// A variable is a crontab's NAME=value.
	variable
)

var (
	trailingComment = regexp.MustCompile(`\s(#|// ).*`)
	keyedLine       = regexp.MustCompile(`^["']?([A-Za-z_][\w.-]*)["']? *([:=]) *(.*)$`)
	scheduleKey     = regexp.MustCompile(`(?i)cron|schedul|expression|^(spec|pattern|rate|interval|timecycle|repeat)$`)
	zoneKey         = regexp.MustCompile(`(?i)(^|[_.-])(tz|zone)$|time[_-]?zone$`)
	zonePrefix      = regexp.MustCompile(`(?i)^(CRON_)?TZ=`)
	variableName    = regexp.MustCompile(`^[A-Z][A-Z\d_]*$`)
	// A heading opens or closes a block of YAML, JSON, Markdown or a unit file.
	heading = regexp.MustCompile("(?i)^((on|schedules?|spec|events|triggers?):|[{}],?|---|```\\w*|\\[(unit|timer|install)\\])$")

	jenkinsCall    = regexp.MustCompile(`(?s)^(?:triggers\s*\{\s*)?(?:cron|pollSCM)\s*\(?\s*['"]+([^'"]*)['"]+\s*\)?\s*\}?$`)
	springCall     = regexp.MustCompile(`^@Scheduled\s*\(\s*cron\s*=\s*"([^"]*)"\s*(?:,\s*zone\s*=\s*"([^"]*)"\s*)?\)$`)
	markdownEscape = strings.NewReplacer(`\*`, "*")
)

func splitLines(text string) []line {
	tool := ""
	if call := jenkinsCall.FindStringSubmatch(text); call != nil && !strings.Contains(call[1], "?") {
		tool = jenkins
		text = strings.ReplaceAll(call[1], `\n`, "\n")
	} else if call := springCall.FindStringSubmatch(text); call != nil {
		tool = spring
		text = call[1]
		if call[2] != "" {
			text += "\nzone: " + call[2]
		}
	}
	var lines []line
	for written := range strings.Lines(markdownEscape.Replace(text)) {
		lines = append(lines, unwrap(strings.TrimSpace(written))...)
	}
	if slices.ContainsFunc(lines, hasHash) {
		tool = jenkins
	} else if slices.ContainsFunc(lines, startsTimer) {
		tool = systemd
	}
	for i := range lines {
		lines[i].tool = tool
	}
	return lines
}

// unwrap gives nothing for a comment, and two lines for a schedule with a zone before it.
func unwrap(written string) []line {
	text := strings.TrimSpace(trailingComment.ReplaceAllString(written, ""))
	if text == "" || text[0] == '#' || text[0] == ';' || strings.HasPrefix(text, "//") || heading.MatchString(text) {
		return nil
	}
	text = unquote(strings.TrimPrefix(text, "- "))
	l := line{text: text, written: written}
	keyed := keyedLine.FindStringSubmatch(text)
	if keyed == nil {
		return []line{l}
	}
	l.key = keyed[1]
	l.text = unquote(keyed[3])
	isAssignment := keyed[2] == "="
	switch {
	case zonePrefix.MatchString(l.key + keyed[2]):
		return zoneAndSchedule(l.text, written)
	case zoneKey.MatchString(l.key):
		l.kind = namedZone
	case isTimerKey(l.key):
	case scheduleKey.MatchString(l.key):
		// The value may begin with a zone.
		if prefix := zonePrefix.FindString(l.text); prefix != "" {
			return zoneAndSchedule(l.text[len(prefix):], written)
		}
	case isAssignment && variableName.MatchString(l.key) && !strings.Contains(l.text, "*"):
		l.kind = variable
	default:
		l.text = written
	}
	return []line{l}
}

// zoneAndSchedule reads what follows CRON_TZ=.
func zoneAndSchedule(text, written string) []line {
	name, rest, hasSchedule := strings.Cut(text, " ")
	lines := []line{{kind: crontabZone, text: unquote(name), written: written}}
	if hasSchedule {
		lines = append(lines, line{text: unquote(rest), written: strings.TrimSpace(rest)})
	}
	return lines
}

// unquote also takes off the comma or semicolon that follows a value in code.
func unquote(text string) string {
	text = strings.TrimSpace(text)
	for {
		quoted := strings.TrimRight(text, ",;")
		last := len(quoted) - 1
		if last < 1 || !strings.Contains("\"'`", quoted[:1]) || quoted[last] != quoted[0] {
			return text
		}
		inner := quoted[1:last]
		// In "cron": "0 9 * * *", the first and the last quote are not a pair.
		if strings.Contains(strings.Trim(inner, quoted[:1]), quoted[:1]) {
			return text
		}
		text = strings.TrimSpace(inner)
	}
}
