package history

import (
	"fmt"

	"belfry/internal/ledger"
	"belfry/internal/schedule"
	"belfry/internal/store"
	"belfry/internal/trigger/scheduled"
)

// mostErasTold bounds the answer for a day on which a flow was published many times.
const mostErasTold = 4

// past explains a question that lies wholly before now.
func (in *inquiry) past(q schedule.Question) (Explanation, error) {
	activations, err := in.reader.Activations(in.flow.ID)
	if err != nil {
		return nil, err
	}
	if len(activations) == 0 {
		return Explanation{{Verdict: NotPlanned, Text: "The flow has never been published, so nothing was planned."}}, nil
	}
	rows, err := in.rowsIn(q)
	if err != nil {
		return nil, err
	}
	var found Explanation
	for _, t := range in.triggers {
		findings, err := in.pastOf(t, q, activations, rows)
		if err != nil {
			return nil, err
		}
		found = append(found, in.named(t, findings...)...)
	}
	found = telling(found)
	if born := activations[0].At; ledger.At(q.From) <= born && (q.Day || len(found) == 0) {
		found = append(found, Finding{Verdict: NotPlanned, Text: "The flow was first published on " + in.when(born) + ", and nothing was planned before that."})
	}
	if len(found) == 0 {
		found = Explanation{{Verdict: NotPlanned, Text: "The version that was live then did not have this schedule."}}
	}
	if q.Gap != "" {
		found = afterGap(q, found)
	}
	return append(found, in.byHand(rows)...), nil
}

// afterGap keeps what is on record for the minute after a gap, to which the time may have moved.
func afterGap(q schedule.Question, found Explanation) Explanation {
	told := Explanation{{Verdict: NotPlanned, Text: q.Gap}}
	for _, finding := range found {
		if finding.RowID != 0 {
			finding.Verdict = LeftOut
			told = append(told, finding)
		}
	}
	return told
}

func (in *inquiry) pastOf(t *store.Trigger, q schedule.Question, activations []*store.Activation, rows ledgerRows) (Explanation, error) {
	eras, err := scheduled.Past{Reader: in.reader, Calendars: in.env.Calendar, Now: in.now}.Eras(t, activations, q)
	if err != nil {
		return nil, err
	}
	found, err := in.recorded(t, q, rows, eras)
	if err != nil {
		return nil, err
	}
	if pending, is := in.pending(t, q); is {
		found = append(found, pending)
	}
	expiredThrough, err := in.reader.ExpiredThrough(in.flow.ID)
	if err != nil {
		return nil, err
	}
	mayHaveExpired := ledger.At(q.From) <= expiredThrough
	if len(found) > 0 && q.Day && mayHaveExpired {
		found = append(found, Finding{Verdict: found.Verdict(), Text: "Other records of that day may have expired."})
	}
	if len(found) > 0 {
		return found, nil
	}
	for _, era := range eras {
		if era.Plan != nil {
			found = append(found, in.unrecorded(t, era, expiredThrough))
		}
	}
	found = telling(found)
	return found[max(len(found)-mostErasTold, 0):], nil
}

// pending tells of a time that has passed and has yet to get its record. A paused trigger writes those only now and then.
func (in *inquiry) pending(t *store.Trigger, q schedule.Question) (Finding, bool) {
	unrecorded, is := q.Within((t.RecordedUpTo + 1).Time(), q.Until)
	if !is || !t.Live() {
		return Finding{}, false
	}
	if t.Fault != "" {
		return Finding{Verdict: NotRun, Text: setAsideWords(t)}, true
	}
	then := in.outlook
	then.env.Now = t.RecordedUpTo.Time()
	plan, fires := then.compile(t, in.live)
	if !fires {
		return Finding{}, false
	}
	answer := plan.Ask(unrecorded)
	at := ledger.At(answer.At)
	pause, paused := in.pauseAt(t, at)
	jitter := plan.Policy().Jitter
	switch {
	case answer.Frozen:
		return Finding{Verdict: NotRun, Text: answer.Reason}, true
	case !answer.Yes:
		return Finding{}, false
	case paused:
		return Finding{Verdict: NotRun, Text: in.when(at) + " did not run. Skipped while paused" + noteWords(pause) + "."}, true
	case in.now <= at.Add(jitter):
		return Finding{Verdict: Runs, Text: "The run for " + in.when(at) + " has yet to start. It is due by " + in.when(at.Add(jitter)) + "."}, true
	}
	return Finding{Verdict: NotRun, Text: in.when(at) + " is due and has no record yet. If that lasts, no server is firing schedules."}, true
}

// unrecorded explains, from its rules, a part of the past for which the ledger has nothing.
func (in *inquiry) unrecorded(t *store.Trigger, era scheduled.Era, expiredThrough ledger.Millis) Finding {
	answer := era.Plan.Ask(era.Question)
	at := ledger.At(answer.At)
	live := fmt.Sprintf("Version %d was live then (%s). ", era.Version, era.Words)
	switch {
	case !answer.Yes:
		return Finding{Verdict: verdictOf(answer), Text: live + answer.Reason}
	case era.MaxRuns > 0 && t.Started >= int64(era.MaxRuns) && at > t.LastFireAt:
		return Finding{Verdict: NotPlanned, Text: live + "The schedule had reached its limit of runs."}
	case at <= expiredThrough:
		return Finding{Verdict: Expired, Text: live + "It planned a run for " + in.when(at) + ", whose record has expired."}
	}
	return Finding{Verdict: NotPlanned, Text: live + "The ledger has no such time, so the schedule did not plan it then. " +
		"Its rules name it now, as its calendar, its count of runs or the moment from which it counts has changed since."}
}
