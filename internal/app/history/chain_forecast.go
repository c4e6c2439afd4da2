package history

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/trigger"
)

const (
	// mostForecastFlows bounds how many followed flows one timeline looks at.
	mostForecastFlows = 200
	// longestPeriod is a day on which the clocks go back, and then some.
	longestPeriod = 26 * time.Hour
)

// A chainForecast works out the runs that follow from planned ones, if all of those succeed.
// It leaves a failure of the database with the reader.
type chainForecast struct {
	service *Service
	reader  *store.Reader
	reach   *auth.Reach
	shown   ledger.Grid
	// ahead begins a period before what is shown, and has bars of an hour at most.
	ahead outlook
	// runs has the planned and expected runs of the flows that were looked at, by slug.
	runs map[string][]Mark
}

func (s *Service) forecastChains(r *store.Reader, who auth.Actor, ahead outlook) *chainForecast {
	f := &chainForecast{service: s, reader: r, reach: who.Reach, shown: ahead.grid, ahead: ahead, runs: map[string][]Mark{}}
	f.ahead.grid.From = ahead.grid.From.Add(-longestPeriod)
	f.ahead.grid.Width = min(ahead.grid.Width, ledger.Millis(time.Hour.Milliseconds()))
	return f
}

// followerOf is nil unless the trigger is live and follows other flows.
func (s *Service) followerOf(t *store.Trigger, live flow.Document) trigger.Follower {
	definition, found := live.TriggerByID(t.Name)
	if !found || !t.Live() || t.Trial || t.Fault != "" {
		return nil
	}
	return s.engine.Follower(definition)
}

// marks is those that a trigger has in what is shown. One that follows no flow has none.
func (f *chainForecast) marks(t *store.Trigger, live flow.Document) []Mark {
	return slices.DeleteFunc(f.expected(t, live), func(mark Mark) bool { return mark.First < f.shown.From })
}

func (f *chainForecast) expected(t *store.Trigger, live flow.Document) []Mark {
	follower := f.service.followerOf(t, live)
	if follower == nil || f.shown.To <= f.ahead.now {
		return nil
	}
	var marks []Mark
	if follower.PeriodOf(f.ahead.now) == nil {
		for _, slug := range follower.Follows() {
			marks = append(marks, f.runsOf(slug)...)
		}
	} else {
		marks = f.completions(t, follower)
	}
	freezes := f.ahead.freezes.For(live.Tags)
	pauses := f.ahead.pausesOf(t)
	for i := range marks {
		marks[i].Kind = cmp.Or(stopKind(freezes, pauses, marks[i].First), MarkExpected)
	}
	return marks
}

// completions has a mark for each period in which all the flows will have run, at the time of the last to do so.
func (f *chainForecast) completions(t *store.Trigger, follower trigger.Follower) []Mark {
	type progress struct {
		flows int
		at    ledger.Millis
	}
	periods := map[string]progress{}
	present := follower.PeriodOf(f.ahead.now)
	for _, slug := range follower.Follows() {
		var counted ledger.Millis
		if f.hasSucceeded(slug, present) {
			periods[present.Name] = progress{flows: periods[present.Name].flows + 1, at: periods[present.Name].at}
			counted = present.EndsAt
		}
		for _, run := range f.runsOf(slug) {
			if run.First < counted {
				continue
			}
			period := follower.PeriodOf(run.First)
			periods[period.Name] = progress{flows: periods[period.Name].flows + 1, at: max(periods[period.Name].at, run.First)}
			counted = period.EndsAt
		}
	}
	if stored, err := f.reader.Period(t.FlowID, t.Name, present); f.found(err) && stored.Closed {
		delete(periods, present.Name)
	}
	var marks []Mark
	for _, period := range periods {
		if period.flows == len(follower.Follows()) && period.at != 0 {
			marks = append(marks, Mark{First: period.at, Last: period.at, Count: 1})
		}
	}
	return marks
}

func (f *chainForecast) hasSucceeded(slug string, period *store.Period) bool {
	_, err := f.reader.LatestSuccess(slug, period.StartsAt, period.EndsAt)
	return f.found(err)
}

func (f *chainForecast) found(err error) bool {
	if !errors.Is(err, store.ErrNotFound) && !errors.Is(err, store.ErrDamaged) {
		f.reader.Fail(err)
	}
	return err == nil
}

// runsOf returns a flow's runs to come, in order, with one mark for each bar.
func (f *chainForecast) runsOf(slug string) []Mark {
	runs, known := f.runs[slug]
	if known || len(f.runs) >= mostForecastFlows || !f.reach.HasSlug(slug) {
		return runs
	}
	f.runs[slug] = nil
	marks, err := f.marksOfFlow(slug)
	if !f.found(err) {
		return nil
	}
	sortMarks(marks)
	for _, mark := range marks {
		last := len(runs) - 1
		switch {
		case mark.Kind != MarkPlanned && mark.Kind != MarkExpected:
		case last >= 0 && mark.First < f.ahead.grid.BarEnd(runs[last].First):
			runs[last].Last = max(runs[last].Last, mark.Last)
			runs[last].Count += mark.Count
		default:
			runs = append(runs, mark)
		}
	}
	f.runs[slug] = runs
	return runs
}

func (f *chainForecast) marksOfFlow(slug string) (marks []Mark, err error) {
	row, err := f.reader.Flow(slug)
	if err != nil {
		return nil, err
	}
	documents, err := versionDocuments(f.reader, []int64{row.LiveVersionID})
	if err != nil {
		return nil, err
	}
	live := documents[row.LiveVersionID]
	triggers, err := f.reader.Triggers(row.ID)
	for _, t := range triggers {
		if plan, fires := f.ahead.plan(t, live); fires {
			marks = append(marks, f.ahead.marks(plan)...)
		}
		marks = append(marks, f.expected(t, live)...)
	}
	return marks, err
}

func sortMarks(marks []Mark) {
	slices.SortFunc(marks, func(a, b Mark) int { return cmp.Compare(a.First, b.First) })
}
