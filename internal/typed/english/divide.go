package english

import (
	"slices"
	"strings"
)

// A group is phrases that belong together.
type group []phrase

// A section is the groups, one for each clause, between two semicolons.
type section []group

func (g group) role() (r role) {
	for _, p := range g {
		r |= p.role
	}
	return r
}

// timeFirst reports whether the group says its time of day before its days.
func (g group) timeFirst() bool {
	i := slices.IndexFunc(g, func(p phrase) bool { return p.role.any(saysWhichDays | saysWhen) })
	return i >= 0 && !g[i].role.any(saysWhichDays)
}

func (g group) with(of role) (found group) {
	for _, p := range g {
		if p.role.any(of) {
			found = append(found, p)
		}
	}
	return found
}

func (g group) text() string {
	var text strings.Builder
	for i, p := range g {
		if i > 0 {
			text.WriteString([...]string{adjacent: " ", comma: ", ", and: " and ", semicolon: "; "}[p.joiner])
		}
		text.WriteString(p.text)
	}
	return text.String()
}

// divide cuts a text at each joiner, and then puts back together the pieces that make one clause.
func divide(phrases []phrase) (sections []section) {
	var pieces []group
	for i, p := range phrases {
		if i == 0 || p.joiner != adjacent {
			pieces = append(pieces, nil)
		}
		pieces[len(pieces)-1] = append(pieces[len(pieces)-1], p)
	}
	for i, piece := range pieces {
		if i == 0 || piece[0].joiner == semicolon {
			sections = append(sections, section{piece})
			continue
		}
		var following role
		if i+1 < len(pieces) && pieces[i+1][0].joiner != semicolon {
			following = pieces[i+1].role()
		}
		current := &sections[len(sections)-1]
		last := &(*current)[len(*current)-1]
		if beginsClause(*last, piece, following) {
			*current = append(*current, piece)
		} else {
			*last = append(*last, piece...)
		}
	}
	return sections
}

// beginsClause tells "Mondays at 9 and Fridays at 10" from "Mondays and the 1st at 9".
func beginsClause(current, piece group, following role) bool {
	has := current.role()
	adds := piece.role()
	isAnd := piece[0].joiner == and
	complete := has.any(saysWhichDays) && has.any(saysWhen)
	switch {
	case piece[0].role.any(saysOnly):
		return false
	case has.any(saysBeat) && adds.any(saysBeat):
		return true
	case !adds.any(saysWhichDays):
		// "At 9, on Monday, and at 10, on Friday".
		return complete && adds.any(saysWhen) && current.timeFirst() && following.any(saysWhichDays) && !following.any(saysWhen)
	case complete && (adds.any(saysWhen) || isAnd && adds.any(saysHours)):
		return true
	case complete && following.any(saysWhen) && !following.any(saysWhichDays) && (isAnd || has.any(saysDays) && adds.any(saysDays)):
		return true
	case !isAnd:
		return false
	case !has.any(saysWhichDays):
		// "At 9 and at 17 on Mondays" is one clause.
		return has.any(saysBeat) || has.any(saysTimes) && (adds.any(saysBeat) || !piece.timeFirst())
	case has.any(saysDate) || adds.any(saysDate):
		return has&saysWhichDays != saysDate || adds&saysWhichDays != saysDate
	}
	ownPeriod := adds.any(saysPeriod) && (has.any(saysEvery|saysPeriod) || piece[0].role.any(saysPeriod))
	return !has.any(saysDays) || ownPeriod || (has.any(saysPeriod|saysMonths) && piece[0].role.any(saysEvery)) || has.any(saysMonths) && adds.any(saysMonths)
}

// narrowsWhole reports whether a section, such as "only on business days", narrows the trigger and has no times of its own.
func (s section) narrowsWhole(isFirst bool) bool {
	return len(s) == 1 && !isFirst && (s[0][0].role.any(saysOnly) || !s[0].role().any(saysWhichDays|saysTimeOfDay))
}

