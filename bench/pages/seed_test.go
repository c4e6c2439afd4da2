package pages

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/schedule"
	httpstep "belfry/internal/step/http"
	"belfry/internal/store"
)

const (
	history      = 30 * 24 * time.Hour
	seedBatch    = 20_000
	backfillRuns = 1000
	rareFlow     = 2
	seededKey    = "bench_seeded"
)

// now is where the clock stands, so that a seeded database can be used again.
var now = time.Date(2027, 3, 9, 19, 0, 30, 0, time.UTC)

var (
	teams = []string{"billing", "catalog", "data", "growth", "infra", "search", "support", "warehouse"}
	tasks = []string{"sync", "export", "report", "cleanup", "probe", "reindex", "digest"}
	rules = []string{"*/5 * * * *", "0 * * * *", "30 2 * * *", "0 9 * * MON-FRI", "15 */6 * * *", "0 6 1 * *"}
	zones = []string{"UTC", "Europe/London", "America/New_York", "Asia/Kolkata", "Australia/Sydney"}
)

func slugOf(i int) string {
	return fmt.Sprintf("%s-%s-%d", teams[i%len(teams)], tasks[i%len(tasks)], i)
}

// seed fills an empty database. Flow, version and trigger i all have the ID i+1.
func seed(ctx context.Context, s *store.Store, flows, runs int) error {
	size := fmt.Sprint(flows, " flows and ", runs, " runs")
	if seeded, err := s.Read(ctx).Setting(seededKey); err != nil || seeded == size {
		return err
	}
	if found, err := s.Read(ctx).Holdings(0, 1); err != nil || len(found) > 0 {
		return errors.Join(err, errors.New("the database is not empty, and was not seeded with "+size))
	}
	err := s.WriteAsEngine(ctx, func(tx *store.EngineTx) (err error) {
		for i := 0; i < flows && err == nil; i++ {
			err = addFlow(tx, i)
		}
		return err
	})
	inventor := inventor{flows: flows, runs: runs, random: rand.New(rand.NewPCG(1, 2))}
	for first := 0; first < runs && err == nil; first += seedBatch {
		err = s.WriteAsEngine(ctx, func(tx *store.EngineTx) error { return inventor.add(tx, first, min(seedBatch, runs-first)) })
	}
	if err != nil {
		return err
	}
	return s.WriteAsEngine(ctx, func(tx *store.EngineTx) error { return tx.SetSetting(seededKey, size) })
}

func addFlow(tx *store.EngineTx, i int) error {
	slug, at := slugOf(i), ledger.At(now)
	trigger := schedule.Trigger{ID: "main", Timezone: zones[i%len(zones)], Rules: []schedule.Rule{{Kind: "cron", Expr: rules[i%len(rules)]}}}
	document := flow.Document{
		Name: fmt.Sprint(teams[i%len(teams)], " ", tasks[i%len(tasks)], " ", i), Tags: []string{teams[i%len(teams)], fmt.Sprint("group-", i%100)},
		Triggers: flow.Schedules(trigger), Steps: []flow.Step{{ID: "call", Spec: &httpstep.HTTP{URL: "https://example.com/" + slug}}},
	}
	plan, problems := schedule.Compile(trigger, schedule.Env{Now: now.Add(-history)})
	if problems != nil {
		return problems
	}
	states, err := json.Marshal(plan.States())
	if err != nil {
		return err
	}
	id := int64(i + 1)
	live := &store.Trigger{FlowID: id, Name: trigger.ID, VersionID: id, Revision: id, States: string(states), RecordedUpTo: at}
	for next := range plan.Runs(now) {
		live.NextAt, live.WakeAt = ledger.At(next.At), ledger.At(next.At)
		break
	}
	row := &store.Flow{ID: id, Slug: slug, Name: document.Name, Revision: 1, LiveVersionID: id, LiveNumber: 1, SavedAt: at}
	row.SetTags(document.Tags)
	if i%50 == 49 {
		row.Pause, live.FlowPausedAt, live.FlowPausedUntil = ledger.Pause{At: at, Until: ledger.Forever}, at, ledger.Forever
	}
	return errors.Join(tx.CreateFlow(slug), tx.SaveFlow(row), tx.IndexFlow(row), tx.SaveDraft(id, document.JSON()),
		tx.AddVersion(&store.Version{FlowID: id, Number: 1, PublishedAt: at, Document: string(document.JSON())}), tx.AddTrigger(live))
}

