package schedule

import "time"

// Previous returns a rule's last time earlier than before, whether or not it ran. Rules that follow
// the clock or the calendar have times from before they were activated; before the first time of an
// interval that counts from its anchor comes the anchor.
func (p *Plan) Previous(rule int, before time.Time) (time.Time, bool) {
	r := &p.rules[rule]
	if r.pattern == nil {
		return time.Time{}, false
	}
	until := millis(before.Add(-1))
	if at, ok := p.last(r, until, named); ok {
		return p.time(at), true
	}
	if i, ok := r.pattern.(*interval); ok && i.countsFromAnchor() && r.state.Anchor <= until {
		return p.time(r.state.Anchor), true
	}
	return time.Time{}, false
}

// last finds the latest time up to until by searching forwards only, so it cannot disagree with
// Times: it looks ever further back for any time, and then halves the rest.
func (p *Plan) last(r *rule, until int64, s scope) (int64, bool) {
	until = min(until, p.notAfter)
	reach := dayMs
	if o, ok := r.next(until + 1); ok {
		reach = o.at - until
	}
	var found placed
	for ok := false; !ok; reach *= 4 {
		// A search that began further back could give up before it came to until.
		reach = min(reach, searchSpan)
		if until < p.notBefore {
			return 0, false
		}
		found, ok = p.search(r, until-reach, until, s)
		if !ok {
			until -= reach
		}
	}
	for {
		later, ok := p.search(r, found.at, until, s)
		if !ok {
			return found.at, true
		}
		middle := (later.at + until) / 2
		found, ok = p.search(r, middle, until, s)
		if !ok {
			found = later
			until = middle
		}
	}
}