// applyAll returns the clauses, and one more that holds what narrows them all.
func (d *draft) applyAll(sections []section) (clauses []*clause, whole *clause) {
	whole = &clause{draft: d, governsAll: true}
	ruleSections := 0
	for i, s := range sections {
		if s.narrowsWhole(i == 0) {
			whole.applyGroup(s[0])
			whole.text = s[0].text()
			continue
		}
		ruleSections++
		for index := range s {
			clauses = append(clauses, d.clauseOf(s, index))
		}
	}
	for _, c := range clauses {
		c.alone = len(clauses) == 1
		c.sectioned = len(sections) > 1
		c.governsAll = c.governsAll && ruleSections == 1
		c.sharesLimits = c.sharesLimits && ruleSections == 1
	}
	return clauses, whole
}

// clauseOf gives a clause its own phrases, and those of its neighbours that it shares.
func (d *draft) clauseOf(s section, index int) *clause {
	own := s[index]
	last := len(s) - 1
	c := &clause{draft: d, text: own.text(), governsAll: index == last}
	c.applyGroup(own)
	c.shared = true
	has := own.role()
	if !has.any(saysWhen) {
		c.shareTimes(s, index)
	}
	if index > 0 && !has.any(saysEvery|saysPeriod|saysDate) && has.any(saysDays) {
		c.sharePeriod(s[:index])
	}
	if index > 0 {
		leading := slices.IndexFunc(s[0], func(p phrase) bool { return p.role.any(saysWhichDays | saysWhen) })
		c.applyGroup(s[0][:max(leading, 0)].with(saysLimit | saysMonths))
	}
	c.sharesLimits = s[0][0].role.any(saysLimit)
	if index == last {
		return c
	}
	for _, p := range s[last].with(saysLimit) {
		c.apply(p)
		c.sharesLimits = true
		c.assume("%s applies to the whole schedule.", quoted(p.text))
	}
	for _, p := range s[last].with(saysMonths | saysPeriod) {
		// In "the 1st at 9 and the 15th at 10 of every other month", the end may be about both.
		words := strings.ToLower(p.text)
		isScope := strings.HasPrefix(words, "of ") && !oneOf(words, "of every month|of each month") && !has.any(saysPeriod|saysEvery)
		isTrailing := (p.role.any(saysMonths) || isScope) && !has.any(saysMonths|saysDate)
		if isTrailing && c.chooseOnce(p.text, p.text, 2, "may apply to the whole schedule, or only to its last part") == 0 {
			c.apply(p)
		}
	}
	return c
}

// shareTimes gives a clause with no time that of the next clause that has one, or else of the one before.
func (c *clause) shareTimes(s section, index int) {
	nearest := slices.Concat(s[index+1:], s[:index])
	slices.Reverse(nearest[len(s)-index-1:])
	for _, other := range nearest {
		if !other.role().any(saysWhen) || other.role().any(saysDate) && len(other.with(saysTimes).with(saysDate)) > 0 {
			continue
		}
		times := other.with(saysTimeOfDay)
		if c.namesTimeOfDay() {
			times = other.with(saysBeat)
		}
		if len(times) > 0 {
			c.applyGroup(times)
			c.assume("%s also applies to %s.", quoted(times.text()), quoted(c.text))
		}
		return
	}
}

// sharePeriod carries "every other week" on to the Thursday of "on Monday at 9 and Thursday at 10".
func (c *clause) sharePeriod(earlier section) {
	for _, other := range slices.Backward(earlier) {
		c.repeats = c.repeats || other.role().any(saysEvery|saysPeriod)
		periods := other.with(saysPeriod)
		if len(periods) == 0 {
			continue
		}
		model := &clause{draft: c.draft}
		model.applyGroup(periods)
		if model.period.unit != noUnit && (model.period.unit == week) == c.onlyWeekdays() {
			c.period = model.period
			c.startsOnItsDay = model.startsOnItsDay
		}
		return
	}
}
