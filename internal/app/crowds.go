package app

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"belfry/internal/store"
)

const (
	// CrowdSample bounds the triggers that are planned to find crowds, whatever the number of flows.
	CrowdSample = 200
	// smallestCrowd is how many of those must share a moment.
	smallestCrowd = 3
	// Of each bar, the moments that are most often a trigger's first are counted in full.
	candidatesPerBar = 3
	busiestCrowds    = 3
	namesPerCrowd    = 3
)

// Crowds is the coming moments at which many triggers, of all flows, start together.
type Crowds struct {
	// Peaks has the largest crowd of each bar of the grid that has one, in order of time.
	Peaks []Crowd
	// Busiest has the largest few, each at its first moment.
	Busiest []Crowd
	// Estimated says that the counts are scaled up from CrowdSample triggers.
	Estimated bool
}

// A Crowd is one moment and the triggers that start at it.
type Crowd struct {
	At    store.Millis
	Count int
	// Flows is a few of them. Only the busiest crowds have it.
	Flows   []*store.Flow
	flowIDs []int64
}

func (o outlook) crowds(r *store.Reader) (Crowds, error) {
	if o.grid.To <= o.now {
		return Crowds{}, nil
	}
	plans, weight, err := o.samplePlans(r)
	if err != nil {
		return Crowds{}, err
	}
	crowds := Crowds{Estimated: weight != 1}
	for _, moments := range o.candidates(plans) {
		var peak Crowd
		for _, at := range moments {
			if ids := startingAt(plans, at); len(ids) > len(peak.flowIDs) {
				peak = Crowd{At: at, Count: int(math.Round(float64(len(ids)) * weight)), flowIDs: ids}
			}
		}
		if len(peak.flowIDs) >= smallestCrowd {
			crowds.Peaks = append(crowds.Peaks, peak)
		}
	}
	slices.SortFunc(crowds.Peaks, func(a, b Crowd) int { return cmp.Compare(a.At, b.At) })
	for _, c := range slices.SortedStableFunc(slices.Values(crowds.Peaks), func(a, b Crowd) int { return b.Count - a.Count }) {
		repeats := slices.ContainsFunc(crowds.Busiest, func(listed Crowd) bool { return slices.Equal(listed.flowIDs, c.flowIDs) })
		if repeats || len(crowds.Busiest) == busiestCrowds {
			continue
		}
		if c.Flows, err = r.FlowsByID(c.flowIDs[:namesPerCrowd]); err != nil {
			return Crowds{}, err
		}
		crowds.Busiest = append(crowds.Busiest, c)
	}
	return crowds, nil
}

// samplePlans leaves out triggers with jitter, whose starts are spread already.
func (o outlook) samplePlans(r *store.Reader) (plans []livePlan, weight float64, err error) {
	triggers, weight, err := r.SampleTriggers(CrowdSample)
	if err != nil {
		return nil, 0, err
	}
	versions := make([]int64, len(triggers))
	for i, t := range triggers {
		versions[i] = t.VersionID
	}
	documents, err := versionDocuments(r, versions)
	for _, t := range triggers {
		if p, ok := o.plan(t, documents[t.VersionID]); ok && p.Policy().Jitter == 0 {
			plans = append(plans, p)
		}
	}
	return plans, weight, err
}

// candidates returns, by the end of each bar, the moments that may be its busiest.
func (o outlook) candidates(plans []livePlan) map[store.Millis][]store.Millis {
	votes := map[store.Millis]int{}
	for _, p := range plans {
		for at := range o.runs(p, 1) {
			if !p.pausedAt(at) {
				votes[at]++
			}
		}
	}
	bars := map[store.Millis][]store.Millis{}
	byVotes := func(a, b store.Millis) int { return cmp.Or(votes[b]-votes[a], cmp.Compare(a, b)) }
	for _, at := range slices.SortedFunc(maps.Keys(votes), byVotes) {
		if bar := o.barEnd(at); len(bars[bar]) < candidatesPerBar {
			bars[bar] = append(bars[bar], at)
		}
	}
	return bars
}

// startingAt returns the flow of each run that starts at a moment.
func startingAt(plans []livePlan, at store.Millis) (flowIDs []int64) {
	for _, p := range plans {
		if at > p.last || p.pausedAt(at) {
			continue
		}
		for range p.RunsBetween((at - 1).Time(), at.Time()) {
			flowIDs = append(flowIDs, p.flowID)
		}
	}
	return flowIDs
}
