package schedule

import "belfry/internal/zone"

// A readings returns the first clock reading that a rule names and that is not below from.
// The two searches here turn readings into instants, one for each policy on clock changes.
type readings func(from int64) (wall int64, ok bool)

// nextFixed runs each reading once: in its first pass, or at the end of the gap that swallows it.
func (c clock) nextFixed(after int64, next readings) (occurrence, bool) {
	for wall, ok := next(c.wall(after) + 1); ok; wall, ok = next(wall + 1) {
		o := c.resolve(wall)
		// In the second pass of a repeated hour, a later reading can be an earlier instant.
		if o.at <= after {
			continue
		}
		if o.gap {
			// A time at the very end of the gap stands for those within it.
			gapEnd := c.wall(o.at)
			if own, ok := next(gapEnd); ok && own == gapEnd {
				return c.exactly(o.at), true
			}
		}
		return o, true
	}
	return occurrence{}, false
}

// nextShown runs whenever the clock shows a reading: never in a gap, and in both passes of a repeated hour.
func (c clock) nextShown(after int64, next readings) (occurrence, bool) {
	const maxShift = zone.MaxShift * secondMs
	for from := after + 1; from < endOfTime; {
		s := c.stretchAt(from)
		at := endOfTime + maxShift
		if wall, ok := next(from + s.offset); ok {
			at = wall - s.offset
			if at < s.end {
				return occurrence{at: at, wall: wall}, true
			}
		}
		// A change close ahead may bring back readings that have passed. Otherwise none comes much before at.
		if s.end-from > maxShift {
			from = max(s.end, at-maxShift)
		} else {
			from = s.end
		}
	}
	return occurrence{}, false
}
