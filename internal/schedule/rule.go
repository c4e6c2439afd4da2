package schedule

import (
	"slices"
	"strings"
	"time"

	"belfry/internal/format"
	"belfry/internal/problem"
)

// An occurrence is a time that a rule names, before its trigger narrows or moves it.
type occurrence struct {
	at, wall int64
	// gap is set if a clock change jumps over wall; at is then the end of the gap.
	gap bool
}

// A pattern is one kind of rule with its fields read.
type pattern interface {
	// identity is equal for rules that mean the same. It is stored, so its form must not change.
	identity() string
	// countFrom gives the pattern its anchor, once, before next is called.
	countFrom(anchor int64)
	// next returns the first occurrence later than after.
	next(after int64) (occurrence, bool)
	// shortestGap ignores clock changes and narrowing.
	shortestGap() time.Duration
	words() string
}

// A kind is one value of Rule.Kind. Each has its own file.
type kind struct {
	name   string
	fields []string
	read   func(*reader, Rule) pattern
	// fill gives a rule that has just taken this kind sensible values for its empty fields.
	fill func(*Rule)
}

var kinds = []kind{
	secondsKind, minutesKind, hoursKind, daysKind, weeksKind, monthsKind, yearsKind, rruleKind, intervalKind, onceKind, cronKind,
}

// Kinds names the kinds of rule, in the order in which the editor offers them.
func Kinds() []string {
	names := make([]string, len(kinds))
	for i, k := range kinds {
		names[i] = k.name
	}
	return names
}

// findKind also knows "day" for "days".
func findKind(name string) (kind, bool) {
	name = strings.TrimSuffix(fold(name), "s")
	for _, k := range kinds {
		if strings.TrimSuffix(k.name, "s") == name {
			return k, true
		}
	}
	return kind{}, false
}

// A rule is a Rule that has been read.
type rule struct {
	// pattern is nil in a plan if the rule is disabled or invalid.
	pattern
	// from is nil unless the rule has that field.
	from  *stamp
	key   string
	state RuleState
	// isNew is set if compiling activated the rule.
	isNew    bool
	disabled bool
}

func readRule(written Rule, s setting) (rule, problem.List) {
	k, ok := findKind(written.Kind)
	if !ok {
		options := format.Joined(Kinds(), "or")
		if blank(written.Kind) {
			return rule{}, problem.New("kind", "choose a kind of rule: %s", options)
		}
		return rule{}, problem.New("kind", "%.40q is not one of %s", written.Kind, options)
	}
	in := &reader{setting: s}
	for _, f := range ruleFields {
		if f.isSet(written) && !slices.Contains(k.fields, f.name) {
			in.problems.Add(f.name, "does not apply to the kind %q, whose fields are %s", k.name, listed(k.fields))
		}
	}
	r := rule{pattern: k.read(in, written)}
	if from, ok := in.stamp("from", written.From); ok {
		r.from = new(from)
	}
	return r, in.problems
}

func (r *rule) identity() string {
	if r.from == nil {
		return r.pattern.identity()
	}
	return r.pattern.identity() + " from " + r.from.identity()
}

func (r *rule) words() string {
	if r.from == nil {
		return r.pattern.words()
	}
	return r.pattern.words() + ", from " + r.from.words()
}

// anchor is the instant that period 0 holds.
func (r *rule) anchor() int64 {
	if r.from != nil {
		return r.from.at
	}
	return r.state.Anchor
}

// ruleFields lists the fields whose use depends on the kind.
var ruleFields = []struct {
	name  string
	isSet func(Rule) bool
	copy  func(to *Rule, from Rule)
}{
	{"every", func(r Rule) bool { return r.Every != nil }, func(to *Rule, r Rule) { to.Every = r.Every }},
	{"minute", func(r Rule) bool { return r.Minute != 0 }, func(to *Rule, r Rule) { to.Minute = r.Minute }},
	{"weekdays", func(r Rule) bool { return len(r.Weekdays) > 0 }, func(to *Rule, r Rule) { to.Weekdays = r.Weekdays }},
	{"days", func(r Rule) bool { return len(r.Days) > 0 }, func(to *Rule, r Rule) { to.Days = r.Days }},
	{"nth", func(r Rule) bool { return r.Nth != 0 }, func(to *Rule, r Rule) { to.Nth = r.Nth }},
	{"day", func(r Rule) bool { return !blank(r.Day) }, func(to *Rule, r Rule) { to.Day = r.Day }},
	{"time", func(r Rule) bool { return !blank(r.Time) }, func(to *Rule, r Rule) { to.Time = r.Time }},
	{"times", func(r Rule) bool { return len(r.Times) > 0 }, func(to *Rule, r Rule) { to.Times = r.Times }},
	{"months", func(r Rule) bool { return len(r.Months) > 0 }, func(to *Rule, r Rule) { to.Months = r.Months }},
	{"from", func(r Rule) bool { return !blank(r.From) }, func(to *Rule, r Rule) { to.From = r.From }},
	{"period", func(r Rule) bool { return !blank(r.Period) }, func(to *Rule, r Rule) { to.Period = r.Period }},
	{"start", func(r Rule) bool { return !blank(r.Start) }, func(to *Rule, r Rule) { to.Start = r.Start }},
	{"measure", func(r Rule) bool { return !blank(r.Measure) }, func(to *Rule, r Rule) { to.Measure = r.Measure }},
	{"at", func(r Rule) bool { return !blank(r.At) }, func(to *Rule, r Rule) { to.At = r.At }},
	{"in", func(r Rule) bool { return !blank(r.In) }, func(to *Rule, r Rule) { to.In = r.In }},
	{"expr", func(r Rule) bool { return !blank(r.Expr) }, func(to *Rule, r Rule) { to.Expr = r.Expr }},
}
