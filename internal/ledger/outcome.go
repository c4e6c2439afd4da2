package ledger

import (
	"iter"
	"slices"
)

// An Outcome is what roll-ups need of a row of the ledger.
type Outcome struct {
	FlowID int64
	// status and Source are positions in Statuses and Sources.
	status, Source int64
	// Facets has a bit for each facet of a Tally that the outcome counts towards.
	Facets int64
	// Sign is -1 where the outcome is taken back, and otherwise 1.
	Sign  int64
	Times Times
	// Delay and Took are milliseconds, or -1 where they do not apply.
	Delay, Took int64
}

// NewOutcome returns an outcome that as yet has no times and counts towards nothing.
func NewOutcome(flowID int64, status Status, source Source) Outcome {
	return Outcome{
		FlowID: flowID, status: int64(slices.Index(Statuses, status)), Source: int64(slices.Index(Sources, source)),
		Sign: 1, Delay: -1, Took: -1,
	}
}

// Valid is false for a damaged row.
func (o *Outcome) Valid() bool {
	return o.status >= 0 && o.status < int64(len(Statuses)) && o.Source >= 0 && o.Source < int64(len(Sources))
}

func (o *Outcome) countsAs(f facet) bool { return o.Facets&(1<<f) != 0 }

// IsNew reports whether the outcome is a row's own, and is not being taken back.
func (o *Outcome) IsNew() bool { return o.Sign > 0 && o.countsAs(AllRows) }

// outcomeFormat begins each stored outcome. One in the first format begins with its flow's ID, which is positive.
const outcomeFormat = -2

// AppendTo adds the outcome to those that are stored together.
func (o *Outcome) AppendTo(data []byte) []byte {
	data = appendNumbers(data, outcomeFormat, o.FlowID, o.status, o.Source, o.Facets, o.Sign, o.Delay, o.Took, int64(len(o.Times)))
	for _, series := range o.Times {
		data = appendNumbers(data, int64(series.First), int64(series.Gap), series.Count)
	}
	return data
}

// Outcomes takes outcomes from the front, one by one. Each is valid until the next.
func (n *Encoded) Outcomes() iter.Seq[*Outcome] {
	return func(yield func(*Outcome) bool) {
		var o Outcome
		for len(*n) > 0 {
			if first := n.next(); first == outcomeFormat {
				o.read(n)
			} else {
				o.readFirstFormat(first, n)
			}
			if o.Valid() && !yield(&o) {
				return
			}
		}
	}
}

func (o *Outcome) read(n *Encoded) {
	*o = Outcome{
		FlowID: n.next(), status: n.next(), Source: n.next(),
		Facets: n.next(), Sign: n.next(), Delay: n.next(), Took: n.next(), Times: o.Times[:0],
	}
	for left := n.next(); left > 0 && len(*n) > 0; left-- {
		series := Series{First: Millis(n.next()), Gap: Millis(n.next()), Count: n.next()}
		if series.Gap >= 0 && series.Count > 0 {
			o.Times = append(o.Times, series)
		}
	}
}

func (o *Outcome) readFirstFormat(flowID int64, n *Encoded) {
	*o = Outcome{FlowID: flowID, status: n.next(), Source: n.next(), Facets: 1 << AllRows, Sign: 1}
	n.next() // the version
	first := Millis(n.next())
	length := Millis(n.next())
	count := n.next()
	if count < 0 {
		o.Sign = -1
	}
	o.Times = EvenlySpaced(first, first+max(length, 0), o.Sign*count)
	o.Delay = n.next()
	o.Took = n.next()
}
