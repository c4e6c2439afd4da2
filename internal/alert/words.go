package alert

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"belfry/internal/engine"
	"belfry/internal/flow"
	"belfry/internal/format"
	"belfry/internal/ledger"
	"belfry/internal/notify"
	"belfry/internal/runner"
	"belfry/internal/store"
)

// Trouble says what is wrong, to follow the flow's name: "failed 3 times in a row".
func Trouble(incident *store.Incident, now ledger.Millis) string {
	times := ""
	lasted := format.Duration(now.Sub(incident.Since))
	if incident.Count > 1 {
		times = " " + format.Plural(incident.Count, "time") + " in a row"
	}
	switch incident.Kind {
	case flow.WhenMissed:
		return "missed " + format.Plural(incident.Count, "planned time")
	case flow.WhenSkipped:
		return "was skipped" + times + " for overlap"
	case flow.WhenInterrupted:
		return "was interrupted" + times
	case flow.WhenStateLost:
		return "could not keep its state" + times
	case flow.WhenRunningOver:
		return "has been running for " + lasted
	case flow.WhenQueuedOver:
		return "has had a run queued for " + lasted
	case flow.WhenNoSuccess:
		if incident.Count > 1 {
			return "has gone without a success" + times
		}
		return "has had no success for " + lasted
	}
	return "failed" + times
}

// recoveryWords does not call a flow recovered while another of its triggers is in trouble.
func (f *subject) recoveryWords() string {
	for _, incident := range f.incidents {
		if slices.Contains(setbacks, incident.Kind) {
			return f.Name + " has partly recovered, but its trigger " + incident.TriggerName + " is still in trouble"
		}
	}
	return f.Name + " has recovered"
}

func relief(incident *store.Incident, now ledger.Millis) string {
	after := "after " + format.Duration(now.Sub(incident.Since)) + "."
	switch incident.Kind {
	case flow.WhenMissed:
		return "It runs again, " + after
	case flow.WhenSkipped:
		return "Its runs no longer overlap, " + after
	case flow.WhenRunningOver:
		return "No run is over its time any more, " + after
	case flow.WhenQueuedOver:
		return "No run is queued for that long any more, " + after
	case flow.WhenStateLost:
		return "A run has succeeded without losing any state, " + after
	case flow.WhenInterrupted:
		return "It has succeeded since it was interrupted."
	case flow.WhenFailed:
		return "It succeeded, after " + format.Plural(incident.Count, "failed run") + "."
	}
	return "It succeeded again, " + after
}

func (s *Service) link(path string) string {
	if s.config.BaseURL == "" {
		return ""
	}
	return s.config.BaseURL + path
}

func (s *Service) message(ctx context.Context, notices []*store.Notice) notify.Message {
	first := notices[0]
	key := fmt.Sprintf("alert/%d/%d/%d", first.At, first.ID, len(notices))
	if len(notices) > 1 {
		subject, text := digest(notices)
		return notify.Message{Event: "digest", Key: key, Subject: subject, Text: text, Link: s.link("/flows")}
	}
	message := notify.Message{Event: "alert", Key: key, Subject: first.Subject, Link: s.link("/flows/" + first.Flow)}
	if isOfDisk(first) {
		message.Link = s.link("/settings/storage")
	}
	if first.RunID != 0 {
		message.Link = s.link(fmt.Sprintf("/runs/%d", first.RunID))
	}
	parts := []string{first.Detail}
	if first.Recovery {
		message.Event = "recovery"
	} else {
		parts = append(parts, s.tail(ctx, first.RunID))
	}
	// The time matters most when the channel was down, and the message is late.
	parts = append(parts, "At "+first.At.Time().Format("Mon 2 Jan 2006, 15:04:05 UTC"))
	message.Text = strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
	return message
}

const (
	tailLines = 15
	tailBytes = 1200
)

// tail is the end of what the step that stopped a run had to say, beyond the line that is the run's
// reason. Records are masked when they are made. An alert goes without it rather than not at all.
func (s *Service) tail(ctx context.Context, runID int64) string {
	rows, _ := s.store.Read(ctx).StepRecords(runID)
	records, _ := engine.DecodeRecords(rows)
	for _, record := range slices.Backward(records) {
		if record.Status == runner.Failed || record.Status == runner.Interrupted {
			_, more, _ := strings.Cut(record.Error, "\n")
			text := strings.TrimSpace(more + "\n" + record.Log)
			lines := strings.Split(text[max(0, len(text)-tailBytes):], "\n")
			return strings.ToValidUTF8(strings.Join(lines[max(0, len(lines)-tailLines):], "\n"), "")
		}
	}
	return ""
}

const digestLines = 20

// digest counts flows by where each stands now, and lists the first notices: new trouble, then other trouble, then recoveries.
func digest(notices []*store.Notice) (subject, text string) {
	recovered := map[string]bool{}
	var novel, alerts, recoveries []string
	var ofDisk string
	for _, n := range notices {
		if isOfDisk(n) {
			ofDisk = n.Subject
		} else {
			recovered[n.Flow] = n.Recovery
		}
		if line := strings.TrimSuffix(fmt.Sprintf("• %s: %.120s", n.Subject, n.Detail), ": "); n.Recovery {
			recoveries = append(recoveries, line)
		} else if n.Novel {
			novel = append(novel, line)
		} else {
			alerts = append(alerts, line)
		}
	}
	well := 0
	for _, is := range recovered {
		if is {
			well++
		}
	}
	var counts []string
	if ofDisk != "" {
		counts = append(counts, ofDisk)
	}
	if troubled := len(recovered) - well; troubled > 0 {
		counts = append(counts, format.Plural(troubled, "flow")+" in trouble")
	}
	if well > 0 {
		counts = append(counts, format.Plural(well, "flow")+" recovered")
	}
	lines := slices.Concat(novel, alerts, recoveries)
	if more := len(lines) - digestLines; more > 0 {
		lines = append(lines[:digestLines], "… and "+format.Count(more)+" more")
	}
	return strings.Join(counts, ", "), strings.Join(lines, "\n")
}
