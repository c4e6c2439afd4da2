package history

import (
	"encoding/json"
	"fmt"

	"belfry/internal/ledger"
)

// Monitored reports whether the row is a monitor's, whose job runs elsewhere.
func (r Row) Monitored() bool { return r.Source == ledger.Monitor }

// ExitCode is what a monitor's job reported, or nil.
func (r Run) ExitCode() *int {
	if !r.Monitored() || len(r.Records) == 0 {
		return nil
	}
	var output struct {
		ExitCode *int `json:"exit_code"`
	}
	_ = json.Unmarshal(r.Records[0].Output, &output) // a job that gave none has no output
	return output.ExitCode
}

// JobLog is the bodies of the pings of a monitor's job.
func (r Run) JobLog() string {
	if !r.Monitored() || len(r.Records) == 0 {
		return ""
	}
	return r.Records[0].Log
}

// monitoredWords is "" for a row that reads like any other. A monitor knows only what it has heard.
func (in *inquiry) monitoredWords(row Row) string {
	switch {
	case !row.Monitored() || row.DayOff:
		return ""
	case row.Status == ledger.Waiting:
		return fmt.Sprintf("Run #%d, for %s, is waiting for its ping.", row.ID, in.when(row.PlannedAt))
	case row.Ran():
		return ""
	case row.Count > 1 || row.AtLeast:
		return fmt.Sprintf("No outcome is known for the times from %s to %s.", in.when(row.PlannedAt), in.when(row.LastPlannedAt))
	}
	return "No outcome is known for " + in.when(row.PlannedAt) + "."
}
