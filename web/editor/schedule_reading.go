package editor

import (
	"context"
	"errors"
	"slices"

	"belfry/internal/auth"
	"belfry/internal/schedule"
	"belfry/internal/triggerform"
	"belfry/internal/typed/reading"
	"belfry/templates"
)

// boxRuns is how many runs the box lists.
const boxRuns = 5

// read works out all that the box shows. The box's preview and its Enter both come from here.
func (s *pages) read(ctx context.Context, who auth.Actor, t typing) (templates.BoxReading, error) {
	box := templates.BoxReading{Text: t.Text}
	read, err := s.App.Flows.ReadText(ctx, who, t.TextRequest)
	if refusal, refused := errors.AsType[*reading.Refusal](err); refused {
		box.Choices = labelsOf(refusal.Readings, t.Timezone)
		chosen := slices.Index(box.Choices, t.choice)
		if chosen < 0 {
			box.Refusal = refusal.Message
			box.Part = refusal.Part
			return box, nil
		}
		box.Chosen = t.choice
		read = refusal.Readings[chosen]
	} else if err != nil {
		return box, err
	}

	t.fill.Read = read.Trigger
	asTyped, leftovers := t.fill.Apply(t.onto)
	box.Leftovers = leftovers
	box.Trigger = schedule.KeepPhase(t.onto, asTyped, t.stored.Triggers[t.onto.ID].Rules)
	box.Notation = read.Notation
	box.Assumed = slices.DeleteFunc(slices.Clone(read.Assumed), func(assumed string) bool {
		return assumed == reading.NoCalendar && box.Trigger.Calendar != ""
	})
	box.Zone = triggerform.Location(box.Trigger)
	if t.stored.Slug != "" && box.Zone.String() != t.Timezone {
		box.Assumed = append(box.Assumed, "The trigger's timezone changes from "+t.Timezone+" to "+box.Zone.String()+".")
	}
	plan, problems, err := s.App.Flows.PlanDraft(ctx, who, t.stored.Slug, box.Trigger)
	if err != nil {
		return box, err
	}
	if plan == nil {
		box.Refusal = "another setting of the trigger needs correcting first: " + problems.Error()
		return box, nil
	}
	box.Next = plan.Preview(boxRuns)
	box.Notices = slices.DeleteFunc(plan.Notices(), box.Next.Explains)
	for rule := range plan.Rules() {
		if words := plan.AnchorWords(rule); words != "" && box.Trigger.Rules[rule].From != asTyped.Rules[rule].From {
			box.Assumed = append(box.Assumed, "It replaces a live rule, so it stays in step with that instead. "+words)
		}
	}
	if !slices.ContainsFunc(box.Next.Entries, func(e schedule.Entry) bool { return e.Skip == "" }) {
		box.Refusal = box.Next.End
		return box, nil
	}
	warning, err := s.phaseWarning(ctx, who, t, box)
	if warning != "" {
		box.Assumed = append(box.Assumed, warning)
	}
	return box, err
}

// phaseWarning is for a text that gives a live every-N rule a new start, and so may flip a fortnight.
func (s *pages) phaseWarning(ctx context.Context, who auth.Actor, t typing, box templates.BoxReading) (string, error) {
	startsAnew := slices.ContainsFunc(t.onto.Rules, func(old schedule.Rule) bool {
		return slices.ContainsFunc(t.fill.Read.Rules, func(typed schedule.Rule) bool {
			return typed.Kind == old.Kind && typed.From != "" && typed.Every != nil && old.Every != nil && *typed.Every == *old.Every
		})
	})
	if !startsAnew || !t.stored.Triggers[t.onto.ID].Live {
		return "", nil
	}
	before, _, err := s.App.Flows.PlanDraft(ctx, who, t.stored.Slug, t.onto)
	if before == nil {
		return "", err
	}
	next := before.Preview(1).Entries
	const layout = "2 January 2006"
	if len(next) == 0 || next[0].At.Format(layout) == box.Next.Entries[0].At.Format(layout) {
		return "", err
	}
	return "The schedule that this replaces next runs on " + next[0].At.Format(layout) + ". To stay in step with it, add “from” and that date.", err
}

// labelsOf words each reading, with its zone unless that is the trigger's.
func labelsOf(readings []reading.Reading, zone string) []string {
	labels := make([]string, len(readings))
	for i, read := range readings {
		labels[i] = read.Words
		if read.Trigger.Timezone != zone {
			labels[i] += " (" + read.Trigger.Timezone + ")"
		}
	}
	return labels
}
