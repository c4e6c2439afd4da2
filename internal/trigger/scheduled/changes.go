package scheduled

import (
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/schedule"
	"belfry/internal/trigger"
)

// Begin asks for the once rules that are overdue, which keep their own time but are due now,
// and for the rules that run on publishing.
func (t *timetable) Begin(s *trigger.Situation) (trigger.Answer, error) {
	var requests []trigger.Request
	for _, overdue := range t.plan.Overdue() {
		request := t.bareRequest(schedule.Time{At: overdue.At, Rule: overdue.Rule}, s.Now)
		request.Overdue = true
		if overdue.Missed {
			request.Cause = ledger.CauseMissed
			request.Reason = "Missed: it was published after its time"
		}
		requests = append(requests, request)
	}
	for _, rule := range t.plan.Immediate() {
		requests = append(requests, t.requestFor(schedule.Time{At: s.Now.Time(), Rule: rule}))
	}
	return trigger.Answer{Requests: inOrder(requests)}, nil
}

// Resume has intervals count afresh.
func (t *timetable) Resume(s *trigger.Situation) (trigger.Answer, error) {
	successor, err := t.with(t.plan.Resumed(s.Now.Time()), s)
	return trigger.Answer{Successor: successor}, err
}

// Recalendar lets no occurrence run twice, and reports those that moved into the past.
func (t *timetable) Recalendar(s *trigger.Situation) (trigger.Answer, error) {
	edited, err := t.with(t.plan.States(), s)
	if err != nil {
		return trigger.Answer{}, err
	}
	states, moved := schedule.Recalendar(t.plan, edited.plan, s.After.Time())
	successor, err := t.with(states, s)
	if err != nil {
		return trigger.Answer{}, err
	}
	var requests []trigger.Request
	for _, planned := range moved {
		request := successor.requestFor(planned)
		request.Displaced = true
		requests = append(requests, request)
	}
	return trigger.Answer{Requests: inOrder(requests), Successor: successor}, nil
}

func (t *timetable) Withdraw(at ledger.Millis, successors []trigger.Definition) (string, error) {
	return encodeStates(t.plan.Withdraw(at.Time(), flow.SchedulesIn(successors)))
}
