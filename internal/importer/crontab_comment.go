package importer

import (
	"regexp"
	"strings"
	"unicode"
)

var (
	// diagram matches the lines of a drawing that points at the five fields.
	diagram    = regexp.MustCompile(`^([|.*+]\s*[-|.*+]|[─-╿])`)
	columnWord = regexp.MustCompile(`^(m|mins?|minutes?|h|hrs?|hours?|dom|mday|days?|date|mon|months?|dow|wday|week|weekdays?|user|username|who|commands?|cmd)$`)
	// columnFiller matches the other words of a heading row.
	columnFiller = regexp.MustCompile(`^(of|the|to|be|or|is|name|run|executed?|sun|sunday|sat|saturday|jan|dec|field|format)$`)
	fieldRange   = regexp.MustCompile(`\b[01] ?- ?(59|23|31|12|6|7)\b`)
	// aboutTheFile matches advice that heads a crontab, and describes no job.
	aboutTheFile = regexp.MustCompile(`(?i)this (file|crontab)|crontab(\.guru|\(5\)| -e)|cron"? (service|daemon)|^\(cron version|installed on|^/etc/cron|^example of job`)
)

// extendComment adds prose to a comment. A ruler leaves it as it is; a legend or a job that
// was commented out ends it, because what came before describes something else.
func extendComment(comment []string, raw string) []string {
	raw = strings.Join(strings.Fields(raw), " ")
	text := strings.Trim(raw, "#-= ")
	switch {
	case isJob(text), isLegend(strings.TrimLeft(raw, "# ")):
		return nil
	case !strings.ContainsFunc(text, unicode.IsLetter), aboutTheFile.MatchString(text), assignment.MatchString(text):
		return comment
	}
	return append(comment, text)
}

// isLegend reports whether a comment line names the columns, or one of them with its range.
func isLegend(text string) bool {
	if diagram.MatchString(text) {
		return strings.ContainsFunc(text, unicode.IsLetter) || strings.ContainsAny(text, "|│") || strings.Contains(text, "* *")
	}
	columns := 0
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }) {
		if columnWord.MatchString(word) {
			columns++
		} else if !columnFiller.MatchString(word) {
			// A heading row may end in a remark, such as (UTC). Prose seldom begins with so many of its words.
			return columns >= 4
		}
	}
	return columns >= 3 || columns > 0 && fieldRange.MatchString(text)
}

func isJob(text string) bool {
	l := parseLine(text)
	if l.times == "" {
		return false
	}
	_, _, err := cronRule(chooseRandom(l.times, ""))
	return err == nil || l.times == reboot
}

// nameFrom makes a name of a comment's first sentence, or of its first line if that ends sooner.
func nameFrom(comment []string) string {
	// A line this long that is followed by a small letter was wrapped.
	const wrapped = 60
	name := comment[0]
	if len(comment) > 1 && len(name) >= wrapped && unicode.IsLower([]rune(comment[1])[0]) {
		name += " " + comment[1]
	}
	if end := sentenceEnd.FindStringIndex(name); end != nil {
		name = name[:end[1]-len(". A")]
	}
	return strings.TrimRight(name, ".:")
}

var sentenceEnd = regexp.MustCompile(`\w{2}\. [A-Z]`)
