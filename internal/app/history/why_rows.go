package history

import (
	"cmp"
	"fmt"
	"slices"

	"belfry/internal/format"
	"belfry/internal/ledger"
	"belfry/internal/schedule"
	"belfry/internal/store"
	"belfry/internal/trigger/scheduled"
)

const (
	// mostRowsRead is for each status, so that a day of successes cannot hide its one failure.
	mostRowsRead = 1500
	mostRowsTold = 3
)

// ledgerRows is the rows of published versions that a question covers, oldest first, each cut to the question.
type ledgerRows struct {
	rows []*store.Run
	// more says that some were not read.
	more bool
}

func (in *inquiry) rowsIn(q schedule.Question) (ledgerRows, error) {
	var found ledgerRows
	filter := store.RunFilter{FlowIDs: []int64{in.flow.ID}, From: max(ledger.At(q.From), 1), To: max(ledger.At(q.Until), 1) + 1}
	for _, status := range ledger.Statuses {
		filter.Status = status
		rows, err := in.reader.Runs(filter, store.RunPosition{}, in.now, mostRowsRead)
		if err != nil {
			return found, err
		}
		found.more = found.more || len(rows) == mostRowsRead
		for _, row := range rows {
			if part := row.Within(filter.From, filter.To); part != nil && row.Version > 0 {
				found.rows = append(found.rows, part)
			}
		}
	}
	slices.SortFunc(found.rows, func(a, b *store.Run) int { return a.Position().Compare(b.Position()) })
	return found, nil
}

// recorded tells of a trigger's rows. Of many, it gives the totals and the first that went wrong.
func (in *inquiry) recorded(t *store.Trigger, q schedule.Question, all ledgerRows, eras []scheduled.Era) (Explanation, error) {
	rows := slices.DeleteFunc(slices.Clone(all.rows), func(row *store.Run) bool {
		return row.TriggerID != t.ID || row.ByHand() || row.OffSchedule()
	})
	var found Explanation
	if len(rows) > mostRowsTold {
		totals := totalsOf(rows, all.more)
		unmet := slices.DeleteFunc(slices.Clone(rows), func(row *store.Run) bool { return !row.Unmet() })
		if len(unmet) == 0 || !q.Day {
			totals.RowID = rows[0].ID
		}
		found = append(found, totals)
		rows = unmet[:min(len(unmet), mostRowsTold)]
	}
	fates, err := in.reader.Fates(rows, ledger.At(q.From), ledger.At(q.Until)+1)
	for _, row := range rows {
		if row.IsDayOff() {
			row.Reason = cmp.Or(leftOutWords(eras, row.PlannedAt), row.Reason)
		}
		found = append(found, in.findingOf(rowOf(row, fates[row.ID])))
	}
	return found, err
}

// leftOutWords says why the schedule skips a time, or is "". A stretch gives only the reason for its first.
func leftOutWords(eras []scheduled.Era, at ledger.Millis) string {
	for _, era := range eras {
		instant, within := era.Within(at.Time(), at.Time())
		if !within || era.Plan == nil {
			continue
		}
		if answer := era.Plan.Ask(schedule.Question{Period: instant.Period}); answer.LeftOut {
			return answer.Reason
		}
	}
	return ""
}

func verdictOn(row Row) Verdict {
	switch {
	case row.Ran():
		return Runs
	case row.DayOff:
		return LeftOut
	}
	return NotRun
}

// totalsOf reads as "288 planned times: 280 succeeded and 8 skipped."
func totalsOf(rows []*store.Run, more bool) Finding {
	counts := map[ledger.Status]int64{}
	var total int64
	var each Explanation
	for _, row := range rows {
		counts[row.ShownStatus()] += row.Count
		total += row.Count
		more = more || row.AtLeast
		each = append(each, Finding{Verdict: verdictOn(rowOf(row, store.Fate{}))})
	}
	var parts []string
	for _, status := range ledger.Statuses {
		if counts[status] > 0 {
			parts = append(parts, format.Count(counts[status])+" "+string(status))
		}
	}
	text := format.Plural(total, "planned time") + ": " + format.Joined(parts, "and") + "."
	if more {
		text = "At least " + text
	}
	return Finding{Verdict: each.Verdict(), Text: text}
}

func (in *inquiry) findingOf(row Row) Finding {
	text := in.monitoredWords(row)
	switch {
	case text != "":
	case row.Ran():
		text = fmt.Sprintf("Run #%d of version %d, for %s, %s.", row.ID, row.Version, in.when(row.PlannedAt), statusWords(row.Status))
	case row.Count > 1 || row.AtLeast:
		text = fmt.Sprintf("The times from %s to %s did not run.", in.when(row.PlannedAt), format.Clock(row.LastPlannedAt.Time().In(in.Zone)))
	default:
		text = in.when(row.PlannedAt) + " did not run."
	}
	for _, more := range []string{row.Reason, row.Afterwards()} {
		if more != "" {
			text += " " + sentence(more)
		}
	}
	return Finding{
		Verdict: verdictOn(row), Text: text, Failed: row.Ran() && row.Unmet() && !row.MadeGood(),
		RowID: row.ID, StandInID: cmp.Or(row.Fate.UnderWayID, row.Fate.RunID),
	}
}

func statusWords(status ledger.Status) string {
	switch {
	case status.Unfinished():
		return "is " + string(status)
	case status == ledger.Canceled || status == ledger.Interrupted:
		return "was " + string(status)
	}
	return string(status)
}

// byHand tells of the last run that someone started then, or backfilled for then, and that stands in for no row.
func (in *inquiry) byHand(all ledgerRows) Explanation {
	for _, row := range slices.Backward(all.rows) {
		if !row.ByHand() && !row.OffSchedule() || row.StandsFor != 0 || in.Trigger != "" && row.TriggerName != in.Trigger {
			continue
		}
		how := "started by hand on"
		if row.Source == ledger.Backfill {
			how = "a backfill for"
		}
		if row.OffSchedule() {
			how = "which pinged off schedule on"
		}
		text := fmt.Sprintf("Run #%d, %s %s, %s.", row.ID, how, in.when(row.PlannedAt), statusWords(row.ShownStatus()))
		return Explanation{{Verdict: NotPlanned, Text: text, RowID: row.ID}}
	}
	return nil
}
