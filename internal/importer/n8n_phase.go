package importer

import (
	"encoding/json"
	"fmt"
	"time"
)

// recordedRun returns the hour, day of the year, week or month in which n8n last ran a rule.
// An export has that once the workflow has been active, unless the rule was edited since.
func (r *ruleReader) recordedRun(index int, unit string, every int) (int, bool) {
	data, _ := r.StaticData.(map[string]any)
	if text, isText := r.StaticData.(string); isText {
		_ = json.Unmarshal([]byte(text), &data) // Text that is not JSON records nothing.
	}
	own, _ := data["node:"+r.node.Name].(map[string]any)
	values, _ := own["recurrenceRules"].([]any)
	signatures, _ := own["recurrenceRuleSignatures"].([]any)
	if index >= len(values) {
		return 0, false
	}
	if index < len(signatures) && signatures[index] != nil && signatures[index] != fmt.Sprintf("%s:%d", unit, every) {
		return 0, false
	}
	value, isNumber := values[index].(float64)
	return int(value), isNumber
}

// lastRun returns the wall time, written as UTC, at which the period of the current rule's last run began.
// The record has no year, so that is the latest period with its number. It is zero without a record.
func (r *ruleReader) lastRun(unit string, every int) time.Time {
	recorded, ok := r.recordedRun(r.index, unit, every)
	if !ok || every == 1 {
		return time.Time{}
	}
	if unit == "hours" {
		if recorded < 0 || recorded > 23 {
			return time.Time{}
		}
		hour := r.now.In(r.timezone()).Hour()
		return r.today().Add(time.Duration(hour-(hour-recorded+24)%24) * time.Hour)
	}
	// The longest rule waits five years, and day 366 comes once in four.
	const searched = 6 * 366
	for back := range searched {
		if date := r.today().AddDate(0, 0, -back); beginsPeriod(date, unit, recorded) {
			r.noteOn(r.node, "Rule %d keeps in step with its last run in the export, taken to be in the %s of %s.",
				r.index+1, unit[:len(unit)-1], date.Format("2 January 2006"))
			return date
		}
	}
	return time.Time{}
}

// beginsPeriod reports whether date is the first day of the period that n8n gives this number.
func beginsPeriod(date time.Time, unit string, number int) bool {
	switch unit {
	case "days":
		return date.YearDay() == number
	case "weeks":
		// Weeks begin on Sunday, and the first is the one that holds 1 January.
		saturday := date.AddDate(0, 0, 6)
		return date.Weekday() == time.Sunday && (saturday.YearDay()-1)/7+1 == number
	}
	// January is 0. Newer versions go on counting through the years.
	month := int(date.Month()) - 1
	return date.Day() == 1 && (month == number || date.Year()*12+month == number)
}
