package expression

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"belfry/internal/schedule"
)

const (
	day = 24 * time.Hour
	// maxDuration is a little short of what a time.Duration holds.
	maxDuration = 290 * 365 * day

	errTooLongADuration plainError = "the duration is longer than the limit of 290 years"
)

// A duration keeps whole days apart from elapsed time, because a day on which the clocks change is not 24 hours.
type duration struct {
	days    int
	elapsed time.Duration
}

func newDuration(days float64, elapsed time.Duration) (duration, error) {
	// The negation also catches what is not a number.
	if !(math.Abs(days*float64(day))+math.Abs(float64(elapsed)) < float64(maxDuration)) {
		return duration{}, errTooLongADuration
	}
	return duration{int(days), elapsed}, nil
}

var (
	durationTerm = regexp.MustCompile(`[\d.]+ *([A-Za-z]+)`)
	// monthsAlone is how an interval rule writes months.
	monthsAlone = regexp.MustCompile(`^\d+ ?M$`)
)

// parseDuration reads what schedules and expr-lang read, with or without a sign.
func parseDuration(text string) (duration, error) {
	if len(text) > maxQuoted {
		return duration{}, errors.New("the text is too long to be a duration such as 90m or 7d")
	}
	text = strings.TrimSpace(text)
	if elapsed, err := time.ParseDuration(text); err == nil {
		return newDuration(0, elapsed)
	}
	unsigned := strings.TrimLeft(text, "+-")
	if monthsAlone.MatchString(unsigned) {
		unsigned += "o"
	}
	total, err := schedule.ParseDuration(unsigned)
	if err != nil {
		return duration{}, err
	}
	var inDays time.Duration
	for _, term := range durationTerm.FindAllStringSubmatch(unsigned, -1) {
		if unit, _ := schedule.ParseDuration("1" + term[1]); unit >= day {
			length, _ := schedule.ParseDuration(term[0]) // The whole has been read.
			inDays += length
		}
	}
	d := duration{int(inDays / day), total - inDays.Truncate(day)}
	if strings.HasPrefix(text, "-") {
		return d.negated(), nil
	}
	return d, nil
}

// length counts a day as 24 hours.
func (d duration) length() time.Duration { return time.Duration(d.days)*day + d.elapsed }

func (d duration) negated() duration { return duration{-d.days, -d.elapsed} }

func (d duration) plus(other duration) (duration, error) {
	if math.Abs(float64(d.elapsed)+float64(other.elapsed)) >= float64(maxDuration) {
		return duration{}, errTooLongADuration
	}
	return newDuration(float64(d.days+other.days), d.elapsed+other.elapsed)
}

func (d duration) times(factor float64) (duration, error) {
	days, fraction := math.Modf(float64(d.days) * factor)
	elapsed := math.Round(float64(d.elapsed)*factor + fraction*float64(day))
	if !(math.Abs(elapsed) < float64(maxDuration)) {
		return duration{}, errTooLongADuration
	}
	return newDuration(days, time.Duration(elapsed))
}

// after moves by the days first, keeping the time of day.
func (d duration) after(t time.Time) (time.Time, error) {
	moved, err := addDate(t, 0, 0, d.days)
	if err != nil {
		return moved, err
	}
	return inRange(moved.Add(d.elapsed))
}

// String writes what duration() and a wait read back.
func (d duration) String() string {
	switch {
	case d.days == 0 || d.days > 0 && d.elapsed < 0 || d.days < 0 && d.elapsed > 0:
		return d.length().String()
	case d.elapsed == 0:
		return strconv.Itoa(d.days) + "d"
	}
	return strconv.Itoa(d.days) + "d" + d.elapsed.Abs().String()
}
