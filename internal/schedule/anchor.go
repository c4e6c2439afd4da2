package schedule

import (
	"fmt"
	"reflect"
	"slices"
	"time"
)

// A phased pattern fires in every Nth period from the one that holds its anchor.
type phased interface {
	// phase names the period, and says whether another anchor would give other times.
	phase() (noun string, matters bool)
}

func phaseOf(p pattern) (noun string, matters bool) {
	if counted, ok := p.(phased); ok {
		return counted.phase()
	}
	return "", false
}

// AnchorWords says from when a rule counts, or is empty if that makes no difference to its times.
func (p *Plan) AnchorWords(rule int) string {
	r := &p.rules[rule]
	noun, matters := phaseOf(r.pattern)
	if i, ok := r.pattern.(*interval); ok && i.countsFromAnchor() {
		noun = "second"
		matters = true
	}
	if !matters {
		return ""
	}
	day := p.day(r.anchor())
	wall := p.wall(r.anchor())
	var period string
	switch noun {
	case "year":
		period = dateOf(day).Format("2006")
	case "month":
		period = dateOf(day).Format("January 2006")
	case "week":
		period = "the week of Monday " + dateWords(mondayOf(weekOf(day))*dayMs)
	case "day":
		period = dateOf(day).Format("Monday 2 January 2006")
	case "hour":
		period = momentWords(wall - floorMod(wall, hourMs))
	case "minute":
		period = momentWords(wall - floorMod(wall, minuteMs))
	default:
		period = momentWords(wall)
	}
	if r.isNew && r.from == nil {
		return fmt.Sprintf("Counts from when it is published; published now, from %s.", period)
	}
	return "Counts from " + period + "."
}

// Pin writes the stored anchors of a trigger's every-N rules into their from, so that they stay in
// phase wherever the document is taken.
func Pin(t Trigger, states States) Trigger {
	p := rulesOnly(t, states)
	t.Rules = slices.Clone(t.Rules)
	for index := range p.rules {
		if from, ok := p.pinned(index, p.loc); ok {
			t.Rules[index].From = from
		}
	}
	return t
}

// KeepPhase finishes an edit of a trigger whose live rules have these states. An edited rule is a
// new one and would count from its publishing, so its anchor is written into from: changing 09:00
// to 09:30 cannot flip a fortnight. Editing it back takes the from out again.
func KeepPhase(before, after Trigger, states States) Trigger {
	was := rulesOnly(before, states)
	is := rulesOnly(after, states)
	gone := changedRules(before, was, after, is)
	edited := after
	edited.Rules = slices.Clone(after.Rules)
	for _, index := range changedRules(after, is, before, was) {
		r := &edited.Rules[index]
		// Rules may have been added or moved as well, so each succeeds the first of its kind that is gone.
		match := slices.IndexFunc(gone, func(i int) bool { return fold(before.Rules[i].Kind) == fold(r.Kind) })
		if match < 0 {
			continue
		}
		old := gone[match]
		gone = slices.Delete(gone, match, match+1)
		if before.Rules[old].From != r.From {
			continue
		}
		if from, ok := was.pinned(old, is.loc); ok {
			r.From = from
		} else if written := r.From; written != "" {
			r.From = ""
			if from, _ := rulesOnly(edited, states).pinned(index, is.loc); from != written {
				r.From = written
			}
		}
	}
	return edited
}

// changedRules lists the rules of t that other lacks. An invalid rule has no key, and is compared as written.
func changedRules(t Trigger, p *Plan, other Trigger, others *Plan) (changed []int) {
	for index, r := range p.rules {
		kept := slices.ContainsFunc(others.rules, func(o rule) bool { return o.key == r.key })
		if r.key == "" {
			kept = slices.ContainsFunc(other.Rules, func(o Rule) bool { return reflect.DeepEqual(o, t.Rules[index]) })
		}
		if !kept {
			changed = append(changed, index)
		}
	}
	return changed
}

// rulesOnly compiles what decides the identity of a trigger's rules, disabled ones too.
// While the zone is unknown they are read in UTC.
func rulesOnly(t Trigger, states States) *Plan { return rulesAt(t, Env{States: states}) }

// rulesAt is rulesOnly with new rules counting from env.Now.
func rulesAt(t Trigger, env Env) *Plan {
	bare := Trigger{Timezone: t.clock().loc.String(), Rules: slices.Clone(t.Rules[:min(len(t.Rules), MaxRules)])}
	for i := range bare.Rules {
		bare.Rules[i].Disabled = false
	}
	p, _ := CompileDraft(bare, env)
	return p
}

// pinned gives a rule's stored anchor as a from that is read in loc.
func (p *Plan) pinned(index int, loc *time.Location) (string, bool) {
	r := &p.rules[index]
	if _, matters := phaseOf(r.pattern); !matters || r.isNew || r.from != nil {
		return "", false
	}
	if b, ok := r.pattern.(*beat); ok {
		return FormatTime(time.UnixMilli(b.origin-b.minute*minuteMs), loc), true
	}
	return p.time(r.state.Anchor).Format(time.DateOnly), true
}
