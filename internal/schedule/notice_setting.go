package schedule

import (
	"slices"
	"time"

	"belfry/internal/zone"
)

// The notices about a trigger's zone and calendar.
const (
	// NoticeZone: the zone's name misleads; zone.DoubtAbout has the zones to offer.
	NoticeZone NoticeKind = "zone"
	// NoticeEstimate: some of the calendar's coming holidays are not certain.
	NoticeEstimate NoticeKind = "estimate"
	// NoticeDataEnds: coming runs lie past the end of the calendar's holiday data.
	NoticeDataEnds NoticeKind = "data_ends"
)

// runsAhead is how many runs of a rare rule the calendar must be good for, however many years they take.
const runsAhead = 5

// SettingNotices lists the freezes that skip runs, and the doubts about the trigger's zone and its calendar's data.
// It looks at least as far as the last of the entries that are shown.
func (p *Plan) SettingNotices(shown ...Entry) []Notice {
	notices := p.freezeNotices()
	if doubt, doubted := zone.DoubtAbout(p.loc.String()); doubted {
		notices = append(notices, Notice{Kind: NoticeZone, Rule: -1, Text: doubt.Text})
	}
	if !p.goesByCalendar() {
		return notices
	}
	from, to, runs := p.comingSpan()
	if !runs {
		return notices
	}
	if len(shown) > 0 {
		to = p.time(max(millis(to), millis(shown[len(shown)-1].At)))
	}
	for _, caveat := range p.calendar.Caveats(from, to) {
		kind := NoticeEstimate
		if caveat.Ended {
			kind = NoticeDataEnds
		}
		notices = append(notices, Notice{Kind: kind, Rule: -1, Text: caveat.Text})
	}
	return notices
}

func (p *Plan) goesByCalendar() bool {
	return p.onDayOff != runAnyway || slices.ContainsFunc(p.rules, func(r rule) bool { return countsBusinessDays(r.pattern) })
}

// comingSpan covers the next few runs, and a year unless they end sooner.
func (p *Plan) comingSpan() (from, to time.Time, runs bool) {
	var coming []time.Time
	for run := range p.Runs(p.time(p.now)) {
		coming = append(coming, run.At.In(p.loc))
		if len(coming) == runsAhead {
			break
		}
	}
	if coming == nil {
		return from, to, false
	}
	// A holiday in the days before the first run may be what put it there.
	from = p.time(max(p.now, millis(coming[0])-31*dayMs))
	last := millis(coming[len(coming)-1])
	if len(coming) == runsAhead {
		last = max(last, min(millis(from)+366*dayMs, p.notAfter))
	}
	return from, p.time(last), true
}
