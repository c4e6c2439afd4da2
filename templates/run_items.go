package templates

import (
	"slices"
	"strings"

	"belfry/internal/flowstate"
	"belfry/internal/format"
	"belfry/internal/ledger"
	"belfry/internal/runner"
)

// A failedItem is the last attempt at an item that failed, and the page of records that shows it.
type failedItem struct {
	Number string
	URL    string
}

// linkedFailures is how many failed items a step's record leads to.
const linkedFailures = 50

// itemsOf returns the last attempt at each item, with its position among the run's records, if list is the record of a for_each.
func (v RunView) itemsOf(list runner.Record) map[int]int {
	if list.Item != nil || v.step(list.Step).ForEach == "" {
		return nil
	}
	last := map[int]int{}
	for position, record := range v.Records {
		if record.Step == list.Step && record.Item != nil && record.Seq > list.Seq {
			last[*record.Item] = position
		}
	}
	return last
}

// itemTally reads as "97 succeeded, 3 failed, 5 under way".
func (v RunView) itemTally(list runner.Record) string {
	var succeeded, failed, underWay int
	for _, position := range v.itemsOf(list) {
		switch record := v.Records[position]; {
		case record.Status == runner.Succeeded:
			succeeded++
		case hasStopped(record):
			failed++
		case !v.Finished():
			underWay++
		}
	}
	var words []string
	for i, count := range []int{succeeded, failed, underWay} {
		if count > 0 {
			words = append(words, format.Count(count)+[]string{" succeeded", " failed", " under way"}[i])
		}
	}
	return strings.Join(words, ", ")
}

// failedItems leads to a step's first failed items, which may lie among thousands.
func (v RunView) failedItems(list runner.Record) []failedItem {
	var positions []int
	for _, position := range v.itemsOf(list) {
		if hasStopped(v.Records[position]) {
			positions = append(positions, position)
		}
	}
	slices.SortFunc(positions, func(a, b int) int { return *v.Records[a].Item - *v.Records[b].Item })
	var items []failedItem
	for _, position := range positions[:min(len(positions), linkedFailures)] {
		record := v.Records[position]
		page := v.url(position - position%RecordsPerPage)
		items = append(items, failedItem{Number: format.Count(*record.Item + 1), URL: page + "#" + recordID("step", record)})
	}
	return items
}

// reasonTone warns of a run that succeeded without doing all that it might have.
func (v RunView) reasonTone() Tone {
	hasError := func(record runner.Record) bool { return record.Status == runner.Succeeded && record.Error != "" }
	notKept := v.Version > 0 && strings.Contains(v.Reason, flowstate.NotKept)
	if v.Status == ledger.Succeeded && (notKept || slices.ContainsFunc(v.Records, hasError)) {
		return Warn
	}
	return StatusLooks[string(v.Status)].Tone
}
