package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"belfry/internal/app/authoring"
	"belfry/internal/flow/diff"
	"belfry/internal/format"
)

const reviewedTime = "Mon 2 Jan 15:04:05"

// printReview writes what the browser shows before publishing.
func printReview(w io.Writer, review authoring.Review) {
	line := func(indent int, text string) { fmt.Fprintln(w, strings.Repeat("  ", indent)+plain(text)) }
	if review.Live == 0 {
		line(1, "Publishing would make its first version.")
	} else {
		line(1, fmt.Sprintf("Publishing would take over from version %d.", review.Live))
		for _, change := range review.Changes {
			printChange(line, change)
		}
	}
	if review.Paused {
		line(1, "The flow is paused and would stay so.")
	}
	if lock := review.Lock; lock != nil {
		line(1, strings.TrimSpace(lock.Words()+" "+lock.Disagreement()))
	}
	for _, notice := range review.Notices {
		line(1, "Note: "+notice)
	}
	if review.ByHand() {
		line(1, "It has no trigger, so it would run only when it is started by hand.")
	}
	for _, t := range review.Triggers {
		if t.Foreseen() {
			line(1, fmt.Sprintf("Runs of %s in the next 30 days (%s):", cmp.Or(t.Name, t.ID), t.Timezone))
		} else {
			line(1, fmt.Sprintf("Runs of %s cannot be foreseen:", cmp.Or(t.Name, t.ID)))
		}
		if t.Was != "" && t.Was != t.Is {
			line(2, "Was: "+t.Was)
		}
		line(2, cmp.Or(t.Is, "This trigger is removed."))
		for _, rule := range t.AtOnce {
			line(2, "Fires at once: "+rule)
		}
		for _, notice := range t.Notices {
			line(2, "Note: "+notice)
		}
		for _, rule := range t.Missed {
			line(2, "Has passed, and would be recorded as missed: "+rule)
		}
		printRuns(line, "added", t.Added)
		printRuns(line, "dropped", t.Dropped)
		printRuns(line, "moved", t.Moved)
		if t.Was != "" && t.Foreseen() {
			line(2, format.Count(t.Unchanged)+" unchanged")
		}
		if t.Cut {
			line(2, "There are so many that only those up to "+t.Until.Format(reviewedTime)+" are counted.")
		}
		if t.Paused {
			line(2, "This trigger is paused and would stay so.")
		}
	}
	fmt.Fprintln(w)
}

func printChange(line func(int, string), change diff.Change) {
	line(1, strings.TrimSpace(change.Part+" "+cmp.Or(change.Name, change.ID))+" "+string(change.Kind))
	for _, field := range change.Fields {
		line(2, fmt.Sprintf("%s: %s → %s", field.Path, cmp.Or(field.Old, format.None), cmp.Or(field.New, format.None)))
	}
}

func printRuns(line func(int, string), verb string, runs authoring.ReviewedRuns) {
	const listed = 3
	if runs.Count == 0 {
		return
	}
	var times []string
	for _, run := range runs.First[:min(len(runs.First), listed)] {
		text := run.At.Format(reviewedTime)
		if !run.From.IsZero() {
			text = run.From.Format(reviewedTime) + " → " + text
		}
		times = append(times, text)
	}
	if runs.Count > listed {
		times = append(times, "…")
	}
	line(2, fmt.Sprintf("%s %s: %s", format.Count(runs.Count), verb, strings.Join(times, "; ")))
}
