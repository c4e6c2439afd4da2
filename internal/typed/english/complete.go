package english

import (
	"iter"
	"slices"
	"strings"
)

// openings are whole schedules, the most usual first.
var openings = lines(`every day at 9am
every weekday at 9am
every hour
every 15 minutes
every Monday at 9am
every month on the 1st at 9am
every other Friday at 5pm
every business day at 9am
every minute
every week on Monday at 9am
every weekend at 10am
every year on 1 January at 9am
every quarter on the first day at 9am
every morning at 8
every evening at 6
every night at 11
daily at 9am
hourly
weekdays at 9am
weekends at 10am
weekly on Monday at 9am
fortnightly on Friday at 9am
monthly on the 1st at 9am
quarterly on the first day at 9am
yearly on 1 January at 9am
nightly at 2am
tomorrow at 9am
today at 11:59pm
tonight at 11
twice a day at 9am and 5pm
once a day at 9am
in 10 minutes
last day of each month at 5pm
last business day of each month at 5pm
last Friday of each month at 5pm
first Monday of each month at 9am
first business day of each month at 9am`)

// additions may follow other words. Those that finish a half-typed phrase come after those that begin one.
var additions = slices.Concat(lines(`at 9am
on weekdays
from 9am to 5pm
of each month
except weekends
starting tomorrow
until the end of the year
at noon
at midnight
on weekends
on business days
on the 1st
on the last day
on the last business day
on the first Monday
between 9am and 5pm
from tomorrow
for 2 weeks
for 10 runs
of each quarter
of the month
in UTC
in London
in New York
minutes
hours
days at 9am
weeks on Monday at 9am
months on the 1st at 9am
seconds
years on 1 January at 9am
day of each month at 9am
business day of each month at 9am
Friday at 9am
am
pm
to 5pm
and 5pm
5pm
times`), withEach("Monday Tuesday Wednesday Thursday Friday Saturday Sunday", "", "s at 9am"),
	withEach("January February March April May June July August September October November December", ""))

func lines(text string) []string { return strings.Split(text, "\n") }

func withEach(names string, endings ...string) (pieces []string) {
	for name := range strings.FieldsSeq(names) {
		for _, ending := range endings {
			pieces = append(pieces, name+ending)
		}
	}
	return pieces
}

// Continuations yields texts that a half-typed one may be the start of, the closest first. Not all of them can be read.
func Continuations(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		pieces := slices.Concat(openings, additions)
		for cut := range len(text) + 1 {
			if cut > 0 && (cut == len(text) || text[cut-1] != ' ' && (!isDigit(rune(text[cut-1])) || isDigit(rune(text[cut])))) {
				continue
			}
			typed := text[cut:]
			for _, piece := range pieces {
				if len(piece) > len(typed) && strings.EqualFold(piece[:len(typed)], typed) && !yield(text+piece[len(typed):]) {
					return
				}
			}
		}
		said := rolesIn(text)
		for _, piece := range additions {
			if follows(text, said, piece) && !yield(strings.TrimSpace(text)+" "+piece) {
				return
			}
		}
	}
}

// rolesIn gives all that a text says, or nothing if it cannot be divided into phrases.
func rolesIn(text string) (said role) {
	p := &parser{text: text, tokens: tokenize(text), hasCalendar: func(string) bool { return false }}
	phrases, _ := p.phrases()
	for _, one := range phrases {
		said |= one.role
	}
	return said
}

const prepositions = "at|on|of|in|from|for|between|until|except|starting"

// follows reports whether a person might write the piece next. The grammar also takes what nobody would say.
func follows(text string, said role, piece string) bool {
	lastWord := text[strings.LastIndex(strings.TrimRight(text, " "), " ")+1:]
	firstWord, _, _ := strings.Cut(piece, " ")
	if oneOf(strings.ToLower(strings.TrimSpace(lastWord)), "at|on|of|in") && oneOf(firstWord, prepositions) {
		return false
	}
	adds := rolesIn(piece)
	repeatsTime := said.any(saysTimes) && adds.any(saysTimeOfDay)
	repeatsDays := said.any(saysDays|saysDate) && (adds.any(saysWhichDays) || firstWord == "except")
	return !repeatsTime && !repeatsDays
}