// An inventor makes up a month of runs. The first flow has a tenth of them, the second begins
// with a backfill, the third hardly runs, and the month ends in one burst of every flow.
type inventor struct {
	flows, runs int
	random      *rand.Rand
}

func (l *inventor) add(tx *store.EngineTx, first, n int) error {
	ids, err := tx.NewRunIDs(n)
	if err != nil {
		return err
	}
	runs := make([]*store.Run, n)
	for i := range runs {
		runs[i] = l.run(first+i, ids[i])
	}
	last := runs[n-1]
	record := fmt.Sprintf(`{"seq":0,"step":"call","attempt":1,"status":"succeeded","started_at":%q,"finished_at":%[1]q,
		"input":{"method":"GET","url":"https://example.com/"},"output":{"status":200,"body":{"ok":true}}}`, last.PlannedAt.Time().Format(time.RFC3339))
	_, err = tx.AddRuns(runs)
	err = errors.Join(err, tx.Tally(runs, ledger.At(now)), tx.SaveStepRecords([]*store.StepRecord{{RunID: last.ID, Data: []byte(record)}}))
	for more := true; more && err == nil; {
		more, err = tx.RollUp(ledger.At(now))
	}
	return err
}

func (l *inventor) run(i int, id int64) *store.Run {
	at := now.Add(-history + time.Duration(float64(history)*float64(i)/float64(l.runs)))
	owner, planned, source := l.random.IntN(l.flows), at.Truncate(time.Minute), ledger.Scheduled
	switch left := l.runs - i; {
	case left <= min(l.flows, l.runs/10):
		owner, planned = left-1, now.Truncate(time.Minute)
	case i < min(backfillRuns, l.runs/10):
		owner, source = 1, ledger.Backfill
	case i%10 == 0:
		owner, planned = 0, at.Truncate(time.Second)
	case i%100 == 1:
		source = ledger.Manual
	case i%200 == 2:
		source = ledger.CatchUp
	}
	if owner == rareFlow && planned.Before(now.Truncate(time.Minute)) {
		owner = 0
	}
	due, key := ledger.At(planned), int64(owner+1)
	run := &store.Run{
		ID: id, RuleHash: id, FlowID: key, VersionID: key, Version: 1, TriggerID: key, TriggerName: "main", Source: source, Count: 1,
		Status: ledger.Succeeded, PlannedAt: due, LastPlannedAt: due, DueAt: due, ScheduledAt: due, RanOn: "server",
		StartedAt: due + ledger.Millis(l.random.ExpFloat64()*40),
	}
	run.FinishedAt = run.StartedAt + ledger.Millis(l.random.ExpFloat64()*800)
	switch luck := l.random.IntN(10_000); {
	case source == ledger.Backfill:
		run.RelatedID = 1
	case luck < 1:
		run.Status, run.Reason = ledger.Interrupted, "The server stopped during a step"
	case luck < 150:
		run.Status, run.Reason = ledger.Failed, "call: 503 after 3 attempts"
	case luck < 250 && source == ledger.Scheduled:
		run.Status, run.Cause, run.Reason, run.StartedAt = ledger.Skipped, ledger.CauseOverlap, "Skipped for overlap", 0
	case luck < 280 && source == ledger.Scheduled:
		run.Status, run.Cause, run.Reason, run.StartedAt = ledger.Missed, ledger.CauseMissed, "Missed: Belfry was not running", 0
	}
	return run
}
