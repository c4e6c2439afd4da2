package expression

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"belfry/internal/zone"
)

// A timezone is not a pointer, because expr-lang would copy what one points at.
type timezone struct{ location *time.Location }

func (z timezone) String() string { return z.location.String() }

// A method is a function whose first argument stands before the dot.
type method struct {
	of param
	function
}

func timePart[T any](read func(time.Time) T) method {
	return method{aTime, takes().does(func(_ *evaluation, args []any) (any, error) { return read(args[0].(time.Time)), nil })}
}

func timeWith[A, T any](other param, read func(time.Time, A) T) method {
	return method{aTime, takes(other).does(func(_ *evaluation, args []any) (any, error) {
		return read(args[0].(time.Time), args[1].(A)), nil
	})}
}

func durationPart[T any](read func(time.Duration) T) method {
	return method{aDuration, takes().does(func(_ *evaluation, args []any) (any, error) { return read(args[0].(duration).length()), nil })}
}

var aTimeOrDuration = kind("a time or a duration", is[time.Time], is[duration], is[string]).then(func(run *evaluation, value any) (any, error) {
	if is[duration](value) {
		return value, nil
	}
	return aTime.convert(run, value)
})

// methods are those of times and durations in Go, whose names expr-lang's manual uses.
var methods = map[string]method{
	"Year":       timePart(time.Time.Year),
	"Month":      timePart(time.Time.Month),
	"Day":        timePart(time.Time.Day),
	"Hour":       timePart(time.Time.Hour),
	"Minute":     timePart(time.Time.Minute),
	"Second":     timePart(time.Time.Second),
	"Nanosecond": timePart(time.Time.Nanosecond),
	"Weekday":    timePart(time.Time.Weekday),
	"YearDay":    timePart(time.Time.YearDay),
	"ISOWeek":    timePart(isoWeek),
	"Unix":       timePart(time.Time.Unix),
	"UnixMilli":  timePart(time.Time.UnixMilli),
	"UnixMicro":  timePart(time.Time.UnixMicro),
	"UnixNano":   timePart(time.Time.UnixNano),
	"IsZero":     timePart(time.Time.IsZero),
	"IsDST":      timePart(time.Time.IsDST),
	"UTC":        timePart(time.Time.UTC),
	"Location":   timePart(func(t time.Time) timezone { return timezone{t.Location()} }),
	"Zone":       timePart(func(t time.Time) string { return t.Format("MST") }),
	"Before":     timeWith(aTime, time.Time.Before),
	"After":      timeWith(aTime, time.Time.After),
	"Equal":      timeWith(aTime, time.Time.Equal),
	"Compare":    timeWith(aTime, time.Time.Compare),
	"In":         timeWith(aZone, func(t time.Time, z timezone) time.Time { return t.In(z.location) }),
	"Format":     timeWith(aPattern, func(t time.Time, p pattern) string { return p.format(t) }),
	"Local": {aTime, takes().does(func(run *evaluation, args []any) (any, error) {
		return args[0].(time.Time).In(run.scope.Now.Location()), nil
	})},
	"Add": {aTime, takes(aDuration).does(operator("+"))},
	"Sub": {aTime, takes(aTime).does(operator("-"))},
	"AddDate": {aTime, takes(aWhole, aWhole, aWhole).does(func(_ *evaluation, args []any) (any, error) {
		return addDate(args[0].(time.Time), args[1].(int), args[2].(int), args[3].(int))
	})},

	"Truncate": {aTimeOrDuration, takes(aDuration).does(toMultiple(time.Time.Truncate, time.Duration.Truncate))},
	"Round":    {aTimeOrDuration, takes(aDuration).does(toMultiple(time.Time.Round, time.Duration.Round))},
	"String":   {asText, takes().does(itself)},

	"Hours":        durationPart(time.Duration.Hours),
	"Minutes":      durationPart(time.Duration.Minutes),
	"Seconds":      durationPart(time.Duration.Seconds),
	"Milliseconds": durationPart(time.Duration.Milliseconds),
	"Microseconds": durationPart(time.Duration.Microseconds),
	"Nanoseconds":  durationPart(time.Duration.Nanoseconds),
	"Abs":          durationPart(func(d time.Duration) duration { return duration{elapsed: d.Abs()} }),
}

func findMethod(name string) (method, error) {
	if m, ok := methods[name]; ok {
		return m, nil
	}
	if _, ok := functions[name]; ok {
		return method{}, fmt.Errorf("%s is a function, not a method; write %[1]s(value, …) or value | %[1]s(…)", name)
	}
	for _, known := range slices.Sorted(maps.Keys(methods)) {
		if strings.EqualFold(known, name) {
			return method{}, fmt.Errorf("there is no method %s; write %s", name, known)
		}
	}
	return method{}, fmt.Errorf("there is no method %s; only times and durations have methods, such as Format, AddDate and Hours", name)
}

func isoWeek(t time.Time) int {
	_, week := t.ISOWeek()
	return week
}

const errYear plainError = "the time is not within the years 0 to 9999"

func inRange(t time.Time) (time.Time, error) {
	if t.Year() < 0 || t.Year() > 9999 {
		return t, errYear
	}
	return t, nil
}

// addDate keeps the time of day, which a clock change may move as it moves a schedule's.
// A month before 31 March is the end of February, and not 3 March.
func addDate(t time.Time, years, months, days int) (time.Time, error) {
	const mostDays = 10_000 * 366
	if max(years, months, days) > mostDays || min(years, months, days) < -mostDays {
		return t, errYear
	}
	if years == 0 && months == 0 && days == 0 {
		return t, nil
	}
	wall := zone.Wall(t, t.Location())
	first := wall.AddDate(0, 0, 1-wall.Day()).AddDate(years, months, 0)
	last := first.AddDate(0, 1, -1).Day()
	// AddDate(0, -1, 1 - t.Day()) counts back from a day that the month may lack, and must still give the 1st.
	dayOfMonth := wall.Day() + days
	if dayOfMonth > last {
		dayOfMonth = min(wall.Day(), last) + days
	}
	moved, err := inRange(first.AddDate(0, 0, dayOfMonth-1))
	if err != nil {
		return t, err
	}
	at, _ := zone.Resolve(moved, t.Location())
	return at, nil
}

// toMultiple goes by the time's own clock, so that a day begins at its midnight and not at UTC's.
func toMultiple(ofTime func(time.Time, time.Duration) time.Time, ofDuration func(d, unit time.Duration) time.Duration) operation {
	return func(_ *evaluation, args []any) (any, error) {
		unit := args[1].(duration).length()
		t, isTime := args[0].(time.Time)
		if !isTime {
			return newDuration(0, ofDuration(args[0].(duration).length(), unit))
		}
		wall := zone.Wall(t, t.Location())
		wanted := ofTime(wall, unit)
		// In an hour that the clocks repeat, this stays in the same pass.
		if near := t.Add(wanted.Sub(wall)); zone.Wall(near, t.Location()).Equal(wanted) {
			return near, nil
		}
		at, _ := zone.Resolve(wanted, t.Location())
		return at, nil
	}
}
