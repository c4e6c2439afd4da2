package history

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"belfry/internal/app/access"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/format"
	"belfry/internal/ledger"
	"belfry/internal/problem"
	"belfry/internal/schedule"
	"belfry/internal/store"
)

// A WhyQuery asks whether a flow ran, or will run, at a time or on a day.
type WhyQuery struct {
	Flow string
	// Trigger is the id of the one to ask about, or "" for all.
	Trigger string
	// At is as it was typed. Zone is that of one without an offset; by default the live trigger's, or the first schedule's.
	At   string
	Zone *time.Location
	// Draft answers for the Trigger's times to come, in place of what is live.
	Draft *schedule.Plan
}

// A Verdict says in a word what became, or will become, of a time.
type Verdict string

// The verdicts.
const (
	// NotPlanned is for a time that no live rule names.
	NotPlanned Verdict = "not_planned"
	// LeftOut is for a time that the schedule itself skips or moves.
	LeftOut Verdict = "left_out"
	// NotRun is for a planned time without a run.
	NotRun Verdict = "not_run"
	// Paused is for a time to come that falls in a pause.
	Paused Verdict = "paused"
	// Frozen is for a time to come that falls in a freeze.
	Frozen Verdict = "frozen"
	// Expired is for a planned time whose record is no longer kept.
	Expired Verdict = "expired"
	// Runs is for a time that has a run, whatever its outcome, or will have one.
	Runs Verdict = "runs"
)

// Of the verdicts on several times, the last in this order stands for all.
var verdicts = []Verdict{NotPlanned, LeftOut, NotRun, Frozen, Paused, Expired, Runs}

// A Finding is one part of an Explanation.
type Finding struct {
	Verdict Verdict
	Text    string
	// RowID is the row of the ledger that it tells of, and StandInID the run that made that good or is trying to. Either may be 0.
	RowID, StandInID int64
	// Failed says that it tells of a run which ended without success, and was not made good.
	Failed bool
	// Next is the run to come that it tells of, or zero.
	Next time.Time
}

// An Explanation answers a WhyQuery. It has at least one Finding.
type Explanation []Finding

// Verdict is the one that stands for all the findings.
func (e Explanation) Verdict() Verdict {
	highest := 0
	for _, finding := range e {
		highest = max(highest, slices.Index(verdicts, finding.Verdict))
	}
	return verdicts[highest]
}

// Planned reports whether the schedule wanted a run, whether or not there was one.
func (e Explanation) Planned() bool { return e.Verdict() != NotPlanned && e.Verdict() != LeftOut }

// Reason is all the findings as one text.
func (e Explanation) Reason() string {
	texts := make([]string, len(e))
	for i, finding := range e {
		texts[i] = finding.Text
	}
	return strings.Join(texts, " ")
}

// RowID is the first row that the findings tell of, or 0.
func (e Explanation) RowID() int64 {
	for _, finding := range e {
		if finding.RowID != 0 && finding.Verdict != NotPlanned {
			return finding.RowID
		}
	}
	return 0
}

// An inquiry is one WhyQuery being answered.
type inquiry struct {
	WhyQuery
	outlook
	reader *store.Reader
	flow   *store.Flow
	live   flow.Document
	// triggers are those asked about, removed ones included.
	triggers []*store.Trigger
}

// Why explains a time or a day. The past goes by the ledger and by the version that was live then.
func (s *Service) Why(ctx context.Context, who auth.Actor, query WhyQuery) (Explanation, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return nil, err
	}
	var explanation Explanation
	err := s.store.Snapshot(ctx, func(r *store.Reader) error {
		in, err := s.inquire(r, query)
		if err != nil {
			return err
		}
		question, err := schedule.ParseQuestion(query.At, in.Zone)
		if err != nil {
			return problem.New("at", "%v", err)
		}
		explanation, err = in.explain(question)
		if err == nil && in.Draft == nil {
			explanation, err = s.explainChains(in, who, question, explanation)
		}
		return cmp.Or(err, r.Failure())
	})
	return explanation, err
}

func (s *Service) inquire(r *store.Reader, query WhyQuery) (*inquiry, error) {
	row, err := usecase.FindFlow(r, query.Flow)
	if err != nil {
		return nil, err
	}
	in := &inquiry{WhyQuery: query, reader: r, flow: row}
	now := s.Instant()
	in.outlook, err = s.lookAhead(r, ledger.Grid{From: now, To: now + 1}, now)
	if err != nil {
		return nil, err
	}
	// Pauses and freezes that have ended explain times that have yet to get their record.
	in.pauses, err = r.GlobalPauses()
	if err != nil {
		return nil, err
	}
	in.freezes, err = r.Freezes(0)
	if err != nil {
		return nil, err
	}
	documents, err := versionDocuments(r, []int64{row.LiveVersionID})
	if err != nil {
		return nil, err
	}
	in.live = documents[row.LiveVersionID]
	triggers, err := r.Triggers(row.ID)
	if err != nil {
		return nil, err
	}
	for _, t := range triggers {
		if !t.Trial && (query.Trigger == "" || query.Trigger == t.Name) {
			in.triggers = append(in.triggers, t.AsOf(now))
			in.Zone = cmp.Or(in.Zone, TriggerZone(in.live, t.Name))
		}
	}
	in.Zone = cmp.Or(in.Zone, time.UTC)
	if query.Trigger != "" && query.Draft == nil && len(in.triggers) == 0 {
		return nil, problem.New("trigger", "this flow has never published a trigger with the id %.80q", query.Trigger)
	}
	return in, nil
}

