package notation

import (
	"regexp"

	"belfry/internal/schedule"
	"belfry/internal/typed/reading"
)

var everyNotation = notation{name: "@every", claims: isEvery, read: (*draft).readEvery}

var everyLine = regexp.MustCompile(`(?i)^@every\b *(.*)$`)

func isEvery(l line) bool { return everyLine.MatchString(l.text) }

func (d *draft) readEvery(l line) error {
	text := everyLine.FindStringSubmatch(l.text)[1]
	length, err := schedule.ParseDuration(text)
	if err != nil {
		return reading.Refuse(text, "after @every, %s", err)
	}
	return d.addInterval(text, length)
}
