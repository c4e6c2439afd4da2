package schedule

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"belfry/internal/format"
)

const (
	dayLength   = 24 * time.Hour
	weekLength  = 7 * dayLength
	monthLength = 30 * dayLength
	yearLength  = 365 * dayLength
	maxDuration = 100 * yearLength
)

// A unit is a length of elapsed time. The first of its names is the one that is shown.
type unit struct {
	symbol string
	size   time.Duration
	names  []string
}

// units is ordered from the largest.
var units = []unit{
	{"y", yearLength, []string{"year", "yr"}},
	{"M", monthLength, []string{"month", "mo"}},
	{"w", weekLength, []string{"week", "wk"}},
	{"d", dayLength, []string{"day"}},
	{"h", time.Hour, []string{"hour", "hr"}},
	{"m", time.Minute, []string{"minute", "min"}},
	{"s", time.Second, []string{"second", "sec"}},
	{"ms", time.Millisecond, []string{"millisecond"}},
}

// findUnit ignores case, except that m is minutes and M is months.
func findUnit(text string) (unit, bool) {
	if text != "M" {
		text = strings.ToLower(text)
	}
	for _, u := range units {
		if text == u.symbol {
			return u, true
		}
		for _, name := range u.names {
			if strings.TrimSuffix(text, "s") == name {
				return u, true
			}
		}
	}
	return unit{}, false
}

var durationTerm = regexp.MustCompile(`^(\d+(?:\.\d+)?|\.\d+) ?([A-Za-z]+) ?`)

// ParseDuration reads a length of time such as 30s, 1h30m, 7d or "5 minutes". A day is 24 hours.
// The error is worded for the person who typed the text.
func ParseDuration(s string) (time.Duration, error) {
	text := squeeze(s)
	switch {
	case text == "":
		return 0, errors.New("give a length of time, such as 30s, 10m, 1h30m or 7d")
	case text == "0":
		return 0, nil
	case text[0] == '-':
		return 0, fmt.Errorf("%q is negative; give a length of time such as 30s or 10m", text)
	case strings.Trim(text, "0123456789") == "":
		return 0, fmt.Errorf("%q needs a unit, as in %ss, %[2]sm or %[2]sh", text, text)
	}
	var total float64
	for rest := text; rest != ""; {
		term := durationTerm.FindStringSubmatch(rest)
		if term == nil {
			return 0, fmt.Errorf("%q is not a length of time; write it like 30s, 10m, 1h30m or 7d", text)
		}
		if term[2] == "M" {
			// Minutes are all that can follow hours, as in 1H30M.
			if !strings.ContainsAny(strings.TrimSuffix(text, rest), "hH") {
				return 0, fmt.Errorf("%q could mean minutes or months; write %sm or %[2]smo", text, term[1])
			}
			term[2] = "m"
		}
		u, ok := findUnit(term[2])
		if !ok {
			return 0, fmt.Errorf("%q is not a unit of time; use ms, s, m, h, d or w", term[2])
		}
		number, err := strconv.ParseFloat(term[1], 64)
		total += number * float64(u.size.Milliseconds())
		if err != nil || total > float64(maxDuration.Milliseconds()) {
			return 0, fmt.Errorf("%q is longer than 100 years", text)
		}
		rest = rest[len(term[0]):]
	}
	return time.Duration(math.Round(total)) * time.Millisecond, nil
}

// DurationWords reads as "90 minutes" or "2 days": the largest unit up to days that d fills exactly.
func DurationWords(d time.Duration) string {
	u := wholeUnit(d)
	return format.Plural(int64(d/u.size), u.names[0])
}

func wholeUnit(d time.Duration) unit {
	for _, u := range units {
		if u.size <= dayLength && d%u.size == 0 && (d != 0 || u.size == time.Second) {
			return u
		}
	}
	return units[len(units)-1]
}

// squeeze trims text and reduces each run of white space within it to one space.
func squeeze(text string) string {
	return strings.Join(strings.Fields(text), " ")
}
