package schedule

import (
	"fmt"
	"math/bits"
	"slices"
	"time"

	"belfry/internal/format"
)

// A NoticeKind says what a notice is about, so that the editor can offer a remedy.
type NoticeKind string

// The kinds of notice.
const (
	// NoticeEnded: the trigger has no run to come.
	NoticeEnded NoticeKind = "ended"
	// NoticePast: a once rule's time has passed; "in: 0m" runs it now.
	NoticePast NoticeKind = "past"
	// NoticeOverdue: a once rule's time has just passed, and publishing still runs it.
	NoticeOverdue NoticeKind = "overdue"
	// NoticeDone: a once rule's time came while it was live.
	NoticeDone NoticeKind = "done"
	// NoticeLateStart: a new rule of every few weeks passes over the first of its weekdays.
	NoticeLateStart NoticeKind = "late_start"
	// NoticeIdle: one rule has no run to come, though others do.
	NoticeIdle NoticeKind = "idle"
	// NoticeGap: a fixed time of day does not exist on one day; dst_gap decides what happens.
	NoticeGap NoticeKind = "gap"
	// NoticeClockChange: a clock change has some other effect.
	NoticeClockChange NoticeKind = "clock_change"
	NoticeShortMonth  NoticeKind = "short_month"
	NoticeUneven      NoticeKind = "uneven"
	NoticeCoincide    NoticeKind = "coincide"
	NoticeFrequent    NoticeKind = "frequent"
)

// A Notice is something about a valid trigger that its author may not expect.
type Notice struct {
	Kind NoticeKind
	// Rule is the rule's index, or -1 for the whole trigger.
	Rule int
	Text string
	// At is when it first matters, where that is one moment.
	At time.Time
}

const (
	frequentGap = 5 * time.Minute
	// fewRuns a day are no surprise, however close together.
	fewRuns = 12
	// All pairs of rules share coincidenceSteps, and at most maxCoincidences pairs are reported.
	coincidenceSteps = 800
	maxCoincidences  = 3
)

// Notices lists what to know before publishing, as of Env.Now.
func (p *Plan) Notices() []Notice {
	var notices []Notice
	add := func(kind NoticeKind, rule int, text string) {
		if text != "" {
			notices = append(notices, Notice{Kind: kind, Rule: rule, Text: text})
		}
	}
	immediate := len(p.StartsOnPublish()) > 0
	var running, idle []int
	for index, r := range p.active {
		o, single := r.pattern.(*once)
		passed := single && o.when.at <= p.now
		if notice, overdue := p.overdueNotice(index); overdue {
			notices = append(notices, notice)
		} else if passed && p.wasLiveAt(r, o.when.at) {
			add(NoticeDone, index, "This rule is done: its time was "+momentWords(o.when.wall)+". The Runs list shows what happened.")
		} else if passed && o.dated {
			add(NoticePast, index, momentWords(o.when.wall)+" has passed, so this rule has no run to come.")
		} else if p.hasRuns(r) {
			running = append(running, index)
		} else if !r.isNew || !immediate || !p.firesOnPublish(r) {
			idle = append(idle, index)
		}
	}
	if p.remaining() == 0 || (running == nil && !immediate) {
		add(NoticeEnded, -1, p.whyEnded(0))
		return notices
	}
	for _, index := range idle {
		add(NoticeIdle, index, p.ruleName(index)+" has no run to come.")
	}
	if notice, ok := p.clockChangeNotice(running); ok {
		notices = append(notices, notice)
	}
	for _, index := range running {
		add(NoticeShortMonth, index, p.shortMonthWords(&p.rules[index]))
		add(NoticeLateStart, index, p.lateStartWords(&p.rules[index]))
		add(NoticeUneven, index, unevenWords(&p.rules[index]))
		add(NoticeFrequent, index, p.frequentWords(index))
	}
	return slices.Concat(p.SettingNotices(), notices, p.coincidences(running))
}

// wasLiveAt reports whether a rule was published in time to run at an instant.
func (p *Plan) wasLiveAt(r *rule, at int64) bool {
	return !r.isNew && r.state.Anchor <= at+p.policy.Grace.Milliseconds()
}

func (p *Plan) lateStartWords(r *rule) string {
	day, ok := r.passedOver()
	if !ok || day <= p.day(p.now) {
		return ""
	}
	return fmt.Sprintf("The week of the start date counts as the first, so nothing runs on %s. To begin then, start from that day.",
		dateOf(day).Format("Monday 2 January 2006"))
}

func (p *Plan) hasRuns(r *rule) bool {
	_, ok := p.search(r, p.now, endOfTime, running)
	return ok
}