func (in *inquiry) explain(q schedule.Question) (Explanation, error) {
	var found Explanation
	if past, hasPast := q.Within(q.From, in.now.Time()); hasPast {
		var err error
		found, err = in.past(past)
		if err != nil {
			return nil, err
		}
	}
	future, hasFuture := q.Within((in.now + 1).Time(), q.Until)
	if hasFuture && (q.Day || found.Verdict() == NotPlanned) {
		coming := in.future(future)
		switch {
		case !q.Day:
			found = coming
		case coming.Verdict() != NotPlanned || found.Verdict() == NotPlanned:
			found = append(found, coming...)
		}
	}
	if q.Repeat == 0 || found.Planned() {
		return found, nil
	}
	again, err := in.explain(q.SecondPass())
	if !again.Planned() {
		return found, err
	}
	return append(again, Finding{Verdict: NotPlanned, Text: "Clocks go back that day, and this is the second time that they show it."}), err
}

// future asks the draft, or else each live trigger.
func (in *inquiry) future(q schedule.Question) Explanation {
	if in.Draft != nil {
		// A trigger that was never published has only the pauses of its flow and of everything.
		t := &store.Trigger{}
		t.SetFlowPause(in.flow.Pause)
		if len(in.triggers) > 0 {
			t = in.triggers[0]
		}
		return Explanation{in.coming(in.Draft, t, q)}
	}
	var found Explanation
	for _, t := range in.triggers {
		ahead := in.outlook
		if resumed, _ := ahead.afterPauses(t); resumed.now < ledger.At(q.From) {
			ahead = resumed
		}
		if plan, fires := ahead.compile(t, in.live); fires {
			found = append(found, in.named(t, in.coming(plan.Plan, t, q))...)
		} else if t.Live() && t.Fault != "" {
			found = append(found, in.named(t, Finding{Verdict: NotPlanned, Text: setAsideWords(t)})...)
		}
	}
	switch {
	case len(found) > 0:
		return telling(found)
	case in.flow.LiveVersionID == 0:
		return Explanation{{Verdict: NotPlanned, Text: "The flow has not been published, so nothing runs."}}
	}
	return Explanation{{Verdict: NotPlanned, Text: "The live version has no schedule for this."}}
}

func (in *inquiry) coming(plan *schedule.Plan, t *store.Trigger, q schedule.Question) Finding {
	answer := plan.Ask(q)
	if answer.Frozen {
		return Finding{Verdict: Frozen, Text: answer.Reason}
	}
	finding := Finding{Verdict: verdictOf(answer), Text: answer.Reason, Next: answer.At}
	pause, paused := in.pauseAt(t, ledger.At(answer.At))
	if !answer.Yes || !paused {
		return finding
	}
	if rest, remains := q.Within(pause.Until.Time(), q.Until); remains {
		if later := in.coming(plan, t, rest); later.Verdict == Runs {
			later.Text = "Times before " + in.when(pause.Until) + " fall in a pause. " + later.Text
			return later
		}
	}
	finding.Verdict = Paused
	finding.Text += unlessLifted(pause)
	return finding
}

func unlessLifted(pause ledger.Pause) string {
	return " But it is skipped unless the pause" + noteWords(pause) + " is lifted by then."
}

func verdictOf(answer schedule.Answer) Verdict {
	switch {
	case answer.Yes:
		return Runs
	case answer.LeftOut:
		return LeftOut
	}
	return NotPlanned
}

func (in *inquiry) pauseAt(t *store.Trigger, at ledger.Millis) (ledger.Pause, bool) {
	for _, pause := range in.pausesOf(t) {
		if pause.Covers(at) {
			return pause, true
		}
	}
	return ledger.Pause{}, false
}

func noteWords(pause ledger.Pause) string {
	if pause.Note == "" {
		return ""
	}
	return " (" + pause.Note + ")"
}

func setAsideWords(t *store.Trigger) string { return sentence("The trigger is set aside: " + t.Fault) }

func sentence(text string) string { return strings.TrimSuffix(text, ".") + "." }

// named says which trigger the findings are about, if there are several.
func (in *inquiry) named(t *store.Trigger, findings ...Finding) Explanation {
	if len(in.triggers) > 1 {
		for i := range findings {
			findings[i].Text = "Trigger " + t.Name + ": " + findings[i].Text
		}
	}
	return findings
}

// telling drops the triggers that have nothing at the time, if another has.
func telling(found Explanation) Explanation {
	if found.Verdict() == NotPlanned {
		return found
	}
	return slices.DeleteFunc(found, func(f Finding) bool { return f.Verdict == NotPlanned })
}

func (in *inquiry) when(at ledger.Millis) string {
	return format.DateTime(at.Time().In(in.Zone), in.now.Time())
}
