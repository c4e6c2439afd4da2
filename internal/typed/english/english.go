// Package english reads schedules that are written in English.
//
// A text becomes tokens, then phrases ("on Mondays", "at 9"), then clauses, each of which says some days and
// some times of day. A clause becomes the plainest rules that say it exactly. A word that no phrase uses refuses the text.
package english

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"belfry/internal/schedule"
	"belfry/internal/typed/reading"
	"belfry/internal/zone"
)

// maxReadings is the most readings that an ambiguous text is offered.
const maxReadings = 8

// Read returns the meaning of a cleaned text, or a *reading.Refusal.
func Read(text string, setting reading.Setting) (reading.Reading, error) {
	p := &parser{text: text, tokens: tokenize(text), hasCalendar: func(name string) bool {
		if setting.Calendar == nil {
			return false
		}
		_, ok := setting.Calendar(name)
		return ok
	}}
	phrases, err := p.phrases()
	if err != nil {
		return reading.Reading{}, err
	}
	sections := divide(phrases)
	first := build(sections, setting, nil)
	if first.question == nil {
		return first.reading(), first.err
	}
	readings := everyReading(sections, first)
	if len(readings) == 0 && first.err != nil {
		return reading.Reading{}, first.err
	}
	if first.question.key == twofoldKey && len(readings) == 1 {
		if settled := build(sections, setting, map[string]int{twofoldKey: 0}); settled.question == nil && settled.err == nil {
			return settled.reading(), nil
		}
	}
	refusal := reading.Refuse(first.question.part, "%s %s", quoted(first.question.part), first.question.problem)
	refusal.Readings = readings
	return reading.Reading{}, refusal
}

// everyReading tries each answer to a draft's open question, and to those that the answer leads to.
func everyReading(sections []section, root *draft) (readings []reading.Reading) {
	open := []*draft{root}
	for tried := 0; len(open) > 0 && len(readings) < maxReadings && tried < 2*maxReadings; {
		d := open[0]
		open = open[1:]
		if d.question == nil {
			if d.err == nil {
				readings = append(readings, d.reading())
			}
			continue
		}
		var answered []*draft
		for answer := range min(d.question.answers, maxReadings) {
			answers := map[string]int{d.question.key: answer}
			maps.Copy(answers, d.answers)
			answered = append(answered, build(sections, d.setting, answers))
			tried++
		}
		open = append(answered, open...)
	}
	return readings
}

// A question is a place at which a text can be read in several ways.
type question struct {
	key, part, problem string
	answers            int
}

// A draft is one attempt to turn a text's clauses into a trigger.
type draft struct {
	setting reading.Setting
	answers map[string]int
	trigger schedule.Trigger
	assumed []string
	// question is the first that answers lacks, and err the first refusal.
	question *question
	err      error
	// now is in the trigger's zone, once all phrases are applied.
	now time.Time
	// part is the text that a refusal blames.
	part string
}

func build(sections []section, setting reading.Setting, answers map[string]int) *draft {
	d := &draft{setting: setting, answers: answers, now: setting.Now}
	clauses, whole := d.applyAll(sections)
	loc, err := zone.Load(cmp.Or(d.trigger.Timezone, setting.Timezone))
	if err != nil {
		d.refusePart("", "%s", err)
		return d
	}
	d.now = setting.Now.In(loc).Truncate(time.Second)
	if d.err == nil {
		d.buildTrigger(clauses, whole)
	}
	return d
}

func (d *draft) reading() reading.Reading {
	return reading.Reading{Trigger: d.trigger, Assumed: d.assumed, Notation: "English"}
}

func (d *draft) today() time.Time { return dayOf(d.now) }

// refuse says what is wrong with the phrase or the clause in hand.
func (d *draft) refuse(format string, args ...any) { d.refusePart(d.part, format, args...) }

func (d *draft) refusePart(part, format string, args ...any) {
	if d.err != nil {
		return
	}
	message := fmt.Sprintf(format, args...)
	if part != "" {
		message = quoted(part) + " " + message
	}
	d.err = &reading.Refusal{Message: message, Part: part}
}

func (d *draft) assume(format string, args ...any) {
	sentence := fmt.Sprintf(format, args...)
	if !slices.Contains(d.assumed, sentence) {
		d.assumed = append(d.assumed, sentence)
	}
}

// choose returns which of so many answers this draft follows. With one answer, it asks for consent to a suggestion.
func (d *draft) choose(answers int, problem string) int {
	return d.chooseOnce(d.part+problem, d.part, answers, problem)
}

// chooseOnce is choose for a question that several parts may share under one key.
func (d *draft) chooseOnce(key, part string, answers int, problem string) int {
	answer, known := d.answers[key]
	if !known && d.question == nil && d.err == nil {
		d.question = &question{key, part, problem, answers}
	}
	return answer
}