func (p *Plan) shortMonthWords(r *rule) string {
	thisMonth := monthOf(max(p.day(p.now), p.day(r.anchor())))
	switch pattern := r.pattern.(type) {
	case *cronPattern:
		if date, ok := pattern.expr.SkipsShortMonths(); ok {
			return fmt.Sprintf("Months without a %s are skipped. L is the last day of every month.", positionWords(date))
		}
	case *monthly:
		return pattern.shortMonthWords(thisMonth, pattern.months, pattern.monthFrom)
	case *yearly:
		return pattern.shortMonthWords(thisMonth, pattern.months, pattern.monthFrom)
	case *recurrence:
		return pattern.shortMonthWords()
	}
	return ""
}

func (c *recurrence) shortMonthWords() string {
	r := c.rule()
	if len(r.MonthDays) == 0 || len(r.Positions) > 0 || slices.Contains(r.MonthDays, -1) {
		return ""
	}
	const commonYear = 2001
	latest := slices.Max(r.MonthDays)
	for _, n := range monthsNumbered(r.Months).numbers() {
		month := commonYear*12 + int64(n) - 1
		if int64(latest) > firstDayOf(month+1)-firstDayOf(month) {
			return fmt.Sprintf("Months without a %s skip that run. BYMONTHDAY=-1 is the last day of every month.", positionWords(latest))
		}
	}
	return ""
}

func (m *monthDays) shortMonthWords(from int64, chosen months, monthFrom func(month int64) int64) string {
	latest := bits.Len32(m.dates|m.datesFromEnd) - 1
	month := from - 1
	for range 48 {
		month = monthFrom(month + 1)
		first := firstDayOf(month)
		name := func() string { return dateOf(first).Format("January 2006") }
		switch {
		case !chosen.has(month):
		case m.nth != 0 && m.daysIn(month) == 0:
			return fmt.Sprintf("Months without a %s are skipped, next %s.", m.dayWords(), name())
		case int64(latest) > firstDayOf(month+1)-first && m.datesFromEnd&2 == 0:
			return fmt.Sprintf("Months without a %s skip that run, next %s. The last day comes in every month.",
				positionWords(latest), name())
		}
	}
	return ""
}

func unevenWords(r *rule) string {
	switch pattern := r.pattern.(type) {
	case *cronPattern:
		return pattern.expr.UnevenStep()
	case *beat:
		if !pattern.even {
			cycle := map[int64]string{secondMs: "minute", minuteMs: "hour", hourMs: "day"}[pattern.unit]
			return fmt.Sprintf("%s do not divide the %s evenly, so the gap stays the same and the times differ from one %[2]s to the next.",
				format.Plural(pattern.every, pattern.noun), cycle)
		}
	}
	return ""
}

// A dailyCounter is a pattern whose times need not be evenly spread over the day.
type dailyCounter interface {
	// runsPerDay counts the times within a window, which may be nil, of a day on which it fires.
	runsPerDay(w *window) int64
}

func (p *Plan) frequentWords(index int) string {
	r := &p.rules[index]
	if r.shortestGap() >= frequentGap {
		return ""
	}
	open := dayMs
	if p.window != nil {
		open = p.window.length
	}
	step := r.shortestGap().Milliseconds()
	count := (open + step - 1) / step
	about := ""
	if c, ok := r.pattern.(dailyCounter); ok {
		count = c.runsPerDay(p.window)
	} else if open%step != 0 {
		about = "about "
	}
	if count <= fewRuns {
		return ""
	}
	return fmt.Sprintf("%s runs %s%s a day.", p.ruleName(index), about, format.Plural(count, "time"))
}

// coincidences lets each pair of rules leap over the other's times until they meet.
func (p *Plan) coincidences(rules []int) []Notice {
	var notices []Notice
	steps := max(2*coincidenceSteps/max(len(rules)*(len(rules)-1), 1), 6)
	for i, a := range rules {
		for _, b := range rules[i+1:] {
			at, ok := p.meeting([2]int{a, b}, steps)
			if !ok {
				continue
			}
			text := fmt.Sprintf("Rules %d and %d both name %s. That starts two runs, whatever the overlap setting.", a+1, b+1, p.when(at))
			notices = append(notices, Notice{Kind: NoticeCoincide, Rule: b, Text: text, At: p.time(at)})
			if len(notices) == maxCoincidences {
				return notices
			}
		}
	}
	return notices
}

func (p *Plan) meeting(pair [2]int, steps int) (int64, bool) {
	at := p.now + 1
	for step := range steps {
		t, ok := p.search(&p.rules[pair[step%2]], at-1, p.now+noticeHorizon, running)
		if !ok || (t.at == at && step > 0) {
			return at, ok
		}
		at = t.at
	}
	return 0, false
}
