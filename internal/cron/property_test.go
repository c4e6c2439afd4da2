package cron

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"belfry/internal/zone"
)

// generate returns an expression that parses, drawn from every construct of the grammar.
func generate(r *rand.Rand) string {
	list := func(f *field, special ...string) string {
		if r.IntN(3) == 0 {
			return "*"
		}
		var items []string
		for range 1 + r.IntN(3)*r.IntN(2) {
			a, b, step := f.low+r.IntN(f.size()), f.low+r.IntN(f.size()), 1+r.IntN(1+r.IntN(f.size()))
			forms := append([]string{
				fmt.Sprint(a), fmt.Sprint(a), fmt.Sprintf("%d-%d", a, b), fmt.Sprintf("*/%d", step),
				fmt.Sprintf("%d/%d", a, step), fmt.Sprintf("%d-%d/%d", min(a, b), max(a, b), step),
			}, special...)
			items = append(items, forms[r.IntN(len(forms))])
		}
		return strings.Join(items, ",")
	}
	for {
		weekday := list(weekdayField, fmt.Sprintf("%dL", r.IntN(8)), fmt.Sprintf("%d#%d", r.IntN(8), 1+r.IntN(5)))
		fields := []string{
			list(secondField), list(minuteField, "0"), list(hourField),
			list(dayField, "L", "LW", fmt.Sprintf("L-%d", 1+r.IntN(30)), fmt.Sprintf("%dW", 1+r.IntN(31))),
			list(monthField), weekday, list(yearField),
		}
		switch r.IntN(5) {
		case 0:
			fields[atWeekday] = nameWeekdays(weekday, 0)
		case 1:
			fields = fields[:atYear]
		default:
			fields = fields[atMinute:atYear]
		}
		if _, err := Parse(strings.Join(fields, " ")); err == nil {
			return strings.Join(fields, " ")
		}
	}
}

func TestEveryInstantBetweenTwoFiresHasTheSameNeighbours(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	zones := zone.Search("", instant("2027-01-01T00:00Z"))
	for range 5000 {
		expr, loc := generate(r), must(zone.Load(zones[r.IntN(len(zones))].Name))
		e, after := must(Parse(expr)), time.Unix(1.7e9+r.Int64N(6e8), r.Int64N(1e9))
		first, ok := e.Next(after, loc)
		second, more := e.Next(first.At, loc)
		if !ok || !more {
			continue
		}
		gap := second.At.Sub(first.At)
		if !first.At.After(after) || gap <= 0 {
			t.Fatalf("%q in %s: %v, then %v, then %v", expr, loc, after, first.At, second.At)
		}
		inside := first.At.Add(time.Duration(1 + r.Int64N(int64(gap)-1)))
		next, _ := e.Next(inside, loc)
		previous, _ := e.Prev(inside, loc)
		if next != second || previous != first {
			t.Fatalf("%q in %s at %v: between %v and %v, want %v and %v", expr, loc, inside, previous, next, first, second)
		}
	}
}

// walk finds fires by reading the clock every quarter of an hour, on which all present changes fall.
func walk(e *Expr, from, to time.Time, loc *time.Location) (fires []time.Time) {
	const quarter = 15 * time.Minute
	matches := func(wall time.Time) bool { return e.hours.has(wall.Hour()) && e.minutes.has(wall.Minute()) }
	latest := zone.Wall(from, loc)
	for at := from.Add(quarter); at.Before(to); at = at.Add(quarter) {
		wall := zone.Wall(at, loc)
		due := !e.fixed && matches(wall)
		for latest.Before(wall) {
			latest = latest.Add(quarter)
			due = due || e.fixed && matches(latest)
		}
		if due {
			fires = append(fires, at)
		}
	}
	return fires
}

func TestAllZonesHoldAtEveryClockChange(t *testing.T) {
	var exprs []*Expr
	for _, expr := range []string{"*/15 * * * *", "0 * * * *", "30 */2 * * *", "0 0 * * *", "30 1,2 * * *", "0,45 22-4 * * *"} {
		exprs = append(exprs, must(Parse(expr)))
	}
	changes, start := 0, instant("2024-01-01T00:00Z")
	for _, entry := range zone.Search("", start) {
		loc := must(zone.Load(entry.Name))
		for c, ok := zone.NextChange(start, loc); ok && c.At.Year() <= 2030; c, ok = zone.NextChange(c.At, loc) {
			changes++
			from, to := c.At.Add(-26*time.Hour), c.At.Add(26*time.Hour)
			for i, e := range exprs {
				var forward, backward []time.Time
				for f, _ := e.Next(from, loc); f.At.Before(to); f, _ = e.Next(f.At, loc) {
					forward = append(forward, f.At)
				}
				for f, _ := e.Prev(to, loc); f.At.After(from); f, _ = e.Prev(f.At, loc) {
					backward = append(backward, f.At)
				}
				slices.Reverse(backward)
				if want := walk(e, from, to, loc); !slices.EqualFunc(forward, want, time.Time.Equal) || !slices.EqualFunc(backward, want, time.Time.Equal) {
					t.Fatalf("expression %d in %s around %v:\nnext %v\nprev %v\nwant %v", i, loc, c.At, forward, backward, want)
				}
			}
		}
	}
	if changes < 1000 {
		t.Errorf("saw only %d changes", changes)
	}
}

func TestBuilderToCronToBuilderIsStable(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	some := func(size, most, low int) []int {
		values := r.Perm(size)[:1+r.IntN(most)]
		for i := range values {
			values[i] += low
		}
		slices.Sort(values)
		return values
	}
	for range 500 {
		hour, minute, days := r.IntN(24), r.IntN(60), some(28, 9, 1)
		for _, b := range []Builder{
			{Period: Minutely, Step: []int{1, 2, 5, 12, 30}[r.IntN(5)], Weekdays: some(7, 6, 0)},
			{Period: Hourly, Step: []int{1, 2, 3, 8, 12}[r.IntN(5)], Minute: minute},
			{Period: Daily, Hour: hour, Minute: minute},
			{Period: Weekly, Weekdays: some(7, 6, 0), Hour: hour, Minute: minute},
			{Period: Monthly, Days: append(slices.Clone(days), LastDay), Hour: hour, Minute: minute},
			{Period: Yearly, Days: days, Month: 1 + r.IntN(12), Hour: hour, Minute: minute},
		} {
			if back, ok := must(Parse(b.Expr())).Builder(); !ok || !reflect.DeepEqual(back, b) {
				t.Fatalf("%+v is %q, which reads back as %+v (%v)", b, b.Expr(), back, ok)
			}
		}
	}
}

func TestWhatTheBuilderCannotShowIsCustom(t *testing.T) {
	for _, expr := range []string{
		"*/45 * * * *", "*/5 9-17 * * *", "0 9 1 * 1", "0 9 * * 5L", "0 9 15W * *", "30 0 9 * * *", "0 0 9 * * * 2030",
		"0 9 1 1,7 *", "0 0-23/2 * * *",
	} {
		if b, ok := must(Parse(expr)).Builder(); ok {
			t.Errorf("%q is shown as %q", expr, b.Expr())
		}
	}
}
